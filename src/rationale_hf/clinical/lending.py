"""Which words may say more of a thing: those of its own phrase, and those that the phrases around it lend."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import takewhile

import regex

from rationale_hf.clinical.clauses import before_the_next_clause
from rationale_hf.clinical.tokens import LISTING, Phrase, Token

PLACES_IT = regex.compile(r"(?:involv|affect)(?:es|s|ing)", regex.I)
# How far words may stand from their head, so that an endless sentence costs no more than a long one.
_NEAREST_WORDS, _NEAREST_PHRASES = 24, 6
_LEVEL = regex.compile(r"(?i:levels?|stations?)\b|[IV]+[ABab]?$")
_LIKEWISE = regex.compile(r"(?:as|(?:and )?so) (?:is|are|was|were)\b", regex.I)
_LETTER = regex.compile("[A-E]")
# What a list may share: the words before its first item, or the noun after its last.
_GOVERNS = regex.compile(
    r"loss of|blood in|abus(?:e of|es|ed|ing) \w|(?:trouble|difficulty)(?: in| with)? \w+ing", regex.I
)
_SHARED_NOUN = regex.compile(
    r"abuse|misuse|dependence|deficienc(?:y|ies)|allerg(?:y|ies)|deformities|diseases", regex.I
)
_AS_BEFORE = ("unchanged", "stable")
# After one of these, a word is no item of such a list: "on iron, folate and B12 deficiency".
_NO_LIST = regex.compile(r"on|in|to|at|by|social|occasional|rare|takes|taking|uses|drinks|smokes", regex.I)
_LONGEST_LABEL = 2  # words before a colon
_LONGEST_ITEM = 2  # words


def own_words(phrases: list[Phrase], head: Token) -> list[Token]:
    """The words that may say more of it, in reading order: its phrase's, and those that the next ones lend."""
    tokens = phrases[head.phrase].tokens
    at = bisect_right(tokens, head.word.start, key=lambda token: token.word.start)
    near = tokens[max(at - _NEAREST_WORDS, 0) : at + _NEAREST_WORDS]
    subject, predicate = _denied_clause(phrases, head.phrase - 2, 0), _denied_clause(phrases, head.phrase, 2)
    subject = subject or _subject_of_a_cue(phrases, head) or _second_predicate(phrases, head.phrase - 1, 0)
    subject = subject or _first_of_two_places(phrases, head)
    subject = subject or _earlier_items(phrases, head) or _noun_of_a_letter(phrases, head)
    predicate = predicate or _second_predicate(phrases, head.phrase, 1)
    return [*(subject or _lent_forward(phrases, head)), *near, *(predicate or _lent_back(phrases, head))]


def _denied_clause(phrases: list[Phrase], first: int, half: int) -> list[Token]:
    """One half of "diffusion is not restricted", which its cue cuts into three phrases."""
    clause = phrases[first : first + 3] if first >= 0 else []
    denied = len(clause) == 3 and clause[0].tokens[-1].is_copula and clause[1].tokens[-1].text.lower() == "not"
    return clause[half].tokens[-_NEAREST_WORDS:] if denied and clause[2].tokens[-1].adjective else []


def _second_predicate(phrases: list[Phrase], first: int, half: int) -> list[Token]:
    """One half of "speech is slow and slurred". An organ as the subject is found by other means."""
    pair = phrases[first : first + 2] if first >= 0 else []
    if len(pair) < 2 or pair[1].joint != "and" or len(pair[1].naming) != 1 or not pair[1].naming[0].adjective:
        return []
    subject = list(takewhile(lambda token: not token.is_copula, pair[0].tokens))
    said = len(pair[0].tokens) - len(subject) == 2 and not any(token.role == "site" for token in subject)
    return (subject[-_NEAREST_WORDS:], pair[1].naming)[half] if said else []


def _subject_of_a_cue(phrases: list[Phrase], head: Token) -> list[Token]:
    """The first half of "the drain was removed", which is cut in two since its second is a cue."""
    phrase = phrases[head.phrase]
    passive = head.phrase and phrase.joint == "cue" and phrase.tokens[0].is_copula and head is phrase.tokens[-1]
    subject = phrases[head.phrase - 1].tokens[-_NEAREST_WORDS:] if passive else []
    paired = subject and head.phrase > 1 and phrases[head.phrase - 1].joint == "and"
    return [*phrases[head.phrase - 2].tokens, *subject] if paired and phrases[head.phrase - 2].only_places else subject


def _first_of_two_places(phrases: list[Phrase], head: Token) -> list[Token]:
    """As in "Lesions in the liver and spleen are consistent with metastases"."""
    own, opening = phrases[head.phrase], phrases[0]
    if (head.phrase, own.joint) != (1, "and") or opening.has_verb or head.adjective:
        return []
    subject = list(takewhile(lambda token: token is not head and not token.is_copula, own.tokens))
    placed = all(token.role in ("site", "qualifier", "function") for token in subject)
    return opening.located if placed and own.tokens[len(subject)].text.lower() in ("are", "were") else []


