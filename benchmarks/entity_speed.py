"""What entities cost as a text grows, against the stock pipeline's prediction. Run it on a quiet machine."""

import json
import time
from collections import Counter
from functools import partial
from statistics import median

import corpora
from recipe import Recipe
from transformers import pipeline


def tour(sentences):
    return " ".join(f"Mira Holt flew to Oslo on day {day} of the tour." for day in range(1, sentences + 1))


def measure(extract, texts, **options):
    stock = pipeline("ner", model=extract.model, tokenizer=extract.tokenizer, aggregation_strategy="first", stride=128)

    def timed(work):
        started = time.perf_counter()
        return [work(text) for text in texts], time.perf_counter() - started

    stock("Warm up."), extract("Warm up.")
    plain = sorted(timed(stock)[1] for _ in range(3))[1]
    results, seconds = timed(partial(extract, **options))
    entities = [prediction for of_text in results for prediction in of_text]
    contexts = Counter(prediction["settings"]["context"] for prediction in entities)
    return {
        "texts": len(texts),
        "tokens": sum(map(len, extract.tokenizer(texts).input_ids)),
        "entities": len(entities),
        "seconds": seconds,
        "predictions": seconds / plain,
        "contexts": contexts,
        "verified": sum(prediction["verified"] for prediction in entities),
        "searches cut short": sum(not prediction["settings"]["search_complete"] for prediction in entities),
        "words of evidence": {
            context: median(len(p["evidence"]) for p in entities if p["settings"]["context"] == context)
            for context in contexts
        },
        "kilobytes": len(json.dumps(results)) / 1000,
    }


def main():
    recipe = Recipe("entity_speed", __doc__, model=corpora.NER)
    extract = recipe.extractor(recipe.args.model)
    documents = json.loads((recipe.args.data / "docred_hwe" / "dev_keys_new.json").read_text(encoding="utf-8"))
    pages = [" ".join(word for sentence in document["sents"] for word in sentence) for document in documents]
    runs = {f"{count} sentences": [tour(count)] for count in (3, 30)[: recipe.size(2, 1)]}
    pages = pages[: recipe.size(5, 1)]
    for name, texts in (runs | {"Wikipedia": pages}).items():
        print(recipe.stage(name, partial(measure, extract, texts)))
    print(recipe.stage("Wikipedia, top five", partial(measure, extract, pages, select="top-k", k=5)))


if __name__ == "__main__":
    main()
