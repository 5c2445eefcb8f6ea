"""One claim per entity that a token classifier finds."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rationale_hf.tasks.claim import MAX_CLAIMS, Claim, Keep, Reading, Task, TaskSettings, margin_of
from rationale_hf.tasks.tags import Scheme
from rationale_hf.text.document import Document, LimitError
from rationale_hf.text.rows import Layout, Row, covering, placed
from rationale_hf.text.units import Span
from rationale_hf.text.words import Words, given_words, group_words


@dataclass(frozen=True)
class Tagged:
    """An entity as one window shows it."""

    row: Row
    words: Words
    first: int
    tags: list[int]  # one per word
    label: str

    @property
    def last(self) -> int:
        return self.first + len(self.tags) - 1

    @property
    def tokens(self) -> range:
        """Counted from the start of the text."""
        end = np.flatnonzero(self.words.of_token == self.last)[-1] + 1
        return range(self.row.first + int(self.words.firsts[self.first]), self.row.first + int(end))


class EntityTask(Task):
    kind = "tagger"

    def __init__(self, config: Any, layout: Layout, settings: TaskSettings) -> None:
        super().__init__(config, layout, settings)
        self._refuse("this model tags entities.", "candidate_labels", "multi_label", "prompt")
        if settings.unit == "sentence":
            raise ValueError("An entity's evidence is made of words. Leave `unit` out, or give 'word'.")
        self.scheme = Scheme(self.names)
        self.labels = self.scheme.types
        self._require_known(self.labels)

    def words(self, document: Document, row: Row) -> Words:
        return given_words(row) if self.layout.splitter else group_words(document.text, row, self.layout.word_marker_id)

    def rows(self, document: Document) -> list[Row]:
        if document.query:
            raise ValueError("A token classifier takes no query. Give the text alone.")
        row = self.layout.encode(document.text)
        return (
            [row] if len(row) <= self.layout.limit else self.layout.overlapping(row, self.words(document, row).firsts)
        )

    def claims(self, document: Document, rows: list[Row], logits: Sequence[Tensor]) -> list[Claim]:
        mentions = []
        for index, (row, scores) in enumerate(zip(rows, logits, strict=True)):
            words = self.words(document, row)
            tags = scores[row.start + words.firsts].argmax(-1).tolist()
            decoded = self.scheme.decode(tags, set(words.after_blank_lines(document.text)))
            in_window = [Tagged(row, words, first, tags[first:end], kind) for first, end, kind in decoded]
            mentions += [mention for mention in in_window if _is_central(mention, rows, index)]
        wanted = self.settings.labels or self.scheme.types
        mentions = [mention for mention in once_each(mentions, rows) if mention.label in wanted]
        if len(mentions) > MAX_CLAIMS:
            raise LimitError(f"The text has {len(mentions):,} entities and the limit is {MAX_CLAIMS:,}. Split it.")
        context = "window" if self.narrows(document) else "sentence"
        return [EntityClaim(self, document, mention, len(rows), context) for mention in mentions]

    def narrows(self, document: Document) -> bool:
        return len(document.sentences(self.settings.language)) > 1


def _is_central(mention: Tagged, rows: Sequence[Row], index: int) -> bool:
    """Each window speaks for its tokens up to the middle of each overlap."""

    def border(left: Row, right: Row) -> int:
        return (left.first + len(left.offsets) + right.first) // 2

    after = index == 0 or mention.tokens.stop > border(rows[index - 1], rows[index])
    return after and (index == len(rows) - 1 or mention.tokens.start < border(rows[index], rows[index + 1]))


def once_each(mentions: list[Tagged], rows: Sequence[Row]) -> list[Tagged]:
    """Where windows see the same words, keep the view that is furthest from a cut."""

    def margin(mention: Tagged) -> tuple[float, int]:
        row, tokens = mention.row, mention.tokens
        before = np.inf if row is rows[0] else tokens.start - row.first
        after = np.inf if row is rows[-1] else row.first + len(row.offsets) - tokens.stop
        return min(before, after), len(tokens)

    taken: set[int] = set()
    kept = []
    for mention in sorted(mentions, key=margin, reverse=True):
        if taken.isdisjoint(mention.tokens):
            taken.update(mention.tokens)
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.tokens.start)


class EntityClaim(Claim):
    removal = "mask"
    fewest_units = 0
    entity: Span
    context: str

    def __init__(
        self, task: EntityTask, document: Document, mention: Tagged, windows: int, context: str = "window"
    ) -> None:
        self.settings, self.document, self.windows, self.context = task.settings, document, windows, context
        self.label, self.rows, self.token_spans = mention.label, [mention.row], mention.row.offsets
        self.task, self.mention = task, mention
        words, entity_words = mention.words, range(mention.first, mention.last + 1)
        self.entity = (words.spans[mention.first][0], words.spans[mention.last][1])
        self.anchors = (mention.row.start + words.firsts[entity_words]).tolist()
        removable = [
            word for word in range(len(words.spans)) if word not in entity_words or not task.settings.keep_entity
        ]
        self.units = [words.spans[word] for word in removable]
        unit_of_word = np.full(len(words.spans) + 1, -1)  # the last slot serves white space, whose word is -1
        unit_of_word[removable] = range(len(removable))
        self.token_units = unit_of_word[words.of_token]
        self._paragraph_starts = words.firsts[words.after_blank_lines(document.text)]
        self._is_tag = torch.nn.functional.one_hot(torch.tensor(mention.tags), len(task.names)).bool()

    def within(self, part: Sequence[Span]) -> "EntityClaim | None":
        """The claim on these stretches, joined by one space. None if they are too long, or cut the name otherwise."""
        task, wide = self.task, self.mention
        alone = Document(" ".join(self.document.text[slice(*span)] for span in part))
        row = task.layout.encode(alone.text)
        own = task.words(alone, row)  # as if a user had typed them, whatever stood between
        words = replace(own, spans=[(start, end) for start, end in placed(own.spans, part).tolist()])
        name = wide.words.spans[wide.first : wide.last + 1]
        first = bisect_left(words.spans, name[0])
        if len(row) > task.layout.limit or words.spans[first : first + len(name)] != name:
            return None
        mention = replace(wide, row=replace(row, offsets=placed(row.offsets, part)), words=words, first=first)
        claim = EntityClaim(task, self.document, mention, self.windows, self.context)
        claim.part, claim._paragraph_starts = part, own.firsts[own.after_blank_lines(alone.text)]
        return claim

    def in_sentence(self) -> "EntityClaim | None":
        """The claim on its own sentence, or on both if it runs over a sentence's end, where that can be read."""
        sentences = self.document.sentences(self.settings.language)
        own = covering(sentences, self.entity)
        if claim := self.within([(sentences[own[0]][0], sentences[own[-1]][1])]):
            claim.context, claim.part = "sentence", None
        return claim

    def rows_for(self, keep: Keep) -> list[Row]:
        return [self.rows[0].masked((self.token_units >= 0) & ~np.isin(self.token_units, keep))]

    def log_odds(self, logits: Sequence[Tensor], rows: Sequence[Row] | None = None) -> Tensor:
        scores = logits[0][self.anchors]
        log_probabilities = scores - torch.logsumexp(scores, -1, keepdim=True)
        # The probability is a mean over words; its 1/n cancels in the odds.
        return torch.logsumexp(log_probabilities[self._is_tag], 0) - torch.logsumexp(
            log_probabilities[~self._is_tag], 0
        )

    def entropy(self, logits: Sequence[Tensor], rows: Sequence[Row]) -> Tensor:
        return torch.distributions.Categorical(logits=logits[0][self.anchors]).entropy().mean()

    def logit(self, logits: Sequence[Tensor]) -> Tensor:
        return logits[0][self.anchors][self._is_tag].mean()

    def read(self, logits: Sequence[Tensor], rows: Sequence[Row]) -> Reading:
        row, mention = rows[0], self.mention
        starts = mention.words.firsts
        if row.masking is not None:  # each mask token decodes as a word of its own
            starts = np.union1d(starts, np.flatnonzero(row.masking[row.body]))
        scores = logits[0][row.start + starts]
        tags = scores.argmax(-1).tolist()
        first, end = np.searchsorted(starts, [mention.tokens.start - row.first, mention.tokens.stop - row.first])
        probabilities = logits[0][self.anchors].softmax(-1)
        return Reading(
            probability=float(probabilities[self._is_tag].mean()),
            log_odds=float(self.log_odds(logits)),
            margin=margin_of(scores[max(first - 1, 0) : end + 1]),  # a neighbour's tag can lengthen the entity
            holds=(first, end, self.label)
            in self.task.scheme.decode(tags, set(np.searchsorted(starts, self._paragraph_starts).tolist())),
            distribution=probabilities.flatten().numpy() / len(probabilities),
        )

    def evidence_logits(self, head: Tensor) -> Tensor:
        return head[self.anchors].mean(0)

    def cost(self, keep: Keep) -> float:
        return self.size
