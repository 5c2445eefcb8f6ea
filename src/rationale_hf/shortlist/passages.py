"""Show the model only the sentences that bear on the query: the closest in meaning, reranked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from rationale_hf.methods.base import Attribution
from rationale_hf.probe.encoders import relevance, similarities
from rationale_hf.selection.case import Case, as_keep
from rationale_hf.shortlist.base import Pick, Shortlist
from rationale_hf.tasks import Keep
from rationale_hf.tasks.labels import LabelClaim, LabelTask
from rationale_hf.text.document import Document, join_sentences
from rationale_hf.text.rows import Row, owners
from rationale_hf.text.units import Span

AUTO_SENTENCES = 5
_RERANKED = 30


@dataclass(frozen=True)
class Passages(Shortlist):
    task: LabelTask
    size: int | None  # with None, only a text that does not fit the model's window is cut down
    device: torch.device  # the model's, where the encoders run too

    def pick(self, documents: Sequence[Document]) -> list[Pick | None]:
        return [self.pick_one(document) for document in documents]

    def pick_one(self, document: Document) -> Pick | None:
        if not document.query or document.blank:
            return None
        layout, size = self.task.layout, self.size or AUTO_SENTENCES
        if self.size is None and len(layout.encode(document.text, document.query)) <= layout.limit:
            return None
        sentences = document.units(language=self.task.settings.language)
        if len(sentences) <= size:
            return None
        texts = [document.text[start:end] for start, end in sentences]
        query = " ".join(document.query) if isinstance(document.query, list) else document.query
        order = _by_relevance(query, texts, max(_RERANKED, size), self.device)
        keep = as_keep(order[:size])
        text, spans = join_sentences([texts[index] for index in keep])
        shown = Document(text, document.query, tuple(spans))
        return Pick(shown, lambda case: _widened(self, case, document, sentences, order, keep))


class ShortlistedClaim(LabelClaim):
    """Any part of the text is shortlisted again before it is read, as it would be if a user passed it in."""

    passages: Passages

    def rows_for(self, keep: Keep) -> list[Row]:
        if len(keep) == len(self.units):
            return self.rows
        part = Document(self.text_of(keep), self.document.query)
        pick = self.passages.pick_one(part)
        return self.task.lay_out((pick.shown if pick else part).text, self.document, ())

    def cost(self, keep: Keep) -> float:
        return self.size + len(keep)


def _by_relevance(query: str, texts: list[str], reranked: int, device: torch.device) -> list[int]:
    order = list(range(len(texts)))
    if len(texts) > reranked:
        order = np.argsort(-similarities(texts, [query], device)[:, 0], kind="stable").tolist()
    scores = relevance(query, [texts[index] for index in order[:reranked]], device)
    return [order[place] for place in np.argsort(-scores, kind="stable")] + order[reranked:]


def _widened(
    passages: Passages, case: Case, document: Document, sentences: list[Span], order: list[int], keep: Keep
) -> Case:
    """The units that were read hold the first ranks, and the rest follow by relevance."""
    read, task = case.claim, passages.task
    joined = np.array(read.document.own_units)
    shifts = np.array([sentences[index][0] for index in keep]) - joined[:, 0]

    def in_document(spans: np.ndarray) -> np.ndarray:
        sentence = owners(spans, joined.tolist())
        return spans.clip(joined[sentence, :1], joined[sentence, 1:]) + shifts[sentence, None]

    units = sentences if read.in_sentences else document.units("word")
    claim = ShortlistedClaim(task, document, read.rows, units, task.labels.index(read.label))
    claim.passages, claim.token_spans = passages, in_document(read.token_spans)
    claim.token_units = owners(claim.token_spans, units)
    places = owners(in_document(np.array(read.units)), units)
    scores = np.bincount(places, case.attribution.units, len(units))
    attribution = Attribution(scores, case.attribution.tokens, case.attribution.method)
    wide = replace(case, claim=claim, attribution=attribution, shortlist=as_keep(set(places.tolist())))
    rest = np.argsort(np.argsort(order)[owners(np.array(units), sentences)], kind="stable").tolist()
    ranked = list(dict.fromkeys([*places[case.order].tolist(), *rest]))
    wide.scores = np.full(len(units), min(case.scores.min(), 0) - 1.0)
    wide.scores[places], wide.order = case.scores, ranked
    return wide
