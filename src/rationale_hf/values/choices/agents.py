"""What it is that involves a place or a margin, which need not be a tumour."""

from rationale_hf.text.units import Span
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import clause_of, pattern

_CLAUSE = r"[,;:]|\b(?:but|whereas|while)\b"
_BY = r"(?:\s+\w+ly)?\s+(?:by|with|for)\s+(?P<agent>(?:(?!{preposition})[\w-]+\s*){1,5})"
_A_TUMOUR = r"{disease}|{vague}|\b(?:malignan|neoplas|invasi|exten|infiltrat)\w+"
_NO_AGENT = "{feature}|{procedure}|{spreads}|{part}|CT|MRI?|PET|imaging|ultrasound|scan"


def is_by_another(passages: Passages, span: Span, asked: str, as_subject: bool) -> bool:
    """As in "involved by steatosis" or, `as_subject`, "metaplasia extends to the margin", unless that is asked for."""
    text, (first, last) = passages.text, passages.around(span)
    by = pattern(_BY).match(text, span[1], last)
    if not (by or as_subject):
        return False
    words = by.span("agent") if by else (clause_of(_CLAUSE, text, span, first, last)[0], span[0])
    if pattern(_A_TUMOUR).search(text, *words) or "lesion" in passages.concepts((words[0], max(words[1], span[1]))):
        return False
    things = (token for _, token in passages.tokens(*words) if token.role in ("thing", "state") and not token.adjective)
    agents = [token.text.casefold() for token in things if not pattern(_NO_AGENT).fullmatch(token.text)]
    agents += map(str.casefold, pattern(r"\b(?-i:(?:[du]?V|C|P|Pan)IN)\b").findall(text, *words))
    return bool(agents) and not any(agent in asked.casefold() for agent in agents)
