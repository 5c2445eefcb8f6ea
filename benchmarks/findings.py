"""Findings on Open-i and NegEx: the default, each of its parts, other models, and other tools."""

import csv
import json
import subprocess
from functools import cache
from itertools import product
from pathlib import Path

import corpora
import numpy as np
import openi
from recipe import Recipe

from rationale_hf.clinical.entries import MAX_TERM_CHARACTERS, exactly
from rationale_hf.clinical.finder import Finder
from rationale_hf.metrics.diagnostic import f1
from rationale_hf.pipeline import DEFAULT_MODEL, explainer_of
from rationale_hf.text.document import Document

CANDIDATE_MODELS = (DEFAULT_MODEL, "cross-encoder/nli-deberta-v3-small", corpora.NLI)
# The peers cannot tell "heart is normal" from "heart is enlarged", so they are also offered phrases that affirm.
ORGANS = ("heart", "heart size", "cardiac silhouette")
DEGREES = ("", "mildly ", "moderately ", "slightly ", "markedly ", "borderline ")
AFFIRMING = [
    *(
        f"{organ} {verb}{degree}{word}"
        for organ, verb, degree, word in product(ORGANS, ("is ", "remains ", ""), DEGREES, ("enlarged", "large"))
    ),
    *(f"{before} {organ}" for before, organ in product(("enlarged", "enlargement of the", "borderline"), ORGANS)),
]
WHOLE_REPORTS = 500  # each is read once for every finding, which is slow
SCORE_BINS = (0, 0.6, 0.8, 0.95, 1)


def ours(extractor, half, findings, **options):
    """Each cell's label, score and whether it has a doubt."""
    results = extractor(iter(half.texts), findings=findings, **options)
    return [
        [(prediction["label"], prediction["score"], bool(prediction["doubts"])) for prediction in row]
        for row in results
    ]


def positive(cells, labels=("present",)):
    return [[label in labels for label, *_ in row] for row in cells]


def described(half, cells):
    return {
        "present": half.figures(positive(cells)),
        "with uncertain": half.figures(positive(cells, ("present", "uncertain"))),
    }


def trust(half, cells):
    """Whether the errors are where the doubts and the scores say. An uncertain cell counts as a negative."""
    labels, scores, doubted = (np.array([[cell[part] for cell in row] for row in cells]).ravel() for part in range(3))
    wrong = (labels == "present") != half.gold.ravel()
    most_doubtful = np.lexsort((scores, ~doubted))[: round(0.02 * len(wrong))]
    bins = np.digitize(scores, SCORE_BINS) - 1
    calibration = {
        f"{label}, from {SCORE_BINS[index]}": {
            "cells": int(chosen_cells.sum()),
            "score": scores[chosen_cells].mean(),
            "right": 1 - wrong[chosen_cells].mean(),
        }
        for label in ("present", "absent", "not mentioned")
        for index in range(len(SCORE_BINS) - 1)
        if (chosen_cells := (labels == label) & (bins == index)).any()
    }
    return {
        "cells": len(wrong),
        "errors": int(wrong.sum()),
        "errors in the most doubtful 2%": int(wrong[most_doubtful].sum()),
        "cells with doubts": int(doubted.sum()),
        "errors with doubts": int(wrong[doubted].sum()),
        "uncertain cells": int((labels == "uncertain").sum()),
        "uncertain cells labelled positive": int(wrong[labels == "uncertain"].sum()),
        "calibration": calibration,
    }


def entailed(extractor, pairs):
    """The plain prediction for each distinct (text, statement)."""
    pairs, holding = sorted(set(pairs)), set()
    for first in range(0, len(pairs), 512):
        with explainer_of(extractor, shortlist=False).session() as explainer:
            cases = explainer.predict([Document(*pair) for pair in pairs[first : first + 512]])
        holding |= {
            pair for pair, (case,) in zip(pairs[first:], cases, strict=False) if case.claim.label == "entailment"
        }
    return holding


def whole_report(extractor, half):
    holding = entailed(extractor, [(text, f"There is {name}.") for text in half.texts for name in half.names])
    return [[(text, f"There is {name}.") in holding for name in half.names] for text in half.texts]


def mentions(half):
    finder = Finder(None, exactly(openi.CHEST))
    found = finder.find([finder.report(Document(text)) for text in half.texts], [half.names] * len(half.texts))
    return [list(named.values()) for named in found]


def without_rules(extractor, half):
    """The model reads each sentence that holds a term, word for word."""

    def question(text, name, mention):
        subject = name if mention.ruling.site else text[slice(*mention.span)].lower()
        return text[slice(*mention.statement.span)], f"There is {subject}."

    cells = [
        [[question(text, name, mention) for mention in cell] for name, cell in zip(half.names, row, strict=True)]
        for text, row in zip(half.texts, mentions(half), strict=True)
    ]
    holding = entailed(extractor, [pair for row in cells for cell in row for pair in cell])
    return [[not holding.isdisjoint(cell) for cell in row] for row in cells]


