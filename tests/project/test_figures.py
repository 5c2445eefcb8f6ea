"""Each figure in the README's table is what a benchmark measured."""

import json
import re
from functools import reduce
from operator import getitem

import pytest

from tests.support.processes import ROOT

TABLE = "\n".join(re.findall(r"^\|.*", (ROOT / "README.md").read_text().split("## Figures")[1].split("\n## ")[0], re.M))
RESULTS = "\n".join(row.split("|")[2] for row in TABLE.splitlines())
NUMBER = r"(?<![\w.])(\d+(?:[.,]\d+)*)(?!\w)"


def percent(share):
    return 100 * share


def hours_for_a_million(rate):
    return 1e6 / rate / 3600


# The README's words with # for the figure; the file in benchmarks/results and the keys in it; the conversion.
TIES = [
    ("# for stroke", "meaning/brain, acute ischemic stroke/metrics/f1", percent),
    ("# in pathology reports", "meaning/pathology/metrics/f1", percent),
    ("# for 15 chest findings", "meaning/Open-i headings/metrics/f1", percent),
    ("for # chest findings", "meaning/Open-i headings/each", len),
    ("# in case notes", "meaning/notes/metrics/f1", percent),
    ("# in varied synthetic reports", "meaning/reports/metrics/f1", percent),
    ("# in ones that often describe", "meaning/described/metrics/f1", percent),
    ("#. medspaCy", "findings/terms/present/metrics/f1", percent),
    ("# as it comes", "tuned_peer/chest/medspaCy, hedges left out/metrics/f1", percent),
    ("# once tuned", "tuned_peer/chest/medspaCy, tuned/metrics/f1", percent),
    ("#% of the cells", "values/other cancers and notes/all/share", percent),
    ("#% of a study's other columns", "values/further columns of the case notes/all/share", percent),
    ("# where the names were chosen", "meaning/reworded/metrics/f1", percent),
    ("# in notes and", "meaning/protocol/metrics/f1", percent),
    ("# in imaging and pathology", "meaning/criteria/metrics/f1", percent),
    ("dictated notes it is **#", "meaning/narrated/metrics/f1", percent),
    ("#% of common measures", "values/medcalc/all/share", percent),
    ("#, up from", "learning/chest, doubts first, seed 0/f1", percent),
    ("up from #", "learning/chest, starting reader/f1", percent),
    ("# reports a second", "findings_speed/chest/default/reports a second", float),
    ("# hours for a million", "findings_speed/chest/default/reports a second", hours_for_a_million),
    ("#. Captum's occlusion", "speed/default/comprehensiveness", float),
    ("as faithful, at #", "speed/captum occlusion/comprehensiveness", float),
    ("integrated gradients reach #", "speed/captum integrated gradients/comprehensiveness", float),
    ("# times that of the answer", "speed/default/ratio", float),
    ("Occlusion takes #", "speed/captum occlusion/ratio", float),
    ("integrated gradients # times", "speed/captum integrated gradients/ratio", float),
]


def places(words):
    return list(re.finditer(NUMBER.join(map(re.escape, words.split("#"))), RESULTS))


@pytest.mark.parametrize(("words", "source", "convert"), TIES, ids=[words for words, *_ in TIES])
def test_a_figure_is_the_measured_one_rounded(words, source, convert):
    name, *keys = source.split("/")
    measured = convert(reduce(getitem, keys, json.loads((ROOT / f"benchmarks/results/{name}.json").read_text())))
    found = places(words)
    assert len(found) == 1, f"The README's table must have these words once. The figure is {measured}."
    shown = found[0][1].replace(",", "")
    assert float(shown) == pytest.approx(measured, abs=0.5001 * 10 ** -len(shown.partition(".")[2]))


def test_the_cost_of_entities_is_the_measured_one():
    pages = json.loads((ROOT / "benchmarks/results/entity_speed.json").read_text())["Wikipedia"]
    told = re.search(
        r"\[(\d+) times\]\(docs/performance.md#entities\)\D+(\d+) seconds", (ROOT / "README.md").read_text()
    )
    assert list(map(int, told.groups())) == [round(pages["predictions"]), round(pages["seconds"] / pages["texts"])]


def test_every_figure_has_a_tie():
    tied = {place.start(1) for words, *_ in TIES for place in places(words)}
    assert [number[1] for number in re.finditer(NUMBER, RESULTS) if number.start() not in tied] == []
