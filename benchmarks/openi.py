"""Open-i's reports with their labels. Odd ids are for settling terms and rules, and even ids for reporting."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rationale_hf import read_dataset
from rationale_hf.data.findings import load_findings
from rationale_hf.metrics.diagnostic import diagnostic, f1, outcomes
from rationale_hf.metrics.summary import intervals

CHEST = load_findings("chest")
_COLUMNS = {"pleural effusion": "Effusion", "infiltrate": "Infiltration", "pleural thickening": "Pleural_Thickening"}
_FEWEST_POSITIVES = 20


@dataclass
class Half:
    texts: list[str]
    names: list[str]
    gold: np.ndarray  # (reports, findings)

    def part(self, places):
        return Half([self.texts[index] for index in places], self.names, self.gold[list(places)])

    def counts(self, said):
        return outcomes(np.array(said, dtype=bool), self.gold, np.ones_like(self.gold))

    def figures(self, said):
        """Micro F1 with its interval, and each finding's F1."""
        counts = self.counts(said)
        return diagnostic(counts.sum(1)) | {"each": dict(zip(self.names, map(f1, counts.sum(0)), strict=True))}

    def lead(self, said, other):
        """The difference in micro F1, with its interval over the same resampled reports."""
        ours, theirs = self.counts(said).sum(1), self.counts(other).sum(1)

        def difference(weights):
            return {"lead": (f1(weights @ ours) or 0) - (f1(weights @ theirs) or 0)}

        return difference(np.ones(len(ours))) | {"interval": intervals(difference, len(ours), 0)["lead"]}


def halves(data: Path, limit: int | None = None) -> dict[str, Half]:
    """The findings are those with 20 or more positives in the whole corpus. Empty reports are left out."""
    with (data / "openi" / "openi_gld_std14.csv").open(newline="") as file:
        labels = {row["filename"]: row for row in csv.DictReader(file)}
    rows = read_dataset(data / "openi" / "indiana_reports.csv", text_column=["findings", "impression"])
    rows = [row for row in rows if row["text"]]
    gold = np.array([[labels[f"CXR{r['uid']}"][_COLUMNS.get(n, n.capitalize())] == "1" for n in CHEST] for r in rows])
    common = gold.sum(0) >= _FEWEST_POSITIVES
    names = [name for name, kept in zip(CHEST, common, strict=True) if kept]
    by_half = {}
    for half, parity in (("odd", 1), ("even", 0)):
        places = [index for index, row in enumerate(rows) if int(row["uid"]) % 2 == parity][:limit]
        by_half[half] = Half([rows[index]["text"] for index in places], names, gold[places][:, common])
    return by_half
