"""Time, model passes, peak memory and comprehensiveness of this package and of others, on the same documents.

Run it on a quiet machine. Each contender gets a process of its own. Libraries that are not installed are left out.
"""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain, product

import contenders
import corpora
import numpy as np
import torch
from corpora import sentences_of
from precision import agreement
from recipe import Recipe, named
from transformers import TrainingArguments, logging, pipeline, set_seed

from rationale_hf import AutoModelForEvidenceExtraction, RationaleTrainer

DOCUMENTS, GROUP, ROUNDS = 30, 5, 3  # each group of documents is timed by itself, which gives the spread
CONTENDERS = {
    "stock": contenders.stock,
    "default": contenders.ours(),
    "default, fast": contenders.ours(precision="fast"),
    "lrp": contenders.ours(method="lrp"),
    "learned": contenders.ours(method="learned"),
    "learned, fast": contenders.ours(method="learned", precision="fast"),
    "reading, fast": contenders.fast_reading,
    "captum occlusion": contenders.captum_occlusion,
    "interpreto occlusion": contenders.interpreto_occlusion,
    "captum integrated gradients": contenders.captum_integrated_gradients,
}
PARTS = ["agreement", "memory", "times"]
SLOW = ("captum occlusion", "interpreto occlusion", "captum integrated gradients")  # these run in one round


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(work, *arguments).result()


def measure(name, folder, groups, judged=True):
    extract = pipeline("evidence-extraction", model=str(folder))
    model, tokenizer = extract.model.requires_grad_(False), extract.tokenizer
    predict = pipeline("text-classification", model=model, tokenizer=tokenizer, top_k=None)

    def probabilities(sentences):
        return {model.config.label2id[answer["label"]]: answer["score"] for answer in predict([" ".join(sentences)])[0]}

    rows = list(chain(*groups))
    wholes = [probabilities(row["sentences"]) for row in rows] if judged else []
    for row, whole in zip(rows, wholes, strict=False):
        row["predicted"] = max(whole, key=whole.get)
    try:
        work = CONTENDERS[name](model, tokenizer)
    except ImportError as error:
        return {"skipped": str(error)}
    work([{"sentences": ["Warm up.", "Then start."], "predicted": 0}])
    tokens, seconds, scores = [], [], []

    def count(_, __, output):
        tokens.append(output.shape[:2].numel())
        if output.requires_grad:
            output.register_hook(lambda gradient: tokens.append(gradient.shape[:2].numel()))

    layer = next(module for module in model.base_model.modules() if isinstance(module, torch.nn.Linear))
    with layer.register_forward_hook(count):
        for group in groups:
            started = time.perf_counter()
            scores += work(group) or []
            seconds.append(time.perf_counter() - started)
    peak = peak_gigabytes()
    drops = []
    for row, whole, ranking in zip(rows, wholes, scores, strict=False):
        top = np.argsort(ranking)[-2:]
        rest = [sentence for index, sentence in enumerate(row["sentences"]) if index not in top]
        drops.append(whole[row["predicted"]] - probabilities(rest)[row["predicted"]])
    return {
        "seconds": seconds,
        "tokens in full precision": sum(tokens),
        "peak GB": peak,
        "comprehensiveness": float(np.mean(drops)) if drops else None,
    }


def summary(rounds, baseline):
    """Against the baseline's time for the same documents. A group's time is its median over the rounds."""
    seconds, plain = (np.median([figures["seconds"] for figures in side], 0) for side in (rounds, baseline))
    ratios = seconds / plain if len(seconds) == len(plain) else None
    return {
        "seconds": seconds.sum(),
        "ratio": seconds.sum() / plain.sum(),
        "spread": None if ratios is None else [min(ratios), max(ratios)],
        "passes": rounds[0]["tokens in full precision"] / baseline[0]["tokens in full precision"],
        "peak GB": np.median([figures["peak GB"] for figures in rounds]),
        "comprehensiveness": rounds[0]["comprehensiveness"],
    }


