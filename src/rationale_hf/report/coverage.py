"""Plain words for what each finding's name stood for, and for the columns that should not be taken as results."""

from collections.abc import Iterator, Mapping, Sequence

from rationale_hf.findings.suggestions import Suggestions

_SHOWN = 6


def stood_for(name: str, expanded: Mapping[str, Sequence[str]]) -> str:
    others = [wording for wording in expanded["wordings"] if wording.casefold() != name.casefold()]
    parts = {
        "also finds ": others,
        "finds kinds such as ": expanded["kinds"],
        "takes any word for ": [words.partition(" = ")[0] for words in expanded["words"]],
        "is inferred from ": expanded["numbers"],
    }
    said = "; ".join(opening + _some(items) for opening, items in parts.items() if items)
    return f"“{name}” {said or 'stands only for its own words'}."


def never_mentioned(names: Sequence[str]) -> str:
    columns = "its column" if len(names) == 1 else "their columns"
    return f"No report mentions {', '.join(names)}. Do not take {columns} for a result until you have checked why."


def warnings_of(suggestions: Suggestions, name: str, expanded: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """If no report mentions the finding, or the lexicon does not know its words."""
    if not suggestions.mentioned[name]:
        yield never_mentioned([name])
    if expanded["unknown"]:
        words = ", ".join(f"“{word}”" for word in expanded["unknown"][:_SHOWN])
        meant = "".join(f" Did you mean “{entry}”?" for entry in suggestions.known_names(name)[:1])
        yield f"The lexicon does not know {words}, so other wording for {name} may have been missed.{meant}"


def advice_of(suggestions: Suggestions, name: str) -> Iterator[str]:
    if wording := suggestions.wording(name):
        listed = ", ".join(f"{words} ({count:,})" for words, count in wording)
        yield f"Wording that may mean {name}; add what fits to its terms: {listed}."
    if count := suggestions.history[name]:
        yield f"Reports that name {name} only as history: {count:,}. To count them, set its `when` to `ever`."


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:_SHOWN]) + (f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")
