"""What the review app's server accepts, refuses and says."""

import re

import pytest

from rationale_hf.review.desk import Desk
from rationale_hf.review.ledger import Ledger
from tests.support.reviewing import REPORTS


@pytest.fixture
def ledger(ruled):
    return Ledger(ruled(REPORTS | {"011": ""}))


@pytest.fixture
def ask(ledger):
    desk = Desk(ledger)
    return lambda action, reviewer="Ada", **more: desk.respond(
        {"action": action, "reviewer": reviewer, "results": ledger.results.fingerprint, **more}
    )


@pytest.fixture
def decide(ask):
    """On a screen that was just fetched."""

    def run(answer, value, reviewer="Ada", **more):
        screen = ask("show", reviewer, answer=answer, filters=more.get("filters", {}))["screen"]
        version = re.search(f'data-answer="{answer}" data-version="(.*?)"', screen)[1]
        return ask("decide", reviewer, answer=answer, value=value, version=version, **{"units": None} | more)

    return run


def test_a_program_that_sends_no_version_is_served_as_before(ask, ledger):
    first = ask("move")["answer"]
    reply = ask("decide", answer=first, value="present", units=[1], note="seen")
    assert reply["status"] == "Saved: 009, “mass” → present." and reply["answer"] != first
    assert ask("decide", answer=first, value="absent")["status"].startswith("Saved")
    assert ask("undo")["answer"] == first
    assert [(d.action, d.label, d.evidence, d.note) for d in ledger.live()] == [
        ("decide", "present", ((15, 44),), "seen")
    ]
    assert ask("draw", value=1, filters={"finding": "mass"})["status"] == "Answers drawn: 4."


def test_a_stale_request_is_refused_but_a_colleagues_decision_makes_none_stale(ask, decide, ledger):
    decide(0, "absent", "Bo")
    assert "saved" in ask("decide", answer=0, value="absent", version="0")
    assert "Nothing was saved" in ask("decide", answer=0, value="not mentioned", version="0")["error"]
    assert "Nothing was saved" in ask("confirm", answer=1, cells={a: {"version": "0"} for a in "01"})["error"]
    assert "Nothing was undone" in ask("undo", decisions=[1])["error"]
    assert ["error" in ask("draw", value=1, version="0") for _ in range(2)] == [False, True]
    assert len(ledger.live()) == 2


def test_names_that_differ_in_case_are_one_person(decide, ledger):
    decide(0, "absent", "R Two")
    decide(0, "not mentioned", " r  two")
    assert list(Ledger(ledger.results.path).given) == ["R Two"] and not ledger.disputed.any()


def test_a_settlement_is_hidden_from_a_third_reader_and_outlasts_them(ask, decide, ledger):
    decide(4, "present")
    decide(4, "not mentioned", "Bo")
    decide(4, "present", "Ada", filters={"state": "reviewers differ"})
    screen = ask("show", "Cy", answer=4)["screen"]
    assert "Others have settled" in screen and "Ada" not in screen and 'title="present"' not in screen
    decide(4, "uncertain", "Cy")
    final = ledger.final(4, ledger.results.prediction(4))
    assert (final.label, final.by) == ("present", ["Ada"]) and ledger.given["Cy"][4] == ledger.results.answer[4]


def test_the_sentence_that_denies_it_does_not_follow_a_changed_answer(decide, ledger):
    assert 'id="asking"' in decide(0, "present")["screen"] and not ledger.live()
    decide(0, "present", units=[0, 1])
    assert ledger.live()[0].evidence == ((9, 20),)


def test_a_colleagues_confirmation_keeps_the_words_that_were_selected(ask, decide, ledger):
    decide(1, "present", words="scar")
    ask("confirm", "Bo", answer=0, units=None, cells={a: {"version": "0"} for a in "01"})
    final = ledger.final(1, ledger.results.prediction(1))
    assert (final.evidence, final.by) == ([(15, 19)], ["Ada", "Bo"])


@pytest.mark.parametrize(
    ("filters", "said"),
    [
        ({"search": "zebra"}, "No report has “zebra”"),
        ({"search": "007"}, "already reviewed every answer that fits"),
        ({"search": "011"}, "could not be read. Row 5"),
        ({"search": "008", "answer": "uncertain"}, "No answer fits these filters"),
        ({"state": "spot check"}, "No sample has been drawn"),
    ],
)
def test_an_empty_queue_says_why(ask, decide, filters, said):
    decide(0, "absent")
    decide(1, "present")
    assert said in ask("move", filters=filters)["screen"]
