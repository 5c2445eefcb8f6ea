"""Plain words for what each finding's name stood for, and for the columns that should not be taken as results."""

from collections.abc import Iterator, Mapping, Sequence

from rationale_hf.findings.suggestions import Suggestions

_SHOWN = 6


def stood_for(name: str, expanded: Mapping[str, Sequence[str]]) -> str:
    parts = {
        "": [wording for wording in expanded["wordings"] if wording.casefold() != name.casefold()],
        "kinds such as ": expanded["kinds"],
        "any word for ": [words.partition(" = ")[0] for words in expanded["words"]],
    }
    said = "; ".join(opening + _some(items) for opening, items in parts.items() if items)
    return f"{name} also stands for {said}." if said else f"{name} stands only for its own words."


def warnings_of(suggestions: Suggestions, expanded: Mapping[str, Mapping[str, Sequence[str]]]) -> Iterator[str]:
    """For each finding that no report mentions, or whose words the lexicon does not know."""
    for name, meaning in expanded.items():
        said = []
        if not suggestions.mentioned[name]:
            said.append(f"No report mentions {name}. Do not take its column for a result until you have checked why.")
        if meaning["unknown"]:
            words = ", ".join(f"“{word}”" for word in meaning["unknown"][:_SHOWN])
            said.append(f"The lexicon does not know {words}, so other wording for {name} was missed.")
            said += [f"Did you mean “{entry}”?" for entry in suggestions.known_names(name)[:1]]
        if said:
            yield " ".join([*said, *_advice(suggestions, name)])


def advice_of(suggestions: Suggestions, expanded: Mapping[str, Mapping[str, Sequence[str]]]) -> Iterator[str]:
    """For the other findings."""
    for name in (name for name in expanded if suggestions.mentioned[name] and not expanded[name]["unknown"]):
        yield from _advice(suggestions, name)


def _advice(suggestions: Suggestions, name: str) -> Iterator[str]:
    if wording := suggestions.wording(name):
        listed = ", ".join(f"{words} ({count:,})" for words, count in wording)
        yield f"Wording that may mean {name}; add what fits to its terms: {listed}."
    if count := suggestions.history[name]:
        yield f"Reports that name {name} only as history: {count:,}. To count them, set its `when` to `ever`."


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:_SHOWN]) + (f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")
