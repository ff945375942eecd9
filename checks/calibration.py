#!/usr/bin/env python3
"""Checks on pure noise that genequorum's intervals and p-values claim no more than they should.

    checks/calibration.py target/release/genequorum

Every method's true balanced accuracy on noise is 1 / classes. A 95% interval should miss that, and
a test should give p <= 0.05, in at most 5% of datasets. The check fails if a share is above 5% by
more than luck explains.
"""

import argparse
import csv
import math
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

LEVEL = 0.05
# Some two hundred shares are tested, so each must be this unlikely before the check fails.
SURPRISE = 0.0005
GENES = 200
# Short searches keep the check quick, and overfit noise all the same.
SETTINGS = [
    "tlbo.generations=20",
    "ibpso.particles=6",
    "ibpso.iterations=5",
    "efs.min_pool=30",
    "mrmr.depth=30",
    "nmi.genes=30",
    "ensemble.members=10",
    "filter.genes=10",
]

Row = dict[str, str]


@dataclass(frozen=True)
class Design:
    name: str
    options: str
    sizes: tuple[int, ...] = (20, 20)
    per_patient: int = 1


DESIGNS = [
    Design("10-fold, 1 repeat", "--repeats 1"),
    Design("10-fold, 10 repeats", "--repeats 10"),
    Design("5-fold, classes of 30 and 10", "--folds 5 --repeats 6", (30, 10)),
    Design("5-fold, 4 classes", "--folds 5 --repeats 6", (10, 10, 10, 10)),
    Design("5-fold, 3 samples a patient", "--folds 5 --repeats 6 --group patient", (24, 24), 3),
    Design("leave-one-out", "--folds loo --repeats 1", (12, 12)),
    Design("holdout, 1 repeat", "--holdout 0.4 --repeats 1"),
    Design("holdout, 30 repeats", "--holdout 0.4 --repeats 30"),
    Design("given split, 10 repeats", "--split split.csv --repeats 10"),
]


def write_noise(path: Path, design: Design, generator: random.Random) -> None:
    """A patient's samples are alike and of one class, but no gene knows the class."""
    classes = [label for label, size in enumerate(design.sizes) for _ in range(size)]
    grouped = design.per_patient > 1
    lines = [["sample", "class"] + ["patient"] * grouped + [f"g{gene}" for gene in range(GENES)]]
    patient: list[float] = []
    for sample, label in enumerate(classes):
        if sample % design.per_patient == 0:
            patient = [generator.gauss(0, 1) for _ in range(GENES)]
        values = [f"{value + generator.gauss(0, 0.5):.3f}" for value in patient]
        ids = [f"s{sample}", f"c{label}"] + [f"p{sample // design.per_patient}"] * grouped
        lines.append(ids + values)
    path.write_text("".join(",".join(line) + "\n" for line in lines))


def read(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def simulate(arguments: argparse.Namespace, design: Design, count: int, extra: str) -> Path:
    folder = Path(tempfile.mkdtemp(dir=arguments.scratch))
    generator = random.Random(f"{arguments.seed} {design.name} {extra}")
    names = [f"noise{index}.csv" for index in range(count)]
    for name in names:
        write_noise(folder / name, design, generator)
    sides = [f"s{row},{('train', 'test')[row % 2]}\n" for row in range(sum(design.sizes))]
    (folder / "split.csv").write_text("sample,set\n" + "".join(sides))
    command = [arguments.program.resolve(), "run", *names, "--out", "out", "--class", "class"]
    command += ["--method", arguments.methods, "--seed", str(arguments.seed)]
    command += [f"--set={setting}" for setting in SETTINGS] + f"{design.options} {extra}".split()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return folder / "out"


def is_too_many(alarms: int, trials: int) -> bool:
    fewer = sum(
        math.comb(trials, k) * LEVEL**k * (1 - LEVEL) ** (trials - k) for k in range(alarms)
    )
    return 1 - fewer < SURPRISE


def judge(design: Design, what: str, by_method: dict[str, list[bool]]) -> bool:
    """Prints the share of false alarms over all methods and for the worst one."""
    if not by_method:
        sys.exit(f"{design.name}: no figures for {what}")
    worst = max(by_method, key=lambda method: sum(by_method[method]) / len(by_method[method]))
    alarms, trials = sum(by_method[worst]), len(by_method[worst])
    overall = sum(map(sum, by_method.values())) / sum(map(len, by_method.values()))
    holds = not is_too_many(alarms, trials)
    detail = f"worst {alarms:3} of {trials} {worst}{'' if holds else '  TOO MANY'}"
    print(f"{design.name:30} {what:34} {overall:6.1%}   {detail}", flush=True)
    return holds


def gather(alarms: Iterable[tuple[str, bool]]) -> dict[str, list[bool]]:
    by_method: dict[str, list[bool]] = {}
    for method, alarm in alarms:
        by_method.setdefault(method, []).append(alarm)
    return by_method


def verdicts(out: Path) -> dict[str, list[bool]]:
    found = re.search(r"by chance in (\d+) of (\d+) datasets", (out / "report.html").read_text())
    if not found:
        sys.exit("the report gives no verdicts")
    return {"": [index < int(found[1]) for index in range(int(found[2]))]}


def check_intervals(arguments: argparse.Namespace, design: Design) -> bool:
    out = simulate(arguments, design, arguments.datasets, "")
    summary, chance = read(out / "summary.csv"), 1 / len(design.sizes)
    # With classes of one size, the two measures have the same true value.
    measures = ["balanced_accuracy"] + ["accuracy"] * (len(set(design.sizes)) == 1)
    checks = {
        f"{measure} interval misses": gather(
            (
                row["method"],
                not float(row[f"{measure}_low"]) <= chance <= float(row[f"{measure}_high"]),
            )
            for row in summary
        )
        for measure in measures
    }
    checks["methods differ, uncorrected"] = gather(
        (f"{row['method']} / {row['other_method']}", float(row["p_value"]) <= LEVEL)
        for row in read(out / "comparisons.csv")
    )
    checks["report says it beats chance"] = verdicts(out)
    results = [judge(design, what, alarms) for what, alarms in checks.items()]
    return all(results)


def check_permutations(arguments: argparse.Namespace, design: Design) -> bool:
    out = simulate(arguments, design, arguments.datasets // 4, "--permutations 19")
    summary = read(out / "summary.csv")
    checks = {
        f"permutation {column}": gather(
            (row["method"], float(row[column]) <= LEVEL) for row in summary if row[column]
        )
        for column in ["p_value", "balanced_p_value", "stability_p_value"]
    }
    checks["report, with permutations"] = verdicts(out)
    results = [judge(design, what, alarms) for what, alarms in checks.items()]
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("program", type=Path)
    parser.add_argument(
        "--datasets",
        type=int,
        default=200,
        help="for each design; a quarter as many with permutations",
    )
    parser.add_argument("--methods", default="nmi-tlbo,efs-ibpso,linear-svm,relieff")
    parser.add_argument("--design", default="", help="only designs whose name holds this")
    parser.add_argument("--only", choices=["intervals", "permutations"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    results = []
    for design in (design for design in DESIGNS if arguments.design in design.name):
        with tempfile.TemporaryDirectory() as arguments.scratch:
            if arguments.only != "permutations":
                results.append(check_intervals(arguments, design))
            # A single repeat adds nothing here, as the test uses only the first repeats.
            if arguments.only != "intervals" and not design.name.endswith("1 repeat"):
                results.append(check_permutations(arguments, design))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
