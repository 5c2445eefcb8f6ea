"""The rules alone. No model is run."""

from collections.abc import Sequence

from rationale_hf.calls.options import Options
from rationale_hf.clinical.mentions import Mention, Report
from rationale_hf.findings.readers.base import Cell, Opinion, Reader
from rationale_hf.probe import Probe, Scorer


class Rules(Reader):
    name = "rules"

    def __init__(self, runner: Scorer, options: Options) -> None:
        if options.method_given:
            raise ValueError("`method` scores the words for a model, and reader='rules' runs none.")
        super().__init__(runner, options)

    def asked(self, report: Report, name: str, mention: Mention) -> None:
        return None

    def read(self, cells: Sequence[Cell], probe: Probe) -> list[list[Opinion]]:
        return [[self.opinion(cell, mention) for mention in cell.mentions] for cell in cells]
