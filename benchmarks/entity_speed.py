"""What entities cost as a text grows, against the stock pipeline's prediction, in this process's processor time."""

import json
import time
from collections import Counter
from functools import partial
from statistics import median

import corpora
from recipe import Recipe
from transformers import pipeline

TUNING, REPORTED = 20, 20  # the search was settled on the first pages, and those that follow are reported
MANY_WORDS = 20
CHECKED_IN = {"mask": "phrase", "delete": "picked words"}


def tour(sentences):
    return " ".join(f"Mira Holt flew to Oslo on day {day} of the tour." for day in range(1, sentences + 1))


def timed(work, text):
    started = time.process_time()
    return work(text), time.process_time() - started


def measure(extract, stock, text):
    """Each text is a call of its own, timed between two plain predictions."""
    tokens = []

    def count(_, __, output):
        tokens.append(output.shape[:2].numel())
        if output.requires_grad:
            output.register_hook(lambda gradient: tokens.append(gradient.shape[:2].numel()))

    _, before = timed(stock, text)
    with extract.model.get_submodule("classifier").register_forward_hook(count):
        entities, seconds = timed(extract, text)
    return {
        "tokens": len(extract.tokenizer(text).input_ids),
        "tokens run": sum(tokens),
        "seconds": seconds,
        "plain seconds": min(before, timed(stock, text)[1]),
        "entities": entities,
    }


def summary(runs):
    totals = {key: sum(run[key] for run in runs) for key in ("tokens", "tokens run", "seconds", "plain seconds")}
    entities = [prediction for run in runs for prediction in run["entities"]]
    settings = [prediction["settings"] for prediction in entities]
    places = [CHECKED_IN[each["removal"]] if "part" in each else "whole context" for each in settings]
    sizes = [len(prediction["evidence"]) for prediction in entities]
    ratios = [run["seconds"] / run["plain seconds"] for run in runs]
    return totals | {
        "texts": len(runs),
        "entities": len(entities),
        "predictions": totals["seconds"] / totals["plain seconds"],
        "predictions, least, median and most": [min(ratios), median(ratios), max(ratios)],
        "contexts": Counter(each["context"] for each in settings),
        "checked in": Counter(places),
        "verified": sum(prediction["verified"] for prediction in entities),
        "hollow": sum(prediction["hollow"] for prediction in entities),
        "searches cut short": sum(not prediction["settings"]["search_complete"] for prediction in entities),
        f"over {MANY_WORDS} words": sum(size > MANY_WORDS for size in sizes),
        "words of evidence": {
            name: median(size for size, place in zip(sizes, places, strict=True) if place == name)
            for name in dict.fromkeys(places)
        },
        "kilobytes": len(json.dumps(entities)) / 1000,
    }


def main():
    recipe = Recipe("entity_speed", __doc__, model=corpora.NER)
    extract = recipe.extractor(recipe.args.model, device="cpu")
    loaded = {"model": extract.model, "tokenizer": extract.tokenizer, "device": "cpu"}
    stock = pipeline("ner", **loaded, aggregation_strategy="first", stride=128)
    stock("Warm up."), extract("Warm up.")
    documents = json.loads((recipe.args.data / "docred_hwe" / "dev_keys_new.json").read_text(encoding="utf-8"))
    pages = [" ".join(word for sentence in document["sents"] for word in sentence) for document in documents]
    groups = {f"{count} sentences": [tour(count)] for count in (3, 30)[: recipe.size(2, 1)]}
    groups["Wikipedia"] = pages[recipe.size(TUNING, 0) :][: recipe.size(REPORTED, 1)]
    for name, texts in groups.items():
        runs = [recipe.kept(f"{name} {n}", partial(measure, extract, stock, text)) for n, text in enumerate(texts)]
        print(recipe.stage(name, partial(summary, runs)))


if __name__ == "__main__":
    main()
