"""A number as Excel shows it under a cell's format."""

import re
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|General|.', re.DOTALL | re.IGNORECASE)
_WIDE = Context(prec=MAX_PREC)


def shown(number: float, number_format: str) -> str:
    """Fractions, exponents, conditions and scaling are not followed: such a number is given in full."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    index = 1 if number < 0 and len(sections) > 1 else 2 if number == 0 and len(sections) > 2 else 0
    tokens, sign = sections[index], "-" * (number < 0 and not index)
    pattern = "".join(token if len(token) == 1 else " " for token in tokens)
    if "General" in map(str.title, tokens):
        return sign + "".join(str(abs(number)) if t.title() == "General" else _literal(t) for t in tokens)
    unfollowed = re.search(r"[0#][Ee][+-]|[?#]\s*/|[0#],(?![0#])", pattern) or re.search(r"\[[<>=]", number_format)
    if unfollowed or not re.search("[0#]", pattern) or abs(number) == float("inf"):
        return str(number)
    last = max(pattern.rfind("0"), pattern.rfind("#"))
    points = [match.start() for match in re.finditer(r"\.(?=[0#])", pattern)]
    point = points[0] if len(points) == 1 else last + 1
    whole, fraction = pattern[:point], re.sub("[^0#]", "", pattern[point:])
    scaled = Decimal(str(abs(number))).scaleb(2 * pattern.count("%"), _WIDE)
    value = scaled.quantize(Decimal(10) ** -len(fraction[:30]), ROUND_HALF_UP, _WIDE)
    digits, _, decimals = f"{value:f}".partition(".")
    digits = digits.lstrip("0").zfill(whole.count("0"))
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    if grouped := re.search("[0#],[0#]", whole):
        digits = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    first, text = whole.replace("#", "0").find("0"), ""
    for place in reversed(range(point)):  # the first place takes all the digits that are left
        if tokens[place] in ("0", "#"):
            cut = 0 if place == first else max(len(digits) - 1, 0)
            digits, text = digits[:cut], digits[cut:] + text
        elif not (grouped and tokens[place] == ","):
            text = _literal(tokens[place]) + text
    after = "".join(map(_literal, tokens[last + 1 :]))
    return (sign + text + digits + f".{decimals}" * bool(decimals) + after).strip()


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency
        return token[2:-1].partition("-")[0]
    return token if len(token) == 1 else {'"': token[1:-1], "\\": token[1:]}.get(token[0], "")