def peers(python, odd, even):
    """Each peer's answers on the even half, with the terms that give it the best F1 on the odd half."""
    offered = {}
    for name in odd.names:
        terms = [name, *openi.CHEST[name]["terms"], *AFFIRMING * (name == "cardiomegaly")]
        offered[name] = list(
            dict.fromkeys([*terms, *(term + "s" for term in terms), *["pneumothoraces"] * (name == "pneumothorax")])
        )
    # A longer match wins, which is how the peers honour the exceptions.
    blockers = [
        "subcutaneous emphysema",
        *(phrase + end for entry in openi.CHEST.values() for phrase in entry["except"] for end in ("", "s")),
    ]
    job = {
        "texts": odd.texts + even.texts,
        "terms": sorted({*blockers, *(t for terms in offered.values() for t in terms)}),
    }
    command = [python, str(Path(__file__).with_name("peers.py"))]
    output = json.loads(
        subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True).stdout
    )
    answers = {}
    for tool, affirmed in output["affirmed"].items():
        chosen = [best_terms(offered[name], affirmed, odd.gold[:, index]) for index, name in enumerate(odd.names)]
        answers[tool] = [[not terms.isdisjoint(stated) for terms in chosen] for stated in affirmed[len(odd.texts) :]]
    return {"versions": output["versions"], "answers": answers}


def best_terms(offered, affirmed, gold):
    """Starts from all of them, and drops the term whose loss helps most until none does."""

    def score(terms):
        said = np.array([not terms.isdisjoint(stated) for stated in affirmed[: len(gold)]])
        return f1(np.array([(said & gold).sum(), (said & ~gold).sum(), (~said & gold).sum(), 0])) or 0

    terms = set(offered)
    while len(terms) > 1 and score(fewer := max((terms - {t} for t in sorted(terms)), key=score)) > score(terms):
        terms = fewer
    return terms


def negex(extractor, data, limit):
    """The even rows. `absent` stands for Negated, and every other answer for Affirmed."""
    with (data / "negex" / "Annotations-1-120-random.txt").open(newline="") as file:
        rows = [row for row in csv.reader(file, delimiter="\t") if int(row[0]) % 2 == 0][:limit]
    gold = np.array([answer == "Negated" for *_, answer in rows])
    refused = np.array([len(concept) > MAX_TERM_CHARACTERS for _, concept, *_ in rows])
    said = ~gold  # a concept that is too long to be a finding's name counts as an error
    for index in np.flatnonzero(~refused):
        said[index] = extractor(rows[index][2], findings=[rows[index][1]])[0]["label"] == "absent"
    figures = openi.Half([], ["negated"], gold[:, None]).figures(said[:, None])
    return {"rows": len(rows), "refused": int(refused.sum()), "accuracy": (said == gold).mean(), **figures}


def main():
    recipe = Recipe("findings", __doc__, peers={"help": "a Python that has medspacy and negspacy"})
    args, limit = recipe.args, recipe.size(None, 12)
    odd, even = openi.halves(args.data, limit).values()
    terms, extractor = {name: openi.CHEST[name] for name in even.names}, cache(recipe.extractor)

    def kept(name, compute):
        """Answers that several stages need stay in --work."""
        path = recipe.work / f"{name}.json"
        if not path.exists():
            path.write_text(json.dumps(compute()))
        return json.loads(path.read_text())

    def beside(said):
        return even.figures(said) | {"ours is ahead by": even.lead(positive(default), said)}

    default = kept("default", lambda: ours(extractor(DEFAULT_MODEL), even, terms))
    recipe.stage(
        "terms", lambda: {"reports": len(even.texts), **described(even, default), "trust": trust(even, default)}
    )
    recipe.stage(
        "without the model", lambda: beside(positive(ours(extractor(DEFAULT_MODEL), even, terms, reader="rules")))
    )
    if args.peers:
        others = kept("peers", lambda: peers(args.peers, odd, even))
        recipe.stage(
            "peers", lambda: {"versions": others["versions"], **{t: beside(s) for t, s in others["answers"].items()}}
        )
    recipe.stage("bare names", lambda: described(even, ours(extractor(DEFAULT_MODEL), even, even.names)))
    recipe.stage("negex", lambda: negex(extractor(DEFAULT_MODEL), args.data, limit))
    recipe.stage("without the rules", lambda: beside(without_rules(extractor(DEFAULT_MODEL), even)))
    for model in CANDIDATE_MODELS[: recipe.size(None, 1)]:
        recipe.stage(
            f"odd half, without the rules, {model}",
            lambda model=model: odd.figures(without_rules(extractor(model), odd)),
        )
    first = even.part(range(min(WHOLE_REPORTS, len(even.texts))))
    recipe.stage(
        "whole report",
        lambda: {
            "reports": len(first.texts),
            **first.figures(whole_report(extractor(corpora.NLI), first)),
            "ours": first.figures(positive(default[:WHOLE_REPORTS])),
        },
    )


if __name__ == "__main__":
    main()
