"""A paragraph for a paper's methods: what was read, by what, and what the review found."""

from collections.abc import Iterator

from rationale_hf.review.agreement import agreements
from rationale_hf.review.ledger import OPEN, Ledger
from rationale_hf.review.spot_check import SpotCheck

_FIGURES = {"sensitivity": "sensitivity", "ppv": "positive predictive value", "npv": "negative predictive value"}


def methods_paragraph(ledger: Ledger) -> str:
    return " ".join([*_run(ledger), *_review(ledger), *_spot_check(ledger)])


def _run(ledger: Ledger) -> Iterator[str]:
    results, about = ledger.results, ledger.results.about

    def said(form: str, name: str) -> str:
        return form.format(about[name]) if about.get(name) else ""

    findings = results.kind == "findings"
    sought = f"{_count(len(results.groups), 'finding')} ({', '.join(results.groups)})" if findings else results.kind
    yield (
        f"We read {_count(len(results.ids) - results.unread, 'report')}{said(' from {}', 'input')}"
        f"{said(' (SHA-256 {})', 'sha256')} for {sought}{said(' on {}', 'date')}, with rationale-hf"
        f"{said(' {}', 'version')}{said(' and the model {}', 'model')}{said(' (revision {})', 'revision')}."
    )
    if embedder := about.get("embedder"):
        revision = f" (revision {embedder['revision']})" * bool(embedder["revision"])
        yield f"Wording that is close in meaning was sought with {embedder['model']}{revision}."
    if about.get("scores"):
        yield about["scores"]
    if results.unread:
        yield f"Another {_count(results.unread, 'report')} could not be read."
    if results.unfinished:
        yield f"The run is unfinished, and covers {len(results.ids):,} of {about['rows']:,} rows."


def _review(ledger: Ledger) -> Iterator[str]:
    decided, answers = ledger.decided != OPEN, len(ledger.results)
    checked = int((decided | ledger.disputed).sum())
    if not checked:
        yield f"Nobody has checked any of the {answers:,} answers."
        return
    changed = int((decided & (ledger.decided != ledger.results.answer)).sum())
    people = sum(bool((given != OPEN).any()) for given in ledger.given.values())
    yield (
        f"Of the {answers:,} answers, {_count(people, 'reviewer')} checked {checked:,} ({checked / answers:.1%}) "
        f"and changed {changed:,}."
    )
    if added := sum(len(ledger.missed(report)) for report in range(len(ledger.results.ids))):
        yield f"Entities that the model had missed, and that a reviewer added: {added:,}."
    for pair in agreements(ledger):
        kappa = "" if pair.kappa is None else f" (Cohen's kappa {pair.kappa:.2f})"
        yield f"{' and '.join(pair.reviewers)} agreed on {pair.same:,} of the {pair.shared:,} that both read{kappa}."
    if ledger.disputed.any():
        yield f"For {_count(int(ledger.disputed.sum()), 'answer')} they still differ, and the model's stands."


def _spot_check(ledger: Ledger) -> Iterator[str]:
    checks = list(SpotCheck(ledger).checks())
    if not checks:
        yield "No random sample was checked, so the accuracy of the other answers is not known."
    for check in checks:
        size = check.sample if check.figures else check.drawn
        sample = f"For {check.name}, a stratified random sample of {_count(size, 'answer')}"
        figures = [
            f"{_FIGURES[name]} {figure.value:.1%} (95% interval {figure.low:.1%} to {figure.high:.1%})"
            for name, figure in check.figures.items()
            if figure
        ]
        if figures:
            yield f"{sample} gave these figures before any correction: {', '.join(figures)}."
        else:
            yield f"{sample} gives no figures yet, with {check.decided:,} decided."


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"
