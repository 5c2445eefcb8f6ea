"""Tang et al.'s table 4: evidence for relations on DocRED, with and without their two regularisers."""

import random
from collections import Counter, defaultdict
from functools import partial

from corpora import sentences_of
from paired import claims_of, lead, summary
from recipe import Recipe, Watch, named, task_figures

import rationale_hf
from rationale_hf import read_dataset
from rationale_hf.losses import Plausibility

VARIANTS = {"none": [], "both": ["attention", "entropy"], "head": [Plausibility(weight=2.0)]}
READINGS = {"sufficient": {"method": "captum-deeplift", "select": "sufficient"}, "default": {"method": "deeplift"}}
HEAD_READINGS = {"learned": {"method": "learned"}, "learned, strong": {"method": "learned", "select": "strong"}}
MARKS = ("[]", "{}")  # around each mention of the head, and of the tail
TYPES = {"PER": "person", "ORG": "group", "LOC": "place", "TIME": "time", "NUM": "number", "MISC": "thing"}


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
    """The row with its mentions marked and typed; only the sentences in `keep`, if given.

    The marks say which pair is meant. There is no query, so no answer can rest on the names alone.
    """
    sentences = []
    for index, unit in enumerate(row["units"]):
        if keep is None or index in keep:
            text = row["text"][unit["start"] : unit["end"]]
            places = {(m[edge] - unit["start"], edge, side) for side in (0, 1) for m in row["mentions"][side]
                      for edge in m if unit["start"] <= m["start"] < unit["end"]}  # fmt: skip
            for place, edge, side in sorted(places, reverse=True):
                mark = f"{MARKS[side][0]} {TYPES[row['types'][side]]} " if edge == "start" else f" {MARKS[side][1]}"
                text = text[:place] + mark + text[place:]
            sentences.append(text)
    evidence = [row["units"].index(span) for span in row["evidence"]] if row["evidence"] and keep is None else None
    return {"sentences": sentences, "label": row["label"], "evidence": evidence}


