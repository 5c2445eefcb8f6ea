"""Result files to review, and sheets of decisions on them."""

import csv

REPORTS = {
    "007": "No mass. Small scar. One lesion.",
    "008": "There is a <b>mass</b> ${7*7}. The bones are intact.",
    "009": "Possible mass. A smudge is seen at the apex.",
    "010": "The sinuses are clear.",
}
FINDINGS = ("--finding", "mass=lump", "--finding", "scar")


def write_sheet(path, *rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def explain(command, model, folder, reports=REPORTS, flags=FINDINGS):
    source = write_sheet(folder / "reports.csv", ("id", "text"), *reports.items())
    status, printed = command(
        "explain", source, "--model", model, *flags, "--output", folder / "r.jsonl", "--overwrite"
    )
    assert status in (0, 1), printed
    return folder / "r.jsonl"
