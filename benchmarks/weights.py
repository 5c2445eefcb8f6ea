"""Fit the weights that make a finding's score a probability, on the settling part of each corpus.

Copy "weights" from the figures to src/rationale_hf/findings/weights.json. Without --server, the language model's
weights stay as they are there.
"""

import random
from dataclasses import replace

import cohorts
from recipe import Recipe
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from rationale_hf import EvidenceExtractionPipeline, Server
from rationale_hf.clinical.mentions import ANSWERS
from rationale_hf.findings.weighing import features, reading, weights
from rationale_hf.pipeline import DEFAULT_MODEL, flow_of
from rationale_hf.text.document import Document

MENTIONS, REPORTS = 1200, 400  # the most that the NLI model reads of each corpus
READ_WHOLE = {"brain": 60}  # by the language model, which is slow


def opinions(extractor, texts, findings, **options):
    with flow_of(extractor, findings=findings, **options).session() as flow:
        return flow.predictor().opinions([(Document(text), list(flow.reader.findings)) for text in texts])


def of_cells(extractor, rows, **options):
    """A report's label says whether a mention was read rightly only if that mention gives the answer."""
    for run in cohorts.by_findings(rows):
        read = opinions(extractor, [row.text for row in run], run[0].findings, **options)
        right = (answer for row in run for answer in map(row.gold.get, row.findings))
        for (_, of_cell), gold in zip(read, right, strict=True):
            if deciding := min(of_cell, key=lambda opinion: ANSWERS.index(_answer(opinion)), default=None):
                if _answer(deciding) != "uncertain":
                    yield deciding, (_answer(deciding) == "present") == (gold in (True, "present"))
                elif isinstance(gold, str):
                    yield deciding, gold == "uncertain"


def of_mentions(extractor, mentions):
    for sentence, (start, end), gold in mentions:
        if any(map(str.isalpha, sentence[start:end])) and end - start < 200:
            ((_, of_cell),) = opinions(extractor, [sentence], {sentence[start:end]: {"exact": True}})
            for opinion in of_cell:
                if opinion.mention.span == (start, end) and reading(opinion.mention) in ANSWERS[:3]:
                    yield opinion, reading(opinion.mention) == gold


def _answer(opinion):
    return label if (label := reading(opinion.mention)) in ANSWERS else "not mentioned"


def examples(pairs):
    return [(features(opinion), right) for opinion, right in pairs]


def with_and_without_votes(pairs):
    pairs = list(pairs)
    return examples([*pairs, *((replace(opinion, vote=None), right) for opinion, right in pairs if opinion.vote)])


def fitted(rows):
    vectors = DictVectorizer()
    model = LogisticRegression(C=1.0, fit_intercept=False, max_iter=2000)
    model.fit(vectors.fit_transform([seen for seen, _ in rows]), [right for _, right in rows])
    return dict(zip(vectors.get_feature_names_out().tolist(), model.coef_[0].round(3).tolist(), strict=True))


def main():
    recipe = Recipe("weights", __doc__, server={"help": "an OpenAI-compatible server that holds a language model"})
    args, nli = recipe.args, recipe.extractor(DEFAULT_MODEL)

    def some(rows, most):
        chosen = random.Random(args.seed).sample(range(len(rows)), min(len(rows), recipe.size(most, 12)))
        return [rows[index] for index in sorted(chosen)]

    corpora = {
        "brain": cohorts.brain(args.data, "settling"),
        "chest": cohorts.chest(args.data, "settling"),
        "reports": cohorts.model_labelled(args.data, "settling", "reports"),
        "notes": cohorts.model_labelled(args.data, "settling", "notes"),
        "sentences": cohorts.model_labelled(args.data, "settling", "sentences"),
    }
    mentions = some(cohorts.maccrobat(args.data, "settling"), MENTIONS)
    rows = recipe.kept("mentions", lambda: with_and_without_votes(of_mentions(nli, mentions)))
    for name, corpus in corpora.items():
        rows += recipe.kept(name, lambda c=corpus: with_and_without_votes(of_cells(nli, some(c, REPORTS))))
    for name, count in READ_WHOLE.items() if args.server else ():
        language, sample = EvidenceExtractionPipeline(Server(args.server)), some(corpora[name], count)
        rows += recipe.kept(f"{name}, read whole", lambda m=language, s=sample: examples(of_cells(m, s)))
    recipe.stage("fit", lambda: {"examples": len(rows), "weights": weights() | fitted(rows)})


if __name__ == "__main__":
    main()
