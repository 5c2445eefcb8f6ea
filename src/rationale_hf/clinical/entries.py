"""The findings that a user asks for, checked."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

import regex

MAX_FINDINGS = 500
MAX_TERMS = 1000  # for one finding
MAX_TERM_CHARACTERS = 200

# A stopped run is recognised by its entries, so a key that has its default is left out.
Entry = TypedDict(
    "Entry", {"terms": list[str], "except": list[str], "exact": NotRequired[bool], "when": NotRequired[str]}
)
Findings = dict[str, Entry]

CHOICES: dict[str, tuple[Any, ...]] = {"exact": (False, True), "when": ("now", "ever")}  # the default is first
KEYS = ("terms", "except", *CHOICES)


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
    return entry


def _phrases(value: Any, what: str) -> list[str]:
    phrases = [] if value is None else [value] if isinstance(value, str) else value
    if not isinstance(phrases, list | tuple) or len(phrases) > MAX_TERMS:
        raise ValueError(f"{what} must stand in a list of at most {MAX_TERMS:,}; got {value!r:.60}.")
    for phrase in phrases:
        if not isinstance(phrase, str) or regex.fullmatch(r"[\s_`\-‐‑–]*", phrase) or len(phrase) > MAX_TERM_CHARACTERS:
            raise ValueError(f"{what} must be words, of up to {MAX_TERM_CHARACTERS} characters; got {phrase!r:.60}.")
    return list(dict.fromkeys(" ".join(phrase.split()) for phrase in phrases))
