"""What speed.py times. Each takes a model and its tokenizer, and gives a function that does the work on some rows.

That function returns each row's sentence scores, or None if it has none that can be judged.
"""

import numpy as np
import torch
from transformers import pipeline

from rationale_hf.pipeline import explainer_of
from rationale_hf.text.document import to_document


def texts(rows, between=" "):
    return [between.join(row["sentences"]) for row in rows]


def stock(model, tokenizer):
    predict = pipeline("text-classification", model=model, tokenizer=tokenizer)
    return lambda rows: predict(texts(rows)) and None


def ours(**options):
    def build(model, tokenizer):
        extract = pipeline("evidence-extraction", model=model, tokenizer=tokenizer, **options)
        return lambda rows: [[-unit["rank"] for unit in first["units"]] for first, *_ in extract(rows)]

    return build


def fast_reading(model, tokenizer):
    """One forward pass with no evidence, which is what a clause about a finding costs."""
    options = {"method": "occlusion", "precision": "fast"}
    extract = pipeline("evidence-extraction", model=model, tokenizer=tokenizer, **options)

    def read(rows):
        with explainer_of(extract).afresh().session() as explainer:
            explainer.predict(list(map(to_document, rows)))

    return read


def _tokens(tokenizer, row):
    """The ids, the ids with the text masked, and each token's sentence (-1 for a special token)."""
    encoded = tokenizer(row["sentences"], is_split_into_words=True, return_tensors="pt")
    sentences = torch.tensor([-1 if index is None else index for index in encoded.word_ids()])
    return encoded.input_ids, encoded.input_ids.masked_fill(sentences >= 0, tokenizer.mask_token_id), sentences


def captum_integrated_gradients(model, tokenizer):
    from captum.attr import LayerIntegratedGradients

    algorithm = LayerIntegratedGradients(lambda ids: model(ids).logits, model.get_input_embeddings())

    def explain(row):
        ids, masked, sentences = _tokens(tokenizer, row)
        scores = algorithm.attribute(ids, masked, target=row["predicted"], n_steps=50, internal_batch_size=5)
        return np.bincount(sentences + 1, scores[0].sum(-1).detach())[1:].tolist()

    return lambda rows: list(map(explain, rows))


def captum_occlusion(model, tokenizer):
    from captum.attr import FeatureAblation

    algorithm = FeatureAblation(lambda ids: model(ids).logits)

    @torch.no_grad()
    def explain(row):
        ids, masked, sentences = _tokens(tokenizer, row)
        groups = sentences.clamp(min=0)[None]  # special tokens equal their baseline, so need no group of their own
        scores = algorithm.attribute(ids, masked, target=row["predicted"], feature_mask=groups)[0]
        return [float(scores[sentences == index][0]) for index in range(len(row["sentences"]))]

    return lambda rows: list(map(explain, rows))


def interpreto_occlusion(model, tokenizer):
    from interpreto import Granularity, Occlusion

    explainer = Occlusion(model, tokenizer, granularity=Granularity.SENTENCE)
    # It splits sentences its own way, so its scores cannot be judged on ours.
    return lambda rows: explainer.explain(texts(rows)) and None
