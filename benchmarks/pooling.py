"""How a long text's windows should combine: on long film reviews, and on FEVER pages buried among other pages."""

import random
from functools import partial

import corpora
import numpy as np
from recipe import Recipe
from transformers import AutoTokenizer

from rationale_hf import read_dataset
from rationale_hf.pipeline import explainer_of
from rationale_hf.text.document import to_document


def buried(rows, count, seed):
    """Each page at a random place among others, about 700 words in all."""
    generator = random.Random(seed)
    for row in rows[:count]:
        pages = [row["text"]]
        while sum(len(page.split()) for page in pages) < 650:
            page = generator.choice(rows)["text"]
            pages += [page] if page not in pages else []
        generator.shuffle(pages)
        yield {"text": " ".join(pages), "query": row["query"], "label": row["label"]}


def accuracies(extractor, rows):
    """One explainer serves both poolings, so that each window is read once."""
    figures, documents = {"rows": len(rows)}, [to_document(row) for row in rows]
    with explainer_of(extractor, shortlist=False).session() as explainer:
        for pooling in ("mean", "logsumexp"):
            cases_by_text = explainer.using(pooling=pooling).predict(documents)
            right = [cases[0].claim.label == row["label"] for cases, row in zip(cases_by_text, rows, strict=True)]
            figures[pooling] = float(np.mean(right))
    return figures


def main():
    recipe = Recipe("pooling", __doc__)
    data, count, names = recipe.args.data, recipe.size(50, 1), {"POS": "POSITIVE", "NEG": "NEGATIVE"}
    reviews = read_dataset(data / "eraser_movies" / "val.jsonl").shuffle(seed=recipe.args.seed)
    reviews = [row | {"label": names[row["label"]]} for row in reviews if 600 < corpora.words(row) < 900][:count]
    recipe.stage("movies", lambda: accuracies(recipe.extractor(corpora.SST2), reviews))
    claims = corpora.fever(data, tuning=True)
    pages = list(buried(claims, count, recipe.args.seed))
    alone = [{key: row[key] for key in ("text", "query", "label")} for row in claims[:count]]
    for window in (512, 128):
        tokenizer = AutoTokenizer.from_pretrained(corpora.NLI, model_max_length=window)
        extractor = recipe.extractor(corpora.NLI, tokenizer=tokenizer)
        for name, rows in {"alone": alone, "buried": pages}.items():
            recipe.stage(f"fever {name}, {window} tokens", partial(accuracies, extractor, rows))


if __name__ == "__main__":
    main()
