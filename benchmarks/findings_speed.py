"""The time and memory of one command on all of Open-i, and on the brain reports. Run it on a quiet machine."""

import csv
import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import cohorts
import openi
from recipe import Recipe

ROUNDS = 3


def timed(command, reports, **streams):
    """The time includes starting Python and loading the models. No peak is below this script's own memory."""
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, **streams).pid, 0)
    seconds = time.perf_counter() - started
    assert os.waitstatus_to_exitcode(status) == 0
    peak = usage.ru_maxrss / 2**20
    return {"reports": reports, "seconds": seconds, "reports a second": reports / seconds, "peak GB": peak}


def ours(texts, output, *flags):
    source = output.with_suffix(".csv")
    with source.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["text"], *zip(texts)])
    command = Path(sys.executable).with_name("rationale-hf")
    return timed([command, "explain", source, "--output", output, "--overwrite", *flags], len(texts))


def medspacy(python, job, texts, terms):
    job.write_text(json.dumps({"texts": texts, "terms": terms}))
    with job.open() as source:
        command = [python, Path(__file__).with_name("peers.py"), "medspacy"]
        return timed(command, len(texts), stdin=source, stdout=subprocess.DEVNULL)


def in_turn(recipe, corpus, runs):
    """The machine's speed drifts, so each round runs every command, and a ratio is taken within its round."""
    rounds = [
        {name: recipe.kept(f"{corpus}, {name}, round {number}", run) for name, run in runs.items()}
        for number in range(recipe.size(ROUNDS, 1))
    ]
    figures = {name: {key: median(r[name][key] for r in rounds) for key in rounds[0][name]} for name in runs}
    for name in runs if "medspaCy" in runs else ():
        figures[name]["against medspaCy"] = [r[name]["seconds"] / r["medspaCy"]["seconds"] for r in rounds]
    return figures


def main():
    recipe = Recipe("findings_speed", __doc__, peers={"help": "a Python that has medspacy and negspacy"})
    args, limit, output = recipe.args, recipe.size(None, 10), recipe.work / "results.jsonl"
    chest = [text for half in openi.halves(args.data, limit).values() for text in half.texts]
    brain = [row.text for part in cohorts.PARTS for row in cohorts.brain(args.data, part)][:limit]
    stroke = f"{cohorts.STROKE}={','.join(cohorts.STROKE_TERMS)}"
    chest_terms = [term for name, finding in openi.CHEST.items() for term in (name, *finding["terms"])]
    corpora = {
        "chest": (chest, ("--findings", "chest"), chest_terms),
        "brain": (brain, ("--finding", stroke), [cohorts.STROKE, *cohorts.STROKE_TERMS]),
    }
    for corpus, (texts, asked, terms) in corpora.items():
        runs = {"default": partial(ours, texts, output, *asked)}
        runs |= (
            {"medspaCy": partial(medspacy, args.peers, recipe.work / "job.json", texts, terms)} if args.peers else {}
        )
        runs["rules alone"] = partial(ours, texts, output, *asked, "--reader", "rules")
        recipe.stage(corpus, partial(in_turn, recipe, corpus, runs))
    recipe.stage("brain, bare name", partial(ours, brain, output, "--finding", cohorts.STROKE))


if __name__ == "__main__":
    main()
