"""What a sentence says about some of its words, by the cues that reach them (after ConText; Harkema et al., 2009)."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from rationale_hf.clinical.cues import FAR_REACHING, LABELS, Cues, Mark
from rationale_hf.clinical.guarded import Guarded
from rationale_hf.clinical.reach import REACH, Reach
from rationale_hf.clinical.syntax import AND, JOINT, OR, YES
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span, touches, trim

_LABELS_AN_ANSWER = regex.compile(r"\s*[:=?\t]|\s+[-–—]\s")
_NO_CHANGE = spaced(r"(?:(?:do|does|did) not|not?|without)\s", regex.I)
_NO_CHANGE_IN = spaced(rf"{_NO_CHANGE.pattern}.*(?<!growth) (?:in|of)", regex.I)
_BARE = spaced(r" (?!(?:the|its|his|her) ).*", regex.I)
_SHORT_ANSWER = spaced(r"\s*:\s*(\p{L}+(?: \p{L}+)?)[.\s]*")
_BENEATH = {"other person": ("asked", "absent", "uncertain"), "past": ("uncertain",)}
_AND_SO = spaced(r"(?<=\p{L}{3} )(?:[&+](?= \p{L})|(?:plus|(?:followed|accompanied) by)\b)", regex.I)
_ALL_BUT = spaced(r"all but (?:one|two|three|\d+)\b", regex.I)
# "There is peripheral but no central enhancement"
_ONLY_ONE_KIND = spaced(
    r"(?<=\b(?:there (?:is|are|was|were)|shows?|with) (?:an? )?(?P<other>(?!material|signal)\w+),? but not? "
    r"(?:left|right|acute|new|central|peripheral|internal|(?:intra|extra)\w+) )",
    regex.I,
)
_MOST_CUES = 4  # of one list, on one side of a mention
_A_THRESHOLD = spaced(r" ?: (?:[\w-]+ )?(?:[<>≤≥]=?|above|below) ?-?\d", regex.I)  # as in a legend
_NEXT_FIELD = spaced(r" ?: (?!Left|Right|Size|Type|Site|Location|Extent|Number|Grade)\p{Lu}[\p{L} ]{2,30}:")


@dataclass(frozen=True)
class Ruling:
    label: str  # one of LABELS, or "not mentioned" for an organ of which nothing is said
    firm: bool = True  # false where no cue spoke, or one reached the words only by a guess
    site: bool = False  # the words name an organ or a measure, not the finding itself
    # One of weighing's caveats, which bring a doubt, or else "resolved", "normal", "blank" or "unrelated" (another
    # person who is no kin). The finder adds others.
    caveat: str | None = None
    beneath: str | None = None  # what else is said of a thing that is past or another person's, if it is not affirmed


class Grammar(Reach):
    JOINTS = ("comma", "and", "cue", "with", "verb", "colon", "place", "stop")  # where several meet, the last counts

    def __init__(self, cues: Cues) -> None:
        super().__init__(cues)
        self.of_others = cues.pattern("{relative}", "famil\\w+", "[mp]aternal", "^(?:s?he|they|both|there|no)", "died")
        self._acts, self._beside = cues.pattern("{acts}"), cues.pattern("{beside}")
        self._idle = cues.pattern("{auxiliary}", "{seen}", "{acts}", "{definite}", "{aside}", "it", "either")
        self._resolves = cues.pattern("{resolves}")
        # With no full stop before it: "Liver shows a cyst Spleen is normal".
        self._anew = cues.pattern(
            r"(?-i:(?=\p{Lu}\p{Ll})(?<=\b\p{Ll}{3,}(?<!the|and|left|right|both|fatty) ))(?:left |right |both )?"
            r"{organ}(?= (?:shows?|is|are|has|appears?|measures?)\b)"
        )
        self._guarded = Guarded(cues)
        self._degree = cues.pattern("{degree}")
        self._ends_phrase = cues.pattern("{end}")
        self.remnant = cues.pattern("{remnant}")
        # The denial holds for one side or level: "no stenosis on the right, mild on the left", or "except at L4-5".
        self._elsewhere = cues.pattern(
            r"(?:(?!\b(?:n?or|and|but)\b)[^,;.]){0,40}"
            r"(?:(?:[,;.]|,? and|,? but) {remnant}|,? {save})"
        )
        self.affirms = cues.pattern("{opener}", "{degree}", "{ties}").fullmatch  # a word that can deny nothing
        self._tells = cues.pattern("{opener}", "{weak_opener}", "{seen}", "{degree}", "focal", "acute", "current")
        self.is_site = lru_cache(2**12)(self._is_site)
        self.is_filler = lru_cache(2**14)(lambda word: bool(self._idle.fullmatch(word)))

    def rule(self, sentence: str, span: Span, site: bool = False) -> Ruling:
        sentence, span = self._within_reach(sentence, span)
        marks = [mark for mark in self.cues.marks(sentence) if mark.end <= span[0] or mark.start >= span[1]]
        ruling = self._by_cues(sentence, marks, span, site)
        denied = (self._is_the_change, self._is_in_a_denial, self._is_as_ever)
        if ruling.label == "present" and not site and any(is_so(sentence, span) for is_so in denied):
            return Ruling("absent")
        if ruling.label == "absent" and not site and self._is_denied_in_part(sentence, span):
            return Ruling("present", True, site, "understood")
        if ruling.label in ("present", "uncertain") and self._is_general(sentence):
            return Ruling("asked", True, site)
        if ruling == Ruling("present", False) and self._has_a_strange_answer(sentence, span):
            ruling = replace(ruling, caveat="answer")
        if ruling == Ruling("present", False) and self._guarded.is_so(sentence, marks, span):
            ruling = replace(ruling, caveat="guarded")
        if ruling == Ruling("present", False) and self.persons.may_be_anothers(sentence, span):
            ruling = replace(ruling, caveat="whose")
        if ruling.label in FAR_REACHING:
            return ruling
        states = [m for m in marks if m.table == "state" and self._describes(sentence, marks, m, span, site)]
        inside = (mark for mark in self.cues.marks(sentence) if span[0] <= mark.start < span[1])
        borderline = any(mark.kind == "borderline" for mark in (*states, *inside))
        states = [mark for mark in states if mark.kind != "borderline"]
        if states:
            state = min(states, key=lambda mark: max(mark.start - span[1], span[0] - mark.end))
            if state.kind == "normal":
                negated = sentence[: state.start].rstrip().lower().endswith("not")
                return Ruling("present" if negated else "absent", not negated, site, "normal")
            said = self._by_cues(sentence, marks, (state.start, state.end), site).label
            ruling = Ruling("uncertain" if (said, ruling.label) == ("present", "uncertain") else said, True, site)
        elif site and not (ruling.label == "absent" and _LABELS_AN_ANSWER.match(sentence, span[1])):
            # An organ that is "not seen" is not thereby normal.
            ruling = Ruling("uncertain" if borderline else "not mentioned", borderline, site)
        return replace(ruling, caveat="borderline") if borderline else ruling

    def denies(self, sentence: str, span: Span) -> bool:
        """Whether a negation outside the span reaches it. Words that begin with their own negation have lost none."""
        sentence, span = self._within_reach(sentence, span)
        marks = self.cues.marks(sentence)
        before = self.cues.lists["absent", "before"]
        # "No change in" denies no finding, but it does deny the change.
        negations = [
            m for m in marks if m.table == "absent" or (m.kind == "ignore" and before.match(sentence, m.start))
        ]
        if any(mark.start == span[0] for mark in negations if mark.kind != "after"):
            return False
        if any(mark.start < edge < mark.end for mark in negations for edge in span):
            return True
        outside = [mark for mark in marks if mark.end <= span[0] or mark.start >= span[1]]
        return any(
            (mark.kind == "before" and mark.end <= span[0] and not sentence[mark.end : span[0]].strip())
            or self._reaches(sentence, outside, mark, span, False) is not None
            for mark in outside
            if mark.table == "absent"
        )

    def _is_site(self, words: str) -> bool:
        """Any word may stand inside, as in "heart and mediastinal silhouette"."""
        parts = regex.findall(r"\w+", words)
        return bool(parts) and all(self.cues.lists["scope", "sites"].fullmatch(word) for word in parts[:1] + parts[-1:])

    def clause(self, sentence: str, span: Span) -> Span:
        """The part of the sentence that holds the span, between the words that no cue passes."""
        offset = max(span[0] - REACH, 0)
        part = sentence[offset : span[1] + REACH]
        stops = [(offset + m.start, offset + m.end) for m in self.cues.marks(part) if m.kind == "stop"]
        start = max((end for _, end in stops if end <= span[0]), default=offset)
        end = min((start for start, _ in stops if start >= span[1]), default=offset + len(part))
        return trim(sentence, start, end) or span

    def reports(self, sentence: str) -> bool:
        """Whether it reads like a statement of findings, more than like a referral's keywords."""
        denies = any(mark.table == "absent" for mark in self.cues.marks(sentence[: 2 * REACH]))
        return denies or bool(self.verb.search(sentence) or self._degree.search(sentence))

    def cuts(self, sentence: str, solid: Sequence[Span]) -> list[tuple[int, str]]:
        """Where one phrase ends and the next begins, with one of JOINTS. No cue that overlaps a `solid` span cuts."""
        cuts = [(match.start() + (match[0].strip() == ":"), _joint(match[0])) for match in JOINT.finditer(sentence)]
        cuts += [(match.start(), "and") for match in _AND_SO.finditer(sentence)]
        cuts += [(match.start(), "stop") for match in self._anew.finditer(sentence)]
        cuts += [(match.start(), "verb") for match in self._acts.finditer(sentence)]
        cuts += [(match.start(), "place") for match in self._beside.finditer(sentence)]
        covered = {position for span in solid for position in range(*span)}
        for mark in self.cues.marks(sentence):
            within = mark.table in ("present", "state") or mark.kind in ("between", "behind")  # as "level" is
            if not within and mark.start not in covered:
                joint = {"stop": "stop", "pause": "with"}.get(mark.kind, "cue")
                cuts += [(mark.start, joint), (mark.end, joint)]
        return sorted(cuts)

    def is_sound(self, words: str) -> bool:
        """Whether they call something normal."""
        return bool(self.cues.lists["state", "normal"].search(words))

    def _is_denied_in_part(self, sentence: str, span: Span) -> bool:
        one_kind = _ONLY_ONE_KIND.match(sentence, span[0])
        if one_kind and self.is_adjective(one_kind["other"]):
            return True
        return bool(self._elsewhere.match(sentence, span[1]) or _ALL_BUT.match(sentence))

    def _is_general(self, sentence: str) -> bool:
        lists = self.cues.lists
        return bool(lists["scope", "general"].search(sentence) and not lists["scope", "particular"].search(sentence))

    def _has_a_strange_answer(self, sentence: str, span: Span) -> bool:
        """Whether it is a form's field, and no word of the answer says that something is there."""
        if _A_THRESHOLD.match(sentence, span[1]) or _NEXT_FIELD.match(sentence, span[1]):
            return True
        answer = _SHORT_ANSWER.fullmatch(sentence, span[1])
        words = answer[1].split() if answer else []
        return bool(words) and not any(self._tells.fullmatch(word) or self.is_site(word) for word in words)

    def _is_the_change(self, sentence: str, span: Span) -> bool:
        """ "No progression of the mass" denies no mass, but it does deny progression."""
        marks = (mark for mark in self.cues.marks(sentence) if mark.kind == "ignore")
        around = (mark for mark in marks if mark.start < span[0] < mark.end or span[0] < mark.start < span[1])
        return any(_NO_CHANGE.match(sentence, mark.start) for mark in around)

    def _is_in_a_denial(self, sentence: str, span: Span) -> bool:
        """As "recurrence" is in the cue "no recurrence of"."""
        denials = (mark for mark in self.cues.marks(sentence) if (mark.table, mark.kind) == ("absent", "before"))
        return any(mark.start < span[0] and span[1] < mark.end for mark in denials)

    def _is_as_ever(self, sentence: str, span: Span) -> bool:
        """That the joint fluid "is not increased" denies an effusion. Said of a mass, it denies no mass."""
        said = self.cues.wording("{as_ever}").finditer(sentence) if "increased" in sentence.lower() else ()
        return touches(span, [words.span() for words in said])

    def _by_cues(self, sentence: str, marks: list[Mark], span: Span, site: bool) -> Ruling:
        reaching: dict[str, list[tuple[Mark, bool]]] = {}
        for mark in _nearest(marks, span):
            if mark.table in LABELS and (firm := self._reaches(sentence, marks, mark, span, site)) is not None:
                reaching.setdefault(mark.table, []).append((mark, firm))
        if "absent" in reaching and self._hedges_the_negation(sentence, marks, reaching["absent"][0][0]):
            reaching["uncertain"] = reaching.pop("absent")
        answered = YES.match(sentence, span[1])
        if answered and all(mark.kind == "between" for mark, _ in reaching.get("uncertain", ())):
            reaching.pop("uncertain", None)  # "Lymphatic and/or vascular invasion: present"
        hedges = [mark for mark, _ in reaching.get("uncertain", ())]
        if hedges and all(_joins_the_unchanged(sentence, marks, mark, span) for mark in hedges):
            del reaching["uncertain"]
        if self._graded_alternative(sentence, span, reaching):
            return Ruling("present", True, site, "alternatives")
        label = next((label for label in LABELS if label in reaching), None)
        if label is None:
            return Ruling("present", False, site)
        caveat = self._caveat(sentence, label, reaching[label], span)
        beneath = next((other for other in _BENEATH.get(label, ()) if other in reaching), None)
        return Ruling(label, any(firm for _, firm in reaching[label]), site, caveat, beneath)

    def _caveat(self, sentence: str, label: str, reaching: list[tuple[Mark, bool]], span: Span) -> str | None:
        """One that holds for every cue which gives the label."""
        tests: dict[tuple[str, str], Callable[[Mark], object]] = {
            ("absent", "resolved"): lambda mark: self._resolves.search(sentence, mark.start, mark.end),
            ("absent", "indirect"): lambda mark: (
                mark.kind == "before" and self.denials.is_indirect(sentence, mark, span)
            ),
            ("asked", "blank"): lambda mark: mark.kind == "blank",
            ("other person", "unrelated"): lambda mark: not self.persons.is_kin(sentence, mark),
            ("other person", "whose"): lambda mark: (mark, False) in reaching,
        }
        holding = (caveat for (of, caveat), test in tests.items() if of == label and all(test(m) for m, _ in reaching))
        return next(holding, None)

    def _graded_alternative(self, sentence: str, span: Span, reaching: dict[str, list[tuple[Mark, bool]]]) -> bool:
        """A writer who grades a finding has seen it, even with another name on offer: "mild atelectasis or scar"."""
        hedges = [sentence[mark.start : mark.end] for mark, _ in reaching.get("uncertain", ())]
        plain = bool(hedges) and set(reaching) <= {"uncertain", "present"} and all(map(OR.search, hedges))
        return plain and bool(self._degree.search(JOINT.split(sentence[: span[0]])[-1]))

    def _hedges_the_negation(self, sentence: str, marks: list[Mark], negation: Mark) -> bool:
        """As in "has probably resolved"."""
        hedges = (m for m in marks if (m.table, m.kind) == ("uncertain", "before") and m.end <= negation.start)
        gaps = (sentence[mark.end : negation.start] for mark in hedges)
        return any({",", ";"}.isdisjoint(gap) and self.only_filler(gap) for gap in gaps)

    def _describes(self, sentence: str, marks: list[Mark], state: Mark, span: Span, site: bool) -> bool:
        ahead = state.end <= span[0]
        start, end = (state.end, span[0]) if ahead else (span[1], state.start)
        gap, predicate = sentence[start:end], bool(self._ends_phrase.match(sentence, state.end))
        if not site:  # an organ that the cues do not list is known by being called normal
            said = not gap.strip() if ahead else predicate and not self.is_owner(sentence, span)
            return state.kind != "abnormal" and self.only_filler(gap) and said
        if self._barred(sentence, marks, state, start, end):
            return False
        *items, last = JOINT.split(gap)
        if state.kind == "abnormal" and (ahead or not predicate):  # "a large mass behind the heart" is no large heart
            return (
                self.only_filler(AND.sub("", self.cues.lists["scope", "sites"].sub("", self.adjective.sub("", gap))))
                and "," not in gap
                and not (items and regex.match(r"\s*(?:and|the)\b", last if not ahead else gap))
            )
        if ahead:
            # "Normal valves, mild dysfunction and a raised pressure" is no list of normal things.
            anew = any(self._degree.match(item.strip().replace("ly ", " ")) for item in (*items[1:], last))
            return not self.verb.search(gap) and (not items or (state.kind == "normal" and not (predicate or anew)))
        if not items or self.only_filler(last):
            return predicate or self.only_filler(gap) or not items
        return predicate and not any(self.verb.search(item) for item in items)


