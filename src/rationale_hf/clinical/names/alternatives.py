"""Spell out a name that stands for several, such as "acute or chronic pancreatitis" or "moderate to severe pain"."""

from collections.abc import Callable, Iterator

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.spelling import ARABIC

_SCALES = (("trace", "mild", "moderate", "severe"), ("small", "moderate", "large"), ("0", "1", "2", "3", "4", "5"))
_GRADED = r"(?:grades?|stages?|class|types?|category|RADS|NYHA|ECOG|ASA|Killip|mRS)"
_STEP = r"(?:trace|mild|moderate|severe|small|large|[0-5]|IV|V|I{1,3})\b(?![.,]\d|\s*%)"
_MORE, _LESS = r"(?:greater|more|worse|higher|above|larger)", r"(?:less|lower|below|smaller)"
_KIND = rf"(?P<kind>{_GRADED} ?)?"
_RANGE = regex.compile(
    rf"(?<!\w)(?:(?:at least |≥ ?|>= ?|(?P<past>{_MORE} than |> ?)){_KIND}(?P<low>{_STEP})"
    rf"|{_KIND}(?:(?:≥ ?|>= ?|(?P<past>> ?))(?P<low>{_STEP})"
    rf"|(?P<low>{_STEP})(?:\+| (?:or|and) {_MORE}\b|[ -]?(?:to|-|–)[ -]?(?P<high>{_STEP}))"
    rf"|(?P<high>{_STEP}) or {_LESS}\b"
    rf"|(?P<each>{_STEP})(?:(?:,? or |, | ?/ ?)(?:{_GRADED} )?(?P<each>{_STEP}))+))",
    regex.I,
)
_JOINING = regex.compile(r",? (?:and|or|&) |, ", regex.I)
_OR = regex.compile(r" (?:and/)?or |(?<=\p{L}{3}) ?/ ?(?=\p{L}{3})", regex.I)
_SIDE = regex.compile(r"^(?:(?P<left>Lt?)|(?P<right>Rt?)|(?P<bilateral>B/L|bilat))\.?(?= \p{L}{3})", regex.I)
_SIDED = regex.compile(r"(?<=\b(?:left|right))[ -]sided\b", regex.I)
_SPINAL = regex.compile(r"\bthoracic(?= (?:compression|burst|wedge|dis[ck]|canal|foram|facet|spondyl|cord))", regex.I)
_EXAMPLES = regex.compile(r",? (?:such as|including|incl\.|e\.?g\.?,?) ", regex.I)
_BRACKETS = regex.compile(r"(?P<noun>[^()]*\w)(?P<gap> ?)\((?P<inside>[^()]+)\)")
_CODE = regex.compile(r"G\d|p?[TNM]\d(?:-p?[TNM]?\d)?")
_LETTERS = regex.compile(r"\p{Lu}(?:(?: or |/|, )\p{Lu})*")
_DESCRIBING = regex.compile(r"(?:\p{Ll}+(?: or |/|, |-))*(?P<word>\p{Ll}{3,})")
_CLASS = regex.compile(r"(?<=\p{Lu}{3} )(?:class|grade|stage|category) (?=\d|[IV]+\b)|(?<=\w)-based\b")
_PARTICIPLE = regex.compile(r"\w+ed", regex.I)


def spelt_out(name: str, lexicon: Lexicon, is_adjective: Callable[[str], bool]) -> str:
    """Its alternatives, each whole, with "or" between them."""
    words = name.replace("_", " ")
    if words.count(" ") == 2 and " and " in words and lexicon.has_entry(words):  # "incision and drainage" is one thing
        return name
    listed = _without_brackets(_EXAMPLES.sub(" or ", words), lexicon, is_adjective)
    each = (with_shared_nouns(_as_a_list(graded), is_adjective, lexicon) for graded in _grades(listed))
    spelt = " or ".join(dict.fromkeys(variant for text in each for variant in _variants(text)))
    return name if spelt == words else spelt


