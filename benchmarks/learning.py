"""What `train` learns from a review of findings. Each corpus's labels stand in for the reviewer."""

import csv
import json
import pickle
import shutil
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import cohorts
import numpy as np
import openi
from recipe import Recipe

from rationale_hf.findings.readers.voting import Voting
from rationale_hf.pipeline import DEFAULT_MODEL
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.queue import Queue
from rationale_hf.review.spot_check import Stratum, estimates
from rationale_hf_cli import main as command

DECISIONS = 300
SEEDS = (0, 1, 2)
REVIEWED = 0.9  # the share of the run's reports that a reviewer may see. Each seed draws its own.


def chest(data, limit):
    odd, even = openi.halves(data, limit).values()
    return odd, even, {name: openi.CHEST[name] for name in odd.names}


def brain(data, limit):
    parts = [cohorts.brain(data, part)[:limit] for part in cohorts.PARTS]
    gold = [np.array([[row.gold[cohorts.STROKE]] for row in rows]) for rows in parts]
    odd, even = (openi.Half([r.text for r in rows], [cohorts.STROKE], g) for rows, g in zip(parts, gold, strict=True))
    return odd, even, {cohorts.STROKE: []}


CORPORA = {"chest": chest, "brain": brain}
# Each takes the answers that may be reviewed, the most doubtful first, with their reports and whether each is wrong.
WAYS = {
    "corrections alone": lambda cells, reports, wrong, draw: cells[wrong],
    "doubts first": lambda cells, reports, wrong, draw: cells[:DECISIONS],
    "random reports": lambda cells, reports, wrong, draw: cells[
        np.isin(reports, draw.permutation(np.unique(reports))[:DECISIONS])
    ],
}


def without_repeats(half, seen=()):
    """Texts that differ only in case or spacing are repeats."""
    first = {" ".join(text.lower().split()): index for index, text in reversed(list(enumerate(half.texts)))}
    known = {" ".join(text.lower().split()) for text in seen}
    return half.part(sorted(index for text, index in first.items() if text not in known))


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def run(*arguments):
    assert command(list(map(str, arguments))) == 0


@contextmanager
def votes_kept(path):
    """Every taught model has the starting model's weights, so that model is asked each question only once."""
    votes, ask = pickle.loads(path.read_bytes()) if path.exists() else {}, Voting._ask

    def remembered(reader, probe, questions):
        if new := [question for question in questions if question not in votes]:
            votes.update(zip(new, ask(reader, probe, new), strict=True))
        return [votes[question] for question in questions]

    with patch.object(Voting, "_ask", remembered):
        yield
    path.with_suffix(".partial").write_bytes(pickle.dumps(votes))
    path.with_suffix(".partial").replace(path)


def first_run(half, terms, model, folder):
    if not (folder / "first.jsonl").exists():
        folder.mkdir(exist_ok=True)
        reports = write(folder / "reports.csv", [("id", "text"), *enumerate(half.texts)])
        (folder / "findings.json").write_text(json.dumps(terms))
        flags = ["--findings", folder / "findings.json", "--model", model, "--output", folder / "run.jsonl"]
        run("explain", reports, *flags, "--resume")
        (folder / "run.jsonl").rename(folder / "first.jsonl")
    return folder / "first.jsonl"


def decisions(results, half, way, seed):
    """The labels say only whether a finding is there. So they mark no evidence, and accept any other negative."""
    ledger, draw = Ledger(results), np.random.default_rng(seed)
    stored, gold, order = ledger.results, half.gold.ravel(), Queue(ledger).order
    said = np.array(stored.labels.listed)[stored.label]
    cells = order[(draw.random(len(half.texts)) < REVIEWED)[stored.report[order]]]
    wrong = (said == "present") != gold
    for cell in WAYS[way](cells, stored.report[cells], wrong[cells], draw):
        label = "present" if gold[cell] else "absent" if said[cell] == "present" else said[cell]
        yield stored.ids[stored.report[cell]], stored.groups.listed[stored.group[cell]], label, wrong[cell]


