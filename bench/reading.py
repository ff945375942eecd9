#!/usr/bin/env python3
"""Times `genequorum inspect` beside pandas.read_csv, and shows how it grows with the file.

Both run on one core, and each figure is the least CPU time of a few runs. Ours is that of the
whole process; pandas's is that of the call alone, without starting Python or importing it.
"""

import argparse
import gzip
import random
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import print_table, timed

# A row of classes is skipped, or pandas would slowly read every column as text.
PANDAS = """
import sys, time, pandas
started = time.process_time()
pandas.read_csv(sys.argv[1], index_col=0, skiprows=[1] if sys.argv[2] == "columns" else None)
print(time.process_time() - started)
"""


def our_cost(binary: Path, table: Path) -> tuple[float, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    usage = timed(binary, "inspect", table)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, usage.megabytes


def pandas_cost(table: Path, layout: str) -> tuple[float, float]:
    usage = timed(sys.executable, "-c", PANDAS, table, layout)
    return float(usage.output), usage.megabytes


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


def compare(name: str, table: Path, layout: str, binary: Path, runs: int) -> list[str]:
    ours = min(our_cost(binary, table) for _ in range(runs))
    theirs = min(pandas_cost(table, layout) for _ in range(runs))
    costs = [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (ours, theirs)]
    return [name, f"{table.stat().st_size / 1e6:.0f} MB", *costs, f"{theirs[0] / ours[0]:.1f}"]


def rows(binary: Path, breast: Path, runs: int, large: bool) -> Iterator[list[str]]:
    yield compare("breast, gzipped", breast, "rows", binary, runs)
    tables = [
        ("breast", "rows", more_samples(breast, 1)),
        ("breast, 10 times the samples", "rows", more_samples(breast, 10)),
        ("breast, 10 times the genes", "rows", more_genes(breast, 10)),
        ("counts, 60,000 rows of 100", "columns", counts(100, 60_000)),
    ]
    if large:
        tables.append(("counts, 60,000 rows of 2,000", "columns", counts(2_000, 60_000)))
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "table.csv"
        for name, layout, text in tables:
            with table.open("w") as file:
                file.writelines(f"{line}\n" for line in text)
            yield compare(name, table, layout, binary, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("benchmarks", type=Path, help="the folder that holds breast.csv.gz")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--large", action="store_true", help="add 2,000 by 60,000 counts")
    options = parser.parse_args()
    breast = options.benchmarks / "breast.csv.gz"
    print_table(
        "Reading a CSV file",
        ["table", "file", "genequorum", "pandas", "times faster"],
        rows(options.binary, breast, options.runs, options.large),
    )


if __name__ == "__main__":
    main()
