"""Tang et al.'s table 4: evidence for relations on DocRED, with and without their two regularisers."""

import random

from corpora import sentences_of
from recipe import Recipe, named

import rationale_hf
from rationale_hf import AutoModelForEvidenceExtraction, FreshTrainer, read_dataset

VARIANTS = {"none": [], "both": ["attention", "entropy"], "attention": ["attention"], "entropy": ["entropy"]}
MARKS = "@#"  # around each mention of the head, and of the tail


def mentioning(row, side):
    spans = row["mentions"][side]
    return [i for i, unit in enumerate(row["units"]) if any(unit["start"] <= m["start"] < unit["end"] for m in spans)]


def mention_rule(row):
    """The sentences that mention both entities, else each one's first. It explains no model."""
    head, tail = mentioning(row, 0), mentioning(row, 1)
    return sorted(set(head) & set(tail) or {head[0], tail[0]})


def naming(row):
    """ENT: the sentences that hold either name. The built-in baseline would look for the types in the query too."""
    texts = (text.replace(" ", "") for text in sentences_of(row))
    return [i for i, text in enumerate(texts) if any(name.replace(" ", "") in text for name in row["query"])]


def marked(row, keep=None):
    """The row with its mentions marked and its entities' types in the query; only the sentences in `keep`, if given."""
    sentences = []
    for index, unit in enumerate(row["units"]):
        if keep is None or index in keep:
            text = row["text"][unit["start"] : unit["end"]]
            places = {(m[edge] - unit["start"], edge, MARKS[side]) for side in (0, 1) for m in row["mentions"][side]
                      for edge in m if unit["start"] <= m["start"] < unit["end"]}  # fmt: skip
            for place, edge, mark in sorted(places, reverse=True):
                text = text[:place] + (f"{mark} " if edge == "start" else f" {mark}") + text[place:]
            sentences.append(text)
    query = [f"{name} ({kind.lower()})" for name, kind in zip(row["query"], row["types"], strict=True)]
    evidence = [row["units"].index(span) for span in row["evidence"]] if row["evidence"] and keep is None else None
    return {
        "sentences": sentences,
        "query": query,
        "label": row["label"],
        "evidence": evidence,
    }


