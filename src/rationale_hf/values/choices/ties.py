"""How firmly one occurrence of a choice is tied to the column: by a label, by its thing, or by its own words."""

from collections.abc import Sequence
from itertools import chain, islice

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Tie
from rationale_hf.values.choices import codes
from rationale_hf.values.choices.captions import Caption, is_bare
from rationale_hf.values.choices.loose import Loosely
from rationale_hf.values.choices.occurrences import Occurrence, Occurrences
from rationale_hf.values.choices.ranges import range_of
from rationale_hf.values.choices.stances import POLAR
from rationale_hf.values.choices.subjects import Subjects, Tied
from rationale_hf.values.passages import Passages
from rationale_hf.values.variants import Variants
from rationale_hf.values.wording import pattern

_TELLS_ALL = (
    r"(?!not?\b|wild|\w+-free|\w+\s+(?:\w+\s+)?(?:at|to|by)$)\w{2,}\W+\w+.*"  # as "completely excised" does of a margin
)
_AFTER_A_MARKER = r"(?<=\b(?!{procedure}|PCR|NGS)(?P<name>(?-i:\p{Lu}{2}[\p{Lu}\d-]+)):?\s+(?:is\s+|was\s+)?)"
_UNANSWERED = r"(?<=\w\s+\w+)\s*:(?!\s*(?:yes|no|none|not)\b)"  # a form's "Margin involved:"
_RESEMBLED = r"(?:\s+cell)?[\s-]+(?P<how>{resemblance})"
_AS_A_TYPE = r"[\s)-]+(?:sub)?type\s*(?:$|[.,;(])"
_OF_ANOTHER = r"\W*(?:\w+:?\s+)?(?:previous|prior(?!\s+to)|preliminary|provisional|incidental)\b"
_OUT_OF = r"/(?:[4-6]|IV|VI?)\b(?!/)"
_BEFORE_A_PRECURSOR = r"[\s-]+(?:grade\s+)?(?:(?!{stop}|{object}|{preposition}|{disease})\w+\s+){0,2}{precursor}"
_AFTER_A_PRECURSOR = (
    r"(?<={precursor}(?:\s+(?:lesion|neoplasia))?[\s,:()-]+(?:\w+(?:\s+type)?,\s+)?(?:(?:nuclear\s+)?grade\W+)?)"
)
_NUCLEAR = r"\bnucle(?:ol)?ar\b(?!\s+pleo)|Fuhrman|ISUP|{precursor}"  # any other grade may be the histologic one
_A_CANCER = r"\b(?:\w*carcinoma|cancer|melanoma)\b(?![\s-]+in[\s-]+situ)"
_OF_A_PLACE = r"\b(?:site|locat|locali|origin|source|organ|region|segment|level|territor|lobe|vessel|side|lateral)"
_LEAD, _LONGEST_SIGNED = 25, 5  # characters


