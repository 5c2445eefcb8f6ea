"""Load the `evaluate` module that ships in this package."""

from pathlib import Path
from typing import Any


def load_metric(**kwargs: Any) -> Any:
    """Faithfulness and plausibility of predictions; needs no network. `kwargs` go to `evaluate.load`."""
    import evaluate

    return evaluate.load(str(Path(__file__).parent / "evidence"), **kwargs)
