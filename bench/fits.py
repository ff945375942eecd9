"""Seconds a fit on one core, beside the Python peer on the same splits.

Our figure is a whole `run` divided by its fits, so it includes reading, the final model and the
report. The peer's is the median of its fits alone.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from measure import Setup, Word, name_of, print_table

FOLDS = 10
COLUMNS = ["peer, ms", "ours, ms", "with AVX2, ms", "ratio", "with AVX2"]
# Samples, genes, classes and effect.
SYNTHETIC = [(20, 500, 2, 3.0), (40, 50_000, 2, 0.5), (150, 8_000, 8, 3.0), (400, 1_000, 3, 0.5)]


def seconds_a_fit(setup: Setup, table: Path, method: str, *flags: Word) -> tuple[float, Path]:
    """Runs up to the default 30 repeats, or as many as take a few seconds."""
    usage, study = setup.run(table, "--method", method, "--repeats", 1, *flags)
    repeats = max(1, min(30, int(4 / usage.seconds)))
    if repeats > 1:
        shutil.rmtree(study)
        usage, study = setup.run(table, "--method", method, "--repeats", repeats, *flags)
    return usage.seconds / (repeats * FOLDS), study


def main_method(setup: Setup, method: str, tables: list[Path]) -> Iterator[list[str]]:
    ratios = []
    for table in tables:
        best, study = seconds_a_fit(setup, table, method)
        narrow, _ = seconds_a_fit(setup, table, method, "--simd", "avx2")
        peer = setup.peer(table, method, study, "--first", 3)["seconds_per_fit"]
        ratios.append([peer / best, peer / narrow])
        times = [f"{1000 * peer:,.0f}", f"{1000 * best:.1f}", f"{1000 * narrow:.1f}"]
        yield [name_of(table), *times, *(f"{ratio:.0f}×" for ratio in ratios[-1])]
    yield [
        "**geometric mean**",
        "",
        "",
        "",
        *(f"**{geometric_mean(r):.0f}×**" for r in zip(*ratios)),
    ]


def benchmarks(setup: Setup, method: str) -> None:
    header = ["dataset", *COLUMNS]
    print_table(f"`{method}`", header, main_method(setup, method, setup.benchmarks()))


def synthetic(setup: Setup) -> None:
    header = ["samples×genes-classes", *COLUMNS]
    tables = [setup.synthetic(*shape) for shape in SYNTHETIC]
    for method in ["nmi-tlbo", "efs-ibpso"]:
        print_table(f"`{method}` on synthetic data", header, main_method(setup, method, tables))


def usual_way(setup: Setup) -> None:
    colon = setup.benchmark("colon")
    ours, study = seconds_a_fit(setup, colon, "efs-ibpso")
    peer = setup.peer(colon, "efs-ibpso-sklearn", study, "--first", 3)["seconds_per_fit"]
    row = [f"{peer:.0f}", f"{ours:.4f}", f"{peer / ours:,.0f}×"]
    print_table(
        "`efs-ibpso` against scikit-learn, on colon", ["peer, s", "ours, s", "ratio"], [row]
    )


def comparators(setup: Setup) -> None:
    def row(method: str) -> list[str]:
        ours, ratios = [], []
        for table in setup.benchmarks():
            seconds, study = seconds_a_fit(setup, table, method)
            fits = 3 if seconds > 0.02 else FOLDS
            ours.append(seconds)
            ratios.append(
                setup.peer(table, method, study, "--first", fits)["seconds_per_fit"] / seconds
            )
        mean = geometric_mean(ratios)
        return [
            f"`{method}`",
            f"{1000 * geometric_mean(ours):.1f}",
            f"{mean:.1f}×",
            f"{min(ratios):.1f}×",
        ]

    methods = ["svm", "linear-svm", "relieff", "mrmr", "forest", "bagging", "adaboost"]
    header = ["method", "ours, ms", "ratio", "least ratio"]
    print_table("Comparators: geometric means over the benchmarks", header, map(row, methods))
