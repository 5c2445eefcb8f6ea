"""Time, model passes, peak memory and comprehensiveness of this package and of others, on the same documents.

Run it on a quiet machine. Each contender gets a process of its own. Libraries that are not installed are left out.
"""

import multiprocessing
import platform
import resource
import time

import contenders
import corpora
import torch
from corpora import sentences_of
from recipe import Recipe, named
from transformers import TrainingArguments, logging, pipeline, set_seed

from rationale_hf import AutoModelForEvidenceExtraction, RationaleTrainer

ROUNDS = 3
JUDGED = 10  # documents whose top two sentences are removed afterwards, to judge the scores


def load(name, bf16):
    extract = pipeline("evidence-extraction", model=str(name), dtype=torch.bfloat16 if bf16 else torch.float32)
    return extract.model.requires_grad_(False), extract.tokenizer


def measure(name, bf16, build, rows, sender):
    model, tokenizer = load(name, bf16)
    documents = "sentences" in rows[0] and len(rows[0]["sentences"]) <= 9
    predict = pipeline("text-classification", model=model, tokenizer=tokenizer, top_k=None) if documents else None

    def probabilities(row, sentences):
        (answers,) = predict([contenders.stock_input(row, sentences, tokenizer)])
        return {model.config.label2id[answer["label"]]: answer["score"] for answer in answers}

    wholes = [probabilities(row, row["sentences"]) for row in rows[:JUDGED]] if documents else []
    for row, whole in zip(rows, wholes, strict=False):
        row["predicted"] = max(whole, key=whole.get)
    try:
        work = build(model, tokenizer, rows)
    except ImportError as error:
        return sender.send({"skipped": str(error)})
    tokens = []

    def count(_, __, output):
        tokens.append(output.shape[:2].numel())
        if output.requires_grad:
            output.register_hook(lambda gradient: tokens.append(gradient.shape[:2].numel()))

    layer = next(module for module in model.base_model.modules() if isinstance(module, torch.nn.Linear))
    with layer.register_forward_hook(count):
        started = time.perf_counter()
        scores = work()
        seconds = time.perf_counter() - started
    figures = {"rows": len(rows), "seconds": seconds, "tokens": sum(tokens)}
    figures["peak_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    if scores and wholes:
        drops = []
        for row, whole, own in zip(rows, wholes, scores, strict=False):
            top = sorted(range(len(own)), key=lambda index: -own[index])[:2]
            rest = [sentence for index, sentence in enumerate(row["sentences"]) if index not in top]
            drops.append(whole[row["predicted"]] - probabilities(row, rest)[row["predicted"]])
        figures["comprehensiveness"] = drops
    return sender.send(figures)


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


def joined(rows):
    return [{"sentences": [sentence for row in rows for sentence in row["sentences"]]}]


def main():
    recipe = Recipe("speed", __doc__, model=corpora.SST2)
    args = recipe.args
    logging.set_verbosity(logging.CRITICAL)
    reviews = [sentences_of(review) for review in corpora.movies(args.data)]
    nine = [{"sentences": sentences[:9]} for sentences in reviews if len(sentences) >= 9]
    rows, few = nine[: recipe.size(JUDGED, 1)], nine[:2]
    names = corpora.entities(args.data)[:1]
    processes = multiprocessing.get_context("fork")

    learned = recipe.work / "learned"
    if not (learned / "README.md").exists():
        others = [
            {"sentences": part, "label": review["label"]}
            for review in corpora.movies(args.data, tuning=True)
            for part in (sentences_of(review)[:9], sentences_of(review)[-9:])
        ]
        training = processes.Process(
            target=add_head, args=(args.model, others[: recipe.size(len(others), 2)], learned, args.seed)
        )
        training.start()
        training.join()

    def run(build, rows, model=args.model):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        process = processes.Process(target=measure, args=(model, args.bf16, build, rows, sender))
        process.start()
        sender.close()
        figures = receiver.recv()
        process.join()
        return figures

    default = contenders.ours("deeplift")
    eighteen = [{"sentences": sentences[:18]} for sentences in reviews if len(sentences) >= 18][:2]
    repeated = {
        "stock, batch 1": (contenders.stock(1), rows),
        "stock, batch 4": (contenders.stock(4), rows),
        "deeplift": (default, rows),
        "lrp": (contenders.ours("lrp"), rows),
        "learned": (contenders.ours("learned"), rows, learned),
        "captum occlusion": (contenders.captum_occlusion, rows),
    }
    once = {}
    if not args.smoke:
        repeated |= {
            "deeplift, 90 sentences": (default, joined(nine[:10])),
            "deeplift, 2 documents": (default, few),
            "interpreto occlusion": (contenders.interpreto_occlusion, few),
            "deeplift, 18 sentences": (default, eighteen),
            "captum occlusion, 18 sentences": (contenders.captum_occlusion, [r | {"predicted": 0} for r in eighteen]),
            "deeplift, 5 documents": (default, nine[:5]),
            "entities": (default, names, corpora.NER),
        }
        once = {
            "deeplift, 50 documents": (default, nine[:50]),
            "deeplift, 270 sentences": (default, joined(nine[:30])),
            "captum integrated gradients": (contenders.captum_integrated_gradients, few),
            "shap": (contenders.shap_partition, few),
            "transformers-interpret": (contenders.transformers_interpret(), names, corpora.NER),
            "transformers-interpret, no O": (
                contenders.transformers_interpret(ignored_labels=["O"]),
                names,
                corpora.NER,
            ),
        }

    recipe.stage("machine", lambda: {"processor": platform.machine(), "threads": torch.get_num_threads()})
    # In turns, so that a slow minute of the machine's falls on no one contender.
    for turn in range(recipe.size(ROUNDS, 1)):
        for title, contender in (repeated | (once if turn == 1 else {})).items():
            print(recipe.stage(f"{title}, round {turn + 1}", lambda contender=contender: run(*contender)))


if __name__ == "__main__":
    main()
