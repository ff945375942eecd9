#!/usr/bin/env python3
"""Kills workers and the coordinator at random, and compares the results with an undisturbed run.

A study that finishes before the kills are used up is compared, and another is started.
"""

import argparse
import random
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

STUDY = shlex.split("--repeats 30 --set ibpso.iterations=20")
WORKERS = 3
INTERRUPTED = 75
MOST_SECONDS = 600


def results(folder: Path) -> dict[Path, bytes]:
    files = [*folder.glob("*.csv"), *folder.glob("models/*.json")]
    return {file.relative_to(folder): file.read_bytes() for file in files}


class Cluster:
    """Process 0 is the coordinator. Whichever ends early is started again, as Slurm would."""

    def __init__(self, binary: Path, data: Path, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        common = ["--access", "key", "--threads", "1", "--silence", "2"]
        listen = ["--out", "out", "--listen", "127.0.0.1:0"]
        self.commands = [[str(binary), "run", str(data), *STUDY, *listen, *common]]
        self.commands += [[str(binary), "worker", *common]] * WORKERS
        self.processes = [self.start(index) for index in range(len(self.commands))]

    def start(self, index: int) -> subprocess.Popen[bytes]:
        with (self.folder / f"{index}.log").open("ab") as log:
            return subprocess.Popen(self.commands[index], cwd=self.folder, stdout=log, stderr=log)

    def expect(self, index: int, allowed: set[int]) -> int:
        status = self.processes[index].wait(MOST_SECONDS)
        if status not in allowed:
            log = (self.folder / f"{index}.log").read_text().splitlines()
            sys.exit("\n".join([*log[-20:], f"process {index} ended with {status}"]))
        return status

    def kill(self, index: int, how: signal.Signals) -> bool:
        """Returns whether the signal, and not the end of the study, stopped the process."""
        self.processes[index].send_signal(how)
        if self.expect(index, {0, INTERRUPTED, -how}) == 0:
            return False
        self.processes[index] = self.start(index)
        return True

    def records(self) -> int:
        return sum(file.read_bytes().count(b" fit ") for file in self.folder.glob("out/journal/*"))

    def signal_workers(self, how: signal.Signals) -> None:
        for worker in self.processes[1:]:
            worker.send_signal(how)

    def finish(self) -> dict[Path, bytes]:
        self.signal_workers(signal.SIGCONT)
        for index in range(len(self.processes)):
            self.expect(index, {0})
        return results(self.folder / "out")

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()


def disturb(cluster: Cluster, chance: random.Random, kills: Counter[str], most: int) -> None:
    while kills.total() < most and cluster.processes[0].poll() is None:
        time.sleep(chance.uniform(0, 0.3))
        if chance.random() < 0.2:
            cluster.signal_workers(signal.SIGCONT)
            chance.choice(cluster.processes[1:]).send_signal(signal.SIGSTOP)
        index = 0 if chance.random() < 0.15 else chance.randint(1, WORKERS)
        how = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
        cluster.processes[index].send_signal(signal.SIGCONT)
        if cluster.kill(index, how):
            kills[f"{how.name} of {'a worker' if index else 'the coordinator'}"] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path, help="a dataset of about colon's size")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    binary, data = args.binary.resolve(), args.data.resolve()
    chance = random.Random(args.seed)
    kills: Counter[str] = Counter()
    studies = fits = 0
    with tempfile.TemporaryDirectory() as scratch:
        calm = Path(scratch, "calm")
        subprocess.run(
            [binary, "run", data, *STUDY, "--out", calm], check=True, capture_output=True
        )
        expected = results(calm)
        while kills.total() < args.kills:
            studies += 1
            cluster = Cluster(binary, data, Path(scratch, str(studies)))
            try:
                disturb(cluster, chance, kills, args.kills)
                fits += cluster.records()
                if not expected or cluster.finish() != expected:
                    sys.exit(f"study {studies} differs from the undisturbed run")
            finally:
                cluster.close()
    print(f"Studies: {studies}, each with the {len(expected)} files of the undisturbed run.")
    print(f"{fits} fits were recorded amid {kills.total()} kills:")
    for kind, count in sorted(kills.items()):
        print(f"  {count:3} {kind}")


if __name__ == "__main__":
    main()
