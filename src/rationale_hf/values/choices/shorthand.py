"""Choices as a data dictionary codes them, such as L and R or 0 and 1, in the words that a report has for them."""

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.values.choices import codes
from rationale_hf.values.wording import measure_for, pattern, shorthands

_BINARY = {"0": "no", "1": "yes"}
_CATEGORY = r"(?:(?:AJCC|TNM|path\w*|clinical) )*(?:y?p|c)?(?P<letter>[TNM])(?:[ -](?:stage|category|classification))?"
_PLAIN = "{everyday}|{personal}|left|right|bilateral"


def in_words(name: str, entry: Entry, lexicon: Lexicon) -> tuple[Entry, dict[str, str]]:
    """The entry with its choices written out, and how each of those was typed."""
    choices = entry["choices"]
    longer = {} if entry.get("exact") else _written_out(name, entry, lexicon)
    worded = {longer.get(c, c): [text for text in more if text != longer.get(c)] for c, more in choices.items()}
    if len(worded) < len(choices):
        return entry, {}
    return {**entry, "choices": worded}, {words: typed for typed, words in longer.items()}


def short_forms(choice: str) -> list[str]:
    return [short for table in shorthands() for short, words in table.items() if words == choice.casefold()]


def _written_out(name: str, entry: Entry, lexicon: Lexicon) -> dict[str, str]:
    return (
        _of_categories(name, entry) or _of_steps(name, entry) or _of_numbers(name, entry, lexicon) or _of_letters(entry)
    )


def _of_categories(name: str, entry: Entry) -> dict[str, str]:
    """The choice "3a" is T3a in a column that is named "pT"."""
    category = pattern(_CATEGORY).fullmatch(name)
    coded = {choice: category["letter"].upper() + choice for choice in entry["choices"]} if category else {}
    return {choice: code for choice, code in coded.items() if codes.is_code(code)}


def _of_steps(name: str, entry: Entry) -> dict[str, str]:
    """The choices "G2" and "grade 2" are 2 in a column that is named as a grade."""
    scale = pattern("{scale}").search(name)
    prefix = scale and pattern(rf"(?:{scale[0]} {'|G' * (scale[0].casefold() == 'grade')})(\w+)")
    steps = (prefix.fullmatch(choice) for choice in entry["choices"]) if prefix else ()
    return {step[0]: step[1] for step in steps if step and codes.number(step[1]) is not None}


def _of_numbers(name: str, entry: Entry, lexicon: Lexicon) -> dict[str, str]:
    """A report writes the numbers of a scale, and never those of "1=male; 2=female"."""
    choices = entry["choices"]
    if not all(map(str.isdecimal, choices)) or pattern("{scale}").search(name):
        return {}
    if all(more and pattern(_PLAIN).fullmatch(more[0]) for more in choices.values()):
        return {choice: more[0] for choice, more in choices.items()}
    a_thing = any(word.concepts[0] in lexicon.things for word in lexicon.vocabulary.wording(name))
    counted = pattern("{count}|{attribute}").search(name) or (measure_for([name]) and not a_thing)
    return _BINARY if choices.keys() == _BINARY.keys() and not (counted or any(choices.values())) else {}


def _of_letters(entry: Entry) -> dict[str, str]:
    """Two of one table are needed, since "PR" or "B" alone may be anything."""
    tables = ({short.casefold(): words for short, words in table.items()} for table in shorthands())
    found = ({c: table[c.casefold()] for c in entry["choices"] if c.casefold() in table} for table in tables)
    return next((longer for longer in found if len(longer) > 1), {})
