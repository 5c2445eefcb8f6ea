"""The wider heading over a part of a report: an organ's over its fields, and a specimen's line over its diagnoses."""

from collections.abc import Sequence

import regex

from rationale_hf.clinical.headings import INDENT, PARTS, Heading, Headings
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_PART = regex.compile(r"(?:(?i:part|specimen) )?\(?(?:\p{Lu}\d?|\d{1,2})(?:[.):]|(?= -))\s+(?=\p{Lu})")
_SPECIMEN = spaced(
    rf"(?:{_PART.pattern})?(?P<name>(?P<site>[\p{{L}}\d /-]{{3,60}})(?:, [^,:;.\n]{{2,60}}){{0,5}}?, (?:\w+ ){{0,4}}"
    r"(?i:biops(?:y|ies)|\w+ectomy|resection|excision|curett\w+|aspirat\w+|FNA|cytology)\b[^:.\n]{0,60})(?::|\s*$)"
)
_THE_REST = regex.compile(r"other|misc|additional|incidental", regex.I)
_LONGEST_DIAGNOSIS = 12  # units

Named = tuple[int, str]  # a heading's unit and its words


def parents(text: str, units: Sequence[Span], found: dict[int, Heading], reader: Headings) -> dict[int, Named]:
    """For each heading that is one of another's fields, that other. The two may differ in case or indentation."""
    above, parent, first = {}, None, None
    for heading in found.values():
        rank = _rank(text, units, heading)
        lower = parent is not None and rank > _rank(text, units, parent)
        if parent and first is None and (lower or (parent.alone and parent.unit + 1 == heading.unit)):
            first = rank
        if parent and first and rank >= first and not _leaves(parent, heading, lower, reader):
            above[heading.unit] = parent.unit, parent.name
        else:
            parent, first = None if heading.role else heading, None
    return above


def specimens(text: str, units: Sequence[Span], found: dict[int, Heading], reader: Headings) -> dict[int, Named]:
    """For each unit below a line such as "A. Stomach, antrum, biopsy:", that line."""
    above, specimen = {}, None
    for index, unit in enumerate(units):
        named = _SPECIMEN.match(text, *unit)
        if named and not reader.lexicon.sites.isdisjoint(reader.meant(named["site"])):
            specimen = index, named["name"]
        elif (index in found and found[index].role) or _PART.match(text, *unit):
            specimen = None
        elif specimen and index - specimen[0] <= _LONGEST_DIAGNOSIS:
            above[index] = specimen
    return above


def has_another(name: str, wanted: Concepts, reader: Headings) -> bool:
    """Whether a heading lists some other organ too, as "Liver and spleen" does."""
    items = PARTS.sub(",", name).split(",") if PARTS.search(name) else ()
    return any(reader.lexicon.apart(wanted, reader.meant(item)) for item in items)


def _leaves(parent: Heading, heading: Heading, lower: bool, reader: Headings) -> bool:
    """Whether it opens another part of the report, or of the body."""
    lexicon, own, wider = reader.lexicon, reader.meant(heading.name), reader.meant(parent.name)
    opposed = any(not own.isdisjoint(lexicon.opposites.get(concept, ())) for concept in wider - own)
    elsewhere = not own.isdisjoint(lexicon.sites) and (lexicon.apart(wider, own) or (heading.alone and not lower))
    return bool(heading.role or _THE_REST.match(heading.name) or opposed or elsewhere)


def _rank(text: str, units: Sequence[Span], heading: Heading) -> tuple[int, bool]:
    """The greater, the lower: how far it is indented, and whether it has small letters."""
    indent = INDENT.match(text, units[heading.unit][0])
    return len(indent[1]) + heading.line if indent else 0, not heading.name.isupper()