class Ties:
    def __init__(
        self, name: str, key: str, caption: Caption, occurrences: Occurrences, loosely: Loosely, lexicon: Lexicon
    ) -> None:
        self._key, self._sides = key, lexicon.lists["sides"]
        self._name, self._caption, self._occurrences, self._loosely = name, caption, occurrences, loosely
        asked = " ".join([name, *caption.terms])
        self._variants, worded = Variants(asked), " ".join([name, *chain(*caption.sought["choices"].values())])
        self._is_a_cancers_grade = "grade" in caption.known.names and not pattern("{precursor}").search(asked)
        self._needs_a_tumour = caption.is_of_a_tumour or bool(pattern(r"histo|patholog|differentiated").search(worded))
        scale = {"grade", "stage"} & {*caption.known.names}
        self._is_a_bare_scale = bool(scale) and (caption.is_of_a_tumour or not caption.subject or caption.is_vague)
        self._is_nuclear = bool(pattern(r"\bnuclear grade").search(name))
        self._prefix = "c" if pattern(r"\bclinical|^(?-i:c[TNM])").search(caption.words) else "p"

    def of(
        self, passages: Passages, occurrence: Occurrence, things: Sequence[Mention]
    ) -> tuple[Tie, Mention | None, Span | None] | None:
        """With the thing and the label that tie it. None if it cannot be the column's."""
        (span, choice, form), caption = occurrence, self._caption
        label, subjects = caption.before(passages, span), Subjects(passages, things, self._occurrences)
        if not ((label and form != "sign") or _stands_alone(passages, occurrence, things)):
            return None
        if caption.excepts(passages, span, label, things) or self._is_anothers(passages, span, label, things, subjects):
            return None
        if label:
            tie, thing = self._labelled(passages, occurrence, label, subjects)
        else:
            tie, thing = self._unlabelled(passages, occurrence, things, subjects)
            if tie < Tie.SAID and (label := caption.after(passages, span)):
                tie = Tie.SAID
        if tie > Tie.NEAR and not label and self._describes_another(passages, occurrence, things):
            tie = Tie.NEAR if caption.is_of_a_thing else Tie.INFERRED
        if caption.is_of_a_tumour and not label and subjects.is_where_it_spread(span, self._name):
            tie = min(tie, Tie.NEAR)
        if label and self._is_a_bare_scale and is_bare(passages.text, label):
            tie = min(tie, subjects.of_a_scale(span, label, self._name, self._needs_a_tumour))
        if self._is_a_cancers_grade and _is_a_precursors(passages.text, span):
            tie = min(tie, Tie.NEAR if _has_a_cancer(passages, self._key) else Tie.INFERRED)
        if self._is_nuclear and not pattern(_NUCLEAR).search(passages.text, *passages.around(span)):
            tie = min(tie, Tie.INFERRED)
        like = caption.is_of_a_tumour and caption.is_open and pattern(_RESEMBLED).match(passages.text, span[1])
        if like and like["how"].casefold() not in self._name.casefold():
            tie = min(tie, Tie.INFERRED)
        if pattern(POLAR).fullmatch(choice) and pattern(_UNANSWERED).match(passages.text, span[1]):
            tie = min(tie, Tie.NEAR)
        return tie, thing, label

    def _describes_another(self, passages: Passages, occurrence: Occurrence, things: Sequence[Mention]) -> bool:
        span, _, form = occurrence
        if (
            not self._caption.is_open
            or form not in ("name", "synonym")
            or pattern(POLAR).fullmatch(passages.text, *span)
        ):
            return False
        own = touches((span[0], span[1] + _LEAD), [thing.span for thing in things if thing.span[1] > span[1]])
        return not own and self._loosely.describes_another(passages, span)

    def _is_anothers(
        self, passages: Passages, span: Span, label: Span | None, things: Sequence[Mention], subjects: Subjects
    ) -> bool:
        """Whether it follows another gene or test, or a bare label that is another scale's or another thing's."""
        caption, text = self._caption, passages.text
        marker = caption.is_of_a_marker and not (label or things) and pattern(_AFTER_A_MARKER).match(text, span[0])
        if marker and marker["name"].casefold() not in self._name.casefold():
            return True
        if not label or not ((bare := is_bare(text, label)) or caption.is_hint(text, label)):
            return False
        follows_the_thing = touches((label[0] - 2, label[0]), [thing.span for thing in things])
        if bare and caption.is_another_scale(text, label) and not follows_the_thing:
            return True
        return not caption.is_vague and subjects.describes_another(span, label)

    def _labelled(self, passages: Passages, occurrence: Occurrence, label: Span, subjects: Subjects) -> Tied:
        caption, text = self._caption, passages.text
        if self._variants.firmest(text, label) is Tie.NEAR:  # the pathological stage, for the clinical one
            return Tie.NEAR, None
        unnamed = caption.eponym and not self._is_a_bare_scale and not caption.eponym.search(text)
        if unnamed and is_bare(text, label):  # it may be any other scale's
            return Tie.NEAR if subjects.describes_another(occurrence.span, label) else Tie.INFERRED, None
        sided = passages.concepts(occurrence.span) & self._sides  # a form's laterality is that of all that it describes
        if is_bare(text, label) and caption.subject and not (caption.is_vague or caption.known.of or sided):
            return subjects.of_label(label, caption.is_of_a_tumour)
        return Tie.INFERRED if occurrence.form == "numeral" and caption.is_hint(text, label) else Tie.LABELLED, None

    def _unlabelled(
        self, passages: Passages, occurrence: Occurrence, things: Sequence[Mention], subjects: Subjects
    ) -> Tied:
        (span, _, form), text, terms = occurrence, passages.text, self._caption.terms
        if form == "code":
            prefix = codes.prefix(text, span[0])
            firmness = Tie.LABELLED if prefix == self._prefix else Tie.INFERRED if prefix else Tie.SAID
            if pattern(_OF_ANOTHER).match(text, passages.around(span)[0]):
                firmness = Tie.INFERRED
            return firmness if codes.in_stage(text, *span) else Tie.NONE, None
        if form == "hint":
            return Tie.INFERRED, None
        tie, thing = subjects.of(span)
        if tie is Tie.NEAR and self._caption.is_of_a_tumour and pattern(_AS_A_TYPE).match(text, span[1]):
            tie = Tie.SAID if thing and passages.index(thing.span[0]) == passages.index(span[0]) else tie
        topical = form == "topic" or (form == "wording" and self._occurrences.topics)
        if tie < Tie.SAID and topical and pattern(_TELLS_ALL).fullmatch(text, *span):
            return (tie, thing) if things and subjects.describes_another(span) else (Tie.SAID, None)
        if tie < Tie.SAID and topical and self._caption.is_of_a_tumour and pattern(r"G[ -]?\d").fullmatch(text, *span):
            staged = codes.has_stage(text[slice(*passages.around(span))])
            thing = None if staged else passages.affirmed(things)
            return Tie.SAID if staged else Tie.INFERRED if thing else Tie.NEAR, thing
        if topical and text[slice(*span)] in ("R0", "R1") and _is_a_residue(text[slice(*passages.around(span))]):
            return Tie.SAID, None
        if terms and not things and form == "wording" and span[1] - span[0] > 2:
            common = passages.concepts(span) & self._sides or pattern("{everyday}|both").fullmatch(text, *span)
            return Tie.NONE if common or (
                " " not in text[slice(*span)] and subjects.has_a_noun(span)
            ) else Tie.NEAR, None
        free = Tie.NONE if terms or tie >= Tie.SAID else self._without_terms(passages, occurrence, things)
        return (free, None) if free > tie else (tie, thing)

    def _without_terms(self, passages: Passages, occurrence: Occurrence, things: Sequence[Mention]) -> Tie:
        """Where the column names no thing, the more a choice's words tell, the less they need one."""
        (span, choice, form), caption, text = occurrence, self._caption, passages.text
        tokens = [token for _, token in passages.tokens(*span)]
        is_a_place = any(t.role == "site" or t.concepts & (self._sides | {"bilateral"}) for t in tokens)
        a_tumour = caption.is_of_a_tumour and any("tumor" in token.concepts for token in tokens)
        is_it = a_tumour or touches(span, [thing.span for thing in things])  # a kind of the thing
        unnamed = form == "topic" and not any(stem.search(text, *passages.around(span)) for stem in caption.stems)
        if (form == "wording" or unnamed) and caption.subject and pattern("{anything}").fullmatch(text, *span):
            return Tie.NONE
        if form == "eye" and not things:
            return Tie.INFERRED
        if form == "wording" and is_a_place and caption.is_of_a_thing and not is_it:
            return Tie.INFERRED
        if form == "wording" or is_it or pattern("{personal}").fullmatch(choice):
            return Tie.SAID
        lead = text[max(passages.around(span)[0], span[0] - _LEAD) : span[0]]
        words = 0 if " and " in lead else sum(bool(stem.search(lead)) for stem in caption.stems)
        is_a_test = caption.subject not in (None, "mutation") and "margin" not in self._occurrences.topics
        if is_a_test and any(map(pattern("{outcome}").fullmatch, (choice, text[slice(*span)]))):
            # "KRAS mutant" is no result for EGFR, nor "malarial antigen negative" for another antigen.
            told = words > 1 or (" and " not in lead and caption.first_word.search(lead))
            return Tie.INFERRED if told and caption.is_vague and not things else Tie.NONE
        if things or not tokens or (is_a_place and caption.is_of_a_thing):  # "white" is no word of "white cells"
            return Tie.NONE
        if is_a_place and form == "synonym" and not pattern(_OF_A_PLACE).search(self._name):
            return Tie.NEAR  # "a normal vagina" is no vaginal delivery
        said = (choice, text[slice(*span)]) if form == "name" else (text[slice(*span)],)
        everyday = any(map(pattern("{everyday}").fullmatch, said)) and "change" not in self._name.casefold()
        is_a_phrase = len(tokens) > 1 and not (caption.is_of_a_thing or range_of(passages, occurrence))
        is_a_thing = any(token.role == "thing" and not token.adjective for token in tokens)
        if is_a_place or is_a_phrase or (is_a_thing and not everyday):
            return Tie.SAID
        named, common = bool(words), everyday or form == "synonym"
        if caption.is_vague:  # "discharged home", for the discharge destination
            return Tie.INFERRED if named or not common else Tie.NONE
        return Tie.NONE if common else Tie.INFERRED if named or pattern(r"\p{L}\d").fullmatch(choice) else Tie.NEAR


