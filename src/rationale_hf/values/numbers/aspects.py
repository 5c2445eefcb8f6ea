"""What a length measures: a size, a distance or a depth, in which direction, on which side and to which margin."""

from collections.abc import Sequence

from rationale_hf.text.units import Span, touches
from rationale_hf.values.quantities import Quantity
from rationale_hf.values.wording import aspects, clause_of, pattern

HEDGES = r"(?:(?:about|approx\w*|up\s+to|at\s+least|now|only|roughly|around|\w+ly|[~(])\s*)*$"

# No word before one of these says what aspect of a thing the number gives.
_FRESH_START = (
    r"\d\s*[cm]m|;|,(?<!\([^()\d]*(?<!full.)(?:depth|thickness|distance),(?=\s*$))"  # "(wall thickness, 4 mm)"
    r"|\band\b|{size}(?!\s+of\s+invasion)|\ban?\b(?=[\s\w]{0,20}$)(?!.*\bof\b)"
    r"|{measures}(?<!(?:{aspects.depth}|{aspects.circumference}|distance|(?<!with.*)margin)\W+\w+)"
)
# "Margins: anterior 5 mm, posterior 2 mm"
_UNDER_MARGINS = (
    r"(?:.*[(:])?[^:]{0,25}margins?[^:]{0,15}:(?:(?!{size}|{measures}|{disease})[^.]|\.\d)*"
    r"(?:[,;]|\s-)\s*[\w/-]+[\s:<>]+"
)
_UNDER_MARGINS += r"|\W*(?:[\w/]+\s+){1,3}margin[,:]\s+(?:\w+\s+)?\w+,\s+"
_UNDER_MARGINS += r"|[^:]*\bmargins?\b[^.;]*\d\s?[cm]m\b[^.;\d]*[,;]\s+{bearing}\s+"
_FROM_NO_MARGIN = r"\s+from\s+the\s+(?:\w+\s+){0,2}{vague}"
_FROM_NO_MARGIN += r"|\s+(?:beneath|below|under(?:neath)?|deep\s+to)\s+the\b(?![^,;.]*\b(?:margin|edge|ink))"
_ALONG_THE_INK = r"(?<=\b(?:ink|edge|margin)\s+over\s+(?:an?\s+\w+\s+of\s+)?)|(?<=\b(?:ink|edge|margin)\s+)over"
_CALLED = r"[\s(]*(?:by\s+)?(?=Breslow)\p{L}+|\s*(?:in\s+(?:\w+\s+)?|of\s+(?:\w+\s+)?(?=invasion))?\p{L}+"
_AS_LARGE_AS = r"(?<=\b(?:in {size}|stable|unchanged|enlarged|dilated|(?:prior|previous)(?: {study})?|before) at )"
_SIDES = r"\b(?:left|right)\b"
_CLAUSE = r"[,;]\s|\b(?:and|but)\b"
_NEAR = 60  # characters


class Aspects:
    def __init__(self, text: str, things: Sequence[Span], asked: str) -> None:
        self._text, self._things = text, things
        directions = (pattern(f"{{directions.{kind}}}") for kind in ("along", "across", "down", "through"))
        self._directions = [direction for direction in directions if direction.search(asked)]
        self._sides = set(pattern(_SIDES).findall(asked))
        self._asks_for_a_margin = aspect_in(asked) == "distance" and "margin" in asked
        one = pattern("(?!margin){bearing}").search(asked)  # "9 cm from the proximal and 2 cm from the distal margin"
        self._a_margin = pattern(r"\bmargins?\b" + r"|\bfrom\s+the\s+{bearing}" * bool(one))

    def is_another(self, quantity: Quantity, first: int, last: int) -> bool:
        """Whether the report gives it for another side or margin than the column asks for."""
        tests = (
            (self._sides, self._is_other_side),
            (self._asks_for_a_margin, self._is_another_margin),
        )
        return any(asked and test(quantity, first, last) for asked, test in tests)

    def is_crosswise(self, quantity: Quantity, first: int, last: int) -> bool:
        """Whether it is called a length where a diameter is asked for, or a thickness where a depth is."""
        if not self._directions:
            return False
        text, (start, end) = self._text, quantity.span
        after = pattern(r"\s*(?:in\s+(?:\w+\s+)?)?({directions})").match(text, end, last)
        said = after or pattern(r"({directions})(?:\s+(?:of|is)|\s*[:=])?\s*$").search(text, first, start)
        return bool(said) and not any(direction.search(said[1]) for direction in self._directions)

    def of(self, quantity: Quantity, first: int, last: int) -> str | None:
        text, (start, end) = self._text, quantity.span
        if pattern(r"[\s.,)]*{places.after}(?!(?<!and)\s+(?:an?\s+)?\d)").match(text, end, last):
            return "distance"
        if after := pattern(_CALLED).match(text, end, last):
            if (aspect := aspect_in(text, *after.span())) and quantity.form != "dimensions":
                return aspect
            if pattern("{size}").search(after[0]):
                return None
        if quantity.form == "dimensions":
            return None
        if pattern(_ALONG_THE_INK).match(text, start):
            return "along the ink"
        if pattern(_AS_LARGE_AS).match(text, start):
            return None
        before = pattern(_FRESH_START).split(text[max(first, start - 2 * _NEAR) : start])[-1]
        if pattern(_UNDER_MARGINS).fullmatch(text, first, start):
            return "distance"
        return aspect_in(before + "0") or (
            "distance" if pattern(r"{places.before}\s*" + HEDGES).search(before) else None
        )

    def _is_other_side(self, quantity: Quantity, first: int, last: int) -> bool:
        said = pattern(_SIDES).findall(self._text, *clause_of(_CLAUSE, self._text, quantity.span, first, last))
        return bool(said) and self._sides.isdisjoint(map(str.casefold, said))

    def _is_another_margin(self, quantity: Quantity, first: int, last: int) -> bool:
        """In "1 mm from the side margin and 4 mm from the deep margin", each has the margin of its own clause."""
        clause = clause_of(_CLAUSE, self._text, quantity.span, first, last)
        named = self._a_margin.search(self._text, *clause)
        elsewhere = pattern(_FROM_NO_MARGIN).match(self._text, quantity.span[1])
        return bool(named or elsewhere) and not touches(clause, self._things)


def aspect_in(text: str, *span: int) -> str | None:
    return next((aspect for aspect in aspects() if pattern(f"{{aspects.{aspect}}}").search(text, *span)), None)
