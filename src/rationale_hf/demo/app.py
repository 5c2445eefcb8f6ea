"""The demo's page and its events."""

import html
from collections.abc import Callable, Sequence
from functools import partial, wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from rationale_hf.demo.examples import EXAMPLES
from rationale_hf.demo.service import MAX_ROWS, METHODS, Answer, Service
from rationale_hf.report import wording
from rationale_hf.report.page import TEMPLATES, claim_card

_UPLOAD_LIMIT = "2mb"
_INTRODUCTION = """# Show the evidence
Each answer comes with the few sentences or words that it rests on. We check them by running the model on them alone."""
_LIMITS = "Verified means enough *for this model*, not true. The examples are synthetic. This is not a medical device."
_CSS = """
.gradio-container { max-width: 1180px !important; margin: auto; }
.html-container { padding: 0 !important; }
input[role=listbox], input[role=combobox] { text-overflow: ellipsis; padding-right: 1.6em !important; }
"""


def serve(models: Sequence[str] | None = None, **launching: Any) -> Any:
    """Gradio binds to loopback unless GRADIO_SERVER_NAME says otherwise."""
    page = _Page(Service(models or [example.model for example in EXAMPLES.values()])).blocks
    theme = gr.themes.Default(primary_hue="blue", font=["system-ui", "sans-serif"], font_mono=["monospace"])
    private = {"share": False, "run_history": False, "ssr_mode": False, "enable_monitoring": False}
    page.queue(max_size=64).launch(
        theme=theme, css=_CSS, max_file_size=_UPLOAD_LIMIT, footer_links=["api"], **private, **launching
    )
    return page


def _in_sentences(handler: Callable[..., Any]) -> Callable[..., Any]:
    """Gradio shows an error's message as HTML, and it may quote the visitor."""

    @wraps(handler)
    def wrapped(*arguments: Any) -> Any:
        try:
            return handler(*arguments)
        except ValueError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None

    return wrapped