def _joins_the_unchanged(sentence: str, marks: list[Mark], hedge: Mark, span: Span) -> bool:
    """As in "no change in the effusion or the atelectasis". With no article, the second may be denied."""
    if _BARE.fullmatch(sentence, hedge.end, max(span[0], hedge.end)):
        return False
    before = (mark for mark in marks if mark.end <= hedge.start and mark.table not in ("present", "state"))
    last = max(before, key=lambda mark: mark.end, default=None)
    unchanged = last and last.kind == "ignore" and _NO_CHANGE_IN.fullmatch(sentence, last.start, last.end)
    return bool(unchanged and OR.fullmatch(sentence, hedge.start, hedge.end))


def _nearest(marks: list[Mark], span: Span) -> list[Mark]:
    """In their order. Of each list, the cues that stand further off could add nothing but time."""
    if len(marks) <= _MOST_CUES:
        return marks
    counts, kept = Counter[tuple[str, str, bool]](), set()
    for mark in sorted(marks, key=lambda mark: abs(mark.start - span[0])):
        counts[key := (mark.table, mark.kind, mark.start < span[0])] += 1
        kept |= {mark} if counts[key] <= _MOST_CUES else set()
    return [mark for mark in marks if mark in kept]


def _joint(words: str) -> str:
    return "colon" if words.strip() in (":", "-", "–", "—") else "comma" if words.strip() == "," else "and"
