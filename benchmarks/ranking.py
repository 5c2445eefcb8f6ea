"""The rankings of `deeplift`'s scores against the paper's recipe, on the rows that are set apart for tuning.

It uses the engine's parts, so that each method's attributions are computed once. `--work` keeps them in a pickle.
"""

import pickle

import corpora
import numpy as np
from recipe import Recipe

from rationale_hf.explain import find_cases, rank_all
from rationale_hf.probe import Probe
from rationale_hf.selection.case import Case
from rationale_hf.selection.ranking import RANKINGS
from rationale_hf.selection.verifier import select
from rationale_hf.tasks import task_for
from rationale_hf.text.document import to_document
from rationale_hf.text.rows import overlaps

LINES = [("captum-deeplift", "mean-absolute", "sufficient"), *(("deeplift", name, "minimal") for name in RANKINGS)]


def evidence_f1(case, selection, row):
    gold = overlaps(case.claim.units, [(span["start"], span["end"]) for span in row["evidence"] or ()])
    return 2 * gold[list(selection.evidence)].sum() / (gold.sum() + len(selection.evidence))


def compare(extractor, rows, cache):
    runner, options = extractor._runner, extractor._options
    task, probe = task_for(runner.model, runner.layout, options), Probe(runner)

    def cases_of(method):
        found = find_cases(probe, task, [to_document(row) for row in rows], options.updated({"method": method}))
        return [own[0] for own in found]

    with runner.session():
        if not cache.exists():
            scores = {method: [case.attribution for case in cases_of(method)] for method in {line[0] for line in LINES}}
            cache.write_bytes(pickle.dumps((scores, probe._logits)))
        scores, probe._logits = pickle.loads(cache.read_bytes())
        plain, figures = cases_of("random"), {"rows": len(rows)}
        for method, ranking, selector in LINES:
            cases = [Case(c.claim, own, c.whole, c.alpha) for c, own in zip(plain, scores[method], strict=True)]
            rank_all(probe, cases, options.updated({"ranking": ranking}))
            selections = select(probe, cases, selector)
            rests = probe.read((case.claim, case.claim.without(case.top(2))) for case in cases)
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
        rows, cache = read(recipe.args.data, tuning=True)[: recipe.size(count, 1)], recipe.work / f"{name}.pkl"
        recipe.stage(name, lambda m=model, rows=rows, cache=cache: compare(recipe.extractor(m), rows, cache))


if __name__ == "__main__":
    main()
