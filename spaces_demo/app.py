"""The Space. To offer your own models, list them: `serve(["me/my-model"])`."""

from rationale_hf.demo.app import serve

if __name__ == "__main__":
    serve()
