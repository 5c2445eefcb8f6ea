"""Columns that hold a number, an answer by a threshold, or a choice."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import lexicon_with
from rationale_hf.clinical.mentions import ANSWERS
from rationale_hf.columns.kind import AS_VALUE, Answers, Cells, ColumnKind, stated, written
from rationale_hf.columns.presence import PRESENCE
from rationale_hf.data.header import spaced_name
from rationale_hf.metrics.diagnostic import share
from rationale_hf.text.units import Span
from rationale_hf.values.candidates import past_threshold, same_value
from rationale_hf.values.choices.occurrences import Occurrences
from rationale_hf.values.choices.shorthand import in_words
from rationale_hf.values.dictionary import understood
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.quantities import quantities

Reading = Callable[[str], dict[str, Any]]  # what was typed, as a value; or a ValueError

_TOLERANCES = (0.05, 0.1)  # shares of the right number
_NO_VALUE = ("none", "na", "n/a", "not stated", "not reported", "unknown", "-")
_WITH_LABEL = re.compile(rf"({'|'.join(ANSWERS[:3])}): (.+)", re.IGNORECASE)
_REST = {part: cell for part, cell in PRESENCE.cells.items() if part}


def number_kind(name: str, entry: Entry) -> ColumnKind:
    scale = Scale(*understood(name, entry))
    read = partial(_number, scale)
    return ColumnKind(
        ANSWERS[1:],
        partial(_same, read),
        partial(_parse, read),
        _VALUE_CELLS,
        partial(_metrics, read, _tolerance),
        partial(_value, read),
        _magnitude,
        partial(_numbers_in, scale),
        f"A number in {entry['unit']}".removesuffix(" in "),
    )


def threshold_kind(name: str, entry: Entry) -> ColumnKind:
    number = number_kind(name, entry)

    def parse(cell: Any) -> str | None:
        """1, 0 and -1 are answers, unless they have a unit or are given as a value."""
        with suppress(ValueError):
            return PRESENCE.parse(cell)
        labelled = _WITH_LABEL.fullmatch(str(cell))
        answer = number.parse(labelled[2] if labelled else cell)
        if not (value := answer and number.value and number.value(answer)):
            return answer
        label = past_threshold(entry, value["value"], value["value"], value.get("bound"))
        if labelled and {label, labelled[1].lower()} == {"present", "absent"}:
            raise ValueError(f"A value of {written(value)} makes {name} {label}. Change the label, or leave it out.")
        return stated({"label": labelled[1].lower() if labelled else label, "value": value})

    cells = {"": PRESENCE.cells[""], " value": _VALUE_CELLS[""], **_REST}
    return replace(number, answers=ANSWERS, same=PRESENCE.same, parse=parse, cells=cells, metrics=PRESENCE.metrics)


def choice_kind(name: str, entry: Entry) -> ColumnKind:
    words, choices = understood(name, entry)[0], list(entry["choices"])
    worded, typed = in_words(words, entry, lexicon_with())
    occurrences = Occurrences(words, worded, lexicon_with())

    def offers(text: str) -> list[tuple[Span, str]]:
        return [(span, typed.get(choice, choice)) for span, choice, _ in occurrences.find(text)]

    read = partial(_choice, entry["choices"], offers)
    return ColumnKind(
        [*(f"present: {choice}" for choice in choices), *ANSWERS[1:]],
        partial(_same, read),
        partial(_parse, read),
        _VALUE_CELLS,
        partial(_metrics, read, _confusion),
        partial(_value, read),
        lambda value: choices.index(value["value"]) if value["value"] in choices else -1,
        offers,
        "One of the choices",
    )


def _cell(prediction: Any) -> Any:
    """A bound stays text, so that "<5" is never averaged as 5."""
    if not (value := prediction.get("value")):
        return None
    if value.get("bound"):
        return written(value | {"unit": None})
    whole = isinstance(value["value"], float) and value["value"].is_integer()
    return int(value["value"]) if whole else value["value"]


_VALUE_CELLS: Cells = {"": (12, _cell), " status": PRESENCE.cells[""], **_REST}


def _number(scale: Scale, typed: str) -> dict[str, Any]:
    """A number that is typed with no unit is in the column's."""
    unit = scale.entry["unit"]
    bare = typed.removesuffix(unit).strip() if re.search(rf"\d ?{re.escape(unit)}$", typed) else typed
    found = quantities(bare)
    if len(found) != 1 or found[0].span != (0, len(bare)) or found[0].form == "range" or found[0].unclear:
        raise ValueError(
            f"{typed!r:.40} is not one number. Write it as in {f'12.5 {unit}'.strip()}, or: not mentioned."
        )
    (quantity,) = found
    if (numbers := scale.converted(quantity) if quantity.unit else quantity.numbers) is None:
        raise ValueError(f"{typed!r:.40} cannot be converted to {unit or 'a bare number'}.")
    return {"value": scale.number(quantity, numbers), "unit": unit} | (
        {"bound": quantity.bound} if quantity.bound else {}
    )