def split(data, seed, parts=("dev", "test")):
    """Training rows, rows for tuning and rows to report on, with no title in two of them."""
    gold = [row for row in read_dataset(data / "docred_hwe" / "dev_keys_new.json") if row["evidence"]]
    titles = sorted({row["title"] for row in gold})
    random.Random(seed).shuffle(titles)
    report, tuning = set(titles[:150]), set(titles[150:190])
    rows = [row for name in parts for row in read_dataset(data / "redocred" / f"{name}_revised.json", seed=seed)]
    rows = [row for row in rows if row["title"] not in report and row["title"] not in tuning]
    # Re-DocRED's added relations have no evidence and are not in the reported labels. A third stays NA.
    related = [row for row in rows if row["evidence"]]
    train = related + random.Random(seed).sample([row for row in rows if row["label"] == "NA"], len(related) // 2)
    random.Random(seed).shuffle(train)
    random.Random(seed).shuffle(gold)
    return train, [row for row in gold if row["title"] in tuning], [row for row in gold if row["title"] in report], gold


def model_free(rows):
    """Evidence F1 of the baselines that need no model, on every row with gold evidence."""
    choices = {
        "fulldoc": lambda row: range(len(row["units"])),
        "first2": lambda row: range(2),
        "first3": lambda row: range(3),
        "mention_rule": mention_rule,
    }
    metric, figures = rationale_hf.load_metric(), {"rows": len(rows)}
    for name, choose in choices.items():
        predictions = [
            {"units": r["units"], "evidence": [u for i, u in enumerate(r["units"]) if i in choose(r)]} for r in rows
        ]
        figures[name] = metric.compute(predictions=predictions, references=[row["evidence"] for row in rows])[
            "evidence_f1"
        ]
    return figures


def main():
    paper = {"action": "store_true", "help": "the paper's RoBERTa-base recipe on unmarked text, for a GPU"}
    recipe = Recipe("docred", __doc__, paper=paper)
    args = recipe.args
    start = args.model or ("FacebookAI/roberta-base" if args.paper else "sentence-transformers/all-MiniLM-L6-v2")
    train, _, test, gold = split(args.data, args.seed, ("dev", "test")[: recipe.size(2, 1)])
    train = train[: recipe.size(len(train), 5)]
    labels = {row["label"] for row in train}
    if args.smoke:  # so few rows teach few labels, and evaluation refuses data with none of the model's
        test = [row for row in test if row["label"] in labels][:2]
    elif not args.paper:
        test = test[:250]

    def prepared(row):
        return (row if args.paper else marked(row)) | {"rule": mention_rule(row), "ent": naming(row)}

    rows = named(map(prepared, train), "Re-DocRED, adapted")
    test = named(map(prepared, test), "DocRED-HWE, related pairs")
    if args.paper:
        warm, further = start, {"rate": 1e-5, "arguments": {"num_train_epochs": 15}}
    else:
        # The shared warm start begins on the mention rule's sentences, at a quarter of the cost, and ends on whole
        # documents. Neither part sees gold evidence.
        short = named((marked(row, mention_rule(row)) for row in train), "Re-DocRED, adapted")
        steps = {"max_steps": recipe.size(800, 1), "per_device_train_batch_size": 32}
        first = recipe.train("short", start, short, rate=3e-4, head_rate=3e-3, arguments=steps)
        steps = {"max_steps": recipe.size(80, 1)}
        warm = recipe.train("warm", first, rows, seed=args.seed + 1, rate=1e-4, head_rate=1e-3, arguments=steps)
        further = {"rate": 5e-5, "head_rate": 5e-4, "arguments": {"max_steps": recipe.size(50, 1)}}

    def measure(folder, rows=test, **settings):
        return lambda: rationale_hf.evaluate_evidence(recipe.extractor(folder), rows, aopc=False, **settings)

    def rule(row):
        return row["rule"]

    def ent(row):
        return row["ent"]

    models = {}
    for name, losses in VARIANTS.items():
        # Two thirds of the rows have evidence, so 15% of those is 10% of all.
        models[name] = recipe.train(name, warm, rows, losses=losses, evidence_fraction=0.15, **further)
        baselines = [*(["fulldoc", "first2", "first3", ent, rule] if name == "none" else []), "bestpair"]
        recipe.stage(
            name, measure(models[name], methods=["captum-deeplift"], select=["sufficient"], baselines=baselines)
        )
        if name in ("none", "both"):
            recipe.stage(
                f"{name}, default", measure(models[name], methods=["deeplift"], select=["minimal"], baselines=[])
            )

    # The head goes on from "both", on as many annotated rows as a tenth of the training set has, at most.
    annotated = [row for row in rows if row["evidence"]][: max(len(rows) // 10, 2)]
    heading = (
        further if args.paper else {"rate": 2e-5, "head_rate": 1e-2, "arguments": {"max_steps": recipe.size(40, 1)}}
    )
    models["learned"] = recipe.train(
        "learned", models["both"], named(annotated, "Re-DocRED, adapted"), losses=["plausibility"], **heading
    )
    recipe.stage("learned", measure(models["learned"], methods=["learned"], select=["minimal"], baselines=[]))

    selector = AutoModelForEvidenceExtraction.from_pretrained(models["both"])
    seen = rows if args.paper else rows.select(range(recipe.size(50 * 16, 5)))  # it selects from every row it is given
    fresh = recipe.train("fresh", warm, seen, trainer=FreshTrainer, selector=selector, k=2, **further)
    recipe.stage("fresh", measure(fresh, methods=["attention"], select=["top-k"], k=2, baselines=[]))

    def names_only(dataset):
        return named(({"text": " ; ".join(row["query"]), "label": row["label"]} for row in dataset), "entity names")

    schedule = further if args.paper else {"rate": 2e-4, "head_rate": 5e-3}
    steps = {} if args.paper else {"arguments": {"per_device_train_batch_size": 64, "max_steps": recipe.size(280, 1)}}
    direct = recipe.train("direct", start, names_only(rows), **schedule, **steps)
    recipe.stage("direct", measure(direct, names_only(test), methods=[], select=["top-k"], baselines=[]))
    recipe.stage("model-free", lambda: model_free(gold[: recipe.size(len(gold), 50)]))
    known = [row for row in test if row["label"] in labels][:40] or list(rows)
    card_rows = named(known, "DocRED-HWE, related pairs")
    recipe.stage("card", lambda: recipe.write_card("docred-evidence", models["both"], card_rows))


if __name__ == "__main__":
    main()
