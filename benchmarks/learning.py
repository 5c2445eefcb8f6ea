"""What a small model learns from findings and from decisions on them. Open-i's labels stand in for the reviewer."""

import csv
import json
import shutil
import time
from functools import cache

import numpy as np
import openi
from findings import ours, positive
from recipe import Recipe

from rationale_hf.pipeline import DEFAULT_MODEL
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.queue import Queue
from rationale_hf.review.spot_check import Stratum, estimates
from rationale_hf_cli import main as command

DECISIONS = (300, 100, 1000)
SEEDS = (0, 1, 2)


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


def teacher_results(half, terms, folder):
    reports = write(folder / "reports.csv", [("id", "text"), *enumerate(half.texts)])
    (folder / "findings.json").write_text(json.dumps(terms))
    if not (folder / "teacher.jsonl").exists():
        run("explain", reports, "--findings", folder / "findings.json", "--output", folder / "run.jsonl", "--resume")
        (folder / "run.jsonl").rename(folder / "teacher.jsonl")
    return folder / "teacher.jsonl"


def decisions(results, half, order, count, seed):
    """The labels say only whether a finding is there. So they mark no evidence, and accept any other negative."""
    ledger = Ledger(results)
    stored, gold = ledger.results, half.gold.ravel()
    cells = Queue(ledger).order if order == "doubtful first" else np.random.default_rng(seed).permutation(len(stored))
    for cell in cells[:count]:
        said = stored.labels.listed[stored.label[cell]]
        label = "present" if gold[cell] else "absent" if said == "present" else said
        yield (
            stored.ids[stored.report[cell]],
            stored.groups.listed[stored.group[cell]],
            label,
            (said == "present") != gold[cell],
        )


def student(recipe, results, rows, name, seed):
    folder = recipe.work / name.replace(", ", "-").replace(" ", "-")
    if not (folder / "model" / "README.md").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        copy = shutil.copy(results, folder)
        sheet = write(folder / "decisions.csv", [("id", "finding", "label"), *(row[:3] for row in rows)])
        run("review", copy, "--import", sheet, "--reviewer", "Open-i")
        steps = ["--max_steps", 2] * recipe.args.smoke
        run("train", copy, "--model", recipe.args.model, "--output", folder / "model", "--seed", seed, *steps)
    return folder / "model"


def scored(half, cells):
    figures = half.figures(positive(cells))
    errors = figures["counts"]["false_positives"] + figures["counts"]["false_negatives"]
    return {"f1": figures["metrics"]["f1"], "interval": figures["intervals"]["f1"], "errors": errors}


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


def speed(recipe, half, terms, model):
    """Each is loaded and warmed on another text first."""
    seconds = {}
    for name, folder in {"teacher": DEFAULT_MODEL, "student": model}.items():
        extractor = recipe.extractor(folder)
        extractor("There is a small effusion.", findings=terms)
        started = time.perf_counter()
        ours(extractor, half, terms)
        seconds[name] = time.perf_counter() - started
    return {"reports": len(half.texts), "seconds": seconds, "times as fast": seconds["teacher"] / seconds["student"]}


def main():
    recipe = Recipe(
        "learning",
        __doc__,
        "sentence-transformers/all-MiniLM-L6-v2",
        tuning={"action": "store_true", "help": "learn from and test on two parts of the odd reports"},
        only={"choices": ("curves", "speed"), "help": "speed needs a quiet machine"},
    )
    odd, even = openi.halves(recipe.args.data, recipe.size(None, 12)).values()
    if recipe.args.tuning:
        odd, even = (odd.part(range(start, len(odd.texts), 2)) for start in (0, 1))
    taught, test = without_repeats(odd), without_repeats(even, odd.texts)
    terms = {name: openi.CHEST[name] for name in odd.names}
    results = teacher_results(taught, terms, recipe.work)

    @cache
    def teacher():
        path = recipe.work / "teacher-on-test.json"
        if not path.exists():
            path.write_text(json.dumps(ours(recipe.extractor(DEFAULT_MODEL), test, terms)))
        return json.loads(path.read_text())

    def point(name, order, count, seed):
        rows = list(decisions(results, taught, order, count, seed))
        cells = ours(recipe.extractor(student(recipe, results, rows, name, seed)), test, terms)
        ahead = test.lead(positive(cells), positive(teacher()))
        return scored(test, cells) | {"corrections": int(sum(row[3] for row in rows)), "against the teacher": ahead}

    if recipe.args.only != "speed":
        sizes = {"reports to learn from": len(taught.texts), "reports to test on": len(test.texts)}
        recipe.stage("teacher", lambda: sizes | scored(test, teacher()))
        points = [("no decisions", 0), *((order, n) for order in ("doubtful first", "random order") for n in DECISIONS)]
        for seed in SEEDS[: recipe.size(None, 1)]:
            for order, count in points[: recipe.size(None, 2)]:
                name = f"{order}, {count}, seed {seed}"
                recipe.stage(name, lambda point_=(name, order, count, seed): point(*point_))
        for per_answer in (20, 100):
            recipe.stage(
                f"spot check of {per_answer}",
                lambda per_answer=per_answer: coverage(test, teacher(), per_answer, recipe.size(200, 2)),
            )
    if recipe.args.only != "curves":
        model = student(recipe, results, [], "no decisions, 0, seed 0", 0)
        recipe.stage("speed", lambda: speed(recipe, test.part(range(min(500, len(test.texts)))), terms, model))


if __name__ == "__main__":
    main()