def taught(results, rows, model, seed, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    copy = shutil.copy(results, folder)
    if rows:
        sheet = write(folder / "decisions.csv", [("id", "finding", "label"), *(row[:3] for row in rows)])
        run("review", copy, "--import", sheet, "--reviewer", "The labels")
    run("train", copy, "--model", model, "--output", folder / "model", "--seed", seed)
    return folder / "model"


def read(extractor, half, terms):
    """Each cell's label, and whether it is verified."""
    return [[(p["label"], p["verified"]) for p in row] for row in extractor(iter(half.texts), findings=terms)]


def positive(cells):
    return [[label == "present" for label, _ in row] for row in cells]


def scored(half, cells):
    figures = half.figures(positive(cells))
    return {
        "f1": figures["metrics"]["f1"],
        "interval": figures["intervals"]["f1"],
        "errors": figures["counts"]["false_positives"] + figures["counts"]["false_negatives"],
        "present and not verified": sum(label == "present" and not sure for row in cells for label, sure in row),
    }


def coverage(half, cells, per_answer, draws):
    """How often the spot check's intervals hold each finding's true figures."""
    generator, labels, held, widths = np.random.default_rng(0), np.array([[c[0] for c in r] for r in cells]), {}, {}
    for name, said, gold in zip(half.names, labels.T, half.gold.T, strict=True):
        hit = said == "present"
        shares = {"sensitivity": hit[gold], "ppv": gold[hit], "npv": ~gold[~hit]}
        for _ in range(draws):
            strata = {}
            for label in np.unique(said):
                sample = generator.permutation(gold[said == label])[:per_answer]
                strata[label] = Stratum(int((said == label).sum()), len(sample), int(sample.sum()))
            for figure, estimate in estimates(strata.pop("present", Stratum(0, 0, 0)), list(strata.values())).items():
                if estimate and len(shares[figure]):
                    truth = shares[figure].mean()
                    held.setdefault(figure, {}).setdefault(name, []).append(
                        estimate.low - 1e-9 <= truth <= estimate.high + 1e-9
                    )
                    widths.setdefault(figure, []).append(estimate.high - estimate.low)
    return {
        figure: {
            "covered": np.mean([np.mean(hits) for hits in findings.values()]),
            "for the worst finding": min(np.mean(hits) for hits in findings.values()),
            "median width": np.median(widths[figure]),
        }
        for figure, findings in held.items()
    }


def measure(recipe, corpus):
    odd, even, terms = CORPORA[corpus](recipe.args.data, recipe.size(None, 12))
    if recipe.args.tuning:
        odd, even = (odd.part(range(start, len(odd.texts), 2)) for start in (0, 1))
    seen = recipe.size(odd.texts, ())  # a smoke run's few texts may all be repeats
    learned, test, model = without_repeats(odd), without_repeats(even, seen), recipe.args.model
    remembering = partial(votes_kept, recipe.work / "votes.pickle")
    with remembering():
        results = first_run(learned, terms, model, recipe.work / corpus)
    with remembering():
        before = recipe.kept(f"{corpus}-before", lambda: read(recipe.extractor(model), test, terms))
    sizes = {"reports to learn from": len(learned.texts), "reports to test on": len(test.texts)}
    recipe.stage(f"{corpus}, starting reader", lambda: sizes | scored(test, before))

    def point(way, seed):
        rows = list(decisions(results, learned, way, seed))
        with remembering():
            folder = taught(results, rows, model, seed, recipe.work / "taught")
            cells = read(recipe.extractor(folder), test, terms)
        check = json.loads((folder / "config.json").read_text())["rationale_hf"]["taught"]["check"]
        shutil.rmtree(folder.parent)
        return scored(test, cells) | {
            "decisions": len(rows),
            "corrections": int(sum(row[3] for row in rows)),
            "findings taught": [name for name, row in check.items() if row["in_charge"] == "taught model"],
            "against the starting reader": test.lead(positive(cells), positive(before)),
        }

    for seed in SEEDS[: recipe.size(None, 1)]:
        for way in list(WAYS)[: recipe.size(None, 1)]:
            recipe.stage(f"{corpus}, {way}, seed {seed}", partial(point, way, seed))
    for per_answer in (20, 100) if corpus == "chest" else ():
        recipe.stage(f"spot check of {per_answer}", partial(coverage, test, before, per_answer, recipe.size(200, 2)))


def main():
    tuning = {"action": "store_true", "help": "learn from and test on two parts of the odd reports"}
    recipe = Recipe("learning", __doc__, DEFAULT_MODEL, tuning=tuning)
    for corpus in CORPORA:
        measure(recipe, corpus)


if __name__ == "__main__":
    main()
