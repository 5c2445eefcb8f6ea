"""The demo's page: what a visitor gives, and how the parts are joined."""

import html
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from rationale_hf.demo.answers import Answers
from rationale_hf.demo.examples import EXAMPLES, FINDINGS, STATEMENTS, Example
from rationale_hf.demo.screen import LATEST, PRIVATE, QUERY_LABELS, after
from rationale_hf.demo.service import Service
from rationale_hf.demo.upload import Upload
from rationale_hf.report.page import asset
from rationale_hf.report.serving import launch

_UPLOAD_LIMIT = "20mb"  # above the demo's own, so that most files past that get a message which lasts
_INTRODUCTION = """# Show the evidence
Each answer comes with the few sentences or words that it rests on. We check them by running the model on them alone."""
_LIMITS = "Verified means enough *for this model*, not true. The examples are synthetic. This is not a medical device."


def serve(models: Sequence[str] | None = None, **launching: Any) -> Any:
    """Gradio binds to loopback unless GRADIO_SERVER_NAME says otherwise."""
    page = _Page(Service(models or [example.model for example in EXAMPLES.values() if example.model])).blocks.queue(
        max_size=64
    )
    launch(page, asset("demo/demo.css"), max_file_size=_UPLOAD_LIMIT, footer_links=["api"], **launching)
    return page


class _Page:
    def __init__(self, service: Service) -> None:
        self._service = service
        with gr.Blocks(title="Show the evidence", analytics_enabled=False, delete_cache=(600, 3600)) as self.blocks:
            gr.Markdown(_INTRODUCTION)
            with gr.Row():
                with gr.Column(scale=2, min_width=300):
                    self._lay_out_input()
                with gr.Column(scale=3, min_width=300):
                    answers = Answers(service, [self._model, self._text, self._queries, self._mode])
            answers.lay_out_comparison()
            self._upload = Upload(service, self._model, self._mode, self._queries)
            gr.Markdown(_LIMITS)
            self._connect(answers)

    def _lay_out_input(self) -> None:
        service = self._service
        suited = {kind: model for model in reversed(service.models) for kind in service.kinds(model)}
        with gr.Row():
            self._examples = [
                (gr.Button(example.title, size="sm", min_width=70), suited[kind], example)
                for kind, example in EXAMPLES.items()
                if kind in suited
            ]
        model = service.models[0]
        example = EXAMPLES[service.kinds(model)[0]]
        mode, queries = self._asking(model, example.mode, "")
        self._text = gr.Textbox(example.text, label="Text", lines=5, max_lines=14)
        self._mode = gr.Radio([FINDINGS, STATEMENTS], label="Look for", **mode)
        self._queries = gr.Textbox(lines=2, **queries)
        self._model = gr.Dropdown([(Path(name).name, name) for name in service.models], value=model, label="Model")
        self._explain = gr.Button("Explain", variant="primary")

    def _connect(self, answers: Answers) -> None:
        asking = [self._mode, self._queries, self._upload.queries]
        fields = [self._model, self._text, *asking]
        fills = [b.click(partial(self._fill, m, e), None, fields, **PRIVATE) for b, m, e in self._examples]
        answers.connect([self.blocks.load, self._explain.click, after(*fills)])
        switches = [self._model.input, self._mode.input]
        gr.on(
            switches, self._switch, [self._model, self._mode, self._queries], asking, show_progress="hidden", **LATEST
        )

        def api(text: str, query: str = "", model: str = "") -> list[dict]:
            """The text's predictions, with their evidence. `query` has one statement per line."""
            try:
                if not all(isinstance(value, str) for value in (text, query, model)):
                    raise ValueError("The text, the query and the model must be strings.")
                return [
                    dict(a.prediction) for a in self._service.explain(model or self._service.models[0], text, query)
                ]
            except ValueError as error:  # Gradio shows its message as HTML, and it may quote the visitor
                raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None

        gr.api(api, api_name="explain")

    def _asking(self, model: str, mode: str, typed: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The choice of mode and the box under it, for this model. What a visitor typed there stays."""
        modes = self._service.modes(model)
        mode = mode if mode in modes or not modes else modes[0]
        offered = {self._offered(name, offered_mode) for name in self._service.models for offered_mode in QUERY_LABELS}
        queries = self._offered(model, mode) if not typed.strip() or typed in offered else typed
        box = {"value": queries, "label": QUERY_LABELS[mode], "visible": bool(modes)}
        return {"value": mode, "visible": len(modes) > 1}, box

    def _offered(self, model: str, mode: str) -> str:
        if mode == STATEMENTS:
            return EXAMPLES["question" if "question" in self._service.kinds(model) else "nli"].queries
        return "\n".join(self._service.own_findings(model)) or EXAMPLES["findings"].queries

    def _switch(self, model: str, mode: str, typed: str | None) -> tuple[Any, ...]:
        choice, box = self._asking(model, mode, typed or "")
        return gr.update(**choice), gr.update(**box), gr.update(**box | {"label": Upload.label(choice["value"])})

    def _fill(self, model: str, example: Example) -> tuple[Any, ...]:
        return model, example.text, *self._switch(model, example.mode, "")
