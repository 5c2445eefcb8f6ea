"""Start a Gradio page that tells no other host anything."""

import os
from collections.abc import Sequence
from typing import Any

import gradio as gr
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rationale_hf.report.page import asset

# Gradio's own page names a font host and a script host. This makes the browser refuse them.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
_CSS = """
.gradio-container { overflow: visible !important; }
.gradio-container .app { max-width: 1180px !important; padding-inline: min(2rem, 3vw) !important; }
.html-container { padding: 0 !important; }
"""


def launch(page: Any, css: str, hosts: Sequence[str] | None = None, **launching: Any) -> None:
    """`hosts` are the only names that it answers to, so that a web site cannot reach it by a name of its own."""
    theme = gr.themes.Default(primary_hue="blue", font=["system-ui", "sans-serif"], font_mono=["monospace"])
    guards = [Middleware(TrustedHostMiddleware, allowed_hosts=hosts), Middleware(_OwnHostOnly)]
    private = {"share": False, "run_history": False, "ssr_mode": False, "enable_monitoring": False, "mcp_server": False}
    style = f"<style>{_CSS}{asset('style.css')}{css}</style>"  # as `css`, Gradio would rewrite its selectors
    # Gradio requests its own page as it starts, which must not go to a proxy.
    own = (os.environ.get("no_proxy", os.environ.get("NO_PROXY")), "localhost,127.0.0.1,::1")
    host = launching.get("server_name") or os.environ.get("GRADIO_SERVER_NAME")
    if own[0] != "*":
        os.environ["no_proxy"] = ",".join(filter(None, (*own, host)))
    page.launch(theme=theme, head=style, app_kwargs={"middleware": guards}, **private, **launching)


class _OwnHostOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        await self._app(scope, receive, with_policy)
