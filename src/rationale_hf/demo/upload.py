"""The part of the demo that explains a spreadsheet."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from rationale_hf.demo.screen import PRIVATE, Stamp, message
from rationale_hf.demo.service import Service
from rationale_hf.demo.sheets import MAX_MEGABYTES, MAX_ROWS, SheetJob

_OLD = "These results are for an earlier column, question or model. Explain the file again for new ones."
# The sheet's box follows the one above for as long as the two are the same.
_FOLLOW = """(above, own) => {
    const before = document.body.dataset.queries ?? FIRST;
    document.body.dataset.queries = above ?? "";
    return (own ?? "") === before ? above : own;
}"""


class Upload:
    def __init__(self, service: Service, model: Any, mode: Any, queries: Any, box: dict[str, Any]) -> None:
        """`queries` is the box for one text, and `box` has the settings of the sheet's own."""
        self._service = service
        with gr.Accordion("Explain a spreadsheet", open=False):
            gr.Markdown(f"Up to {MAX_ROWS} rows and {MAX_MEGABYTES} MB, with the model that is chosen above.")
            with gr.Row():
                with gr.Column(min_width=280):
                    upload = gr.File(label="CSV, TSV or xlsx", height=150)
                    with gr.Row():
                        column = gr.Textbox("text", label="The text's column", info="Separate several with commas.")
                        id_column = gr.Textbox(label="The id's column", info="If empty: `id`, or the row's number.")
                    self.queries = gr.Textbox(lines=2, **box)
                    with gr.Row():
                        start, cancel = gr.Button("Explain the file"), gr.Button("Cancel")
                with gr.Column(min_width=280):
                    gr.HTML(message(_OLD), elem_id="old-files", padding=False)
                    self._status = gr.Textbox(label="Outcome", interactive=False, max_lines=8)
                    self._files = gr.File(
                        label="Results", file_count="multiple", interactive=False, height=170, elem_id="files"
                    )
        self._folder = gr.State()  # its files go when the visitor does
        fields, shown = [model, column, self.queries, mode, id_column], [self._status, self._files]
        self._stamp = Stamp("files", fields)
        outputs = [*shown, self._folder, self._stamp.box]
        job = start.click(
            self._explain, [upload, *fields], outputs, show_progress="hidden", trigger_mode="always_last", **PRIVATE
        )
        cancel.click(lambda: ("Cancelled.", None), None, shown, cancels=job, **PRIVATE)
        # In the browser, since a slow reply would wipe the outcome of a file that was explained at once.
        upload.change(None, None, [*shown, self._stamp.box], js='() => ["", null, ""]', cancels=job, **PRIVATE)
        follow = _FOLLOW.replace("FIRST", json.dumps(queries.value))
        queries.change(None, [queries, self.queries], self.queries, js=follow, trigger_mode="multiple", **PRIVATE)

    def _explain(self, path: str | None, *fields: Any) -> Iterator[dict[Any, Any]]:
        model, column, queries, mode, id_column = fields
        yield {self._status: "Reading the file.", self._files: None, **self._stamp.of(*fields)}
        try:
            job = SheetJob(
                self._service, model, Path(path) if path else None, column or "", queries or "", mode, id_column
            )
            for done in job.run():
                yield {self._status: f"Working: {done} of {len(job)} rows are done."}
        except ValueError as error:
            yield {self._status: str(error)}
            return
        folder = TemporaryDirectory()
        files = list(map(str, job.write(Path(folder.name))))
        yield {self._status: job.outcome(), self._files: files, self._folder: folder}
