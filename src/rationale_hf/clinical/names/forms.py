"""Other ways to say a name that follow from how its words are built, so that they need no entry in the lexicon."""

from collections.abc import Iterator
from itertools import combinations

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.spelling import is_english, rewritten, singular, spelt

_TROUBLE = r"(?:difficult(?:y|ies)|trouble|impairment|disturbances?|deficits?)"
_AILMENTS = "inflammation narrowing regurgitation stone atherosclerosis ulcer degeneration aneurysm herniation"
_LOST = r"\1 loss|loss of \1"
_EPONYM = regex.compile(
    r"([\p{L}-]{5,}(?<!ic|a[lr]|ous|ive|ment|ion|ity|omy|eeding)(?:['’]s?)?) (?:disease|syndrome|disorder)", regex.I
)
# These befall an organ's artery, although a name may give only the organ: "splenic aneurysm".
_OF_AN_ARTERY = regex.compile(r"(?!axillary)(\w+(?:al|ic|ar|ary)) ((?:pseudo)?aneurysm|dissection)s?", regex.I)
_MOST_WORDS = 8


def _each(form: str, fillers: str) -> str:
    return "|".join(map(form.format, fillers.split(" ")))


def _high_or_low(*rows: tuple[str, str]) -> Iterator[tuple[str, str]]:
    for row in rows:
        pattern, results = (text.replace("hyper", "hypo").replace("high", "low") for text in row)
        yield from (row, (pattern, results))


# One word for the level of a substance or a count of cells, and the other way round.
_LEVELS = (
    *_high_or_low(
        (r"hyper(.{3,})emia", _each(r"high \1{}", " e ide ium ate in")),
        (r"high (.{4,}?)(?:e|ide|ium|ate)?", r"hyper\1emia"),
    ),
    (r"(?:hyper)?(.{4,}?)i?uria", _each(r"high urine \1{0}|positive urine \1{0}", " e ide ium ate in")),
    (r"(.{3,}?)o?penia", r"low \1e|low \1ophil|low \1ocyte"),
    (r"(.{3,}cyt)osis", r"high \1e"),
    (r"(.{3,}phil)ia", r"high \1"),
    (r"high (.+cyt)e", r"\1osis"),
    (r"low (.+cyt)e", r"\1openia"),
)
# A noun and its verb or adjective, or a quality and its excess. These may have other senses.
_RELATED = (
    (r"(.{3,}[aeiou]|fu|.{2,}[ae]n)sion", r"\1sed|\1ded"),
    (r"(.+ver)sion", r"\1ted"),
    (r"(.{3,})ption", r"\1bed"),
    (r"(.{5,}[iy][sz])ation", r"\1ed"),
    (r"in(.{3,})bility", r"un\1ble"),
    (r"(.{3,})bility", r"\1ble"),
    (r"(.{4,}(?<!al)|lax)ity", r"\1|\1e"),
    (r"(.{2,}[eo])si[sa]", r"\1tic"),
    (r"(.{2,}as)ia", r"\1tic"),
    (r"(.{2,}ne(?=a)|.{5,}(?=ism)|.+metr(?=y))(?:a|ism|y)", r"\1ic"),
    (r"(.{4,})ing", r"\1ed"),
    (r"(.{5,})omegaly", _each(r"enlarged \1{}", "us a um e")),
    (r"enlarged (.{5,}?)(?:us|i|a|um|e)?", r"\1omegaly"),
    *_high_or_low(
        (r"hyper(?!tension)(.{4,}(?:ity|ion))", r"high \1"),
        (r"hyper(.{4,}ar)", r"high \1ity"),
        (r"high (.{4,}(?:ity|ion))", r"hyper\1"),
        (r"high (.{4,}ar)ity", r"hyper\1"),
    ),
)
# A word that a name may have or lack, or for which another will do.
_LOOSER = (
    (r" receptor(?= (?:(?:ant)?agonist|blocker|inhibitor))", ""),
    (r"(?<=respiratory|biliary|genital) tract", ""),
    (r"(?<=\w )(?:antagonist|blocker|blockade)s?$", "inhibitor"),
    (r"(?<=\w )(?:inhibitor|blocker|blockade)s?$", "antagonist"),
    (r"(?<=\w )(?:disorder|derangement|imbalance|disturbance)s?$(?<=electrolyte \w+)", "abnormality"),
    (r"^(?:infectious|infective) (?:disease|illness|process)e?s?$", "infection"),
    (r"(?<=^(?-i:HIV|CMV|TB)) disease$", ""),
)
# The last word of each result must be a place.
_PLACED = (
    (r"pneumo(.{5,})", r"air \1"),
    (r"hemo(.{5,})", r"blood \1|hemorrhage \1"),
    (r"pyo(.{5,})", r"pus \1"),
    (r"peri(.{5,})", r"surrounding \1"),
    (r"(.{4,})orrhagia", r"hemorrhage \1ic|hemorrhage \1al"),
    (r"(.{4,})o(spasm|malacia)", _each(r"\2 \1{}", "ial eal ic al")),
)
# A whole name that the lexicon has no entry for: whether the rest of it is a place, the table, and what it may say.
_WHOLE = (
    (True, "same", r"(.+) (?:condition|illness|comorbidity|comorbiditie)s?", r"\1 disease"),
    (True, "same", r"(.+) (?:pathology|findings?|changes|manifestations?)", r"\1 abnormality"),
    (True, "same", r"(?|abnormal (.+) function|(.+) function abnormal(?:ity)?)", r"\1 dysfunction"),
    (True, "kinds", r"(.+) (?:disease|disorder|condition|problem)s?", _each(r"\1 {}", _AILMENTS)),
    (True, "kinds", r"(.+) (?:symptom|complaint)s?", _each(r"\1 {}", "pain discomfort numbness")),
    (True, "kinds", r"(?|(.+) imaging|imaging of (.+))", _each(r"\1 {}", "CT MRI ultrasound radiograph")),
    (True, "core", r"(.+) (?:disease|disorder|problem|complication|involvement)s?", r"\1 abnormality"),
    (True, "core", r"(.+) infections?", r"\1 inflammation"),
    (False, "kinds", r"(?|abnormal (.+)|(.+) (?:abnormal(?:ity|ities)?|disturbance|derangement))", r"high \1|low \1"),
    (False, "kinds", rf"(?|{_TROUBLE} (?:in |with )?(.+)|(.+) {_TROUBLE})", rf"{_LOST}|low \1|difficulty \1"),
    (False, "kinds", r"(.+) problems?", _LOST),
    (False, "core", r"(.+) (?:therapy|treatment|medications?|drugs?|agents?|support|procedure)", r"\1"),
    (False, "likely", r"(.+) (?:(?:over)?expression|positivity)", r"positive \1"),
    (False, "likely", r"(?|loss of (.+)|(.+) (?:loss|deficiency))", r"low \1"),
    (False, "likely", r"(?:reduced|decreased|diminished|impaired) (.+)", rf"{_LOST}|difficulty \1"),
)