class _Page:
    def __init__(self, service: Service) -> None:
        self._service = service
        with gr.Blocks(title="Show the evidence", analytics_enabled=False, delete_cache=(600, 3600)) as self.blocks:
            gr.Markdown(_INTRODUCTION)
            self._answers = gr.State([])
            with gr.Row():
                with gr.Column(scale=2, min_width=300):
                    self._lay_out_input()
                with gr.Column(scale=3, min_width=300):
                    self._lay_out_answer()
            self._lay_out_comparison()
            self._lay_out_upload()
            gr.Markdown(_LIMITS)
            self._connect()

    def _lay_out_input(self) -> None:
        service = self._service
        suited = {service.kind(model): model for model in reversed(service.models)}
        with gr.Row():
            self._examples = {
                suited[kind]: gr.Button(example.title, size="sm", min_width=100)
                for kind, example in EXAMPLES.items()
                if kind in suited
            }
        model, text, queries = self._example(service.models[0])
        self._text = gr.Textbox(text, label="Text", lines=5, max_lines=14)
        self._queries = gr.Textbox(
            queries, label="Statements to check, one per line", lines=2, visible=service.takes_query(model)
        )
        self._model = gr.Dropdown([(Path(name).name, name) for name in service.models], value=model, label="Model")
        self._explain = gr.Button("Explain", variant="primary")

    def _lay_out_answer(self) -> None:
        self._claim = gr.Radio([], label="Pick an answer", elem_id="claims")
        self._card = gr.HTML(elem_id="card", padding=False)
        self._ticks = gr.CheckboxGroup([], label="Check it yourself: tick what the model may read", elem_id="ticks")
        self._reading = gr.HTML(elem_id="reading", padding=False)

    def _lay_out_comparison(self) -> None:
        with gr.Accordion("Two methods side by side", open=False) as self._comparison:
            self._comparing = gr.State(False)
            self._sides = []
            with gr.Row():
                for label, method in (("First method", METHODS[0]), ("Second method", METHODS[1])):
                    with gr.Column(min_width=280):
                        self._sides.append((gr.Dropdown(METHODS, value=method, label=label), gr.HTML(padding=False)))

    def _lay_out_upload(self) -> None:
        with gr.Accordion("Explain a spreadsheet", open=False):
            gr.Markdown(
                f"Up to {MAX_ROWS} rows and 2 MB, with the model above. Rows with no `query` get its statements."
            )
            with gr.Row():
                with gr.Column(min_width=280):
                    upload = gr.File(label="CSV, TSV or xlsx", file_types=[".csv", ".tsv", ".xlsx"], height=150)
                    column = gr.Textbox("text", label="The text's column")
                    start = gr.Button("Explain the file")
                with gr.Column(min_width=280):
                    status = gr.Textbox(label="Outcome", interactive=False, max_lines=8)
                    files = gr.File(
                        label="Results and review page", file_count="multiple", interactive=False, height=170
                    )
        folder = gr.State()  # its files go when the visitor does
        inputs = [self._model, upload, column, self._queries]
        start.click(self._explain_file, inputs, [status, files, folder], api_visibility="private")

    def _connect(self) -> None:
        private: dict[str, Any] = {"api_visibility": "private"}
        inputs, chosen = [self._model, self._text, self._queries], [self._answers, self._claim]
        shown = [self._card, self._ticks, self._reading]
        compare = {"fn": self._compare, "outputs": [card for _, card in self._sides], **private}
        compare["inputs"] = [*chosen, self._comparing, *(method for method, _ in self._sides)]

        def explain(trigger: Any) -> None:
            trigger(self._find, inputs, [*chosen, *shown], show_progress_on=self._card, **private).success(**compare)

        explain(self.blocks.load)
        explain(self._explain.click)
        for model, button in self._examples.items():
            explain(button.click(partial(self._fill, model), None, inputs, **private).then)
        self._model.input(
            lambda name: gr.update(visible=self._service.takes_query(name)), self._model, self._queries, **private
        )
        self._claim.input(self._show, chosen, shown, trigger_mode="always_last", **private).then(**compare)
        self._ticks.input(
            self._read,
            [*chosen, self._ticks],
            self._reading,
            trigger_mode="always_last",
            show_progress="hidden",
            **private,
        )
        self._comparison.expand(lambda: True, None, self._comparing, **private).then(**compare)
        self._comparison.collapse(lambda: False, None, self._comparing, **private)
        for method, _ in self._sides:
            method.input(**compare, trigger_mode="always_last")

        @_in_sentences
        def api(text: str, query: str = "", model: str = "") -> list[dict]:
            """The text's predictions, with their evidence. `query` has one statement per line."""
            if not all(isinstance(value, str) for value in (text, query, model)):
                raise ValueError("The text, the query and the model must be strings.")
            return [dict(a.prediction) for a in self._service.explain(model or self._service.models[0], text, query)]

        gr.api(api, api_name="explain")

    def _example(self, model: str) -> tuple[str, str, str]:
        example = EXAMPLES[self._service.kind(model)]
        return model, example.text, example.queries or EXAMPLES["nli"].queries * self._service.takes_query(model)

    def _fill(self, model: str) -> tuple[Any, ...]:
        _, text, queries = self._example(model)
        return model, text, gr.update(value=queries, visible=self._service.takes_query(model))

    @_in_sentences
    def _find(self, model: str, text: str, queries: str | None) -> tuple[Any, ...]:
        answers = self._service.explain(model, text, queries or "")
        titles = [(wording.headline(answer.prediction), index) for index, answer in enumerate(answers)]
        picker = gr.update(choices=titles, value=0 if answers else None, visible=len(answers) > 1)
        return answers, picker, *self._show(answers, 0)

    def _show(self, answers: list[Answer], index: int | None) -> tuple[Any, ...]:
        if not answers:
            return "<p>The model found nothing to report.</p>", gr.update(choices=[], value=[], visible=False), ""
        answer = answers[index or 0]
        units = [(unit["text"], unit["index"]) for unit in answer.prediction["units"]]
        kept = [unit["index"] for unit in answer.prediction["evidence"]]
        ticks = gr.update(choices=units, value=kept, visible=True)
        return claim_card(answer.text, answer.prediction), ticks, self._read(answers, index, kept)

    def _read(self, answers: list[Answer], index: int | None, kept: list[int]) -> str:
        if not answers:
            return ""
        answer = answers[index or 0]
        reading = self._service.reading(answer, kept)
        return TEMPLATES.get_template("reading.html").render(label=answer.prediction["label"], reading=reading)

    @_in_sentences
    def _compare(self, answers: list[Answer], index: int | None, comparing: bool, *methods: str) -> list[str]:
        if not (answers and comparing):
            return ["" for _ in methods]
        answer = answers[index or 0]
        return [claim_card(answer.text, self._service.with_method(answer, method), legend=False) for method in methods]

    @_in_sentences
    def _explain_file(self, model: str, path: str | None, column: str, queries: str | None) -> tuple[Any, ...]:
        if path is None:
            raise ValueError("Upload a file first.")
        folder = TemporaryDirectory()
        lines = self._service.explain_file(model, Path(path), column, queries or "", Path(folder.name))
        errors = [line["error"] for line in lines if "error" in line]
        status = "\n".join([f"Explained {len(lines) - len(errors)} of {len(lines)} rows.", *errors])
        return status, sorted(map(str, Path(folder.name).iterdir())), folder
