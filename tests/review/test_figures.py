"""The queue, kappa and the spot check."""

import numpy as np
import pytest
from scipy.stats import binomtest

from rationale_hf.review.agreement import agreements
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.methods import methods_paragraph
from rationale_hf.review.queue import Filters, Queue
from rationale_hf.review.spot_check import SpotCheck, Stratum, estimates
from tests.support.reviewing import explain


def shown(ledger, reviewer="Ada", **filters):
    queue, found, answer = Queue(ledger), [], None
    while (answer := queue.step(Filters(**filters), reviewer, answer, 1)) not in (None, *found):
        found.append(answer)
    return [f"{ledger.results.key(answer).report} {ledger.results.prediction(answer)['query']}" for answer in found]


def test_the_queue_has_the_doubts_first_and_obeys_each_filter(results, decide):
    decide(("007", "scar", "absent"), ("010", "scar", "not mentioned"))
    ledger = Ledger(results)
    assert shown(ledger)[:3] == ["009 mass", "007 mass", "008 mass"] and len(shown(ledger)) == 6
    assert len(shown(ledger, "Bo")) == 8 and len(shown(ledger, "Bo", state="not reviewed by anyone")) == 6
    assert shown(ledger, "Bo", state="waiting for my second reading") == ["007 scar", "010 scar"]
    assert shown(ledger, state="corrected by me") == ["007 scar"]
    assert shown(ledger, state="", answer="present", finding="scar") == ["007 scar"]
    assert shown(ledger, doubt="the wording is hedged") == ["009 mass"]
    assert shown(ledger, doubt="any doubt") == ["009 mass", "007 mass"]
    assert shown(ledger, search="BONES  are") == shown(ledger, search="008") == ["008 mass", "008 scar"]


def test_kappa_is_cohens_and_a_settlement_leaves_it(results, decide):
    cells = [(name, finding) for name in ("007", "008") for finding in ("mass", "scar")]
    for reviewer, labels in (("Ada", "1100"), ("Bo", "1000")):
        decide(*((*cell, label) for cell, label in zip(cells, labels, strict=True)), by=reviewer)
    ledger = Ledger(results)
    ledger.add([ledger.decision(1, "Bo", "present", None, action="settle")])
    (pair,) = agreements(ledger)
    assert (pair.shared, pair.same, pair.kappa) == (4, 3, pytest.approx((0.75 - 0.5) / (1 - 0.5)))
    assert not ledger.disputed.any() and ledger.final(1, ledger.results.prediction(1)).by == ["Bo"]
    ledger.undo("Bo")
    assert ledger.disputed[1]


def test_only_a_whole_drawn_sample_gives_figures(command, nli_folder, tmp_path):
    reports = {str(n): f"{'There is a' if n < 10 else 'No'} mass. Film {n}." for n in range(40)}
    ledger = Ledger(explain(command, nli_folder, tmp_path, reports, ("--finding", "mass")))
    check = SpotCheck(ledger)
    assert check.draw(5, None, "Ada", np.random.default_rng(0)) == 10
    drawn = sorted(check.drawn().tolist())
    assert sum(answer < 10 for answer in drawn) == 5
    ledger.add([ledger.decision(answer, "Ada", "present", None) for answer in range(40) if answer not in drawn])
    assert [(c.decided, c.figures) for c in check.checks()] == [(0, {})]
    labels = ["present"] * 4 + ["absent"] * 5 + ["present"]
    for answer, label in zip(drawn, labels, strict=True):
        assert not next(check.checks()).figures
        ledger.add([ledger.decision(answer, "Ada", label, None)])
    figures = next(check.checks()).figures
    assert [figure.value for figure in figures.values()] == pytest.approx([8 / (8 + 6), 0.8, 0.8])
    assert check.draw(100, None, "Ada", np.random.default_rng(0)) == 30
    more = next(check.checks())
    assert (more.drawn, more.sample) == (40, 40)


def test_finished_figures_stand_while_a_further_draw_is_open(ruled):
    ledger = Ledger(ruled({str(n): f"A mass. Film {n}." for n in range(9)}, ("--finding", "mass")))
    check, generator = SpotCheck(ledger), np.random.default_rng(0)
    check.draw(3, None, "Ada", generator)
    ledger.add([ledger.decision(answer, "Ada", "present", None) for answer in check.drawn()])
    figures = next(check.checks()).figures
    check.draw(4, None, "Ada", generator)
    ledger.add([ledger.decision(check.drawn()[-1], "Ada", "absent", None)])
    now = next(check.checks())
    assert (now.drawn, now.decided, now.sample, now.figures) == (7, 4, 3, figures) and figures["ppv"].value == 1
    assert "sample of 3 answers gave" in methods_paragraph(ledger)


def test_an_interval_is_exact_for_a_large_file_and_closes_when_all_is_drawn():
    found, exact = estimates(Stratum(10**6, 30, 24), [])["ppv"], binomtest(24, 30).proportion_ci()
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=0.006)
    whole = estimates(Stratum(10, 10, 9), [Stratum(20, 20, 3)])["sensitivity"]
    assert whole.low == whole.value == whole.high == 0.75


@pytest.mark.parametrize("truth", [[(100, 90), (300, 2), (2000, 10)], [(400, 200), (50, 25), (500, 100)]])
def test_the_intervals_cover_the_truth(truth):
    generator, true = np.random.default_rng(0), truth[0][1] / sum(positive for _, positive in truth)
    covered = []
    for _ in range(150):
        first, *rest = (Stratum(size, 30, generator.hypergeometric(k, size - k, 30)) for size, k in truth)
        result = estimates(first, rest)["sensitivity"]
        covered.append(result.low <= true <= result.high)
    assert np.mean(covered) >= 0.93
