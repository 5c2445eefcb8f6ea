"""The demo's answer to one text, and the ways to look into it."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from rationale_hf.demo.screen import LATEST, PRIVATE, Stamp, after, message
from rationale_hf.demo.service import METHODS, Answer, Service
from rationale_hf.report import wording
from rationale_hf.report.page import TEMPLATES, claim_card
from rationale_hf.runs.predictions import is_finding

_OLD = "This answer is for an earlier text, question or model. Press Explain for a new one."
_FOREIGN = "This text does not look like English. Most models read only English, so do not rely on this answer."


class Answers:
    def __init__(self, service: Service, fields: Sequence[Any]) -> None:
        """`fields` are the model, the text, the queries and the mode."""
        self._service, self._fields, self._answers = service, list(fields), gr.State([])
        gr.HTML(message(_OLD), elem_id="old-answer", padding=False)
        self._claim = gr.Radio([], label="Pick an answer", elem_id="claims", visible="hidden")
        self._card = gr.HTML(elem_id="card", padding=False)
        self._ticks = gr.CheckboxGroup(
            [], label="Check it yourself: tick what the model may read", elem_id="ticks", visible="hidden"
        )
        self._reading = gr.HTML(elem_id="reading", padding=False)
        self._asked, self._ticked = Stamp("answer", fields), Stamp("reading", [self._claim, self._ticks])

    def lay_out_comparison(self) -> None:
        with gr.Accordion("Two methods side by side", open=False, elem_id="methods") as self._comparison:
            self._comparing, self._difference = gr.State(False), gr.HTML(elem_id="difference", padding=False)
            self._sides = []
            with gr.Row():
                for label, method in (("First method", METHODS[0]), ("Second method", METHODS[1])):
                    with gr.Column(min_width=280):
                        self._sides.append((gr.Dropdown(METHODS, value=method, label=label), gr.HTML(padding=False)))

    def connect(self, requests: Sequence[Any]) -> None:
        """Each job is one event with several triggers, so that a late run is always followed by the latest request."""
        chosen, reading = [self._answers, self._claim], [self._reading, self._ticked.box]
        shown, (methods, cards) = [self._card, self._ticks, *reading], zip(*self._sides, strict=True)
        outputs = [*chosen, *shown, self._asked.box, self._comparison, self._difference, *cards]
        finished = gr.on(requests, self._find, self._fields, outputs, show_progress_on=self._card, **LATEST)
        picked = self._claim.input(self._show, chosen, shown, **LATEST)
        self._ticks.input(self._read, [*chosen, self._ticks], reading, show_progress="hidden", **LATEST)
        opened = self._comparison.expand(lambda: True, None, self._comparing, **PRIVATE)
        self._comparison.collapse(lambda: False, None, self._comparing, **PRIVATE)
        triggers = [after(finished, picked, opened), *(method.input for method in methods)]
        gr.on(triggers, self._compare, [*chosen, self._comparing, *methods], [self._difference, *cards], **LATEST)

    def _find(self, model: str, text: str, queries: str | None, mode: str) -> dict[Any, Any]:
        try:
            answers = self._service.explain(model, text, queries or "", mode)
            # A tagger may label a full stop, which is nothing to pick.
            answers = [a for a in answers if not (e := a.prediction["entity"]) or any(map(str.isalnum, e["text"]))]
            card = message("The model found nothing to report.", "plain")
        except ValueError as error:
            answers, card = [], message(error)
        if answers and is_finding(answers[0].prediction):
            predictions = [answer.prediction for answer in answers]
            answers, card = [], self._warning(answers[0]) + _render("findings", text=text, predictions=predictions)
        titles = [(wording.in_context(text, answer.prediction), index) for index, answer in enumerate(answers)]
        picker = gr.update(choices=titles, value=0 if answers else None, visible=len(answers) > 1 or "hidden")
        nothing = {self._card: card, self._ticks: gr.update(choices=[], value=[], visible="hidden")}
        return {
            self._answers: answers,
            self._claim: picker,
            self._comparison: gr.update(visible=bool(answers) or "hidden"),
            **dict.fromkeys([self._reading, self._difference, *(card for _, card in self._sides)], ""),
            **self._asked.of(model, text, queries, mode),
            **(self._show(answers, 0) if answers else nothing),
        }

    def _warning(self, answer: Answer) -> str:
        return message(_FOREIGN) if self._service.looks_foreign(answer) else ""

    def _show(self, answers: list[Answer], index: int | None) -> dict[Any, Any]:
        if not answers:
            return {self._reading: ""}
        answer = answers[index or 0]
        units = [(unit["text"], unit["index"]) for unit in answer.prediction["units"]]
        kept = [unit["index"] for unit in answer.prediction["evidence"]]
        return {
            self._card: self._warning(answer) + claim_card(answer.text, answer.prediction),
            self._ticks: gr.update(choices=units, value=kept, visible=True),
            **self._read(answers, index, kept),
        }

    def _read(self, answers: list[Answer], index: int | None, kept: list[int]) -> dict[Any, Any]:
        if not answers:
            return {self._reading: ""}
        answer = answers[index or 0]
        reading = _render("reading", label=answer.prediction["label"], reading=self._service.reading(answer, kept))
        return {self._reading: reading, **self._ticked.of(index, kept)}

    def _compare(self, answers: list[Answer], index: int | None, comparing: bool, *methods: str) -> list[str]:
        if not (answers and comparing):
            return ["", "", ""]
        answer = answers[index or 0]
        try:
            both = [self._service.with_method(answer, method) for method in methods]
        except ValueError as error:
            return [message(error), "", ""]
        difference = _render("difference", sides=list(zip(methods, both, both[::-1], strict=True)))
        return [difference, *(claim_card(answer.text, prediction, legend=False) for prediction in both)]


def _render(part: str, **values: Any) -> str:
    return TEMPLATES.get_template(f"demo/{part}.html").render(**values)