def split(data, seed, parts=("dev", "test")):
    """Training rows, rows for tuning and rows to report on, with no title in two of them."""
    gold = [row for row in read_dataset(data / "docred_hwe" / "dev_keys_new.json") if row["evidence"]]
    titles = sorted({row["title"] for row in gold})
    random.Random(seed).shuffle(titles)
    report, tuning = set(titles[:150]), set(titles[150:190])
    rows = [row for name in parts for row in read_dataset(data / "redocred" / f"{name}_revised.json", seed=seed)]
    rows = [row for row in rows if row["title"] not in report | tuning]
    related = [row for row in gold if row["title"] not in report | tuning]
    # Re-DocRED gives many pairs further relations, which the reported labels lack. So it only adds other documents,
    # and of a pair's relations the one that is commonest in the original labels.
    counts, pairs, known = Counter(row["label"] for row in related), defaultdict(list), set(titles)
    for row in rows:
        if row["evidence"] and row["title"] not in known:
            pairs[row["title"], str(row["mentions"])].append(row)
    related += [max(same, key=lambda row: counts[row["label"]]) for same in pairs.values()]
    train = related + random.Random(seed).sample([row for row in rows if row["label"] == "NA"], len(related) // 2)
    random.Random(seed).shuffle(train)
    random.Random(seed).shuffle(gold)
    return train, [row for row in gold if row["title"] in tuning], [row for row in gold if row["title"] in report], gold


def with_unrelated(data, rows):
    """The paper's mix for accuracy: a third of the pairs have no relation."""
    titles = {row["title"] for row in rows}
    every = read_dataset(data / "docred_hwe" / "dev_keys_new.json")
    unrelated = [row for row in every if row["label"] == "NA" and row["title"] in titles]
    return rows + random.Random(0).sample(unrelated, min(len(rows) // 2, len(unrelated)))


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
    only = {"nargs": "+", "choices": list(VARIANTS), "help": "the variants to train"}
    rate = {"type": float, "help": "with --paper, a learning rate other than the paper's, for another --model"}
    recipe = Recipe("docred", __doc__, paper=paper, only=only, rate=rate)
    args = recipe.args
    start = args.model or ("FacebookAI/roberta-base" if args.paper else "sentence-transformers/all-MiniLM-L6-v2")
    train, tuning, test, gold = split(args.data, args.seed, ("dev", "test")[: recipe.size(2, 1)])
    train = train[: recipe.size(len(train), 5)]
    labels = {row["label"] for row in train}
    if args.smoke:  # so few rows teach few labels, and evaluation refuses data with none of the model's
        tuning = test = [row for row in test if row["label"] in labels][:2]
    elif not args.paper:
        test = test[:250]

    def cut_down(row):
        return marked(row, mention_rule(row))

    def prepared(row):
        return (row if args.paper else marked(row)) | {"rule": mention_rule(row), "ent": naming(row)}

    source = "DocRED and Re-DocRED, adapted"
    rows, reported = named(map(prepared, train), source), named(map(prepared, test), "DocRED-HWE, related pairs")
    if args.paper:
        warm, further = start, {"rate": args.rate or 1e-5, "arguments": {"num_train_epochs": 15}}
    else:
        # The shared start reads only the mention rule's sentences, at a quarter of the cost. It sees no gold evidence.
        steps = {"max_steps": 1} if args.smoke else {"num_train_epochs": 3}
        watch = Watch(recipe, "short", list(map(cut_down, tuning)))
        short = named(map(cut_down, train), source)
        warm = recipe.train("short", start, short, rate=2e-4, head_rate=3e-3, arguments=steps, callbacks=[watch])
        further = {"rate": 6e-5, "head_rate": 5e-4, "arguments": {"max_steps": recipe.size(350, 1)}}

    claims, mixed = {}, list(map(prepared, with_unrelated(args.data, test)))
    for name in args.only or VARIANTS:
        # Two thirds of the rows have evidence, so 15% of those is 10% of all.
        given = {"losses": VARIANTS[name], "evidence_fraction": 0.15}
        watch = Watch(recipe, name, list(map(prepared, tuning)))
        model = recipe.train(name, warm, rows, seed=args.seed + 1, callbacks=[watch], **given, **further)
        extractor = recipe.extractor(model)
        recipe.stage(name, partial(task_figures, extractor, reported))
        recipe.stage(f"{name}, with unrelated pairs", partial(task_figures, extractor, mixed))
        for reading, options in ((HEAD_READINGS if name == "head" else {}) | READINGS).items():
            claims[name, reading] = recipe.kept(
                f"{name}, {reading}", partial(claims_of, extractor, reported, **options)
            )
            recipe.stage(f"{name}, {reading}", partial(summary, claims[name, reading]))
    gains = {f"gain, {reading}": (("both", reading), ("none", reading)) for reading in READINGS}
    gains |= {f"gain, {reading}": (("head", reading), ("head", "sufficient")) for reading in HEAD_READINGS}
    for stage, pair in gains.items():
        if set(pair) <= set(claims):
            recipe.stage(stage, partial(lead, *map(claims.get, pair)))

    def rule(row):
        return row["rule"]

    def ent(row):
        return row["ent"]

    baselines = ["first2", ent, rule, "bestpair"]
    if "both" in (args.only or VARIANTS):
        measure = partial(rationale_hf.evaluate_evidence, recipe.extractor(recipe.work / "both"), reported, ["random"])
        recipe.stage("baselines, both", partial(measure, select="sufficient", aopc=False, baselines=baselines))
    recipe.stage("model-free", lambda: model_free(gold[: recipe.size(len(gold), 50)]))
    known = [row for row in reported if row["label"] in labels][:40] or list(rows)
    card_rows = named(known, "DocRED-HWE, related pairs")
    recipe.stage("card", lambda: recipe.write_card("docred-evidence", model, card_rows))


if __name__ == "__main__":
    main()
