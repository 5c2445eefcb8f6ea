"""A language model on the brain reports: as the reader, and as the source of terms for rules that have no lexicon."""

import csv
import random
from contextlib import contextmanager
from unittest.mock import patch

import cohorts
from recipe import Recipe

from rationale_hf import EvidenceExtractionPipeline, Server
from rationale_hf.clinical import knowledge
from rationale_hf.data.findings import load_findings
from rationale_hf.probe.nothing import NoModel
from rationale_hf_cli import main as command


@contextmanager
def without_lexicon():
    with patch.object(knowledge, "shipped", list):
        knowledge._compiled.cache_clear()
        yield
    knowledge._compiled.cache_clear()


def proposed(recipe, rows, loading):
    """The sheet that `rationale-hf terms` writes for the bare name, unedited."""
    source, sheet = recipe.work / "reports.csv", recipe.work / "findings.csv"
    with source.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["text"], *([row.text] for row in rows)])
    flags = ["--finding", cohorts.STROKE, "--sample", recipe.size(60, 2), "--output", sheet, "--overwrite", *loading]
    assert command(["terms", *map(str, (source, *flags))]) == 0
    return load_findings(sheet)[cohorts.STROKE]["terms"]


def main():
    server = {"help": "an OpenAI-compatible server that holds the model; without it, --model is loaded here"}
    recipe = Recipe("reading", __doc__, "HuggingFaceTB/SmolLM2-135M-Instruct", server=server)
    args, rules = recipe.args, EvidenceExtractionPipeline(NoModel(), findings=[cohorts.STROKE], reader="rules")
    held_out = cohorts.brain(args.data, "held out")

    def by_rules(rows):
        return cohorts.figures(rows, cohorts.answered(rules, rows))

    def recovered():
        loading = ["--model", args.model, *(["--server", args.server] if args.server else [])]
        with without_lexicon():
            terms = proposed(recipe, cohorts.brain(args.data, "settling"), loading)
            after = by_rules(cohorts.brain(args.data, "held out", terms=terms))
            return {"terms": terms, "before": by_rules(held_out), "after": after}

    def read():
        rows = random.Random(args.seed).sample(held_out, recipe.size(100, 2))
        model = (
            EvidenceExtractionPipeline(Server(args.server, args.model)) if args.server else recipe.extractor(args.model)
        )
        return cohorts.figures(rows, cohorts.answered(model, rows, reader="model")) | {"rules": by_rules(rows)}

    recipe.stage("terms, with no lexicon", recovered)
    recipe.stage("reader=model", read)


if __name__ == "__main__":
    main()
