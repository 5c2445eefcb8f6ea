"""The findings that a user asks for, checked."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NotRequired, TypedDict

import regex

MAX_FINDINGS = 500
MAX_TERMS = 1000  # for one finding
MAX_TERM_CHARACTERS = 200

# A stopped run is recognised by its entries, so a key that has its default is left out.
Entry = TypedDict(
    "Entry",
    {
        "terms": list[str],
        "except": list[str],
        "exact": NotRequired[bool],
        "when": NotRequired[str],
        "unit": NotRequired[str],
        "choices": NotRequired[dict[str, list[str]]],
        "above": NotRequired[float],
        "below": NotRequired[float],
        "pick": NotRequired[str],
        "across": NotRequired[str],
    },
)
Findings = dict[str, Entry]

CHOICES: dict[str, tuple[Any, ...]] = {"exact": (False, True), "when": ("now", "ever")}  # the default is first
THRESHOLDS = ("above", "below")
PICKS = ("first", "last", "largest", "smallest")
KEYS = ("terms", "except", *CHOICES, "unit", "choices", *THRESHOLDS, "pick", "across")


def to_findings(value: Any) -> Findings:
    """A list of names, or a mapping from each name to its terms or to its `terms` and `except`."""
    pairs = list(value.items()) if isinstance(value, Mapping) else None
    if isinstance(value, list | tuple):
        pairs = [(name, []) for name in value]
    if not pairs:
        raise ValueError(f"`findings` must be a list of names, or map each name to its terms; got {value!r:.60}.")
    if len(pairs) > MAX_FINDINGS:
        raise ValueError(f"There are {len(pairs):,} findings and the limit is {MAX_FINDINGS}.")
    findings: Findings = {}
    for given, entry in pairs:
        (name,) = _phrases([given], "A finding's name")
        if name.casefold() in map(str.casefold, findings):
            raise ValueError(f"The finding {name!r} is given twice. Give it once, with all of its terms.")
        findings[name] = _entry(name, entry if isinstance(entry, Mapping) else {"terms": entry})
    return findings


def has_value(entry: Mapping[str, Any]) -> bool:
    return "unit" in entry or "choices" in entry


def has_threshold(entry: Mapping[str, Any]) -> bool:
    return any(key in entry for key in THRESHOLDS)


def across_of(entry: Mapping[str, Any]) -> str:
    """Which of a patient's reports counts."""
    return entry.get("across", "last" if has_value(entry) and not has_threshold(entry) else "any")


def exactly(findings: Findings) -> Findings:
    """As they were read before there was a lexicon."""
    return {name: entry | {"exact": True} for name, entry in findings.items()}


def _entry(name: str, given: Mapping[str, Any]) -> Entry:
    if unknown := [key for key in given if key not in KEYS]:
        raise ValueError(f"The finding {name!r} has {unknown[0]!r}. It may have: {', '.join(KEYS)}.")
    entry: Any = {key: _phrases(given.get(key), f"Each term of {name!r}") for key in ("terms", "except")}
    for key, (default, *others) in CHOICES.items():
        value = default if given.get(key) is None else given[key]
        if type(value) is not type(default) or value not in (default, *others):
            valid = " or ".join(map(repr, (default, *others)))
            raise ValueError(f"`{key}` must be {valid} for the finding {name!r}; got {value!r:.40}.")
        entry |= {key: value} if value != default else {}
    entry |= _value_keys(name, {key: value for key, value in given.items() if value is not None})
    for key, allowed in (("pick", PICKS), ("across", ("any", *PICKS))):
        if (value := given.get(key)) is None:
            continue
        if value not in allowed:
            raise ValueError(
                f"`{key}` must be one of {', '.join(allowed)} for the finding {name!r}; got {value!r:.40}."
            )
        if not has_value(entry) and (key == "pick" or value in PICKS[2:]):
            raise ValueError(f"The finding {name!r} has no `unit` or `choices`, so its `{key}` cannot be {value!r}.")
        entry |= {} if (key, value) == ("across", "any") and across_of(entry) == "any" else {key: value}
    return entry


def _value_keys(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    if "unit" in given and "choices" in given:
        raise ValueError(f"The finding {name!r} has both `unit` and `choices`. Make it two findings.")
    if "unit" in given:
        if not isinstance(given["unit"], str) or len(given["unit"]) > MAX_TERM_CHARACTERS:
            raise ValueError(f"The `unit` of {name!r} must be text, such as 'mm'; got {given['unit']!r:.40}.")
        keys["unit"] = " ".join(given["unit"].split())
    if "choices" in given:
        keys["choices"] = _choices(name, given["choices"])
    for key in (key for key in THRESHOLDS if key in given):
        if "unit" not in given:
            raise ValueError(f"The finding {name!r} has `{key}`, which needs a `unit`.")
        if isinstance(given[key], bool) or not isinstance(given[key], Real) or not abs(given[key]) < 1e300:
            raise ValueError(f"`{key}` must be a number for the finding {name!r}; got {given[key]!r:.40}.")
        keys[key] = float(given[key])
    return keys


def _choices(name: str, given: Any) -> dict[str, list[str]]:
    pairs: Any = (
        given.items()
        if isinstance(given, Mapping)
        else [(c, []) for c in given]
        if isinstance(given, list | tuple)
        else ()
    )
    if not 0 < len(pairs) <= MAX_TERMS:
        raise ValueError(f"The `choices` of {name!r} must map each choice to its further wording; got {given!r:.60}.")
    choices: dict[str, list[str]] = {}
    meaning: dict[str, str] = {}
    for typed, wording in pairs:
        (choice,) = _phrases([str(typed) if type(typed) is int else typed], f"Each choice of {name!r}")
        choices[choice] = _phrases(wording, f"The wording of {choice!r}")
        for phrase in (choice, *choices[choice]):
            if (other := meaning.setdefault(phrase.casefold(), choice)) != choice:
                raise ValueError(f"In the finding {name!r}, {phrase!r} stands for both {other!r} and {choice!r}.")
    return choices


def _phrases(value: Any, what: str) -> list[str]:
    phrases = [] if value is None else [value] if isinstance(value, str) else value
    if not isinstance(phrases, list | tuple) or len(phrases) > MAX_TERMS:
        raise ValueError(f"{what} must stand in a list of at most {MAX_TERMS:,}; got {value!r:.60}.")
    for phrase in phrases:
        if not isinstance(phrase, str) or regex.fullmatch(r"[\s_`\-‐‑–]*", phrase) or len(phrase) > MAX_TERM_CHARACTERS:
            raise ValueError(f"{what} must be words, of up to {MAX_TERM_CHARACTERS} characters; got {phrase!r:.60}.")
    return list(dict.fromkeys(" ".join(phrase.split()) for phrase in phrases))
