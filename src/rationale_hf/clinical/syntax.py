"""The little grammar that the rules need: the joints of a list, and which words are verbs, adjectives or filler."""

from functools import lru_cache

import regex

from rationale_hf.clinical.cues import Cues
from rationale_hf.text.units import Span

JOINT = regex.compile(r",(?!\d)(?:\s*(?:and/or|and|n?or)\b)?|\b(?:and/or|and|n?or)\b|\s[-–—]+\s|(?<=\w\w):\s", regex.I)
OR = regex.compile(r"\bn?or\b|(?<=\p{L}{3})/(?=\p{L}{3})", regex.I)
AND = regex.compile(r"\band\b", regex.I)
YES = regex.compile(r"\s*:\s*(?:yes|present|positive)\b", regex.I)
ASIDE = regex.compile(r"\([^()]*\)")
AFTER_COLON = regex.compile(r"(?<=:\s*)")
# The words that may stand before a finding's own, up to the end of the text.
MODIFIERS = r"(?:(?!(?:n?or|and|to|of|for|suggest\w*|with|as|but|{found})\b)[\w.-]+ ){0,6}$"
_ADJECTIVE = regex.compile(
    r"(?<=\p{L}{2})(?:turator|[^e]al|[^r]eal|[hgpsn]eal|ic|[lb]ar|ous|ive|[ao]ry|[^e]ed|(?:(?<!mega|anoma)l|k|z|ch|tt)y|ior|ac)$|^\d",
    regex.I,
)
_NO_ADJECTIVE = regex.compile(r"\b(?:the|ovary|canal)$|^an?$", regex.I)


class Syntax:
    def __init__(self, cues: Cues) -> None:
        self.cues = cues
        self.verb = cues.pattern("(?<!(?:that|which) ){verb}")
        self.opener = cues.pattern("{opener}")
        self.weak_opener = cues.pattern("{weak_opener}")
        self.filler = cues.pattern(
            "{auxiliary}",
            "{adverb}",
            "which|that|in size|(?:in )?amount|not|may|felt|stable|unchanged",
            "(?-i:[AB])(?= $)",  # as in "hepatitis B vaccine"
        )
        self.adjective = cues.pattern("{opener}", "{weak_opener}", "acute", "subacute", "upper", "lower", "more")
        self.owning = cues.pattern(r"(?:\w+(?<!{itself}) of|(?:work-?up|evaluation) for) {definite} " + MODIFIERS)
        self.is_adjective = lru_cache(2**14)(self._is_adjective)

    def _is_adjective(self, word: str) -> bool:
        """By its ending, or because it is among the words that open a statement."""
        return bool(_ADJECTIVE.search(word) or self.adjective.fullmatch(word)) and not _NO_ADJECTIVE.search(word)

    def only_filler(self, words: str) -> bool:
        return not regex.search(r"\w", self.filler.sub("", words))

    def is_owner(self, sentence: str, span: Span) -> bool:
        """Whether the statement is about something of its, as in "Biopsy of the mass was negative"."""
        return bool(self.owning.search(JOINT.split(sentence[: span[0]])[-1]))


def after_or_at(verdict: regex.Pattern, sentence: str, span: Span) -> regex.Match | None:
    """A column's choice is itself the verdict."""
    return verdict.match(sentence, span[1]) or verdict.match(sentence, max(span[0] - 1, 0))