def add_head(name, rows, folder, seed):
    """Teach an evidence head the model's own verified evidence. The rest is frozen, so predictions do not change."""
    set_seed(seed)
    model = AutoModelForEvidenceExtraction.from_pretrained(name, evidence_head=True).requires_grad_(False)
    model.evidence_head.requires_grad_(True)
    args = TrainingArguments(
        str(folder), learning_rate=3e-3, per_device_train_batch_size=2, num_train_epochs=1, seed=seed,
        save_strategy="no", use_cpu=not torch.cuda.is_available(), disable_tqdm=True,
    )  # fmt: skip
    trainer = RationaleTrainer(model, args, train_dataset=named(rows, "ERASER Movies"), losses=["plausibility"])
    trainer.train()
    trainer.save_model()


def fast_against_full(folder, rows, method):
    extract = pipeline("evidence-extraction", model=str(folder), method=method)
    return agreement(extract(rows), extract(rows, precision="fast"))


def peak_for_statement(row, method):
    pipeline("evidence-extraction", method=method, shortlist=False)(row | {"query": "The film is good."})
    return peak_gigabytes()


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def joined(rows):
    return {"sentences": [sentence for row in rows for sentence in row["sentences"]]}


def split(rows, size):
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def main():
    only = {"nargs": "+", "choices": PARTS, "default": PARTS, "help": "only the times need a quiet machine"}
    recipe = Recipe("speed", __doc__, model=corpora.SST2, only=only)
    args = recipe.args
    logging.set_verbosity(logging.CRITICAL)
    reviews = [sentences_of(review) for review in corpora.movies(args.data)]
    nine = [{"sentences": sentences[:9]} for sentences in reviews if len(sentences) >= 9][: recipe.size(None, 1)]

    learned = recipe.work / "learned"
    if not (learned / "README.md").exists():
        others = [
            {"sentences": part, "label": review["label"]}
            for review in corpora.movies(args.data, tuning=True)
            for part in (sentences_of(review)[:9], sentences_of(review)[-9:])
        ]
        apart(add_head, args.model, others[: recipe.size(len(others), 2)], learned, args.seed)

    if "agreement" in args.only:
        for method, folder in {"deeplift": args.model, "learned": learned}.items():
            recipe.stage(f"agreement, {method}", partial(apart, fast_against_full, folder, nine, method))
    if "memory" in args.only:
        for method, count in product(("deeplift", "occlusion"), (1, 5)[: recipe.size(2, 1)]):
            work = partial(apart, peak_for_statement, joined(nine[:count]), method)
            recipe.stage(f"peak GB for a statement, {method}, {9 * count} sentences", work)
    if "times" not in args.only:
        return

    groups = split(nine[:DOCUMENTS], GROUP)
    plans = {name: (name, learned if "learned" in name else args.model, groups) for name in CONTENDERS}
    plans |= {
        "ten texts": ("default", args.model, split(nine[:DOCUMENTS], 10), False),
        "the same, joined": ("default", args.model, [[joined(ten)] for ten in split(nine[:DOCUMENTS], 10)], False),
        "thirty, joined": ("default", args.model, [[joined(nine[:DOCUMENTS])]], False),
    }
    rounds = {name: [] for name in plans}
    # In turns, so that a slow minute of the machine's falls on no one contender.
    for turn in range(recipe.size(ROUNDS, 1)):
        for name, plan in plans.items():
            if turn == 0 or name not in (*SLOW, "thirty, joined"):
                rounds[name].append(recipe.kept(f"{name}, round {turn + 1}", partial(apart, measure, *plan)))
    recipe.stage("threads", torch.get_num_threads)
    for name, figures in rounds.items():
        baseline = rounds["stock" if name in CONTENDERS else "ten texts"]
        print(
            name,
            recipe.stage(name, figures[0].copy if "skipped" in figures[0] else partial(summary, figures, baseline)),
        )


if __name__ == "__main__":
    main()
