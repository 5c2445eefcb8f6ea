"""Language models and question answering on FEVER: the default method beside ContextCite's, and given evidence."""

import json
import random
import time
import warnings

import corpora
from recipe import Recipe
from statements import with_intervals

from rationale_hf import methods
from rationale_hf.pipeline import DEFAULT_MODEL, explainer_of
from rationale_hf.selection.prediction import to_prediction
from rationale_hf.text.document import to_document

PROMPT = {"prompt": "{text}\n\nIs it true that {query} Answer Yes or No.", "candidate_labels": ["Yes", "No"]}
YES_NO = {"entailment": "Yes", "contradiction": "No"}
# Each model's options, and its names for FEVER's labels. The claim is the question of a model that answers questions.
MODELS = {
    "google/flan-t5-base": (PROMPT, YES_NO),
    "HuggingFaceTB/SmolLM2-360M-Instruct": (PROMPT, YES_NO),
    "distilbert/distilbert-base-cased-distilled-squad": ({}, {}),
    DEFAULT_MODEL: ({"shortlist": False}, {name: name for name in YES_NO}),
}
MOST_WORDS = 180  # of a page, since the peer reads each many times
FULL_SAMPLE = 6  # sentences; a shorter page has fewer than 64 subsets, and LIME reads each of those once


def pages(data, tuning=False):
    return [row for row in corpora.fever(data, tuning) if corpora.words(row) <= MOST_WORDS]


def timed(explainer, row):
    """The case and its cost, with the prediction, for an explainer that knows nothing yet."""
    started = time.process_time()
    ((case,),) = explainer.predict([to_document(row)], ranked=True)
    return case, {
        "top": case.order[0],
        "seconds": time.process_time() - started,
        "passes": explainer.tokens / case.claim.size,
    }


def default(explainer, row, names):
    case, cost = timed(explainer, row)
    return cost | {"label": [case.claim.label, case.claim.entity], "fell back": case.attribution.method is not None}


def peers(explainer, row, names):
    """Leave-one-out reuses LIME's readings, so it has a count of passes and no time."""
    explainer = explainer.using(method=methods.Lime(64))
    case, cost = timed(explainer, row)
    claim = case.claim
    erased = [claim.without([unit]) for unit in claim.everything]
    return cost | {
        "label": [claim.label, claim.entity],
        "lost": [
            case.whole.probability - reading.probability for reading in explainer.read((claim, k) for k in erased)
        ],
        "leave-one-out passes": 1 + sum(len(row) for keep in erased for row in claim.rows_for(keep)) / claim.size,
        "given": given(explainer, row, names),
    }


def given(explainer, row, names):
    """FEVER's evidence, and as many other sentences, each quoted in support of the right label."""
    sentences = corpora.sentences_of(row)
    gold = [i for i, u in enumerate(row["units"]) if any(u["start"] <= s["start"] < u["end"] for s in row["evidence"])]
    others = [index for index in range(len(sentences)) if index not in gold]
    drawn = random.Random(row["id"]).sample(others, min(len(gold), len(others)))
    asking, predictions = explainer.using(select="given", labels=names.get(row["label"])), []
    for indices in (gold, drawn):
        (cases,) = asking.predict([to_document(row | {"evidence": [sentences[index] for index in indices]})])
        (verdict,) = asking.verify(cases, asking.select(cases))
        predictions.append(to_prediction(cases[0], verdict, "", "given"))
    supported, other = (prediction["scores"]["evidence_only"] for prediction in predictions)
    return {
        "told apart": (supported > other) + (supported == other) / 2,
        "own evidence verified": predictions[0]["verified"],
        "other sentences verified": predictions[1]["verified"],
        "label holds": cases[0].whole.holds,
    }


def each_claim(recipe, name, rows, work):
    """Each claim's figures are kept as they come, so that a stopped run goes on."""
    options, names = MODELS[name]
    extractor = recipe.extractor(name, **options)
    path = recipe.work / f"{name.rpartition('/')[2]}, {work.__name__}.jsonl"
    path.touch()
    for row in rows[len(path.read_text().splitlines()) :]:
        with explainer_of(extractor).session() as explainer, warnings.catch_warnings(action="ignore"):
            figures = work(explainer, row, names)
        with path.open("a") as file:
            print(json.dumps(figures), file=file)
    return list(map(json.loads, path.read_text().splitlines()))


def summary(claims):
    return with_intervals(**{key: [claim[key] for claim in claims] for key in claims[0]})


def compared(ours, theirs):
    lost = theirs["lost"]
    return {
        "sentences": len(lost),
        "same claim": ours["label"] == theirs["label"],
        "fell back": ours["fell back"],
        "default lost": lost[ours["top"]],
        "contextcite lost": lost[theirs["top"]],
        "leave-one-out lost": max(lost),
        "random lost": sum(lost) / len(lost),
        "lead over contextcite": lost[ours["top"]] - lost[theirs["top"]],
        **{
            f"{who} {cost}": side[cost]
            for who, side in (("default", ours), ("contextcite", theirs))
            for cost in ("seconds", "passes")
        },
        "leave-one-out passes": theirs["leave-one-out passes"],
    }


def measure(recipe, name, rows):
    if name == DEFAULT_MODEL:
        return {"given": summary(each_claim(recipe, name, rows, given))}
    theirs = each_claim(recipe, name, rows, peers)
    claims = list(map(compared, each_claim(recipe, name, rows, default), theirs))
    longer = [claim for claim in claims if claim["sentences"] >= FULL_SAMPLE] or claims
    exact = [claim for claim in longer if not claim["fell back"]] or longer
    parts = {"all": claims, "longer pages": longer, "longer pages, no fallback": exact}
    return {part: summary(scores) for part, scores in (parts | {"given": [c["given"] for c in theirs]}).items()}


def main():
    recipe = Recipe("language_models", __doc__, only={"choices": MODELS, "help": "measure this model alone"})
    rows = pages(recipe.args.data)[: recipe.size(200, 1)]
    for name in [recipe.args.only] if recipe.args.only else list(MODELS)[recipe.size(0, 2) :]:
        recipe.stage(name, lambda name=name: measure(recipe, name, rows))


if __name__ == "__main__":
    main()
