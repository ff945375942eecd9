#!/usr/bin/env python3
"""Measures studies over gRPC against local threads, and projects them to larger clusters.

It needs Linux, two idle cores, and cargo to build the scheduler's simulation. It prints Markdown.
"""

import argparse
import json
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measure import print_table

ROOT = Path(__file__).resolve().parent.parent
FOLDS = 10
# Repeats that keep two cores busy for some seconds.
REPEATS = {"efs-ibpso": 30, "nmi-tlbo": 100}
# The folds of 30 repeats and 1,000 permutations.
PERMUTATION_FOLDS = (30 + 1000) * FOLDS
# What the projection assumes of a cluster.
THREADS_PER_WORKER = 16
ONE_WAY_SECONDS = 100e-6


@dataclass
class Run:
    """Times are in seconds. The process that runs the study is called the coordinator."""

    wall: float
    coordinator_cpu: float
    coordinator_megabytes: float
    workers_cpu: float
    events: list[dict[str, Any]] = field(repr=False)

    def total(self, name: str) -> float:
        return sum(event[name] for event in self.events if "share" in event)

    def task_seconds(self) -> float:
        """Workers time tasks by the clock, which also runs while another process has the core."""
        return min(self.total("busy_seconds"), self.workers_cpu)

    def most_workers(self) -> int:
        return max(
            int(event["workers"]) for event in self.events if event["message"] == "worker joined"
        )


