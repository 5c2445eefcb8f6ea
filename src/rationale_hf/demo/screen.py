"""Keep what is on the screen true to what is in the fields."""

import json
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import gradio as gr

from rationale_hf.demo.examples import FINDINGS, STATEMENTS
from rationale_hf.report.page import TEMPLATES

PRIVATE: dict[str, Any] = {"api_visibility": "private"}
LATEST: dict[str, Any] = {"trigger_mode": "always_last", **PRIVATE}
QUERY_LABELS = {FINDINGS: "Findings, one per line", STATEMENTS: "Statements to check, one per line"}
QUERY_HINTS = {
    FINDINGS: "After `=` come other words for it. Brackets ask for a number or a choice. `chest` is a whole list.",
    STATEMENTS: "Write each as a sentence.",
}

_COMPARE = """(stamp, ...now) => {
    const plain = (values) => JSON.stringify(values.map((v) => (Array.isArray(v) ? v.toSorted() : v ?? "")));
    document.body.toggleAttribute("data-old-NAME", Boolean(stamp) && plain(JSON.parse(stamp)) !== plain(now));
}"""


class Stamp:
    """The values that an output was made from. While the fields hold others, the browser marks the output as old."""

    def __init__(self, name: str, fields: Sequence[Any]) -> None:
        self.box = gr.Textbox(visible="hidden")
        triggers = [component.change for component in (self.box, *fields)]
        gr.on(
            triggers, None, [self.box, *fields], js=_COMPARE.replace("NAME", name), trigger_mode="multiple", **PRIVATE
        )

    def of(self, *values: Any) -> dict[Any, str]:
        return {self.box: json.dumps(values)}


def after(*events: Any) -> Any:
    """One trigger for the end of any of these. `gr.on` does not take an event's `then`."""
    signal = gr.State()
    for event in events:
        event.then(lambda: uuid4().hex, None, signal, show_progress="hidden", trigger_mode="multiple", **PRIVATE)
    return signal.change


def message(text: object, tone: str = "warning") -> str:
    return TEMPLATES.get_template("demo/message.html").render(text=text, tone=tone)