def _earlier_items(phrases: list[Phrase], head: Token) -> list[Token]:
    """As in "alcohol, tobacco and cocaine abuse"."""
    own, lent = phrases[head.phrase], list[Token]()
    shares = _SHARED_NOUN.fullmatch(head.text) and own.joint == "and" and head in own.naming[1 : _LONGEST_ITEM + 1]
    for tokens in _items_before(phrases, head) if shares else ():
        if any(_NO_LIST.fullmatch(token.text) for token in tokens[-2:-1]):
            break
        lent += tokens[-1:]
        if len(tokens) > 1:
            break
    return [*lent, *_lent_forward(phrases, head)] if lent else []


def _noun_of_a_letter(phrases: list[Phrase], head: Token) -> list[Token]:
    """As in "hepatitis A, B and C"."""
    others = (token for token in phrases[head.phrase].tokens if token is not head)
    if not _LETTER.fullmatch(head.text) or any(token.is_noun and "virus" not in token.concepts for token in others):
        return []
    lettered = takewhile(lambda tokens: _LETTER.fullmatch(tokens[-1].text), _items_before(phrases, head))
    return next((tokens[-2:-1] for tokens in lettered if len(tokens) > 1), [])


def _items_before(phrases: list[Phrase], head: Token) -> Iterator[list[Token]]:
    """Those of its list, from the nearest."""
    listed = takewhile(lambda index: phrases[index + 1].joint in LISTING, phrases_before(head, _NEAREST_PHRASES))
    return (phrases[index].tokens for index in listed)


def _lent_forward(phrases: list[Phrase], head: Token) -> list[Token]:
    """As in "pleural and pericardial effusions", or "The liver and spleen are enlarged"."""
    lent: list[Token] = []
    for index in phrases_before(head, _NEAREST_PHRASES):
        phrase, later = phrases[index], phrases[index + 1]
        if later.joint == "colon" and len(phrase.tokens) <= _LONGEST_LABEL and not phrase.having("site"):
            return phrase.tokens + lent  # "Elevated: troponin"
        opening = next(iter(later.naming), head)
        if later.joint not in LISTING or opening is head or not _modifies(opening):
            break
        if not (run := _waiting(phrase)):
            break
        anew = later.having("site") and any(token.text in ("a", "an") for token in later.tokens[:2])
        if anew and run[-1].role == "site" and not run[-1].adjective:
            break  # "inguinal nodes and an umbilical hernia"
        lent = run + lent
        if len(run) < len(phrase.naming):
            break
    return lent


def _lent_back(phrases: list[Phrase], head: Token) -> list[Token]:
    """By the first kind of phrase after it that has any to lend."""
    own, after = phrases[head.phrase], phrases_after(phrases, head)
    kinds = (_answers, _relative_clause, _likewise, _extension, _further_objects, _awaited_noun) if after else ()
    return next(filter(None, (kind(own, head, after) for kind in kinds)), None) or _listed(phrases, head)


def _answers(own: Phrase, head: Token, after: list[Phrase]) -> list[Token]:
    """As in "Allergies: latex, penicillin"."""
    if after[0].joint != "colon" or len(own.tokens) > _LONGEST_LABEL:
        return []
    closed = after[0].tokens[0].text.lower() in ("yes", "present")
    rest = takewhile(lambda phrase: phrase.joint in LISTING and not (closed and phrase.is_definite), after[1:])
    answers = [after[0], *rest]
    return [token for phrase in answers for token in phrase.tokens]


def _relative_clause(own: Phrase, head: Token, after: list[Phrase]) -> list[Token]:
    """As in "a hematoma, which is chronic" and "a tear which involves the meniscus"."""
    if not (clause := _opened_by("which", after)):
        return []
    verb, *rest = clause.tokens
    if verb.is_copula:
        return [] if clause.having("thing", "site", "state", "other") else clause.tokens
    places = PLACES_IT.fullmatch(verb.text) and all(token.role not in ("thing", "state") for token in rest)
    return rest if places and not own.having("site") else []


def _likewise(own: Phrase, head: Token, after: list[Phrase]) -> list[Token]:
    """As in "The pelvis is dilated, as is the ureter"."""
    likewise = own.has_verb and _LIKEWISE.match(" ".join(token.text for token in after[0].tokens[:3]))
    return after[0].tokens if likewise and not after[0].having("thing", "state") else []


def _extension(own: Phrase, head: Token, after: list[Phrase]) -> list[Token]:
    """As in "a hematoma with intraventricular extension"."""
    if "hemorrhage" not in head.concepts or not (phrase := _opened_by("with", after)):
        return []
    *place, noun = phrase.tokens
    return place if "extension" in noun.concepts and all(token.role == "site" for token in place) else []


def _further_objects(own: Phrase, head: Token, after: list[Phrase]) -> list[Token]:
    """As in "loss of appetite and weight" and "trouble chewing and swallowing"."""
    last = next((at for at, phrase in enumerate(after) if phrase.joint != "comma"), 0)
    rest = own.tokens[own.tokens.index(head) :]
    if after[last].joint != "and" or not _GOVERNS.match(" ".join(token.text for token in rest)):
        return []
    items = after[: last + 1]
    words = [token for phrase in items for token in phrase.naming]
    return words if len(words) == len(items) and all("abnormality" not in word.concepts for word in words) else []


