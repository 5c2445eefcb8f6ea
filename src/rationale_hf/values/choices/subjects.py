"""Which thing a choice is said of: "left" of the mass, and not of the effusion beside it."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice, takewhile

from rationale_hf.clinical.mentions import Mention
from rationale_hf.clinical.phrases import Token
from rationale_hf.clinical.subjects import subject_of
from rationale_hf.text.units import Span, touches
from rationale_hf.values import timing
from rationale_hf.values.candidates import Tie
from rationale_hf.values.choices.captions import ANSWERS_A_FIELD
from rationale_hf.values.choices.occurrences import Occurrences
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

Tied = tuple[Tie, Mention | None]  # how firmly, and to which mention

_SAID_OF = r"[^\S\n]*(?::\s*)?"
_PLACED = r"\s+(?:in|within|of)\s+the\s+"
_HOLDING = r"(?:(?:\s+\w+){1,2}\s+(?:shows|reveals|contains)|(?:\s+\w+){0,2},?\s+(?:there\s+)?is)\s+an?\s+[^;:]{0,50}"
_ITS_OBJECT = r"(?:reach\w*|involv\w+|(?:\w+\s+){0,2}(?:at|to|on))\s+(?:the\s+|an?\s+)?(?:(?:[\w/()'’-]|:00)+\s+){0,5}$"
_FOR_EACH = (
    r"(?:\s+for|(?<=express(?:ed)?))\s+(?:[\w-]+(?:,?\s+(?:and|or)\s+|,\s*|/))+"  # "positive for CK7, ER and PR"
)
_OF_EACH = r"\s+(?:(?:\w+\s+)?of\s+)?(?:(?-i:\p{L}*\p{Lu}{2})[\w-]*(?:,?\s+and\s+|,\s*|/))+"  # "loss of MLH1 and PMS2"
_OPENS_ANOTHER = r"(?<=(?:\b(?:with|and)|,)\s)(?-i:\p{Ll})[\w-]+\s+(?:(?:\w+\s+)?of\s+)?(?-i:\p{L}*\p{Lu}{2})"
_SPREAD_TO = r"\s+(?:\w+\s+){0,3}(?:in|to|involving)\s+(?:[\w/-]+\s+){0,4}"  # "metastatic carcinoma in 3 of 15 nodes"
_FOUND_IN = r"(?:,[\w\s#,]{0,40})?:\s*|\s+(?:with|shows?|contains?)\s+"  # "Node, level 4: metastatic carcinoma"
_FOR_ANOTHER = r"\s+for\s+(?![DL]?CIS|[BHRST]CC)(?-i:\p{Lu}{2,4}\d*|\p{L}+\d+)\b"
_LISTED = r"(?:(?:,\s*[\w-]+)*(?:,?\s+and\s+|/)[\w-]+)+\s*(?::|are|were)?\s*(?:(?:both|all)\s+)?"
_A_VERDICT = "positive|negative|present|absent|none|mild|moderate|severe"
_ANSWERED = rf"[ :-]+(?:is )?(?:pending|not (?:performed|done)|identified|{_A_VERDICT})\b"
_THEN_ANOTHER = r"[,(\n]\s*(?!{hybridized}|IHC|\w+ly\b|{scale})(?:\w+ \w+(?:ion|sis|ax)|(?-i:\p{Lu}{2})[\w-]*)[ :-]+$"
_ENDS = r"\s*(?:$|[^\w\s-]|(?:and|but|in|by|with)\b)"
_PRONOUN = r"\W*(?:it|this)\s+(?:is|has|was|appears|shows|lies)\b"
# The way that something has moved, a landmark and the ink have a side that is not the thing's.
_DIRECTION = (
    r"(?:\b(?:shift|deviat|displac|push)\w*\s+(?:\w+\s+){0,3}(?:to|towards?)|\d\s?[cm]m\s+(?:away\s+)?from"
    r"|\bnot\s+(?:invol|invad|reach|extend)\w+(?:\s+(?:in)?to)?)\s+(?:the\s+)?$|\binked\b[^.;:]*$"
)
_REACHED = r"(?:\binvad\w+|\bextend\w*\s+(?:in)?to|\badher\w+\s+to|\babut\w*|\bencas\w+|\b(?:adjacent|close|next)\s+to)"
_REACHED += r"\s+(?:[^,;:.]{1,40}\sand\s+)?(?:the\s+)?$"
_BEYOND = r"\b(?:invad\w+|(?:extend|radiat|spread|metastas)\w*\s+(?:in)?to|spar(?:es|ed|ing))\s+(?:the\s+)?$"
_DESCRIBING = r"\+? (?:[\w-]+ ){0,2}"
_IS_A_VERB = r"\w+ing\s+(?:the|into|through)\b"  # "grade 3, growing into the muscle"
_DESCRIBED = r"[\s,(]+(?:(?:is|was|of)\s+)?"
_OF_A_PART = r"(?:[\s/]+(?!{preposition}|{object}|(?!and){stop})[\w-]+){0,4}?\s+{part}"
_OF_AN_ACCESS = (
    r"\S+(?:[\s/-]+(?!{preposition}|{object}|{stop}|{vague}|{disease})[\w-]+){0,4}?\s+{access}"
    r"|(?<={access}\s+(?:(?:is|was|\w+ed)\s+){0,2}(?:in|on|over|via)\s+the\s+)"
)
_PART_FIRST = r"\W*(?:\w{1,4}\W+){0,2}(?:\w+\s+){0,2}{part}"  # "B. Lymph node, left axilla"
_OF_AN_OPERATION = (
    r"(?:bilateral|(?:left|right) and (?:left|right))\b[^:.]{0,90}ectom[^:.]{0,60}:|bilateral\W+(?:\w+\W+){0,2}\w+ectom"
)
# "Uterus, both tubes and ovaries: carcinoma"
_OF_THE_ADNEXA = r"(?<=\buterus\b[^:.]{0,40})[^:.]{0,25}\b(?:adnex|tube|ovar)[^:.]{0,80}:"
_HAS_A_METASTASIS = r"(?:,[\w\s,]{0,40})?:[\s-]*metasta|\s+metastas"
_METASTATIC_TO = r"\bmetasta\w+\s+(?:\w+\s+){0,2}?(?:in|to|involving)\s+(?:the\s+)?$"
# "ASA grade 3" and "grade 2 neuropathy". In a form that has lost its lines, the word before ends another field.
_NAMES_IT = r"(?!(?<=:[^:.\n]{0,80})(?-i:\p{Lu})\w+:)(?<=(?P<phrase>(?:\w+ )?(?<![\w-])(?P<word>\p{L}[\p{L}-]+)) )"
_IS_DESCRIBED = (
    r"(?:/\w+|\+)?(?: |\n(?=(?-i:\p{Ll})))(?![\w ()/-]{1,40}:)"
    r"(?:\w+(?:ing|ed|ly)\b ?)*+(?P<phrase>(?P<word>\p{L}[\p{L}-]+)(?:\s[\w-]+){0,5})"
)
_ANOTHER_FIELD = r"(?<!{scale}[^:]{0,40})\b(?!{scale}|{conclusion}|histo|patho)(\p{L}+):\s*$"
_OF_ANY_SCALE = r"{grading}|{link}|{idle}|{stop}|{preposition}|{object}|{feature}|{measures}|{spreads}|his|her|no|per"
_A_TUMOUR = r"{disease}|\b\w{3,}oma\b|\b(?:invasive|infiltrating|neoplas)"
_NEAREST_WORDS, _NEAREST_THINGS = 6, 3
_FURTHEST_HEADING = 3  # passages
_NEAR = 60  # characters


class Subjects:
    def __init__(self, passages: Passages, things: Sequence[Mention], occurrences: Occurrences) -> None:
        self._passages, self._things, self._occurrences = passages, things, occurrences

    def of(self, span: Span) -> Tied:
        passages = self._passages
        tie, thing = self._nearby(span)
        if not self._is_a_side(span):
            beyond = pattern(f"{_DIRECTION}|{_BEYOND}").search(passages.text, max(span[0] - _NEAR, 0), span[0])
            return (min(tie, Tie.NEAR) if beyond and passages.sites(span) & passages.concepts(span) else tie), thing
        if pattern(_REACHED).search(passages.text, max(span[0] - _NEAR, 0), span[0]):
            tie = min(tie, Tie.INFERRED)
        if self.is_another_parts_side(span):
            return Tie.NONE, None
        if self.is_a_devices_side(span):
            return min(tie, Tie.NEAR), thing
        if (
            tie <= Tie.NEAR
            and (affirmed := passages.affirmed(self._things))
            and self._is_specimens_side(span, affirmed)
        ):
            return Tie.INFERRED, affirmed
        return tie, thing

    def of_label(self, label: Span, of_a_tumour: bool) -> Tied:
        """A bare "stage" is the thing's if they stand together, in a form's field, or if the thing is a tumour."""
        passages, thing = self._passages, self._passages.affirmed(self._things)
        if touches(passages.around(label), [other.span for other in self._things]):
            return Tie.LABELLED, None
        field = pattern(r"\s*(?:\([^()]*\)\s*)?:").match(passages.text, label[1])
        if field and (thing or of_a_tumour):
            return Tie.LABELLED, thing
        if thing and "tumor" in passages.concepts(thing.span):  # "Inflammation: grade 2" is in another field
            return Tie.INFERRED if ":" in passages.text[passages.around(label)[0] : label[0]] else Tie.SAID, thing
        return Tie.NEAR if thing else Tie.NONE, thing

    def describes_another(self, span: Span, label: Span | None = None) -> bool:
        """As in "grade 2 hydronephrosis" and "hepatitis, grade 1"."""
        passages, text, own = self._passages, self._passages.text, [thing.span for thing in self._things]
        first, last = passages.around(span)
        after = takewhile(lambda pair: pair[1].role != "function", passages.tokens(span[1], last))
        others = (at for at, token in after if _is_thing(token) and not pattern("{vague}").fullmatch(token.text))
        nouns = [at for at in others if pattern(_DESCRIBING).fullmatch(text, span[1], at[0])]
        nouns = [at for at in nouns if not pattern(_IS_A_VERB).match(text, at[0])]
        if label and not nouns:
            before = [at for at, token in passages.tokens(first, label[0]) if _is_thing(token)]
            beside = touches((first, last), own)
            nouns = [at for at in before if not beside or pattern(_DESCRIBED).fullmatch(text, at[1], label[0])]
        return bool(nouns) and not any(touches(noun, own) for noun in nouns)

    def of_a_scale(self, span: Span, label: Span, asked: str, needs_a_tumour: bool) -> Tie:
        """The firmest tie of a bare grade or stage. Any word beside it that is no tumour's may name another scale."""
        passages, text, (first, last) = self._passages, self._passages.text, self._passages.around(span)
        first = max(first, text.rfind("\n", 0, label[0]) + 1) if text.startswith(":", label[1]) else first
        own = [thing.span for thing in self._things]

        def is_own(start: int, end: int) -> bool:
            tumour = "tumor" in passages.concepts((start, end)) or pattern(_A_TUMOUR).search(text, start, end)
            return bool(tumour or touches((start, end), own))

        beside = (pattern(_NAMES_IT).match(text, label[0]), pattern(_IS_DESCRIBED).match(text, span[1], last))
        others = [m.span("word") for m in beside if m and not is_own(*m.span("phrase"))]
        things = [at for at, token in passages.tokens(first, last) if _is_thing(token)]
        if not is_own(first, last):  # "Hypertension, stage 2" and "Treatment effect: grade 1"
            others += [at for at in things if at < label]
            others += [field.span(1) for field in pattern(_ANOTHER_FIELD).finditer(text, first, label[0])]
        others = [at for at in others if not pattern(_OF_ANY_SCALE).fullmatch(text, *at)]
        if not (others := [at for at in others if text[slice(*at)].casefold() not in asked.casefold()]):
            return Tie.LABELLED
        anothers = any(touches(at, things) for at in others) or not is_own(0, len(text))
        return Tie.NEAR if needs_a_tumour and anothers else Tie.INFERRED

    def is_where_it_spread(self, span: Span, asked: str) -> bool:
        """As the organ is in "Liver, biopsy: metastatic carcinoma" and in "metastases to the liver"."""
        passages, (first, last) = self._passages, self._passages.around(span)
        if "metasta" in asked.casefold() or passages.concepts(span).isdisjoint(passages.finder.lexicon.sites):
            return False
        after = pattern(_HAS_A_METASTASIS).match(passages.text, span[1], last)
        return bool(after or pattern(_METASTATIC_TO).search(passages.text, first, span[0]))

    def has_a_noun(self, span: Span) -> bool:
        """Right after it."""
        following = islice(self._passages.tokens(span[1], self._passages.around(span)[1]), 1)
        return any(start == span[1] + 1 and token.role != "function" for (start, _), token in following)

    def _is_a_side(self, span: Span) -> bool:
        sides = self._passages.finder.lexicon.lists["sides"] | {"bilateral"}
        return self._passages.text[slice(*span)].lower() in sides or not sides.isdisjoint(self._passages.concepts(span))

    def is_another_parts_side(self, span: Span) -> bool:
        """A node, a margin and an operation on both sides have their own, unless the thing is found only there."""
        passages, text, (first, last) = self._passages, self._passages.text, self._passages.around(span)
        if pattern(_OF_AN_OPERATION).match(text, span[0], last) or pattern(_OF_THE_ADNEXA).match(text, span[0], last):
            return True
        heading = pattern(r"[^:]*").match(text, first, last).end()
        part = pattern(_OF_A_PART).match(text, span[1], last) or (
            span[1] <= heading and pattern(_PART_FIRST).match(text, first, span[0])
        )
        if not part or touches(part.span(), [thing.span for thing in self._things]):
            return False
        elsewhere = (t for t in self._things if not pattern("{part}|{other}").search(text, *passages.around(t.span)))
        return bool(passages.affirmed(elsewhere))

    def is_a_devices_side(self, span: Span) -> bool:
        """As in "right chest port", unless the column is about that."""
        text, own = self._passages.text, [thing.span for thing in self._things]
        device = pattern(_OF_AN_ACCESS).match(text, span[0], self._passages.around(span)[1])
        asked = (device and touches(device.span(), own)) or any(pattern("{access}").search(text, *at) for at in own)
        return bool(device) and not asked

    def _is_specimens_side(self, span: Span, affirmed: Mention) -> bool:
        """Whether it says where the specimen is from, or stands by itself, in a part that has the thing."""
        passages = self._passages
        first, last = passages.around(span)
        if "lesion" not in passages.concepts(affirmed.span):
            return False
        if any(first <= t.span[0] < last and passages.status(t) == "absent" for t in self._things):
            return False
        if passages.finder.grammar.reports(passages.text[first:last]):  # a sentence may tell of several operations
            first, last = max(first, span[0] - _NEAR // 2), min(last, span[1] + _NEAR // 2)
        elif not any(_is_thing(token) or token.role == "site" for _, token in passages.tokens(first, last)):
            return True
        said = pattern("{specimen}").search(passages.text, first, last)
        return bool(said) and not (passages.are_apart(affirmed.span, span) or self.describes_another(span))

    def _nearby(self, span: Span) -> Tied:
        passages, things = self._passages, self._things
        first, last = passages.around(span)
        beside = things[bisect_left(things, first, key=_start) : bisect_left(things, last, key=_start)]
        at = bisect_left(beside, span[0], key=_start)
        ties = [(self._in_sentence(span, t), t) for t in beside[max(at - _NEAREST_THINGS, 0) : at + _NEAREST_THINGS]]
        if ties:
            tie, thing = max(ties, key=lambda pair: (pair[0], -abs(pair[1].span[0] - span[0])))
            return max(tie, Tie.NEAR), thing
        here, at = passages.index(span[0]), bisect_left(things, last, key=_start)
        if at and passages.index(things[at - 1].span[0]) == here - 1 and pattern(_PRONOUN).match(passages.text, first):
            return Tie.SAID, things[at - 1]
        # A line with no verb, such as "Left breast, excision", heads what follows.
        following = passages.affirmed(things[at : at + 3])
        if following and passages.index(following.span[0]) - here <= _FURTHEST_HEADING:
            later = self._occurrences.find(passages.text[last : passages.around(following.span)[1]])
            places = passages.finder.lexicon.sites | passages.finder.lexicon.lists["sides"]
            heads = passages.concepts(span) & places and not passages.finder.grammar.reports(passages.text[first:last])
            if heads and not later:
                return Tie.INFERRED, following
        adjacent = passages.affirmed(
            thing for thing in things[max(at - 1, 0) : at + 1] if abs(passages.index(thing.span[0]) - here) == 1
        )
        if adjacent and not any(_is_thing(t) or t.role == "site" for _, t in passages.tokens(first, last)):
            return Tie.NEAR, adjacent  # nothing else is there that it could be said of
        return Tie.NONE, None

    def _has_its_own_answer(self, span: Span, thing: Mention, gap: str) -> bool:
        """As HER2 has in "ER positive, HER2 pending", so that a verdict in another clause is not its own."""
        text = self._passages.text
        if not pattern(_A_VERDICT).fullmatch(text, *span) or not pattern(_ANSWERED).match(text, thing.span[1]):
            return False
        return bool(pattern(r"[,(\n]").search(gap) if span < thing.span else pattern(_THEN_ANOTHER).search(gap))

    def _in_sentence(self, span: Span, thing: Mention) -> Tie:
        passages, ahead = self._passages, span[0] < thing.span[0]
        start, end = (span[1], thing.span[0]) if ahead else (thing.span[1], span[0])
        gap = passages.text[start:end]
        if self._has_its_own_answer(span, thing, gap):
            return Tie.NONE
        between = [token for _, token in passages.tokens(start, end)] if start < end else []
        if ahead and pattern(f"{_FOR_EACH}|{_OF_EACH}").fullmatch(gap) and not self._is_a_side(span):
            return Tie.SAID
        if not ahead and pattern(_OPENS_ANOTHER).match(passages.text, span[0]) and not self._is_a_side(span):
            return Tie.NONE
        if not ahead and gap.strip(" :") and pattern(_FOR_ANOTHER).match(passages.text, span[1]):
            return Tie.NONE
        spreads = pattern("{affected}").fullmatch(passages.text, *span)
        if spreads and pattern(_SPREAD_TO if ahead else _FOUND_IN).fullmatch(gap):
            return Tie.SAID
        if ahead and pattern(ANSWERS_A_FIELD).match(passages.text, span[0]):
            return Tie.NONE
        if pattern(_DIRECTION).search(passages.text, max(span[0] - _NEAR, 0), span[0]) and self._is_a_side(span):
            return Tie.NONE
        if pattern(
            r"\s*(?:(?:in|of|for)\s+(?:the\s+)?(?:{size}\s+of\s+(?:the\s+)?)?)?" if ahead else _SAID_OF
        ).fullmatch(gap):
            return Tie.SAID
        if ahead and pattern(_ITS_OBJECT).fullmatch(passages.text, span[0], thing.span[0]):
            return Tie.SAID  # "reaches the inked margin"
        if (
            not ahead
            and gap.lstrip().startswith(":")
            and pattern(_ITS_OBJECT).match(passages.text, span[0], span[1] + 1)
        ):
            return Tie.SAID  # "Margins: tumour extends to ink"
        if pattern(_HOLDING if ahead else _PLACED).fullmatch(gap) and not any(map(_is_thing, between)):
            return Tie.SAID  # "a mass in the uncinate process", "the left lobe contains a mass"
        if not ahead and pattern(_LISTED).fullmatch(gap) and pattern(_ENDS).match(passages.text, span[1]):
            return Tie.SAID  # "ER and PR are negative"
        if ahead and pattern(r"\b(?:the|an?)\b").search(gap) and not any(t.role == "site" for t in between):
            return (
                Tie.NONE if not gap.lstrip().startswith((",", ":")) else Tie.INFERRED
            )  # "left before the mass was seen"
        if not ahead and pattern(r"\b(?:caus(?:es|ed|ing)|result\w+ in|le[a]?d(?:ing|s)? to)\b").search(gap):
            return Tie.NONE
        if (by_phrases := _by_phrases(passages, span, thing, gap)) is not None:
            return by_phrases
        if not ahead and timing.is_current(passages, span) and not any(map(_is_thing, between)):
            return Tie.SAID  # "the regurgitation, severe last year, is now mild"
        if pattern(r";|\b(?:but|whereas|while)\b").search(gap) or self._occurrences.find(gap):
            return Tie.NONE
        if ahead and ":" in gap:  # "Left breast, excision: carcinoma"
            several = gap.partition(":")[0].count(",") > 2 and not self._is_a_side(span)
            return Tie.INFERRED if several else Tie.SAID
        if any(map(_is_thing, between)) or (not ahead and pattern(r"(?:,|\band)\s+the\b").search(gap)):
            return Tie.NONE
        return Tie.SAID if not ahead and len(between) <= _NEAREST_WORDS else Tie.INFERRED


def _by_phrases(passages: Passages, span: Span, thing: Mention, gap: str) -> Tie | None:
    """None if the sentence's phrases give the words neither to the thing nor to another."""
    offset, sentence = passages.sentence(thing.span[0])
    inside, words = (
        [token for token in sentence.inside((start - offset - _NEAR, end - offset)) if start < offset + token.word.end]
        for start, end in (thing.span, span)
    )
    if not (inside and words):
        return None
    head, word = next((token for token in inside[::-1] if token.role == "thing"), inside[-1]), words[0]
    rivals = [t for t in sentence.phrases[word.phrase].tokens if _is_thing(t) and t not in (*inside, *words)]
    nearer = any(t.chunk == word.chunk and (t.phrase, t.chunk) != (head.phrase, head.chunk) for t in rivals)
    if nearer or (rivals and word.phrase != head.phrase and ":" not in gap):
        return Tie.NONE
    return Tie.SAID if word in sentence.around(head).own or word in subject_of(sentence, head)[0] else None


def _is_thing(token: Token) -> bool:
    return (
        token.role == "thing"
        and len(token.text) > 1  # "B." begins a part of the specimen
        and not token.adjective
        and not pattern("{feature}|{size}|{procedure}|{spreads}|{region}").fullmatch(token.text)
    )


def _start(mention: Mention) -> int:
    return mention.span[0]