def other_forms(name: str, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """As "low zinc" is of "hypozincemia". Each has the table of the lexicon in which it would stand."""
    for before, typed, after in _words(name, lexicon):
        likely = [form for form in rewritten(typed, _RELATED) if " " in form or _is_free(form, lexicon)]
        if " " in typed or not lexicon.has_entry(typed):  # not all air in the thorax is a pneumothorax
            yield from ((before + form + after, "same") for form in rewritten(typed, _LEVELS))
            likely += (f for f in rewritten(typed, _PLACED) if lexicon.concepts_in(f.split()[-1]) <= lexicon.sites)
        yield from ((before + form + after, "likely") for form in likely)
    for pattern, result in _LOOSER:
        if (form := regex.sub(pattern, result, name, flags=regex.I)) != name and not lexicon.is_defined(name):
            yield form, "same"
    if short := lexicon.short_forms.get(name.casefold()):
        yield short, "same"
    if (vessel := _OF_AN_ARTERY.fullmatch(name)) and lexicon.vocabulary.exactly(f"{vessel[1]} artery"):
        yield f"{vessel[1]} artery {vessel[2]}", "same"
    if named := _EPONYM.fullmatch(name):
        yield from _alone(named[1], lexicon)
    if not lexicon.is_defined(name):
        yield from ((form, "same") for form in _reordered(name, lexicon))
        yield from (form for form in _of_the_whole(name, lexicon) if form[1] != "core" or not lexicon.has_entry(name))


def _alone(word: str, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """A disease may go by its first word, as in "She has Sjogren's". Wilson may be her doctor, though."""
    own = lexicon.concepts_in(word)
    if lexicon.describing.isdisjoint(own) and "tumor" not in lexicon.closure(own):  # a carcinoid has no syndrome
        if not is_english(bare := regex.sub("['’].*", "", word)):
            yield word, "likely"
        elif word != bare or word.istitle():
            yield word, "core"


def _words(name: str, lexicon: Lexicon) -> Iterator[tuple[str, str, str]]:
    """Each with what stands before and after it. A name such as "zinc level decreased" is also the one "low zinc"."""
    words = [word for word in lexicon.vocabulary.wording(name) if not lexicon.idle.issuperset(word.concepts)]
    others = [word for word in words if word.concepts not in (("high",), ("low",), ("enlarged",))]
    for word in others:
        if (typed := spelt(name[word.start : word.end])).isalpha():
            yield name[: word.start], typed, name[word.end :]
            if len(words) == 2 and len(others) == 1:
                yield "", f"{words[words[0] == word].concepts[0]} {singular(typed)}", ""


def _is_free(word: str, lexicon: Lexicon) -> bool:
    """Whether the lexicon gives it no meaning of its own, as it does "depressed" and "vascular"."""
    concepts = tuple(lexicon.concepts_in(word))
    alone = len(set(lexicon.vocabulary.synonyms.get(concepts, ()))) < 2
    return alone and lexicon.describing.isdisjoint(concepts) and not lexicon.has_entry(word)


def _reordered(name: str, lexicon: Lexicon) -> Iterator[str]:
    """With a fixed phrase of the lexicon that it has in another order or in other words: "fibrillation, atrial"."""
    for first, last in combinations(lexicon.vocabulary.wording(name)[:_MOST_WORDS], 2):
        if phrase := lexicon.phrase_of(name[first.start : last.end].split()):
            yield name[: first.start] + phrase + name[last.end :]
    noun, *rest = name.split()
    if len(rest) > 2 and lexicon.phrase_of([*rest[1:], noun]):  # "block, left bundle branch"
        yield " ".join([*rest, noun])


def _of_the_whole(name: str, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """The rest must be no finding itself, or "abnormal bleeding" would be any decrease in bleeding."""
    for placed, table, pattern, results in _WHOLE:
        if match := regex.fullmatch(pattern, name, regex.I):
            rest = lexicon.concepts_in(match[1])
            fits = rest & lexicon.sites and rest <= lexicon.describing if placed else rest - lexicon.describing
            if fits and "abnormality" not in lexicon.closure(rest):
                yield from ((form, table) for form in match.expand(results).split("|"))
