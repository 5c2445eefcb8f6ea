"""A GPU's two ratios: the default method against the batched stock pipeline, and findings in reports a second.

Without a GPU, the CPU is given a GPU's budget, which shows the batches that a GPU would get and none of its times.
A model that cannot be loaded is replaced by generated weights of BERT-base's size.
"""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from statistics import median

import corpora
import openi
import pandas as pd
import torch
from recipe import Recipe
from tokenizers.implementations import BertWordPieceTokenizer
from transformers import BertConfig, BertForSequenceClassification, PreTrainedTokenizerFast, pipeline, set_seed

from rationale_hf.pipeline import DEFAULT_MODEL
from rationale_hf.probe.budget import BUDGETS

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# A narrow model gets the same kind of batches, and a CPU can hold them.
NARROW = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 128}
STOCK_BATCHES = (16, 64, 256)
NLI_LABELS = ("entailment", "neutral", "contradiction")


def generated(texts, labels, sizes):
    words = BertWordPieceTokenizer()
    words.train_from_iterator(texts, show_progress=False)
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("cls", "sep", "pad", "unk", "mask")}
    words = BertWordPieceTokenizer(words.get_vocab())  # only with a vocabulary does it add [CLS] and [SEP]
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words._tokenizer, model_max_length=512, **special)
    config = BertConfig(vocab_size=len(tokenizer), id2label=dict(enumerate(labels)), **sizes)
    return {"model": BertForSequenceClassification(config).eval(), "tokenizer": tokenizer}


def loaded(recipe, name, texts, labels):
    """The pipeline, and what its weights are."""
    build = partial(pipeline, "evidence-extraction", device=DEVICE, dtype=torch.float32)
    if not (recipe.args.generated or recipe.args.smoke):
        try:
            return build(model=name), name
        except OSError as error:
            print(f"Generating weights in place of {name}: {error}")
    narrow = DEVICE == "cpu" or recipe.args.smoke
    return build(**generated(texts, labels, NARROW if narrow else {})), "generated, narrow" if narrow else "generated"


def now():
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() if DEVICE == "cuda" else time.process_time()


def seconds(work):
    started = now()
    work()
    return now() - started


def batches(model, work):
    """What the model was given going forward, and the time that the work spent outside those passes."""
    shapes, tokens, inside = [], [], []

    def before(_, __, inputs):
        shapes.append(inputs["input_ids"].shape)
        tokens.append(int(inputs["attention_mask"].sum()))
        inside.append(-now())

    with ExitStack() as stack:
        stack.enter_context(model.register_forward_pre_hook(before, with_kwargs=True))
        stack.enter_context(model.register_forward_hook(lambda *_: inside.append(now())))
        total = seconds(work)
    padded = [shape.numel() for shape in shapes] or [0]
    return {
        "batches": len(shapes),
        "rows": sum(shape[0] for shape in shapes),
        "median tokens in a batch": median(padded),
        "most tokens in a batch": max(padded),
        "padding": 1 - sum(tokens) / sum(padded) if shapes else 0,
        "seconds outside forward passes": total - sum(inside),
    }


def classifier(recipe, texts):
    """The stock pipeline has its texts sorted by length, and the best of three batch sizes."""
    extract, weights = loaded(recipe, recipe.args.model, texts, ("NEGATIVE", "POSITIVE"))
    extract(texts[:8])
    figures = {"weights": weights, "texts": len(texts), **batches(extract.model, partial(extract, texts))}
    if DEVICE == "cuda" or recipe.args.smoke:
        stock = pipeline("text-classification", model=extract.model, tokenizer=extract.tokenizer, device=DEVICE)
        plain = partial(stock, sorted(texts, key=len), truncation=True)
        best = min(seconds(partial(plain, batch_size=size)) for size in STOCK_BATCHES * 2)
        figures["batched predictions"] = seconds(partial(extract, texts)) / best
    return figures


def findings(recipe, texts):
    """The time comes first, from reports that no cache has seen. Loading the models is not counted."""
    extract, weights = loaded(recipe, DEFAULT_MODEL, texts, NLI_LABELS)
    read = partial(extract, findings="chest")
    read("Possible small effusion.")
    figures = {"weights": weights, "reports": len(texts)}
    if DEVICE == "cuda" or recipe.args.smoke:
        figures["reports a second"] = len(texts) / seconds(partial(read, texts))
    return figures | batches(extract.model, partial(read, texts))


def command(recipe, texts):
    """`explain` in several processes that share the device, from the start of its result file to the last line."""
    extract, weights = loaded(recipe, DEFAULT_MODEL, texts, NLI_LABELS)
    model, source, results = (recipe.work / name for name in ("model", "reports.csv", "results.jsonl"))
    extract.save_pretrained(model)
    pd.DataFrame({"text": texts}).to_csv(source, index=False)
    results.unlink(missing_ok=True)
    count = recipe.size(recipe.args.processes, 2)
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_machines", 1, "--num_processes", count]
    explain = ["-m", "rationale_hf", "explain", source, "--findings", "chest", "--model", model]
    started = time.time()
    with subprocess.Popen(map(str, [sys.executable, *launch, *explain, "--output", results, "--overwrite"])) as run:
        while run.poll() is None and not results.exists():
            time.sleep(0.02)
        loading = time.time() - started
    if run.returncode:
        raise SystemExit(run.returncode)
    rate = len(texts) / (results.stat().st_mtime - started - loading)
    return {"weights": weights, "processes": count, "seconds to start": loading, "reports a second": rate}


def main():
    flag = {"action": "store_true", "help": "use generated weights even if the checkpoints are at hand"}
    processes = {"type": int, "default": 8, "help": "how many processes share the GPU, each on a core of its own"}
    recipe = Recipe("gpu", __doc__, model=corpora.SST2, generated=flag, processes=processes)
    set_seed(recipe.args.seed)
    BUDGETS["cpu"] = BUDGETS["cuda"]
    reviews = [corpora.sentences_of(review) for review in corpora.movies(recipe.args.data)]
    documents = [" ".join(sentences[:9]) for sentences in reviews][: recipe.size(None, 2)]
    reports = [text for half in openi.halves(recipe.args.data, recipe.size(None, 10)).values() for text in half.texts]
    card = torch.cuda.get_device_name() if DEVICE == "cuda" else None
    if recipe.stage("GPU", lambda: card) != card:
        raise SystemExit(f"{recipe.work} holds a run on another device. Give another --work.")
    recipe.stage("classifier", partial(classifier, recipe, documents))
    recipe.stage("findings", partial(findings, recipe, reports))
    if DEVICE == "cuda" or recipe.args.smoke:
        recipe.stage("findings, in several processes", partial(command, recipe, reports))
    print(json.dumps(recipe.figures, indent=1))


if __name__ == "__main__":
    main()