def _opened_by(word: str, after: list[Phrase]) -> Phrase | None:
    return after[1] if len(after) > 1 and after[0].tokens[-1].text.lower() == word else None


def _awaited_noun(own: Phrase, head: Token, after: list[Phrase]) -> list[Token]:
    """As in "enlarged iliac and aortic nodes" and "a distended and tender abdomen"."""
    lent: list[Token] = []
    rest = own.tokens[own.tokens.index(head) + 1 :]
    waits = any(t.text.lower() in ("a", "an") for t in own.tokens[-2:]) or (
        len(own.tokens) == 1 and after[0].joint == "comma" and after[0].tokens[0].describes
    )
    waits = waits or (head.role == "state" and not (own.has_verb or own.having("site")) and _is_a_pair(after[0]))
    if head.adjective and (_lacks_its_noun(rest) if rest else waits):
        for phrase in takewhile(lambda phrase: phrase.joint in LISTING, after):
            lent += phrase.tokens
            if not _lacks_its_noun(phrase.naming):
                return lent
    return []


def _listed(phrases: list[Phrase], head: Token) -> list[Token]:
    """As in "cysts in the liver and both kidneys", or "a fracture, probably acute"."""
    own, lent = phrases[head.phrase], list[Token]()
    for phrase in before_the_next_clause(own, phrases_after(phrases, head)):
        if phrase.joint not in (*LISTING, "cue") or phrase.having("thing", "state"):
            break
        ends = phrase.tokens[-1].text in _AS_BEFORE or _is_a_label(phrases, phrase)
        if phrase.joint == "comma" and phrase.tokens[0].role == "site" and ends:
            break  # "a cyst in the liver, kidneys unchanged", "chest: pain, neck: normal"
        if phrase.has_verb or phrase.is_normal or (own.having("site") and phrase.tokens[0].text.endswith("ing")):
            break
        if not phrase.having("site"):
            lent += [] if phrase.having("other") else phrase.tokens
            continue
        # "An umbilical hernia and inguinal nodes" are two things.
        anew = phrase.joint == "and" and own.tokens[-1] is head and own.having("site") and phrase.having("site")[1:]
        listed = own.tokens[-1].chunk > head.chunk or (phrase.only_places and not anew)
        # A list of places may go on to its noun, as in "in the hilar, paratracheal and subcarinal nodes".
        again = phrase.tokens[0].chunk > 0 or is_shared((lent or own.tokens)[-1]) or phrase is phrases[-1]
        if phrase.joint == "cue" or not listed or (_awaits_a_noun(phrase.tokens) and not again):
            break
        lent += phrase.tokens
    return lent


def _is_a_label(phrases: list[Phrase], phrase: Phrase) -> bool:
    return any(later.joint == "colon" for later in phrases_after(phrases, phrase.tokens[0])[:1])


def phrases_before(head: Token, most: int) -> Iterator[int]:
    return reversed(range(max(head.phrase - most, 0), head.phrase))


def phrases_after(phrases: list[Phrase], head: Token) -> list[Phrase]:
    return phrases[head.phrase + 1 : head.phrase + 1 + _NEAREST_PHRASES]


def _waiting(phrase: Phrase) -> list[Token]:
    """The words at its end that wait for the next phrase's noun, unless they have said something of their own."""
    run = list(takewhile(_modifies, reversed(phrase.tokens)))[::-1]
    rest = phrase.tokens[: len(phrase.tokens) - len(run)]
    if not run or phrase.is_normal or (rest and rest[-1].is_copula and rest[0].text.lower() != "there"):
        return []
    placed = any(token.role in ("thing", "state") for token in rest) or (
        run[-1].role == "site" and phrase.having("state")
    )
    return [] if placed and not _awaits_a_noun(run) else run


def _is_a_pair(second: Phrase) -> bool:
    """As "and inflamed tonsil" is with "enlarged"."""
    first = next(iter(second.naming), None)
    return (
        second.joint == "and"
        and bool(first and first.adjective and first.role in ("state", "thing"))
        and not second.is_normal
    )


def _modifies(token: Token) -> bool:
    return token.role in ("site", "qualifier") or token.adjective


def _lacks_its_noun(tokens: list[Token]) -> bool:
    """Whether they only say where or of what kind something is, as "left iliac" and "level II" do."""
    waiting = all(_modifies(token) or _LEVEL.match(token.text) for token in tokens)
    return waiting and bool(tokens) and (tokens[-1].adjective or bool(_LEVEL.match(tokens[-1].text)))


def is_shared(token: Token) -> bool:
    """An adjective of place that ends a phrase belongs to the next phrase's noun."""
    return token.role == "site" and token.adjective


def _awaits_a_noun(tokens: list[Token]) -> bool:
    """ "The left adrenal" is a noun itself."""
    sided = any(token.role == "qualifier" for token in tokens[-2:-1])
    return is_shared(tokens[-1]) and not (sided and tokens[-1].text.lower() == "adrenal")
