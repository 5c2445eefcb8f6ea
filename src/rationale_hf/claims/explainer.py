"""The flow for labels, entities and answers: segment, shortlist, predict, attribute, select, verify, report."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from rationale_hf.calls.options import Options, options_of
from rationale_hf.claims.flow import Draft, Flow
from rationale_hf.claims.narrowing import narrowed_cases
from rationale_hf.claims.quotes import Quotes
from rationale_hf.clinical.finder import Finder
from rationale_hf.methods import BY_NAME, Attribution, Occlusion
from rationale_hf.models.settings import settings_of
from rationale_hf.probe import Probe, Scorer, grouped
from rationale_hf.probe.failures import naming_failures
from rationale_hf.selection import verifier
from rationale_hf.selection.case import Case, Result, Search, Supplied
from rationale_hf.selection.prediction import to_prediction
from rationale_hf.selection.ranking import rank
from rationale_hf.selection.rounding import unsettled
from rationale_hf.selection.selectors import Selection
from rationale_hf.shortlist import Fresh, Passages, Shortlist
from rationale_hf.tasks import TASKS, Claim, Keep, Reading
from rationale_hf.tasks.labels import LabelTask
from rationale_hf.text.document import Document


class Explainer(Flow):
    """Calling it runs the whole flow. The single verbs are for use inside `session()`."""

    def __init__(self, runner: Scorer, options: Options) -> None:
        super().__init__(runner, suited(options, runner))
        self.task = TASKS[runner.head](runner.model.config, runner.layout, self.options)
        self.shortlist = self._shortlist()

    def require_ready(self) -> None:
        self.task.require_ready()

    def predict(
        self, documents: Sequence[Document], ranked: bool = False, narrowed: bool = False, phrases: bool = False
    ) -> list[list[Case]]:
        """Each document's claims. `ranked` attributes them too, which reuses the prediction's pass.

        `narrowed` gives claims that are not ranked the same units as ranked ones: for an entity, its sentence's words.
        `phrases` lets minimal evidence be sought in excerpts of those. Comparisons of methods go without.
        """
        phrases = phrases and self.options.select == "minimal"
        picks = self.shortlist.pick(documents)
        shown = [pick.shown if pick else document for pick, document in zip(picks, documents, strict=True)]
        cases_by_text = self._cases(shown, ranked and not self.shortlist.selects, ranked or narrowed, phrases)
        return [
            [pick.widen(case) for case in cases] if pick else cases
            for pick, cases in zip(picks, cases_by_text, strict=True)
        ]

    def attribute(self, claims: Sequence[Claim]) -> list[Case]:
        """The claims with their units scored and ranked."""
        return self._ranked(self._scored(claims, attributing=True))

    def select(self, cases: Sequence[Case], selector: str | None = None) -> list[Selection]:
        selector = selector or self.options.select
        supplied = self._supplied([case.claim for case in cases]) if selector == "given" else [None] * len(cases)
        for case, given in zip(cases, supplied, strict=True):
            case.given = given
        return verifier.select(self._probes, cases, selector)

    def verify(self, cases: Sequence[Case], selections: Sequence[Selection]) -> list[verifier.Verdict]:
        return verifier.verify(self._probes, cases, selections)

    def read(self, requests: Iterable[tuple[Claim, Keep]]) -> list[Reading]:
        """How strongly each claim holds when only the given units are kept."""
        return self._probe.read(requests)

    def advance(self, cases: Sequence[Case], searches: Sequence[Search[Result]]) -> list[Result]:
        """Run searches of the caller's own, one per case, in shared batches."""
        return verifier.advance(self._probes, cases, searches)

    def choose(self, documents: Sequence[Document]) -> list[tuple[Case, Keep] | None]:
        """For each document that is not blank, the evidence for the likeliest label."""
        with Explainer(self.runner, replace(self.options, labels=None, threshold=0.0)).session() as explainer:
            cases_by_text = explainer.predict(documents, ranked=True)
            selections = iter(explainer.select([cases[0] for cases in cases_by_text if cases]))
        return [(cases[0], next(selections).evidence) if cases else None for cases in cases_by_text]

    @property
    def _probe(self) -> Probe:
        return self._probes.predicting(self.options.method.forward_only)

    @property
    def _rounds(self) -> bool:
        """Whether predictions are made in less than full precision."""
        return self._probe is not self._probes.exact

    def _shortlist(self) -> Shortlist:
        wanted, task = self.options.shortlist, self.task
        size = wanted if isinstance(wanted, int) and wanted else None
        if size and (self.runner.selector or not isinstance(task, LabelTask) or task.hypotheses):
            raise ValueError(
                "`shortlist` applies to a classifier that reads a text with a query, and selects nothing itself."
            )
        if self.runner.selector:
            # Given evidence is to be checked against the model's answer, so it must not decide that answer.
            saved = options_of(self.runner.model.config) if self.options.select == "given" else self.options
            choosing = replace(self.options, select=saved.select, shortlist=False, precision="full")
            return Fresh(Explainer(self.runner.selector, choosing).choose)
        stock_nli = task.kind == "nli" and not settings_of(self.runner.model.config).get("training")
        auto = wanted == "auto" and stock_nli and self.options.language.startswith("en")  # as the encoders are
        if isinstance(task, LabelTask) and (size or auto):
            return Passages(task, size, self.runner.model.device)
        return Shortlist()

    def _supplied(self, claims: Sequence[Claim]) -> Sequence[Supplied | None]:
        finder, language = Finder(self.options.rules), self.options.language
        documents = {id(claim.document): claim.document for claim in claims}
        quotes = {key: Quotes(document, finder, language, self.task.labels) for key, document in documents.items()}
        supplied = []
        for claim in claims:
            words = [claim.document.text[slice(*claim.entity)]] if claim.entity else []
            supplied.append(quotes[id(claim.document)].supplied(claim.units, claim.label, *words))
        return supplied

    def _draft(self, documents: Sequence[Document]) -> Draft:
        cases_by_text = self.predict(documents, ranked=True, phrases=True)
        every = [case for cases in cases_by_text for case in cases]
        verdicts = iter(self.verify(every, self.select(every)))
        judged = [[(case, next(verdicts)) for case in cases] for cases in cases_by_text]
        names = self.options.method.name, self.options.select
        close = [
            index
            for index, pairs in enumerate(judged)
            if self._rounds and any(unsettled(case, v.alone, v.without, v.empty) for case, v in pairs)
        ]
        return [[to_prediction(*pair, *names) for pair in pairs] for pairs in judged], close

    def _cases(
        self, documents: Sequence[Document], attributing: bool, narrowing: bool, phrases: bool
    ) -> list[list[Case]]:
        probe, task = self._probe, self.task
        task.require_ready()
        rows = {index: task.rows(document) for index, document in enumerate(documents) if not document.blank}
        sizes = {index: sum(map(len, of_text)) for index, of_text in rows.items()}
        narrowing = narrowing and self.options.select != "given"  # given evidence may stand anywhere in the text
        narrow = {index for index in rows if narrowing and task.narrows(documents[index])}
        claims: dict[int, list[Claim]] = {}
        cases: dict[Claim, Case] = {}
        for group in grouped(sorted(rows, key=sizes.__getitem__), sizes.__getitem__, self.runner.batch_tokens):
            if attributing:
                self.options.method.prepare(probe, [row for i in group if i not in narrow for row in rows[i]])
            probe.logits([row for index in group for row in rows[index]])
            claims |= {index: task.claims(documents[index], rows[index], probe.logits(rows[index])) for index in group}
            whole = [claim for index in group if index not in narrow for claim in claims[index]]
            cases |= zip(whole, self._scored(whole, attributing), strict=True)
        if attributing:
            self._ranked(list(cases.values()))
        if wide := [claim for index in sorted(narrow) for claim in claims[index]]:
            score = self.attribute if attributing else partial(self._scored, attributing=False)
            cases |= zip(wide, narrowed_cases(probe, wide, self.options.alpha, score, phrases), strict=True)
        return [[cases[claim] for claim in claims.get(index, ())] for index in range(len(documents))]

    def _scored(self, claims: Sequence[Claim], attributing: bool) -> list[Case]:
        """A claim with no removable unit, such as an entity that is the whole text, has nothing to score."""
        options = self.options
        wholes = self.read((claim, claim.everything) for claim in claims)
        scoring = [claim for claim in claims if claim.units and attributing]
        built_in = BY_NAME.get(options.method.name) is type(options.method)  # a user's own method keeps its errors
        doing = f"be explained by {options.method.name}. Try method='occlusion'"
        with naming_failures(self.runner.model, doing) if built_in else nullcontext():
            scores = dict(zip(scoring, options.method.attribute(self._probe, scoring) if scoring else [], strict=True))
        self._probe.recorded = []
        sizes = options.alpha, options.k, options.fraction
        return [
            Case(claim, scores.get(claim) or Attribution(np.zeros(len(claim.units))), whole, *sizes)
            for claim, whole in zip(claims, wholes, strict=True)
        ]

    def _ranked(self, cases: list[Case]) -> list[Case]:
        usual = self.options.method.ranking
        ranking = self.options.ranking or self.task.rankings.get(usual, usual)
        self.advance(cases, [rank(case, ranking) for case in cases])
        return cases


def suited(options: Options, runner: Scorer) -> Options:
    """A model that only gives answers is explained by occlusion, unless another method is asked for."""
    if runner.has_weights or not options.method.needs_weights:
        return options
    if options.method_given:
        suitable = ", ".join(name for name, method in BY_NAME.items() if not method.needs_weights)
        raise ValueError(
            f"{options.method.name} looks inside the model, and this model only gives answers. Use one of: {suitable}."
        )
    return replace(options, method=Occlusion())
