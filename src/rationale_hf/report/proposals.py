"""The terms that a model's evidence gave, as a findings sheet and in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from rationale_hf.clinical.entries import KEYS, Findings
from rationale_hf.data.findings import entry_cells
from rationale_hf.findings.discovery import Discovery, Proposal
from rationale_hf.metrics.diagnostic import wilson
from rationale_hf.report.workbook import Sheet

_WIDTHS = {
    "finding": 25,
    "terms": 35,
    "except": 20,
    "exact": 8,
    "when": 8,
    "reports": 9,
    "model agreed": 14,
    "example": 80,
}


def findings_sheet(findings: Findings, proposals: Sequence[Proposal]) -> Sheet:
    """Each finding as it was given, and under it a row for each new term, so that deleting the row rejects the term."""
    rows: list[list[Any]] = []
    for name, entry in findings.items():
        given = ["; ".join(entry["terms"]), "; ".join(entry["except"]), "true" * entry.get("exact", False)]
        rows.append([name, *given, entry.get("when", ""), "", "", ""])
        own = sorted((proposal for proposal in proposals if proposal.finding == name), key=lambda p: -p.reports)
        rows += [
            [name, p.term, "", "", "", p.reports, f"{p.agreed} of {p.tried}" * bool(p.tried), p.example] for p in own
        ]
    cells = {name: entry_cells(entry) for name, entry in findings.items()}
    more = [key for key in KEYS if key not in _WIDTHS and any(key in of_entry for of_entry in cells.values())]
    for row in rows:
        own_cells = cells.pop(row[0], {})  # on the finding's first row
        row += [own_cells.get(key, "") for key in more]
    return Sheet("findings", [*_WIDTHS, *more], [*_WIDTHS.values(), *[12] * len(more)], rows)


def summary(discovery: Discovery, total: int) -> Iterator[str]:
    read = discovery.reports
    for name in discovery.reader.findings if read else ():
        missed = len(discovery.missed[name])
        low, high = wilson(missed, read)
        estimate = (
            f" That is about {missed / read * total:,.0f} of all {total:,} ({low * total:,.0f} to {high * total:,.0f})."
        )
        yield (
            f"{name}: the model found it in {missed:,} of {read:,} reports where the present terms miss it."
            + estimate * (read < total)
        )
        if own := [proposal for proposal in discovery.proposals if proposal.finding == name]:
            yield "  New terms, with the reports that each adds: " + ", ".join(f"{p.term} ({p.reports:,})" for p in own)
