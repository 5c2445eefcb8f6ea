"""Findings from their bare names, on the held-out part of each corpus."""

from dataclasses import replace
from functools import cache

import cohorts
from recipe import Recipe

from rationale_hf.pipeline import DEFAULT_MODEL


def mentions(data):
    """How often the rules read one of MACCROBAT's mentions as its annotators did."""
    from rationale_hf.clinical.finder import Finder

    grammar, figures = Finder().grammar, {}
    for part in cohorts.PARTS:
        read = cohorts.maccrobat(data, part)
        right = sum(cohorts.as_stated(grammar.rule(sentence, span).label) == gold for sentence, span, gold in read)
        figures[part] = {"mentions": len(read), "right": right}
    return figures


def noticed(extractor, rows):
    """Of the diseases that an abstract words otherwise than by their name, how many have an answer, or else a doubt."""
    answers = zip(rows, cohorts.answered(extractor, rows, reader="rules"), strict=True)
    cells = [said for row, of_row in answers for name, said in of_row.items() if not row.gold[name]]
    return {
        "diseases": len({name for row in rows for name in row.gold}),
        "marked": sum(len(row.gold) for row in rows),
        "worded otherwise": len(cells),
        "answered": sum(label != "not mentioned" for label, *_ in cells),
        "only doubted": sum(label == "not mentioned" and doubted for label, _, doubted, _ in cells),
    }


def main():
    released = {"action": "store_true", "help": "the package is release ebd0be3, which has no `when` and no `reader`"}
    recipe = Recipe("meaning", __doc__, released=released)
    data, part, extractor = recipe.args.data, "held out", cache(recipe.extractor)
    corpora = {
        "brain, acute infarct": lambda: cohorts.brain(data, part, "acute infarct"),
        "brain, acute ischemic stroke": lambda: cohorts.brain(data, part),
        "brain, with terms": lambda: cohorts.brain(data, part, terms=cohorts.STROKE_TERMS),
        "pathology": lambda: cohorts.pathology(data, part),
        "reports": lambda: cohorts.model_labelled(data, part, "reports"),
        "described": lambda: cohorts.model_labelled(data, part, "described"),
        "notes": lambda: cohorts.model_labelled(data, part, "notes"),
        "reworded": lambda: cohorts.model_labelled(data, part, "reworded"),
        "protocol": lambda: cohorts.model_labelled(data, part, "protocol"),
        "criteria": lambda: cohorts.model_labelled(data, part, "criteria"),
        "narrated": lambda: cohorts.model_labelled(data, part, "narrated"),
        "Open-i headings": lambda: cohorts.headings(data, part),
    }

    def measured(corpus, **options):
        rows = corpus()[: recipe.size(None, 6)]
        if recipe.args.released:
            rows = [
                replace(r, findings={n: e if isinstance(e, list) else [] for n, e in r.findings.items()}) for r in rows
            ]
        return cohorts.figures(rows, cohorts.answered(extractor(DEFAULT_MODEL), rows, **options))

    for name, corpus in corpora.items():
        recipe.stage(name, lambda corpus=corpus: measured(corpus))
        if not recipe.args.released:
            recipe.stage(f"{name}, rules alone", lambda corpus=corpus: measured(corpus, reader="rules"))
    if not recipe.args.released:
        recipe.stage("MACCROBAT", lambda: mentions(data))
        recipe.stage("BC5CDR", lambda: noticed(extractor(DEFAULT_MODEL), cohorts.abstracts(data, recipe.size(3, 1))))


if __name__ == "__main__":
    main()
