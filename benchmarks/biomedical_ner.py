"""Herrmann's study: which methods explain a biomedical tagger, and whether SaLoss or trigger supervision helps."""

import random

from recipe import Recipe, named

import rationale_hf
from rationale_hf import losses, methods, read_dataset

# The sampling methods get a CPU's budget; their defaults cost at least six times as much.
METHODS = [
    "deeplift", "gradient", "gradient-x-input", "lrp", "attention", "occlusion", "omission", "textrank",
    "captum-deeplift", methods.IntegratedGradients(steps=8), methods.SmoothGrad(samples=5),
    methods.Limsse(samples=30), methods.Lime(samples=30), methods.Shap(samples=30),
]  # fmt: skip
VARIANTS = {"none": [], "salience": [losses.Salience(weight=0.01)], "triggers": ["attention", "plausibility"]}
SHORT = 14  # words; longer sentences are explained only when these run out, since the cost grows with the square


def entity_f1(recipe, folder, rows):
    return rationale_hf.evaluate_evidence(recipe.extractor(folder), rows, methods=[], baselines=[])["task"]


def with_entities(extractor, rows, count, seed):
    """Short sentences in a seeded order, then longer ones, until the tagger has found `count` entities in them."""
    rows = [row for row in rows if len(row["text"].split()) > 6]
    random.Random(seed).shuffle(rows)
    rows.sort(key=lambda row: max(len(row["text"].split()), SHORT))
    chosen = []
    for row, entities in zip(rows, extractor(iter(rows), method="random", select="top-k", k=1), strict=True):
        chosen += [row] if entities else []
        count -= len(entities)
        if count <= 0:
            break
    return chosen or rows[:2]


def main():
    recipe = Recipe("biomedical_ner", __doc__, model="sentence-transformers/all-MiniLM-L6-v2")
    args = recipe.args
    bc5cdr, ncbi = args.data / "triggerner_bc5cdr", args.data / "ncbi_disease" / "conll"
    triggers = list(read_dataset(bc5cdr / "trigger_20.txt").shuffle(seed=args.seed))
    held_out, supervised = triggers[: recipe.size(80, 3)], triggers[80 : recipe.size(None, 88)]
    hidden = {row["text"] for row in held_out}
    corpora = {
        "BC5CDR": ([r for r in read_dataset(bc5cdr / "train.txt") if r["text"] not in hidden], bc5cdr / "test.txt"),
        "NCBI-disease": (list(read_dataset(ncbi / "train.tsv")), ncbi / "test.tsv"),
    }
    schedule = {"per_device_train_batch_size": 32, **({"max_steps": 1} if args.smoke else {"num_train_epochs": 4})}
    taggers, tests = {}, {}
    for name, (train, test) in corpora.items():
        rows = named(train[: recipe.size(None, 32)], name)
        taggers[name] = recipe.train(name, args.model, rows, rate=4e-4, head_rate=4e-3, arguments=schedule)
        tests[name] = list(read_dataset(test))[: recipe.size(None, 4)]
        recipe.stage(f"{name} F1", lambda name=name: entity_f1(recipe, taggers[name], tests[name]))

    for name, folder in taggers.items():
        for kept in (True, False):

            def compare(folder=folder, name=name, kept=kept):
                extractor = recipe.extractor(folder, keep_entity=kept)
                rows = with_entities(extractor, tests[name], recipe.size(200, 1), args.seed)
                settings = {"select": ["top-k", "span"], "k": [1, 3, 5], "baselines": ["no-text"], "aopc": False}
                return rationale_hf.evaluate_evidence(extractor, rows, METHODS[: recipe.size(None, 2)], **settings)

            recipe.stage(f"{name}, entity {'kept' if kept else 'removable'}", compare)

    # Every variant takes the same further steps on the same rows: the trigger sentences and as many others.
    texts = {row["text"] for row in supervised}
    others = [row for row in corpora["BC5CDR"][0] if row["text"] not in texts]
    rows = named(
        supervised + random.Random(args.seed).sample(others, len(supervised)), "BC5CDR with TriggerNER's triggers"
    )
    further = {"per_device_train_batch_size": 32, "max_steps": recipe.size(60, 1)}
    sample = random.Random(args.seed).sample(tests["BC5CDR"], recipe.size(1000, 4))
    for name, chosen in VARIANTS.items():
        folder = recipe.train(
            name, taggers["BC5CDR"], rows, rate=1e-4, head_rate=3e-3, losses=chosen, arguments=further
        )
        compared = ["deeplift", "attention", *(["learned"] if name == "triggers" else [])]
        settings = {"select": "top-k", "k": 3, "baselines": [], "aopc": False}
        recipe.stage(f"{name} F1", lambda folder=folder: entity_f1(recipe, folder, sample))
        recipe.stage(
            name,
            lambda f=folder, m=compared, s=settings: rationale_hf.evaluate_evidence(
                recipe.extractor(f), held_out, m, **s
            ),
        )
    card_rows = named(held_out[:30], "BC5CDR trigger sentences kept out of training")
    recipe.stage("card", lambda: recipe.write_card("bc5cdr-evidence", recipe.work / "triggers", card_rows))


if __name__ == "__main__":
    main()
