"""Which way of choosing evidence beats the paper's recipe on a corpus that had no say in the choice?"""

from functools import partial

import corpora
import docred
from paired import lead, summary
from recipe import Recipe

from rationale_hf.data.rows import as_rows
from rationale_hf.evaluation.scoring import outcome_of
from rationale_hf.pipeline import DEFAULT_MODEL, explainer_of
from rationale_hf.selection.case import Case
from rationale_hf.selection.prediction import to_prediction
from rationale_hf.selection.ranking import rank
from rationale_hf.selection.selectors import every, minimal, strong, sufficient
from rationale_hf.text.document import to_document


def judged_alone(case):
    """The better of the two strongest sentences, when each is read alone, goes first."""
    yield from rank(case, "strongest")
    readings = yield from case.ask([(unit,) for unit in case.order[:2]])
    if readings[-1].log_odds > readings[0].log_odds:
        case.order[:2] = case.order[1::-1]


def by(ranking):
    return partial(rank, ranking=ranking)


RECIPE = "the recipe"
LINES = {
    RECIPE: ("captum-deeplift", by("mean-absolute"), sufficient),
    "minimal": ("deeplift", by("strongest"), minimal),
    "minimal, sum": ("deeplift", by("sum"), minimal),
    "minimal, mean-absolute": ("deeplift", by("mean-absolute"), minimal),
    "minimal, judged alone": ("deeplift", judged_alone, minimal),
    "strong": ("deeplift", by("strongest"), strong),
    "strong, 0.7": ("deeplift", by("strongest"), partial(strong, share=0.7)),
    "all": ("deeplift", by("strongest"), every),
}


def claims(extractor, rows):
    """For each line and row, the claim's scores. Each method's attributions are computed once."""
    by_line = {name: [] for name in LINES}
    for row in rows:
        with explainer_of(extractor).session() as explainer:
            asked = {method: explainer.using(method=method) for method, *_ in LINES.values()}
            scored = {method: asking.predict([to_document(row)], ranked=True)[0][0] for method, asking in asked.items()}
            for name, (method, ranking, selector) in LINES.items():
                case = Case(*(getattr(scored[method], part) for part in ("claim", "attribution", "whole", "alpha")))
                explainer.advance([case], [ranking(case)])
                (verdict,) = explainer.verify([case], explainer.advance([case], [selector(case)]))
                by_line[name].append(outcome_of(row, [to_prediction(case, verdict, method, name)]).claims)
    return by_line


def figures(by_line):
    """A hollow answer passes on any text, so the leads are also given without those."""
    firm = [index for index, (claim,) in enumerate(by_line[RECIPE]) if not claim["hollow"]]
    lines = {name: summary(scores) | {"lead": lead(scores, by_line[RECIPE])} for name, scores in by_line.items()}
    for name, line in lines.items() if firm else ():
        line["lead where not hollow"] = lead(*([by_line[side][index] for index in firm] for side in (name, RECIPE)))
    return {"rows": len(by_line[RECIPE]), "lines": lines}


def left_out(tables):
    """For each corpus, the line whose smallest lead on the others is greatest, and its lead here."""
    leads = {
        name: {corpus: table["lines"][name]["lead"]["metrics"]["evidence_f1"] for corpus, table in tables.items()}
        for name in LINES
        if name != RECIPE
    }
    chosen = {}
    for corpus, table in tables.items():
        name = max(leads, key=lambda n: min(value for other, value in leads[n].items() if other != corpus))
        chosen[corpus] = {"chosen": name} | table["lines"][name]["lead"]
    return chosen


def main():
    only = {"nargs": "+", "metavar": "CORPUS"}
    recipe = Recipe(
        "ranking", __doc__ + " Run docred.py first, with the same --work, to have its model here.", only=only
    )
    args = recipe.args
    sources = {
        "fever": (corpora.NLI, corpora.fever, 150),
        "chest": (DEFAULT_MODEL, corpora.chest, 120),
        "movies": (corpora.SST2, corpora.movies, 80),
        "abstracts": (corpora.NLI, corpora.abstracts, 60),
    }
    if (trained := args.work / "docred" / "head").joinpath("README.md").exists():
        sources["docred"] = (trained, lambda data: list(map(docred.marked, docred.split(data, 0)[2])), 200)

    def measure(model, read, count):
        rows = list(as_rows(read(args.data)[: recipe.size(count, 1)]))
        return claims(recipe.extractor(model), rows)

    tables = {
        name: recipe.stage(name, lambda name=name: figures(recipe.kept(name, partial(measure, *sources[name]))))
        for name in args.only or sources
    }
    if not args.only:
        recipe.stage("left out", partial(left_out, tables))


if __name__ == "__main__":
    main()