def _without_brackets(name: str, lexicon: Lexicon, is_adjective: Callable[[str], bool]) -> str:
    """Brackets that narrow a name, as in "fracture (open)" and "leukemia (AML)". Others give further names for it."""
    if not (match := _BRACKETS.fullmatch(name)):
        return name
    noun, inside = match["noun"], match["inside"]
    outer, inner = lexicon.concepts_in(noun), lexicon.concepts_in(inside)
    if _CODE.fullmatch(inside):
        return noun
    if _LETTERS.fullmatch(inside):
        return " or ".join(f"{noun} {letter}" for letter in regex.findall(r"\p{Lu}\b", inside))
    if (not match["gap"] and inside[0].isdecimal()) or regex.match(r"(?:on|with|without|due to|requiring) ", inside):
        return f"{noun} {inside}"
    described = _DESCRIBING.fullmatch(inside)
    if described and (is_adjective(described["word"]) or not lexicon.names_a_thing(described["word"])):
        return f"{inside} {noun}"
    narrower = outer <= lexicon.closure(inner) and not inner <= lexicon.closure(outer)
    return inside if narrower and not regex.search(r",| or |/|e\.?g\b|criteria|definition", inside) else name


def with_shared_nouns(text: str, is_adjective: Callable[[str], bool], lexicon: Lexicon | None = None) -> str:
    """An adjective that stands alone takes the noun of the next, so "new or worsening pain" is not anything new."""
    parts = [part.split() for part in _OR.split(text)]
    shared = False
    for at in reversed(range(len(parts) - 1)):
        own, (first, *noun) = parts[at], parts[at + 1] or [""]
        alike = _PARTICIPLE.fullmatch(first) or not any(map(_PARTICIPLE.fullmatch, own))  # "intubated or ..."
        if len(own) == 1 and noun:
            described = alike and is_adjective(own[0])
            if (described and is_adjective(first)) or (
                lexicon and _waits(own[0], first, noun, bool(described), lexicon)
            ):
                parts[at], shared = own + noun, True
    return " or ".join(map(" ".join, parts)) if shared else text


def _waits(word: str, other: str, noun: list[str], adjective: bool, lexicon: Lexicon) -> bool:
    """Whether a word needs the other's noun, as in "hearing or vision loss" and not in "fever or weight loss"."""
    plain = lexicon.lists["adjectives"]
    devices = [lexicon.names_one_of("devices", one) for one in (word, other, noun[-1])] == [True, True, False]
    listed = word.lower() in plain or (adjective and other.lower() in plain)
    finding = lexicon.has_entry(word) or "abnormality" in lexicon.closure(lexicon.concepts_in(word))
    return listed or devices or (lexicon.has_entry(" ".join([word, *noun])) and not finding)


def _as_a_list(name: str) -> str:
    """Either counts for "nausea and vomiting". With no such word, a comma is that of "hernia, hiatal"."""
    listed = regex.search(r"(?i) (?:and|or|&) ", name)
    return _JOINING.sub(" or ", name) if listed else regex.sub("[,:] | [-–] ", " ", name)


def _grades(name: str) -> Iterator[str]:
    """The name with each grade of its range."""
    match = next((m for m in _RANGE.finditer(name) if m["kind"] or _named(m)[0] not in _SCALES[-1]), None)
    steps = list(dict.fromkeys(_steps(match))) if match else []
    if not (match and steps):
        yield name
        return
    before, after = name[: match.start()], name[match.end() :]
    if before.endswith("(") and after.startswith(")"):
        before, after = before[:-1], after[1:]
    yield from (f"{before}{(match['kind'] or '').strip()} {step}{after}".replace("  ", " ").strip() for step in steps)


def _named(match: regex.Match) -> list[str]:
    steps = (step for group in ("low", "high", "each") for step in match.captures(group))
    return [ARABIC.get(step.upper(), step.lower()) for step in steps]


def _steps(match: regex.Match) -> Iterator[str]:
    named = _named(match)
    for scale in (scale for scale in _SCALES if set(named) <= set(scale)):
        first = scale.index(named[0]) + bool(match["past"]) if match["low"] else 0
        yield from named if match["each"] else scale[first : scale.index(named[-1]) + 1 if match["high"] else None]


def _variants(name: str) -> tuple[str, ...]:
    """The first still counts, since "left-sided weakness" is a finding of its own, and an R wave has no side."""
    return (
        name,
        _CLASS.sub("", name),
        _SPINAL.sub(r"\g<0> spine", name),
        _SIDED.sub("", _SIDE.sub(lambda match: str(match.lastgroup), name)),
    )
