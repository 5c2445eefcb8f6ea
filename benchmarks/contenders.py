"""What speed.py times. Each takes a model, its tokenizer and rows, and gives a function that does the work.

For documents, that function returns each row's sentence scores, or None if it explains nothing.
"""

import numpy as np
import torch
from transformers import pipeline

import rationale_hf  # noqa: F401  (registers the task)


def stock(batch_size):
    def build(model, tokenizer, rows):
        predict = pipeline("text-classification", model=model, tokenizer=tokenizer, batch_size=batch_size)
        inputs = [stock_input(row, row["sentences"], tokenizer) for row in rows]
        return lambda: predict(inputs) and None

    return build


def stock_input(row, sentences, tokenizer):
    text = " ".join(sentences)
    return {"text": text, "text_pair": tokenizer.sep_token.join(row["query"])} if row.get("query") else text


def ours(method):
    def build(model, tokenizer, rows):
        extract = pipeline("evidence-extraction", model=model, tokenizer=tokenizer, method=method)
        extract(rows[0] if len(rows[0].get("sentences", ())) <= 9 else "Warm up.")  # nothing is kept between calls
        # Only the ranks are kept, as a run that writes its results away would do.
        return lambda: [[-unit["rank"] for unit in found[0]["units"]] for found in extract(iter(rows)) if found]

    return build


def _tokens(tokenizer, row):
    """The ids, the ids with the text masked, and each token's sentence (-1 for a special token)."""
    encoded = tokenizer(row["sentences"], is_split_into_words=True, return_tensors="pt")
    sentences = torch.tensor([-1 if index is None else index for index in encoded.word_ids()])
    return encoded.input_ids, encoded.input_ids.masked_fill(sentences >= 0, tokenizer.mask_token_id), sentences


def captum_integrated_gradients(model, tokenizer, rows):
    from captum.attr import LayerIntegratedGradients

    algorithm = LayerIntegratedGradients(lambda ids: model(ids).logits, model.get_input_embeddings())

    def explain(row):
        ids, masked, sentences = _tokens(tokenizer, row)
        with torch.no_grad():
            label = int(model(ids).logits.argmax())
        scores = algorithm.attribute(ids, masked, target=label, n_steps=50, internal_batch_size=5)[0].sum(-1).detach()
        return np.bincount(sentences + 1, scores)[1:].tolist()

    return lambda: [explain(row) for row in rows]


def captum_occlusion(model, tokenizer, rows):
    from captum.attr import FeatureAblation

    algorithm = FeatureAblation(lambda ids: model(ids).logits)

    @torch.no_grad()
    def explain(row):
        ids, masked, sentences = _tokens(tokenizer, row)
        groups = sentences.clamp(min=0)[None]  # special tokens equal their baseline, so need no group of their own
        # Every label's scores come from the same passes, so the prediction costs nothing more.
        scores = algorithm.attribute(ids, masked, feature_mask=groups)
        with_label = scores.view(model.config.num_labels, -1)[row["predicted"]]
        return [float(with_label[sentences == index][0]) for index in range(len(row["sentences"]))]

    return lambda: [explain(row) for row in rows]


def interpreto_occlusion(model, tokenizer, rows):
    from interpreto import Granularity, Occlusion

    explainer = Occlusion(model, tokenizer, granularity=Granularity.SENTENCE)
    # It splits sentences its own way, so its scores cannot be judged on ours.
    return lambda: explainer.explain([" ".join(row["sentences"]) for row in rows]) and None


def shap_partition(model, tokenizer, rows):
    import shap

    predict = pipeline("text-classification", model=model, tokenizer=tokenizer, top_k=None)
    explainer = shap.Explainer(shap.models.TransformersPipeline(predict), shap.maskers.Text(r"\n"))

    def explain(row):
        values = explainer(["\n".join(row["sentences"])], silent=True).values[0]
        return values[:, row["predicted"]].tolist()

    return lambda: [explain(row) for row in rows]


def transformers_interpret(**settings):
    def build(model, tokenizer, rows):
        from transformers_interpret import TokenClassificationExplainer

        explainer = TokenClassificationExplainer(model, tokenizer)
        return lambda: [explainer(row["text"], **settings) for row in rows] and None

    return build
