"""What `explain` adds for findings: going on with an earlier release's run, and what it says at the start and end."""

from argparse import Namespace
from typing import Any

from rationale_hf.commands.shared import MESSAGES, say
from rationale_hf.data.findings import SHIPPED
from rationale_hf.findings.flow import FindingsFlow
from rationale_hf.findings.suggestions import Suggestions
from rationale_hf.report.counts import Counts
from rationale_hf.report.coverage import advice_of, stood_for, warnings_of
from rationale_hf.runs.lines import Line


def began_exactly(args: Namespace, options: dict[str, Any], earlier: dict[str, Any] | None) -> bool:
    """Whether a stopped run began before there was a lexicon. A shipped list is then taken as it was at that time."""
    about = (earlier or {}).get("about", {})
    if "findings" not in about or "expanded" in about:
        return False
    if args.findings in SHIPPED and list(about["findings"]) == list(options["findings"]):
        options["findings"] = about["findings"]
    return True


class FindingsTally:
    """It begins by saying what each name stands for."""

    def __init__(self, flow: FindingsFlow) -> None:
        self._expanded, self._counts = flow.expanded(), Counts(list(flow.findings))
        self._valued: set[str] = set()
        by_meaning = bool(flow.options.shortlist) and flow.options.reader != "rules"
        self._suggestions = Suggestions(flow.reader.finder, by_meaning, flow.runner.model.device)
        for name, expanded in self._expanded.items():
            say(stood_for(name, expanded))

    def add(self, line: Line) -> None:
        self._counts.add(line["predictions"])
        self._valued.update(prediction["query"] for prediction in line["predictions"] if prediction.get("value"))
        self._suggestions.add(line["text"], line["predictions"])

    def close(self) -> list[str]:
        """Gives its warnings, which a page repeats."""
        MESSAGES.print(self._counts.table(), soft_wrap=False)
        every: list[str] = []
        for name, expanded in self._expanded.items():
            warnings = list(warnings_of(self._suggestions, name, expanded))
            for remark in (*(f"Warning: {text}" for text in warnings), *advice_of(self._suggestions, name)):
                say(remark)
            every += warnings
        for name in (name for name in self._counts.rows if name not in self._expanded and name not in self._valued):
            every.append(f"No report gives a value for {name}. Check its terms, and its unit or choices.")
            say(f"Warning: {every[-1]}")
        return every
