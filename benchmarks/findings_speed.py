"""The time and memory of one command on all of Open-i, and on the brain reports. Run it on a quiet machine."""

import csv
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import cohorts
import openi
from recipe import Recipe


def timed(command, reports, **streams):
    """The time includes starting Python and loading the models."""
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, **streams).pid, 0)
    seconds = time.perf_counter() - started
    assert os.waitstatus_to_exitcode(status) == 0
    peak = usage.ru_maxrss / 2**20
    return {"reports": reports, "seconds": seconds, "reports a second": reports / seconds, "peak GB": peak}


def ours(texts, output, *flags, asked=("--findings", "chest")):
    source = output.with_suffix(".csv")
    with source.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["text"], *zip(texts)])
    command = Path(sys.executable).with_name("rationale-hf")
    return timed([command, "explain", source, *asked, "--output", output, "--overwrite", *flags], len(texts))


def medspacy(python, job, texts, terms):
    job.write_text(json.dumps({"texts": texts, "terms": terms}))
    with job.open() as source:
        command = [python, Path(__file__).with_name("peers.py"), "medspacy"]
        return timed(command, len(texts), stdin=source, stdout=subprocess.DEVNULL)


def main():
    recipe = Recipe("findings_speed", __doc__, peers={"help": "a Python that has medspacy and negspacy"})
    texts = [text for half in openi.halves(recipe.args.data, recipe.size(None, 10)).values() for text in half.texts]
    recipe.stage("all", partial(ours, texts, recipe.work / "full.jsonl"))
    recipe.stage("all, rules alone", partial(ours, texts, recipe.work / "rules.jsonl", "--reader", "rules"))
    brain = [row.text for part in cohorts.PARTS for row in cohorts.brain(recipe.args.data, part)][
        : recipe.size(None, 10)
    ]
    stroke = partial(ours, brain, recipe.work / "brain.jsonl", asked=("--finding", cohorts.STROKE))
    recipe.stage("brain", stroke)
    recipe.stage("brain, rules alone", partial(stroke, "--reader", "rules"))
    if recipe.args.peers:
        peer = partial(medspacy, recipe.args.peers, recipe.work / "job.json")
        terms = [term for name, finding in openi.CHEST.items() for term in (name, *finding["terms"])]
        recipe.stage("medspaCy", partial(peer, texts, terms))
        recipe.stage("brain, medspaCy", partial(peer, brain, [cohorts.STROKE, *cohorts.STROKE_TERMS]))


if __name__ == "__main__":
    main()
