"""The time and memory of one command on all of Open-i with the 14 chest findings. Run it on a quiet machine."""

import csv
import os
import subprocess
import sys
import time

from recipe import Recipe


def measure(rows, folder):
    """The time includes starting Python and loading the models."""
    source = folder / "reports.csv"
    with source.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    flags = ["--id-column", "uid", "--text-column", "findings", "--text-column", "impression", "--findings", "chest"]
    command = [
        sys.executable,
        "-m",
        "rationale_hf",
        "explain",
        source,
        *flags,
        "--table",
        folder / "table.csv",
        "--overwrite",
    ]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    seconds = time.perf_counter() - started
    assert os.waitstatus_to_exitcode(status) in (0, 1)  # 1, since some reports are empty
    count = len(rows) - 1
    return {
        "reports": count,
        "seconds": seconds,
        "reports a second": count / seconds,
        "peak GB": usage.ru_maxrss / 2**20,
    }


def main():
    recipe = Recipe("findings_speed", __doc__)
    with (recipe.args.data / "openi" / "indiana_reports.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))[: recipe.size(None, 21)]
    recipe.stage("a tenth", lambda: measure(rows[: 1 + len(rows) // 10], recipe.work))
    recipe.stage("all", lambda: measure(rows, recipe.work))


if __name__ == "__main__":
    main()
