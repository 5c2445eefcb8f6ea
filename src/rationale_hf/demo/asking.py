"""The choice between findings and statements, and the two boxes for them: the text's and the spreadsheet's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gradio as gr

from rationale_hf.demo.examples import EXAMPLES, STATEMENTS
from rationale_hf.demo.screen import QUERY_HINTS, QUERY_LABELS
from rationale_hf.demo.service import Service


@dataclass
class Asked:
    """What a visitor's boxes are for now, and what they held for each mode."""

    model: str
    mode: str
    typed: dict[str, Sequence[str]] = field(default_factory=dict)


class Asking:
    def __init__(self, service: Service) -> None:
        self._service = service

    def choice(self, model: str, wanted: str) -> dict[str, Any]:
        modes = self._service.modes(model)
        return {"value": wanted if wanted in modes or not modes else modes[0], "visible": len(modes) > 1}

    def box(self, model: str, mode: str, typed: str = "", for_sheet: bool = False) -> dict[str, Any]:
        """What a visitor typed stays. An example gives way to this model's."""
        examples = {self._example(name, other) for name in self._service.models for other in QUERY_LABELS}
        return {
            "value": self._example(model, mode) if not typed.strip() or typed in examples else typed,
            "label": "For each row: " + QUERY_LABELS[mode].lower() if for_sheet else QUERY_LABELS[mode],
            "info": QUERY_HINTS[mode],
            "visible": bool(self._service.modes(model)),
        }

    def switch(self, model: str, wanted: str, asked: Asked, *boxes: str | None) -> Any:
        """A list says that it has input when the focus merely leaves it."""
        if (model, wanted) == (asked.model, asked.mode):
            return gr.skip()
        return self._updates(model, wanted, self._remembering(asked, boxes))

    def fill(self, model: str, wanted: str, asked: Asked, *boxes: str | None) -> Any:
        """For an example. The sheet's box keeps what was typed for the sheet alone."""
        typed = self._remembering(asked, boxes)
        own, sheet = typed.get(wanted, ("", ""))
        return self._updates(model, wanted, typed | {wanted: ("", "" if sheet == own else sheet)})

    def _remembering(self, asked: Asked, boxes: Sequence[str | None]) -> dict[str, Sequence[str]]:
        typed = tuple(box or "" for box in boxes)
        late = typed in asked.typed.values() and typed != asked.typed.get(asked.mode)  # sent before the last switch
        return asked.typed if late else asked.typed | {asked.mode: typed}

    def _updates(self, model: str, wanted: str, typed: dict[str, Sequence[str]]) -> tuple[Any, ...]:
        mode = (choice := self.choice(model, wanted))["value"]
        own, sheet = typed.get(mode, ("", ""))
        boxes = self.box(model, mode, own), self.box(model, mode, sheet, for_sheet=True)
        return gr.update(**choice), Asked(model, mode, typed), *(gr.update(**box) for box in boxes)

    def _example(self, model: str, mode: str) -> str:
        if mode == STATEMENTS:
            return EXAMPLES["question" if "question" in self._service.kinds(model) else "nli"].queries
        return "\n".join(self._service.own_findings(model)) or EXAMPLES["findings"].queries
