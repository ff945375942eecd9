#!/usr/bin/env python3
"""Times `genequorum inspect` beside pandas.read_csv, and shows how it grows with the file.

usage: bench/reading.py BREAST.csv.gz [--program PATH] [--large]

Needs pandas. Our time is that of the whole process; pandas's is that of the call alone, without
starting Python or importing it. Each figure is the least of a few runs.
"""

import argparse
import gzip
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

PANDAS = """
import sys, time, pandas
wall, cpu = time.perf_counter(), time.process_time()
pandas.read_csv(sys.argv[1], index_col=0, skiprows=[1] if sys.argv[2] == "columns" else None)
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def run(command: list[str]) -> tuple[Cost, str]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        out = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    wall = time.perf_counter() - start
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024), out


def pandas_cost(path: Path, layout: str) -> Cost:
    # The row of classes is skipped, or pandas would slowly read every column as text.
    cost, out = run([sys.executable, "-c", PANDAS, str(path), layout])
    wall, cpu = map(float, out.split())
    return Cost(wall, cpu, cost.megabytes)


def least(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(min, zip(*costs, strict=True)))


def lines(breast: Path) -> Iterator[list[str]]:
    with gzip.open(breast, "rt") as file:
        yield from (line.rstrip("\n").split(",", 2) for line in file)


def more_samples(breast: Path, times: int) -> Iterator[str]:
    for number, (sample, label, values) in enumerate(lines(breast)):
        copies = [sample] if number == 0 else [f"{sample}_{copy}" for copy in range(times)]
        yield from (f"{copy},{label},{values}" for copy in copies)


def more_genes(breast: Path, times: int) -> Iterator[str]:
    for number, (sample, label, values) in enumerate(lines(breast)):
        ends = [f"_{copy}" if number == 0 else "" for copy in range(times)]
        yield ",".join([sample, label, *(values.replace(",", f"{end},") + end for end in ends)])


def counts(samples: int, genes: int) -> Iterator[str]:
    """Made-up counts, with the genes in rows."""
    generator = random.Random(0)
    pool = [str(int(generator.lognormvariate(3, 2))) for _ in range(50_000)]
    yield ",".join(["gene", *(f"s{sample}" for sample in range(samples))])
    yield ",".join(["class", *("ab"[sample % 2] for sample in range(samples))])
    for gene in range(genes):
        start = generator.randrange(len(pool) - samples)
        yield ",".join([f"g{gene}", *pool[start : start + samples]])


def compare(name: str, path: Path, layout: str, program: str, runs: int) -> None:
    ours = least(run([program, "inspect", str(path)])[0] for _ in range(runs))
    theirs = least(pandas_cost(path, layout) for _ in range(runs))
    cells = [f"{c.wall:.2f} s, {c.cpu:.2f} s CPU, {c.megabytes:.0f} MB" for c in (ours, theirs)]
    size, ratio = path.stat().st_size / 2**20, theirs.cpu / ours.cpu
    print(f"| {name} | {size:.0f} MB | {' | '.join(cells)} | {ratio:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("breast", type=Path)
    parser.add_argument("--program", default="target/release/genequorum")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--large", action="store_true", help="add 2,000 by 60,000 counts")
    options = parser.parse_args()
    tables = [
        ("breast", "rows", more_samples(options.breast, 1)),
        ("breast, 10 times the samples", "rows", more_samples(options.breast, 10)),
        ("breast, 10 times the genes", "rows", more_genes(options.breast, 10)),
        ("counts, 60,000 rows of 100", "columns", counts(100, 60_000)),
    ]
    if options.large:
        tables.append(("counts, 60,000 rows of 2,000", "columns", counts(2_000, 60_000)))
    print("| table | file | genequorum | pandas | ratio of CPU times |\n|---|---|---|---|---|")
    compare("breast, gzipped", options.breast, "rows", options.program, options.runs)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, layout, rows in tables:
            with path.open("w") as file:
                file.writelines(f"{row}\n" for row in rows)
            compare(name, path, layout, options.program, options.runs)


if __name__ == "__main__":
    main()
