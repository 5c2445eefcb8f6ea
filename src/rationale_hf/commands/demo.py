"""`rationale-hf demo`."""

from argparse import Namespace

from rationale_hf.commands.shared import needing_gradio


def run(args: Namespace) -> int:
    with needing_gradio("The demo"):
        from rationale_hf.demo.app import serve
    serve(args.model)
    return 0
