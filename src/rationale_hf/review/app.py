"""The review app's server."""

from typing import Any

import gradio as gr

from rationale_hf.report.page import asset
from rationale_hf.report.serving import launch
from rationale_hf.review.desk import Desk
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.listening import LOOPBACK, Address

# They share one scope. Gradio gives it `element`, our component, and `server`, the Python functions.
_SCRIPTS = ("page", "link", "place", "guard", "drafts", "text", "actions", "pointer", "keys", "start")


def serve(ledger: Ledger, reviewer: str | None, address: Address, **launching: Any) -> Any:
    desk = Desk(ledger, reviewer)

    def respond(request: dict[str, Any]) -> dict[str, Any]:
        return desk.respond(request)

    with gr.Blocks(title="Review", analytics_enabled=False) as page:
        gr.HTML(
            '<div class="rhf desk"></div>',
            js_on_load="\n".join(asset(f"desk/scripts/{name}.js") for name in _SCRIPTS),
            server_functions=[respond],
            apply_default_css=False,
        )
    launch(
        page,
        asset("desk/desk.css"),
        hosts=LOOPBACK if address.host in LOOPBACK and not address.password else None,
        server_name=address.host,
        server_port=address.port,
        auth=address.admits if address.password else None,
        auth_message="Give your own name as the user name, and the review's password.",
        footer_links=[],
        max_file_size=1,  # nothing is uploaded
        **launching,
    )
    return page
