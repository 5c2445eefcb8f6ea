"""`rationale-hf demo`."""

from argparse import Namespace


def run(args: Namespace) -> int:
    try:
        from rationale_hf.demo.app import serve
    except ModuleNotFoundError as error:
        if error.name != "gradio":
            raise
        raise ValueError("The demo needs Gradio. Install this package with its `demo` extra.") from None
    serve(args.model)
    return 0
