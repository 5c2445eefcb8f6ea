"""Statements about whole FEVER pages: the default reading, and other models."""

import corpora
import numpy as np
from findings import CANDIDATE_MODELS
from recipe import Recipe

from rationale_hf.metrics.summary import intervals
from rationale_hf.pipeline import DEFAULT_MODEL, explainer_of
from rationale_hf.text.document import to_document
from rationale_hf.text.rows import overlaps


def with_intervals(**columns):
    def means(weights):
        return {name: float(np.average(values, weights=weights)) for name, values in columns.items()}

    rows = len(next(iter(columns.values())))
    return {"rows": rows, "metrics": means(np.ones(rows)), "intervals": intervals(means, rows, 0)}


def evidence_f1(prediction, row):
    units = [(unit["start"], unit["end"]) for unit in prediction["units"]]
    gold = overlaps(units, [(span["start"], span["end"]) for span in row["evidence"]])
    return (
        2 * gold[[unit["index"] for unit in prediction["evidence"]]].sum() / (gold.sum() + len(prediction["evidence"]))
    )


def explained(extractor, rows, **options):
    """`neutral` counts as wrong, since every claim is supported or refuted."""
    results = [prediction for (prediction,) in extractor(rows, **options)]
    return with_intervals(
        accuracy=[prediction["label"] == row["label"] for prediction, row in zip(results, rows, strict=True)],
        evidence_f1=list(map(evidence_f1, results, rows)),
        neutral=[prediction["label"] == "neutral" for prediction in results],
        shortlisted=["shortlist" in prediction["settings"] for prediction in results],
    )


def predicted(extractor, rows, **options):
    with explainer_of(extractor, **options).session() as explainer:
        cases = explainer.predict([to_document(row) for row in rows])
    return with_intervals(accuracy=[case.claim.label == row["label"] for (case,), row in zip(cases, rows, strict=True)])


def main():
    recipe = Recipe("statements", __doc__)
    tuning, rows = (corpora.fever(recipe.args.data, flag, whole=True)[: recipe.size(200, 2)] for flag in (True, False))
    recipe.stage("default", lambda: explained(recipe.extractor(DEFAULT_MODEL), rows))
    for model in CANDIDATE_MODELS[: recipe.size(None, 1)]:
        recipe.stage(f"tuning pages, {model}", lambda model=model: predicted(recipe.extractor(model), tuning))


if __name__ == "__main__":
    main()