def _choice(
    choices: Mapping[str, Sequence[str]], offers: Callable[[str], list[tuple[Span, str]]], typed: str
) -> dict[str, Any]:
    known = {spaced_name(text): choice for choice, more in choices.items() for text in (choice, *more)}
    worded = [choice for span, choice in offers(typed) if span == (0, len(typed))]
    plain = spaced_name(re.sub(r"(?<=\d)[.,]0+$", "", typed))  # a spreadsheet makes 2.0 of 2
    if not (choice := known.get(spaced_name(typed)) or known.get(plain) or next(iter(worded), None)):
        raise ValueError(f"{typed!r:.40} is no choice here. Write one of: {', '.join(choices):.300}; or not mentioned.")
    return {"value": choice, "unit": None}


def _parse(read: Reading, cell: Any) -> str | None:
    typed = "" if cell is None else " ".join(str(cell).split()).lstrip("'").removeprefix(AS_VALUE).strip()
    labelled = _WITH_LABEL.fullmatch(typed)
    label, rest = (labelled[1].lower(), labelled[2]) if labelled else ("present", typed)
    if label == "absent":
        raise ValueError(f"The label is absent, and the value is {rest!r:.40}. Delete one of them.")
    try:
        return stated({"label": label, "value": read(rest)}) if typed else None
    except ValueError:
        if spaced_name(typed) in ANSWERS[1:]:
            return spaced_name(typed)
        if typed.casefold() in _NO_VALUE:
            return "not mentioned"
        raise


def _value(read: Reading, answer: str) -> dict[str, Any] | None:
    """A decision from before the column was changed keeps its words."""
    if not (labelled := _WITH_LABEL.fullmatch(answer)):
        return None
    try:
        return read(labelled[2])
    except ValueError:
        return {"value": labelled[2], "unit": None}


def _magnitude(value: dict[str, Any]) -> float:
    return value["value"] if isinstance(value["value"], float | int) else float("nan")


def _numbers_in(scale: Scale, text: str) -> list[tuple[Span, str]]:
    """Those that convert, and those without a unit, which the reviewer may know."""
    offered = []
    for quantity in quantities(text):
        if numbers := scale.converted(quantity) if quantity.unit else not quantity.spelt and quantity.numbers:
            value = {"value": scale.number(quantity, numbers), "unit": scale.entry["unit"], "bound": quantity.bound}
            offered.append((quantity.span, written(value)))
    return offered


def _same(read: Reading, answer: str, right: str, **tolerance: float) -> bool:
    ours, theirs = _value(read, answer), _value(read, right)
    if not (ours and theirs):
        return ours is theirs
    return same_value(ours["value"], theirs["value"], **tolerance) and ours.get("bound") == theirs.get("bound")


def _metrics(
    read: Reading, more: Callable[..., dict[str, Any]], said: Answers, gold: Answers, names: Sequence[str], seed: int
) -> dict[str, Any]:
    figures = {}
    for name in names:
        pairs = [(ours[name], right[name]) for ours, right in zip(said, gold, strict=True) if right[name] is not None]
        given = [pair for pair in pairs if _value(read, pair[1])]
        figures[name] = {
            "right": share([_same(read, *pair) for pair in pairs]),
            "right_where_stated": share([_same(read, *pair) for pair in given]),
            "missed": share([not _value(read, ours) for ours, _ in given]),
            "claimed_where_none": share([bool(_value(read, ours)) for ours, right in pairs if not _value(read, right)]),
            **more(read, pairs),
        }
    return {"values": figures}


def _tolerance(read: Reading, pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
    given = [pair for pair in pairs if _value(read, pair[1])]
    return {"within": {f"{t:.0%}": share([_same(read, *pair, tolerance=t) for pair in given]) for t in _TOLERANCES}}


def _confusion(read: Reading, pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """For each right answer, how often each was given."""
    counts: dict[str, Counter[str]] = {}
    for pair in pairs:
        ours, right = ((_value(read, answer) or {"value": "no value"})["value"] for answer in pair)
        counts.setdefault(right, Counter())[ours] += 1
    return {"confusion": {right: dict(counts[right]) for right in sorted(counts)}}
