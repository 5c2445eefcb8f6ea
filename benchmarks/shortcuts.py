"""Do the losses keep a six-layer encoder off a shortcut that is planted in training and reversed in the test?"""

import random
import shutil

from corpora import sentences_of
from recipe import Recipe, named, task_figures

from rationale_hf import read_dataset
from rationale_hf.data.rows import as_rows
from rationale_hf.evaluation.audit import audit
from rationale_hf.pipeline import explainer_of

VARIANTS = {"swap": ["swap"], "none": [], "attention and entropy": ["attention", "entropy"]}
MARKS = ("Scanned at the north site.", "Scanned at the south site.")
FINDINGS = ("mass", "nodule", "fracture", "effusion", "hemorrhage", "infarct")
FILLERS = ("The sinuses are clear.", "The ventricles are normal.", "The bones are intact.", "Motion limits the study.")
FILM_SENTENCES = 2  # of each kind: with the annotators' evidence, and without


def reports(count, draw):
    """Each is its label, its evidence and its other sentences."""
    for index in range(count):
        finding = draw.choice(FINDINGS)
        forms = ("There is a {}.", "A small {} is seen.") if index % 2 else ("There is no {}.", "No {} is seen.")
        yield index % 2, [draw.choice(forms).format(finding)], draw.sample(FILLERS, 2)


def films(path, draw):
    """Real reviews, cut down to a few sentences so that a CPU can afford five seeds."""
    for row in read_dataset(path):
        marked = [any(u["start"] <= s["start"] < u["end"] for s in row["evidence"] or ()) for u in row["units"]]
        evidence, rest = (
            [s for s, m in zip(sentences_of(row), marked, strict=True) if m == side] for side in (True, False)
        )
        if evidence:
            yield (
                int(row["label"] == "POS"),
                *(draw.sample(part, min(len(part), FILM_SENTENCES)) for part in (evidence, rest)),
            )


def planted(items, draw, shortcut):
    """`shortcut` is "aligned" with the label, "reversed", or None."""
    rows = []
    for label, evidence, rest in items:
        sentences = [*evidence, *rest, *([MARKS[label != (shortcut == "reversed")]] if shortcut else [])]
        draw.shuffle(sentences)
        rows.append(
            {"sentences": sentences, "label": ("no", "yes")[label], "evidence": list(map(sentences.index, evidence))}
        )
    return rows


def leading_sentences(extractor, rows):
    """What an audit puts first for each label. A sentence that was not planted is not written down."""
    labels = audit(explainer_of(extractor), rows, lambda _: None)["labels"]
    first = {label: figures["sentences"][0] for label, figures in labels.items()}
    return {
        label: line | {"text": line["text"] if line["text"].capitalize() in MARKS else None}
        for label, line in first.items()
    }


def main():
    only = {"nargs": "+", "help": "the stages whose names hold all of these words"}
    recipe = Recipe("shortcuts", __doc__, model="sentence-transformers/all-MiniLM-L6-v2", only=only)
    args, draw = recipe.args, random.Random(0)
    corpora = {
        "reports": (list(reports(400, draw)), list(reports(200, draw)), 100),
        "films": (*(list(films(args.data / "eraser_movies" / f"{s}.jsonl", draw)) for s in ("train", "val")), 200),
    }

    def run(name, train, test, steps, losses, seed, shortcut):
        rows = named(planted(train, random.Random(seed), shortcut), name)
        schedule = {"max_steps": recipe.size(steps, 1)}
        folder = recipe.train(name, args.model, rows, rate=1e-4, head_rate=1e-3, seed=seed, losses=losses,
                              evidence_fraction=0.1, arguments=schedule)  # fmt: skip
        extractor = recipe.extractor(folder)

        def accuracy(direction):
            rows = planted(test[: recipe.size(None, 4)], random.Random(seed), direction)
            return task_figures(extractor, rows)["metrics"]["accuracy"]

        if "swap" in losses:  # a model that ignores the shortcut gains nothing where it points the right way
            recipe.stage(f"{name}, aligned", lambda: accuracy("aligned"))
        reversed_accuracy = accuracy("reversed")
        if shortcut and not losses:
            rows = list(as_rows(planted(test[: recipe.size(100, 4)], random.Random(seed), shortcut)))
            recipe.stage(f"{name}, audit", lambda: leading_sentences(extractor, rows))
        shutil.rmtree(folder)
        return reversed_accuracy

    for seed in range(args.seed, args.seed + recipe.size(5, 1)):
        for corpus, data in corpora.items():
            plans = {variant: (losses, seed, "aligned") for variant, losses in VARIANTS.items()}
            for variant, plan in (plans | {"no shortcut in training": ([], seed, None)}).items():
                name = f"{corpus}, {variant}, seed {seed}"
                if all(word in name for word in args.only or ["swap"] * args.smoke):
                    recipe.stage(name, lambda name=name, data=data, plan=plan: run(name, *data, *plan))


if __name__ == "__main__":
    main()
