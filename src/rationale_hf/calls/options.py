"""The pipeline's options: their defaults, their checks, and the form in which a model folder stores them."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from numbers import Integral, Real
from typing import Any

from rationale_hf.clinical.cues import Rules, to_rules
from rationale_hf.clinical.entries import Findings
from rationale_hf.data.findings import load_findings
from rationale_hf.methods import BY_NAME, DeepLift, Method
from rationale_hf.models.settings import settings_of
from rationale_hf.selection.ranking import RANKINGS
from rationale_hf.selection.selectors import SELECTORS, SIZED
from rationale_hf.tasks import TaskSettings
from rationale_hf.tasks.pooling import POOLINGS
from rationale_hf.text.prompts import check_prompt

_CHOICES = {
    "select": tuple(SELECTORS),
    "ranking": RANKINGS,
    "unit": ("sentence", "word"),
    "pooling": POOLINGS,
    "precision": ("full", "fast"),
    "reader": ("auto", "rules", "model"),
}
_SHARES = ("alpha", "threshold", "fraction")
_COUNTS = {"k": 1, "batch_size": 1, "seed": 0}
_FLAGS = ("multi_label", "query_first", "keep_entity")


@dataclass(frozen=True)
class Options(TaskSettings):
    method: Method = DeepLift()  # noqa: RUF009
    select: str = "minimal"
    k: int | None = None
    fraction: float | None = None
    alpha: float = 0.8
    ranking: str | None = None
    batch_size: int | None = None
    # A stopped run is recognised by the repr, so options that the first release lacked stay out of it.
    findings: Findings | None = field(default=None, repr=False)
    rules: Rules | None = field(default=None, repr=False)
    shortlist: str | int = field(default="auto", repr=False)  # "auto", a number of sentences, or False
    precision: str = field(default="full", repr=False)
    reader: str = field(default="auto", repr=False)
    method_given: bool = field(default=False, repr=False, compare=False)

    def updated(self, changes: Mapping[str, Any]) -> "Options":
        """These options with checked changes. None restores a default."""
        for name in changes:
            if name not in OPTION_NAMES:
                raise TypeError(f"Unknown option {name!r}. Valid options: {', '.join(OPTION_NAMES)}.")
        checked = {n: getattr(Options, n) if value is None else _checked(n, value) for n, value in changes.items()}
        sizes = [name for name in ("k", "fraction") if checked.get(name)]
        if len(sizes) == 2:
            raise ValueError("Give `k` or `fraction`, not both.")
        cleared: dict[str, Any] = {"k": None, "fraction": None} if sizes else {}
        cleared |= {"method_given": changes["method"] is not None} if "method" in changes else {}
        options = replace(self, **cleared | checked)
        if sizes and options.select not in SIZED:
            raise ValueError(f"`{sizes[0]}` needs one of these values for `select`: {', '.join(SIZED)}.")
        return options

    def stored(self) -> dict[str, Any]:
        """As JSON: the options that differ from the defaults. The precision belongs to a run, and not to the model."""
        values = {name: getattr(self, name) for name in OPTION_NAMES if getattr(self, name) != getattr(Options, name)}
        values.pop("precision", None)
        if self.findings and self.method_given:
            values["method"] = self.method
        if self.select not in SIZED:
            values = {name: value for name, value in values.items() if name not in ("k", "fraction")}
        if "method" in values:
            if BY_NAME.get(self.method.name) is not type(self.method) or not is_dataclass(self.method):
                raise ValueError(f"{type(self.method).__name__} cannot be saved. Save a named method as the default.")
            values["method"] = {"name": self.method.name, **asdict(self.method)}
        return values

    def identity(self) -> str:
        """What decides the answers, as a stopped run records it."""
        later = {option.name: getattr(self, option.name) for option in fields(self) if not option.repr}
        later["method_given"] = self.method_given and bool(self.findings)
        changed = {name: value for name, value in later.items() if value != getattr(Options, name)}
        return repr(replace(self, batch_size=None)) + (repr(changed) if changed else "")


OPTION_NAMES = sorted(option.name for option in fields(Options) if option.name != "method_given")


def options_of(config: Any) -> Options:
    return Options().updated(settings_of(config).get("options", {}))


def _checked(name: str, value: Any) -> Any:
    if name in _PARSERS:
        return _PARSERS[name](value)
    if name in _CHOICES and value not in _CHOICES[name]:
        raise ValueError(f"Unknown {name} {value!r}. Valid values: {', '.join(_CHOICES[name])}.")
    if name in _SHARES:
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise ValueError(f"`{name}` must be a number from 0 to 1; got {value!r}.")
        if name == "fraction" and not value:
            raise ValueError("`fraction` must be above 0.")
        return float(value)
    if name in _COUNTS:
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < _COUNTS[name]:
            raise ValueError(f"`{name}` must be a whole number from {_COUNTS[name]}; got {value!r}.")
        return int(value)
    if name in _FLAGS and not isinstance(value, bool):
        raise TypeError(f"`{name}` must be True or False; got {value!r}.")
    if name in ("labels", "candidate_labels"):
        return _labels(name, value)
    if name == "hypothesis_template":
        _check_template(value)
    if name == "language" and not (isinstance(value, str) and 2 <= len(value.split("-")[0]) <= 3):
        raise ValueError(f"`language` must be a language code such as 'en' or 'de'; got {value!r}.")
    return value


def _method(value: Any) -> Method:
    if isinstance(value, Method):
        return value
    settings = dict(value) if isinstance(value, Mapping) else {"name": value}
    name = settings.pop("name", None)
    if not isinstance(name, str) or name not in BY_NAME:
        raise ValueError(f"Unknown method {name!r}. Give a method object or one of: {', '.join(BY_NAME)}.")
    return BY_NAME[name](**settings)


def _labels(name: str, value: Any) -> list[str]:
    if isinstance(value, str):  # the stock zero-shot pipeline splits a string at commas
        value = [part.strip() for part in value.split(",") if part.strip()] if name == "candidate_labels" else [value]
    if not isinstance(value, list | tuple) or not value or not all(isinstance(v, str) and v.strip() for v in value):
        raise ValueError(f"`{name}` must be a list of one or more label names; got {value!r}.")
    return list(dict.fromkeys(value))


def _check_template(template: Any) -> None:
    try:
        valid = template.format("a") != template.format("b")
    except (AttributeError, IndexError, KeyError, ValueError):
        valid = False
    if not valid:
        raise ValueError(f"`hypothesis_template` needs one {{}} where the label goes; got {template!r}.")


def _shortlist(value: Any) -> str | int:
    if value is False or value == "auto":
        return value
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"`shortlist` must be 'auto', a number of sentences from 1, or False; got {value!r}.")
    return int(value)


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "method": _method,
    "findings": load_findings,
    "rules": to_rules,
    "prompt": check_prompt,
    "shortlist": _shortlist,
}
