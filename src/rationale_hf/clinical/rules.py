"""What a sentence says about some of its words, by the cues that reach them (after ConText; Harkema et al., 2009).

A cue reaches along a list ("no A, B or C"), and not into the next clause ("no A, small B persists").
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from rationale_hf.clinical.cues import LABELS, Cues, Mark
from rationale_hf.text.units import Span, trim

_REACH = 400  # characters on either side, so that an endless sentence costs no more than a long one
_NEAR_CUE = 60
_LONG_LIST = 3  # commas
_FAR_REACHING = ("other person", "asked", "past")  # these pass "with" and "which"
_JOINT = regex.compile(r",(?!\d)(?:\s*(?:and/or|and|n?or)\b)?|\b(?:and/or|and|n?or)\b|\s[-–—]+\s|(?<=\w\w):\s", regex.I)
_OR = regex.compile(r"\bn?or\b|(?<=\p{L}{3})/(?=\p{L}{3})", regex.I)
_AND = regex.compile(r"\band\b", regex.I)
_ADJECTIVE = regex.compile(
    r"(?<=\p{L}{2})(?:[^e]al|[^r]eal|[hgpsn]eal|ic|[lb]ar|ous|ive|[ao]ry|[^e]ed|(?:l|k|z|ch|tt)y|ior|ac)$|^\d", regex.I
)
_PLURAL = regex.compile(r"\b(?:are|were|could)\b", regex.I)
_SINGULAR = regex.compile(r"\b(?:is|was|has)\b", regex.I)
_COLON = regex.compile(r"\s*:")
_LABELS_AN_ANSWER = regex.compile(r"\s*[:=?\t]|\s+[-–—]\s")
_AFTER_COPULA = regex.compile(r"(?<=\b(?:is|are|was|were)\s+)", regex.I)
_AFTER_COLON = regex.compile(r"(?<=:\s*)")


@dataclass(frozen=True)
class Ruling:
    label: str  # one of LABELS, or "not mentioned" for an organ of which nothing is said
    firm: bool = True  # false where no cue spoke, or one reached the words only by a guess
    site: bool = False  # the words name an organ or a measure, not the finding itself
    # "borderline" or "alternatives" (with reserve), "resolved", "normal" or "blank". The finder adds others.
    caveat: str | None = None


class Grammar:
    JOINTS = ("comma", "and", "cue", "with", "verb", "colon", "place", "stop")  # where several meet, the last counts

    def __init__(self, cues: Cues) -> None:
        self.cues = cues
        self.verb = cues.pattern("(?<!(?:that|which) ){verb}")
        self._acts, self._beside = cues.pattern("{acts}"), cues.pattern("{beside}")
        self._idle = cues.pattern("{auxiliary}", "{seen}", "{acts}", "{definite}", "it", "also", "again", "either")
        self._resolves = cues.pattern("{resolves}")
        self._opener = cues.pattern("{opener}")
        self._weak_opener = cues.pattern("{weak_opener}")
        self._filler = cues.pattern(
            "{auxiliary}", "{adverb}", "which", "that", "in size", "not", "may", "stable", "unchanged"
        )
        self._adjective = cues.pattern("{opener}", "{weak_opener}", "acute", "subacute", "upper", "lower", "more")
        modifiers = r"(?:(?!(?:n?or|and|to|of|for|suggest\w*|with|as)\b)[\w.-]+ ){0,6}$"
        self._granted = cues.pattern(r"\w+ {definite} " + modifiers, "{place} " + modifiers)
        self._placed = cues.pattern(r"\w+ {place} " + modifiers)
        self._listing, self._single = cues.pattern("{listing}"), cues.pattern("{single}")
        self._degree = cues.pattern("{degree}")
        unpunctuated = (
            r"(?<!\b(?:of|for|n?or|to|any|new|even|a|suggest\w*|definite) )(?<=\w )(?:mild|moderate|severe|stable)"
        )
        self._moves_on = cues.pattern("(?<!that ){infers}", unpunctuated)
        self._explains = cues.pattern(r"\w+ {explains}")
        self._ends_phrase = cues.pattern("{end}")
        self.is_filler = lru_cache(2**14)(lambda word: bool(self._idle.fullmatch(word)))
        self.is_adjective = lru_cache(2**14)(self._is_adjective)
        self._turns = lru_cache(8)(self._turns_anew)

    def rule(self, sentence: str, span: Span, site: bool = False) -> Ruling:
        sentence, span = self._within_reach(sentence, span)
        marks = [mark for mark in self.cues.marks(sentence) if mark.end <= span[0] or mark.start >= span[1]]
        ruling = self._by_cues(sentence, marks, span, site)
        if ruling.label in _FAR_REACHING:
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

    def is_site(self, words: str) -> bool:
        """Any word may stand inside, as in "heart and mediastinal silhouette"."""
        parts = regex.findall(r"\w+", words)
        return bool(parts) and all(self.cues.lists["scope", "sites"].fullmatch(word) for word in parts[:1] + parts[-1:])

    def clause(self, sentence: str, span: Span) -> Span:
        """The part of the sentence that holds the span, between the words that no cue passes."""
        offset = max(span[0] - _REACH, 0)
        part = sentence[offset : span[1] + _REACH]
        stops = [(offset + m.start, offset + m.end) for m in self.cues.marks(part) if m.kind == "stop"]
        start = max((end for _, end in stops if end <= span[0]), default=offset)
        end = min((start for start, _ in stops if start >= span[1]), default=offset + len(part))
        return trim(sentence, start, end) or span

    def reports(self, sentence: str) -> bool:
        """Whether it reads like a statement of findings, more than like a referral's keywords."""
        denies = any(mark.table == "absent" for mark in self.cues.marks(sentence[: 2 * _REACH]))
        return denies or bool(self.verb.search(sentence) or self._degree.search(sentence))

    def cuts(self, sentence: str, solid: Sequence[Span]) -> list[tuple[int, str]]:
        """Where one phrase ends and the next begins, with one of JOINTS. No cue that overlaps a `solid` span cuts."""
        cuts = [(match.start() + (match[0].strip() == ":"), _joint(match[0])) for match in _JOINT.finditer(sentence)]
        cuts += [(match.start(), "verb") for match in self._acts.finditer(sentence)]
        cuts += [(match.start(), "place") for match in self._beside.finditer(sentence)]
        covered = {position for span in solid for position in range(*span)}
        for mark in self.cues.marks(sentence):
            if mark.table not in ("present", "state") and mark.kind != "between" and mark.start not in covered:
                joint = {"stop": "stop", "pause": "with"}.get(mark.kind, "cue")
                cuts += [(mark.start, joint), (mark.end, joint)]
        return sorted(cuts)

    def is_sound(self, words: str) -> bool:
        """Whether they call something normal."""
        return bool(self.cues.lists["state", "normal"].search(words))

    def _is_adjective(self, word: str) -> bool:
        """By its ending, or because it is among the words that open a statement."""
        return bool(_ADJECTIVE.search(word) or self._adjective.fullmatch(word)) and word.lower() not in (
            "the",
            "a",
            "an",
        )

    def _by_cues(self, sentence: str, marks: list[Mark], span: Span, site: bool) -> Ruling:
        reaching: dict[str, list[tuple[Mark, bool]]] = {}
        for mark in marks:
            if mark.table in LABELS and (firm := self._reaches(sentence, marks, mark, span, site)) is not None:
                reaching.setdefault(mark.table, []).append((mark, firm))
        if "absent" in reaching and self._hedges_the_negation(sentence, marks, reaching["absent"][0][0]):
            reaching["uncertain"] = reaching.pop("absent")
        if self._graded_alternative(sentence, span, reaching):
            return Ruling("present", True, site, "alternatives")
        label = next((label for label in LABELS if label in reaching), None)
        if label is None:
            return Ruling("present", False, site)
        cues = [mark for mark, _ in reaching[label]]
        resolved = label == "absent" and all(self._resolves.search(sentence, m.start, m.end) for m in cues)
        caveat = "resolved" if resolved else "blank" if all(mark.kind == "blank" for mark in cues) else None
        return Ruling(label, any(firm for _, firm in reaching[label]), site, caveat)

    def _graded_alternative(self, sentence: str, span: Span, reaching: dict[str, list[tuple[Mark, bool]]]) -> bool:
        """A writer who grades a finding has seen it, even with another name on offer: "mild atelectasis or scar"."""
        hedges = [sentence[mark.start : mark.end] for mark, _ in reaching.get("uncertain", ())]
        plain = bool(hedges) and set(reaching) <= {"uncertain", "present"} and all(map(_OR.search, hedges))
        return plain and bool(self._degree.search(_JOINT.split(sentence[: span[0]])[-1]))

    def _hedges_the_negation(self, sentence: str, marks: list[Mark], negation: Mark) -> bool:
        """As in "has probably resolved"."""
        hedges = (m for m in marks if (m.table, m.kind) == ("uncertain", "before") and m.end <= negation.start)
        return any(self._only_filler(sentence[mark.end : negation.start]) for mark in hedges)

    def _reaches(self, sentence: str, marks: list[Mark], mark: Mark, span: Span, site: bool) -> bool | None:
        """None if the cue does not reach the span; else whether it does so beyond doubt."""
        ahead = mark.end <= span[0]
        start, end = (mark.end, span[0]) if ahead else (span[1], mark.start)
        wrong_side = mark.kind in (("after", "behind", "blank") if ahead else ("before", "next"))
        if wrong_side or self._barred(sentence, marks, mark, start, end):
            return None
        if mark.kind == "behind":
            return self._only_filler(regex.sub(r"\([^()]*\)|\d\S*(?: mg)?", "", sentence[start:end])) or None
        if mark.kind == "next":
            return (
                not self._granted.search(sentence, start, end)
                and len(sentence[start:end].split()) <= 3
                and "," not in sentence[start:end]
            ) or None
        if mark.kind == "between":
            return self._offers(sentence, mark, sentence[start:end], ahead) or None
        if mark.table == "present":
            return not _JOINT.search(sentence, start, end) or None
        if ahead:
            return self._reaches_forward(sentence, marks, mark, span, site)
        return self._reaches_back(sentence, mark, span) or None

    def _barred(self, sentence: str, marks: list[Mark], mark: Mark, start: int, end: int) -> bool:
        kinds = ("stop",) if mark.table in _FAR_REACHING and mark.kind == "before" else ("stop", "pause")
        bars = [sentence[m.start : m.end].lower() for m in marks if m.kind in kinds and start <= m.start < end]
        gap = sentence[start:end]
        if mark.start >= end:  # "the effusion, which has resolved"
            return any(bar != "which" for bar in bars)
        return bool(bars) or gap.count(")") > gap.count("(")

    def _reaches_forward(self, sentence: str, marks: list[Mark], mark: Mark, span: Span, site: bool) -> bool | None:
        gap = sentence[mark.end : span[0]]
        if _COLON.match(sentence, span[1]) and _AFTER_COLON.match(sentence, mark.start):
            return None  # "Fracture: no, effusion: small"
        if mark.table == "other person":
            return not regex.search(r"\b(?:patient|s?he)\b", gap, regex.I) or None
        if mark.table == "absent" and self._negation_is_spent(sentence, mark, gap):
            return None
        if not site and self._granted.search(_JOINT.split(gap)[-1]):
            return None
        limit = min(
            (m.start for m in marks if m.kind in ("stop", "pause") and m.start >= span[1]), default=len(sentence)
        )
        firm = True
        for joint in _JOINT.finditer(sentence, mark.end, span[0]):
            before = sentence[mark.end : joint.start()].replace(",", " ").split()
            if (
                _OR.search(joint[0])
                or (
                    joint[0].strip() == ","
                    and len(before) < 4
                    and all(map(self.is_adjective, before))
                    and not self._opener.match(sentence[joint.end() : limit].lstrip())
                )
                or not before
            ):
                continue  # "no displaced, acute fracture" is one item
            following = sentence[joint.end() : limit].lstrip()
            verb = self.verb.search(following)
            listed = bool(_OR.search(following, 0, verb.start() if verb else len(following)))
            listed = listed or (not verb and bool(self._listing.search(sentence, mark.start, mark.end)))
            listed = listed or (
                not verb and sentence.count(",", mark.end, limit) >= _LONG_LIST and bool(_AND.search(following))
            )
            # "Risks of bleeding and infection were explained": the plural verb belongs to the whole list.
            listed = listed or bool(mark.table == "asked" and verb and verb[0].lower() in ("are", "were"))
            if self._opens_clause(following, listed, mark) or (
                not listed and mark.table == "absent" and self.verb.search(sentence, mark.end, joint.start())
            ):
                return None
            if not listed and not _AND.search(joint[0] + following) and self._single.match(sentence, mark.start):
                return None
            firm = firm and listed
        return firm

    def _negation_is_spent(self, sentence: str, mark: Mark, gap: str) -> bool:
        """Whether it has denied something else, and the sentence has moved on."""
        cue = sentence[mark.start : mark.end].lower()
        if cue == "non":
            return gap != "-"
        return bool(
            self._moves_on.search(gap)
            or (cue == "not" and _AFTER_COPULA.match(sentence, mark.start) and self._explains.search(gap))
        )

    def _opens_clause(self, following: str, listed: bool, mark: Mark) -> bool:
        if listed:
            return mark.table == "absent" and bool(self._opener.match(following))
        item = _JOINT.split(following)[0]
        affirmed = self.cues.lists["present", "after"].search(item) or regex.search(r"\bpresent\b", item, regex.I)
        return bool(self._opener.match(item) or self._weak_opener.match(item) or self.verb.search(item) or affirmed)

    def _reaches_back(self, sentence: str, mark: Mark, span: Span) -> bool:
        if self._placed.search(_JOINT.split(sentence[: span[0]])[-1]):  # "edema around the mass has resolved"
            return False
        gap = regex.sub(r"\([^()]*\)", " ", sentence[span[1] : mark.start])
        if self._only_filler(gap):
            return True
        if mark.table == "asked" and not _AFTER_COLON.match(sentence, mark.start):
            return False
        if _AFTER_COLON.match(sentence, mark.start) and regex.search(r"\n\s*\w", gap):
            return False  # it answers the line that it is on
        *items, last = _JOINT.split(gap.rstrip(" \t\r\n:=?-–—("))
        if any(self.verb.search(item) for item in items) or self.verb.search(self._without_closing_filler(last)):
            return False
        if not items or self._only_filler(last):
            return len(items) <= 1 or bool(_OR.search(gap) or _AND.search(gap))
        joint = _JOINT.findall(gap.rstrip(" \t\r\n:=?-–—("))[-1]
        verb = f"{last} {sentence[mark.start : mark.end]}"
        plural = len(items) > 1 and _PLURAL.search(verb)  # "A, B, C were not found"
        return bool(plural or _OR.search(joint) or (_AND.search(joint) and not _SINGULAR.search(verb)))

    def _offers(self, sentence: str, mark: Mark, gap: str, ahead: bool) -> bool:
        """Whether the words are one of two alternatives, which they are not in "mild or moderate edema"."""
        if _JOINT.search(gap) or self.verb.search(gap) or len(gap.split()) > (4 if ahead else 1):
            return False
        before = sentence[: mark.start].split()
        return not (ahead and before and self._adjective.fullmatch(before[-1]))

    def _describes(self, sentence: str, marks: list[Mark], state: Mark, span: Span, site: bool) -> bool:
        ahead = state.end <= span[0]
        start, end = (state.end, span[0]) if ahead else (span[1], state.start)
        gap, predicate = sentence[start:end], bool(self._ends_phrase.match(sentence, state.end))
        if not site:  # an organ that the cues do not list is known by being called normal
            return state.kind != "abnormal" and self._only_filler(gap) and (not gap.strip() if ahead else predicate)
        if self._barred(sentence, marks, state, start, end):
            return False
        *items, last = _JOINT.split(gap)
        if state.kind == "abnormal" and (ahead or not predicate):  # "a large mass behind the heart" is no large heart
            return (
                self._only_filler(_AND.sub("", self.cues.lists["scope", "sites"].sub("", self._adjective.sub("", gap))))
                and "," not in gap
                and not (items and regex.match(r"\s*(?:and|the)\b", last if not ahead else gap))
            )
        if ahead:
            return not self.verb.search(gap) and (not items or (state.kind == "normal" and not predicate))
        if not items or self._only_filler(last):
            return predicate or self._only_filler(gap) or not items
        return predicate and not any(self.verb.search(item) for item in items)

    def _only_filler(self, words: str) -> bool:
        return not regex.search(r"\w", self._filler.sub("", words))

    def _without_closing_filler(self, words: str) -> str:
        kept = words.split()
        while kept and self._filler.fullmatch(kept[-1]):
            kept.pop()
        return " ".join(kept)

    def _within_reach(self, sentence: str, span: Span) -> tuple[str, Span]:
        """The words around the span. Of a long list, the items between its cue and those words are left out."""
        offset, end = max(span[0] - _REACH, 0), span[1] + _REACH
        opening = closing = ""
        if offset and (comma := sentence.find(",", offset, span[0])) > 0:
            turns = self._turns(sentence)
            last = turns[at - 1] if (at := bisect_left(turns, comma)) else 0
            opening, offset = sentence[max(last - _NEAR_CUE, 0) : sentence.find(",", last)][: 2 * _REACH], comma
        if end < len(sentence) and (comma := sentence.rfind(",", span[1], end)) > 0:
            turns = self._turns(sentence)
            first = turns[at] if (at := bisect_left(turns, comma)) < len(turns) else len(sentence)
            closing, end = sentence[sentence.rfind(",", 0, first + 1) : first + _NEAR_CUE][-2 * _REACH :], comma
        shift = len(opening) - offset
        return opening + sentence[offset:end] + closing, (span[0] + shift, span[1] + shift)

    def _turns_anew(self, sentence: str) -> list[int]:
        """Where its cues and verbs begin."""
        cues = (mark.start for mark in self.cues.marks(sentence) if mark.table not in ("present", "state"))
        return sorted([*cues, *(verb.start() for verb in self.verb.finditer(sentence))])


def _joint(words: str) -> str:
    return "colon" if words.strip() in (":", "-", "–", "—") else "comma" if words.strip() == "," else "and"