@dataclass
class Bench:
    binary: Path
    folder: Path
    rounds: int

    def once(self, dataset: str, flags: str, workers: int) -> Run:
        """With no workers, the study runs on two local threads."""
        study = [
            str(self.binary),
            "run",
            str(self.folder / f"{dataset}.csv.gz"),
            *shlex.split(flags),
        ]
        study += ["--out", "out", "--log-format", "json", "--threads", "1" if workers else "2"]
        study += ["--listen", "127.0.0.1:0", "--access", "key"] if workers else []
        # Hundreds of busy workers would keep this script from starting the rest.
        worker = ["nice", "-n", "19"] if workers > 2 else []
        worker += [str(self.binary), "worker", "--access", "key", "--threads", "1"]
        with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+") as log:
            started = time.perf_counter()
            processes = [
                subprocess.Popen(study, cwd=scratch, stdout=subprocess.DEVNULL, stderr=log)
            ]
            try:
                while workers and not Path(scratch, "key.state").exists():
                    if processes[0].poll() is not None:
                        sys.exit(Path(scratch, "log").read_text())
                    time.sleep(0.001)
                for _ in range(workers):
                    processes.append(
                        subprocess.Popen(worker, cwd=scratch, stderr=subprocess.DEVNULL)
                    )
                cpu, megabytes = reap(processes[0], Path(scratch, "log"))
                wall = time.perf_counter() - started
                workers_cpu = sum(reap(each, Path(scratch, "log"))[0] for each in processes[1:])
            finally:
                for process in processes:
                    process.kill()
            log.seek(0)
            return Run(wall, cpu, megabytes, workers_cpu, [json.loads(line) for line in log])

    def medians(self, dataset: str, flags: str, *workers: int) -> list[Run]:
        """The median run for each number of workers, taking them in turns."""
        rounds = [
            [self.once(dataset, flags, count) for count in workers] for _ in range(self.rounds)
        ]
        return [sorted(runs, key=lambda run: run.wall)[len(runs) // 2] for runs in zip(*rounds)]


def reap(process: subprocess.Popen[bytes], log: Path) -> tuple[float, float]:
    """Waits for a process, and returns its CPU seconds and peak megabytes."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{log.read_text()[-2000:]}\n{process.args!r} ended with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def study_flags(method: str) -> str:
    return f"--method {method} --repeats {REPEATS[method]} --folds {FOLDS}"


def two_workers(bench: Bench) -> dict[str, Run]:
    """Returns the two-worker runs on prostate."""
    rows, runs = [], {}
    for dataset in ["colon", "prostate"]:
        for method, repeats in REPEATS.items():
            local, remote = bench.medians(dataset, study_flags(method), 0, 2)
            runs[method] = remote
            walls = [
                f"{local.wall:.2f} s",
                f"{remote.wall:.2f} s",
                f"{local.wall / remote.wall:.0%}",
            ]
            share = f"1/{remote.workers_cpu / remote.coordinator_cpu:.1f}"
            rows.append([dataset, method, str(repeats * FOLDS), *walls, share])
    header = (
        "dataset | method | fits | 2 threads | 2 workers | speed | coordinator's CPU / workers'"
    )
    print_table(
        "Two one-thread workers over TLS, against two local threads", header.split(" | "), rows
    )
    return runs


def many_workers(bench: Bench) -> None:
    flags = "--method efs-ibpso --permutations 1000 --set ibpso.iterations=10"
    run = bench.once("colon", flags, 256)
    row = [str(run.most_workers()), f"{run.wall:.1f} s", f"{run.coordinator_megabytes:.0f} MB"]
    print_table(
        f"256 workers on colon, `{flags}`",
        ["connected at once", "time", "coordinator's peak"],
        [row],
    )


def measure_costs(bench: Bench) -> tuple[float, dict[str, dict[str, Any]]]:
    """The fixed seconds of a run on prostate, and each method's costs, from one-worker runs.

    A long search by itself sends about a task a report, and a whole study sends many. Together
    they tell the cost of a task from that of a report.
    """
    alone = "--method efs-ibpso --holdout 0.1 --repeats 1 --set ibpso.iterations="
    [fixed], [chain] = (bench.medians("prostate", f"{alone}{count}", 1) for count in [1, 3000])
    studies = {method: bench.medians("prostate", study_flags(method), 1)[0] for method in REPEATS}

    def overheads(run: Run) -> dict[str, float]:
        idle = fixed.workers_cpu - fixed.task_seconds()
        return {
            "coordinator": run.coordinator_cpu - fixed.coordinator_cpu,
            "worker": run.workers_cpu - run.task_seconds() - idle,
        }

    costs: dict[str, dict[str, Any]] = {}
    for method, run in studies.items():
        tasks = run.total("tasks")
        per_fold = round(tasks / (REPEATS[method] * FOLDS + 1))
        fit_seconds = run.task_seconds() / (REPEATS[method] * FOLDS + 1)
        costs[method] = {"tasks": [fit_seconds / per_fold] * per_fold}
        for side in ["coordinator", "worker"]:
            (few, few_cost), (many, many_cost) = (
                (
                    each.total("reports") / each.total("tasks"),
                    overheads(each)[side] / each.total("tasks"),
                )
                for each in [studies["efs-ibpso"], chain]
            )
            per_report = max(0.0, (many_cost - few_cost) / (many - few))
            rest = overheads(run)[side] - per_report * run.total("reports")
            costs[method] |= {
                f"{side}_per_report": per_report,
                f"{side}_per_task": max(0.0, rest / tasks),
            }
    return fixed.wall, costs


def simulate(simulator: Path, **scenario: Any) -> dict[str, float]:
    text = json.dumps({"latency": ONE_WAY_SECONDS, **scenario})
    done = subprocess.run([simulator], input=text, text=True, check=True, stdout=subprocess.PIPE)
    figures: dict[str, float] = json.loads(done.stdout)
    return figures


def project(bench: Bench, simulator: Path, real: dict[str, Run]) -> None:
    fixed, costs = measure_costs(bench)
    names = [
        f"{side}_per_{unit}" for side in ["coordinator", "worker"] for unit in ["task", "report"]
    ]
    measured, checks, projections = [], [], []
    for method, cost in costs.items():
        task = cost["tasks"][0]
        times = [task, *(cost[name] for name in names)]
        measured.append(
            [method, str(len(cost["tasks"])), *(f"{each * 1e6:.0f} µs" for each in times)]
        )

        folds = REPEATS[method] * FOLDS + 1
        two = simulate(simulator, **cost, folds=folds, workers=2, threads=1, coordinator_cores=0)
        predicted, wall = fixed + two["seconds"], real[method].wall
        checks.append(
            [method, f"{predicted:.2f} s", f"{wall:.2f} s", f"{predicted / wall - 1:+.0%}"]
        )

        for cores in [16, 128, 1024]:
            usual = math.ceil(cores / 30)
            needed = math.ceil(1.5 * cores * cost["coordinator_per_task"] / task)
            for coordinator in sorted({usual, max(usual, needed)}):
                cluster = {"workers": cores // THREADS_PER_WORKER, "threads": THREADS_PER_WORKER}
                figures = simulate(
                    simulator,
                    **cost,
                    **cluster,
                    folds=PERMUTATION_FOLDS,
                    coordinator_cores=coordinator,
                )
                seconds, efficiency = figures["seconds"], figures["efficiency"]
                overall = efficiency * seconds / (seconds + fixed)
                shown = [f"{seconds:.1f} s", f"{efficiency:.0%}", f"{overall:.0%}"]
                projections.append([method, str(cores), str(coordinator), *shown])

    header = " | ".join(["method | tasks a fit | mean task", *names]).replace("_per_", ", each ")
    print_table(
        f"Costs on prostate, with one worker. A run's fixed time is {fixed:.2f} s",
        header.split(" | "),
        measured,
    )
    header = "method | simulated | real | error"
    print_table(
        "The simulation against the real two-worker run, on two shared cores",
        header.split(" | "),
        checks,
    )
    title = (
        f"SIMULATED: 1,000 permutations of prostate, on workers of {THREADS_PER_WORKER} threads"
        f" that are {ONE_WAY_SECONDS * 1e6:.0f} µs from the coordinator"
    )
    header = "method | worker cores | coordinator cores | time | efficiency | with the fixed time"
    print_table(title, header.split(" | "), projections)


def build_simulator() -> Path:
    build = ["cargo", "build", "--release", "--example", "projection", "--message-format", "json"]
    done = subprocess.run(build, cwd=ROOT, text=True, check=True, stdout=subprocess.PIPE)
    built = (json.loads(line).get("executable") for line in done.stdout.splitlines())
    return Path(next(filter(None, built)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path, help="the folder with colon.csv.gz and prostate.csv.gz")
    parser.add_argument("--rounds", type=int, default=3, help="runs to take each median of")
    args = parser.parse_args()
    simulator = build_simulator()
    # On a larger machine the coordinator would otherwise have a core to itself.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    bench = Bench(args.binary.resolve(), args.data.resolve(), args.rounds)
    project(bench, simulator, two_workers(bench))
    many_workers(bench)


if __name__ == "__main__":
    main()
