"""The rankings of `deeplift`'s scores against the paper's recipe, on the rows that are set apart for tuning."""

import corpora
import numpy as np
from recipe import Recipe

from rationale_hf.pipeline import explainer_of
from rationale_hf.selection.case import Case
from rationale_hf.selection.ranking import RANKINGS, rank
from rationale_hf.text.document import to_document
from rationale_hf.text.rows import overlaps

LINES = [("captum-deeplift", "mean-absolute", "sufficient"), *(("deeplift", name, "minimal") for name in RANKINGS)]


def evidence_f1(case, selection, row):
    gold = overlaps(case.claim.units, [(span["start"], span["end"]) for span in row["evidence"] or ()])
    return 2 * gold[list(selection.evidence)].sum() / (gold.sum() + len(selection.evidence))


def compare(extractor, rows):
    """Each method's attributions are computed once."""
    documents, figures = [to_document(row) for row in rows], {"rows": len(rows)}
    with explainer_of(extractor).session() as explainer:
        methods = {line[0] for line in LINES}
        scored = {method: explainer.using(method=method).predict(documents, ranked=True) for method in methods}
        for method, ranking, selector in LINES:
            cases = [Case(case.claim, case.attribution, case.whole, case.alpha) for case, *_ in scored[method]]
            explainer.advance(cases, [rank(case, ranking) for case in cases])
            selections = explainer.select(cases, selector)
            rests = explainer.read((case.claim, case.claim.without(case.top(2))) for case in cases)
            drops = [case.whole.probability - rest.probability for case, rest in zip(cases, rests, strict=True)]
            figures[f"{method}, {ranking}, {selector}"] = {
                "evidence_f1": float(np.mean(list(map(evidence_f1, cases, selections, rows)))),
                "comprehensiveness_at_2": float(np.mean(drops)),
            }
    return figures


def main():
    recipe = Recipe("ranking", __doc__)
    tables = {"movies": (corpora.SST2, corpora.movies, 60), "fever": (corpora.NLI, corpora.fever, 120)}
    for name, (model, read, count) in tables.items():
        rows = read(recipe.args.data, tuning=True)[: recipe.size(count, 1)]
        recipe.stage(name, lambda m=model, rows=rows: compare(recipe.extractor(m), rows))


if __name__ == "__main__":
    main()
