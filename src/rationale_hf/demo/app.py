"""The demo's page: what a visitor gives, and how the parts are joined."""

import html
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from rationale_hf.demo.answers import Answers
from rationale_hf.demo.asking import Asked, Asking
from rationale_hf.demo.examples import EXAMPLES, FINDINGS, STATEMENTS, Example
from rationale_hf.demo.screen import LATEST, PRIVATE, after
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
        self._service, self._asking = service, Asking(service)
        with gr.Blocks(title="Show the evidence", analytics_enabled=False, delete_cache=(600, 3600)) as self.blocks:
            gr.Markdown(_INTRODUCTION)
            with gr.Row():
                with gr.Column(scale=2, min_width=300):
                    self._lay_out_input()
                with gr.Column(scale=3, min_width=300):
                    answers = Answers(service, [self._model, self._text, self._queries, self._mode])
            answers.lay_out_comparison()
            box = self._asking.box(self._model.value, self._mode.value, for_sheet=True)
            self._upload = Upload(service, self._model, self._mode, self._queries, box)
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
        mode = self._asking.choice(model, example.mode)
        self._asked = gr.State(Asked(model, mode["value"]))
        self._text = gr.Textbox(example.text, label="Text", lines=5, max_lines=14)
        self._mode = gr.Radio([FINDINGS, STATEMENTS], label="Look for", **mode)
        self._queries = gr.Textbox(lines=2, **self._asking.box(model, mode["value"]))
        self._model = gr.Dropdown([(Path(name).name, name) for name in service.models], value=model, label="Model")
        self._explain = gr.Button("Explain", variant="primary")

    def _connect(self, answers: Answers) -> None:
        boxes = [self._asked, self._queries, self._upload.queries]
        fields = [self._model, self._text, self._mode, *boxes]
        fills = [b.click(partial(self._fill, m, e), boxes, fields, **PRIVATE) for b, m, e in self._examples]
        answers.connect([self.blocks.load, self._explain.click, after(*fills)])
        switches, asking = [self._model.input, self._mode.input], [self._mode, *boxes]
        gr.on(switches, self._asking.switch, [self._model, *asking], asking, show_progress="hidden", **LATEST)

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

    def _fill(self, model: str, example: Example, *now: Any) -> tuple[Any, ...]:
        return model, example.text, *self._asking.fill(model, example.mode, *now)
