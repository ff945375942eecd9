#!/usr/bin/env python3
"""Checks that published files of every format are read as other readers read them.

usage: checks/formats.py FOLDER [PROGRAM]

The expected figures come from GEOquery, R, cmapPy, SciPy, openpyxl and anndata.
"""

import json
import math
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    file: str
    options: dict[str, str]
    shape: tuple[int, int]
    classes: dict[str, int]
    missing: int
    first: tuple[str, str, float]


LEUKEMIA = {"ALL": 27, "AML": 11}
LEUKEMIA_FIRST = ("ALL_19769_B-cell", "AFFX-BioB-5_at", -214)
LIVER = "GSE14520-GPL571_series_matrix.txt.gz"
LIVER_FIRST = ("GSM362947", "1007_s_at", 6.471)
TISSUES = {"Liver Tumor Tissue": 22, "Liver Non-Tumor Tissue": 19}
DONORS = {"Liver tissue of six healthy donors": 1, "Liver tissue of six healthy liver donors": 1}
TRIAL = "GSE51280_series_matrix.txt.gz"
TRIAL_FIRST = ("GSM1241791", "20", -3.879630853)
MOUSE_FIRST = ("sample2", "ENSMUSG00000000001", 19.265)
CELLS = {
    "Dendritic": 240,
    "CD14+ Monocyte": 129,
    "CD19+ B": 95,
    "CD4+/CD25 T Reg": 68,
    "CD8+ Cytotoxic T": 54,
    "CD8+/CD45RA+ Naive Cytotoxic": 43,
    "CD56+ NK": 31,
    "CD4+/CD45RO+ Memory": 19,
    "CD34+": 13,
    "CD4+/CD45RA+/CD25- Naive T": 8,
}

CASES = [
    Case(LIVER, {"class": "Tissue"}, (43, 22268), TISSUES | DONORS, 0, LIVER_FIRST),
    Case(
        LIVER,
        {"class": "Tissue", "classes": ",".join(TISSUES)},
        (41, 22268),
        TISSUES,
        0,
        LIVER_FIRST,
    ),
    Case(TRIAL, {"class": "clinicalbenefit"}, (24, 123), {"0": 12, "1": 12}, 29, TRIAL_FIRST),
    Case(
        TRIAL,
        {"class": "pam50_call"},
        (24, 123),
        {"Basal": 19, "Normal": 3, "Her2": 2},
        29,
        TRIAL_FIRST,
    ),
    Case(
        "all_aml_train.gct",
        {"labels": "all_aml_train.cls"},
        (38, 7129),
        LEUKEMIA,
        0,
        LEUKEMIA_FIRST,
    ),
    Case(
        "all_aml_train.res",
        {"labels": "all_aml_train.cls"},
        (38, 7129),
        LEUKEMIA,
        0,
        LEUKEMIA_FIRST,
    ),
    Case(
        "test_l1000.gct",
        {"class": "pert_type"},
        (377, 978),
        {"trt_cp": 328, "ctl_vehicle": 26, "trt_poscon": 23},
        0,
        ("LJP005_A375_24H_X1_B19:A03", "200814_at", 11.3819),
    ),
    Case(
        "Lymphoma45x4026+2classes.arff",
        {},
        (45, 4026),
        {"ACL": 23, "GCL": 22},
        5948,
        ("sample_1", "GENE1835X", 0.46),
    ),
    Case(
        "Colon.arff",
        {},
        (62, 2000),
        {"Tumor": 40, "Normal": 22},
        0,
        ("sample_1", "H55933", 8589.416),
    ),
    Case(
        "Prostate-GE.mat",
        {},
        (102, 5966),
        {"1": 50, "2": 52},
        0,
        ("sample_1", "gene_1", 1.0755469613925306),
    ),
    Case(
        "bottomly_count_table.tsv",
        {"labels": "bottomly_phenodata.tsv", "class": "strain"},
        (21, 36536),
        {"C57BL/6J": 10, "DBA/2J": 11},
        0,
        ("SRX033480", "ENSMUSG00000000001", 369),
    ),
    Case(
        "counts.rpkm",
        {"labels": "mouse_exp_design.csv", "class": "genotype"},
        (12, 15000),
        {"Wt": 6, "KO": 6},
        0,
        MOUSE_FIRST,
    ),
    Case(
        "counts.rpkm",
        {"labels": "mouse_exp_design.csv", "class": "celltype"},
        (12, 15000),
        {"typeA": 6, "typeB": 6},
        0,
        MOUSE_FIRST,
    ),
    # The two files list the samples in different orders, and the first of type B is the data's third.
    Case(
        "counts.rpkm",
        {"labels": "mouse_exp_design.csv", "class": "celltype", "classes": "typeB"},
        (6, 15000),
        {"typeB": 6},
        0,
        ("sample7", "ENSMUSG00000000001", 2.61161),
    ),
    Case("golub.csv", {}, (72, 7129), {"1": 47, "0": 25}, 0, ("V1", "AFFX-BioB-5_at", -214)),
    Case(
        "SRBCT.xlsx",
        {},
        (83, 2308),
        {"b'1'": 29, "b'2'": 11, "b'3'": 18, "b'4'": 25},
        0,
        ("sample_1", "gene1", 3.2025),
    ),
    Case(
        "10x_pbmc68k_reduced.h5ad",
        {"class": "bulk_labels"},
        (700, 765),
        CELLS,
        0,
        ("AAAGCCTGGCTAAC-1", "HES4", -0.326),
    ),
]


def fault(case: Case, folder: Path, program: Path) -> str | None:
    options = [f"--{name}={value}" for name, value in case.options.items()]
    command = [str(program), "inspect", case.file, "--json", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return done.stderr.strip()
    read = json.loads(done.stdout)
    keys = ["samples", "genes", "classes", "missing", "first_sample", "first_gene"]
    found = [read[key] for key in keys]
    expected = [*case.shape, case.classes, case.missing, *case.first[:2]]
    if found == expected and math.isclose(read["first_value"], case.first[2], rel_tol=1e-6):
        return None
    return f"read {found} {read['first_value']}, expected {expected} {case.first[2]}"


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    default = Path(__file__).parent.parent / "target/release/genequorum"
    program = Path(sys.argv[2] if len(sys.argv) == 3 else default).resolve()
    faults = [fault(case, Path(sys.argv[1]), program) for case in CASES]
    for case, problem in zip(CASES, faults, strict=True):
        print(f"{case.file} {case.options}: {problem or 'ok'}")
    sys.exit(any(faults))


if __name__ == "__main__":
    main()