def _is_a_residue(passage: str) -> bool:
    """Elsewhere "R1" may be a block of tissue."""
    return codes.has_stage(passage) or bool(pattern(r"residual (?:tumou?r|disease)|R[01] resection").search(passage))


def _is_a_precursors(text: str, span: Span) -> bool:
    return bool(pattern(_BEFORE_A_PRECURSOR).match(text, span[1]) or pattern(_AFTER_A_PRECURSOR).match(text, span[0]))


def _has_a_cancer(passages: Passages, key: str) -> bool:
    return bool(passages.affirmed(passages.mention(key, m.span()) for m in pattern(_A_CANCER).finditer(passages.text)))


def _stands_alone(passages: Passages, occurrence: Occurrence, things: Sequence[Mention]) -> bool:
    """Whether it counts without the column's name before it."""
    span, _, form = occurrence
    if form == "sign":  # "ER-", but not "MARGINS- none"
        short = (thing for thing in things if thing.span[1] - thing.span[0] <= _LONGEST_SIGNED)
        ends = (thing.span[1] for thing in (things if span[1] - span[0] > 1 else short))
        return any(pattern(r"(?:/\w{2,4})*").fullmatch(passages.text, end, span[0]) for end in ends if end <= span[0])
    if form == "eye":
        return bool(pattern("{ocular}").search(passages.text, *passages.around(span)))
    if form == "initial" and passages.text[span[1] : span[1] + 1] in ",:.":
        before = list(passages.tokens(passages.around(span)[0], span[0]))[-1:]  # "Kidney (R), nephrectomy"
        return any(t.role == "site" or pattern("{specimen}").match(t.text) for _, t in before)
    if passages.text[slice(*span)] == "RT":  # it is also a radiotherapy
        form = "initial"
        if not pattern(r"\.? \w").match(passages.text, span[1]):
            return bool(pattern(r"(?<=(?:side|laterality)\W+)").match(passages.text, span[0]))
    if form == "initial" or passages.text[slice(*span)].lower() == "both":  # "both tumours" may be on one side
        following = (token for _, token in passages.tokens(span[1], passages.around(span)[1]))
        roles = ("site", "thing") if form == "initial" else ("site",)
        nearest = islice(following, 3 if form == "initial" else 2)
        return any(t.role in roles or pattern("{specimen}|lobes|sides").match(t.text) for t in nearest)
    if form == "numeral" and pattern(_OUT_OF).match(passages.text, span[1]):  # "a 2/6 systolic murmur"
        return touches((span[1], span[1] + _LEAD), [thing.span for thing in things])
    if form == "numeral":  # "hemophilia A", but not "nodule 2"
        named = any(passages.text[thing.span[1] : span[0]] == " " for thing in things)
        return named and passages.text[slice(*span)].isupper()
    return True
