"""Run negspaCy and medspaCy for the benchmarks, in an environment of their own: pip install medspacy negspacy

Reads JSON. For {"texts", "terms"} it writes, for each tool and text, the terms that it affirms at least once.
For {"mentions"}, each a sentence and a span, it writes each tool's answer for each.
Arguments name the tools to run, which are all by default.
"""

import json
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import medspacy
import negspacy.negation  # noqa: F401  (registers "negex")
import spacy
from loguru import logger
from medspacy.context import ConTextRule
from medspacy.ner import TargetRule


def with_negspacy(terms):
    language = spacy.blank("en")
    language.add_pipe("sentencizer")
    ruler = language.add_pipe("entity_ruler", config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": "FINDING", "pattern": term} for term in terms])
    language.add_pipe("negex")
    return language


def with_medspacy(terms, tuned=False):
    language, targets = medspacy.load(), [TargetRule(term, "FINDING") for term in terms]
    if tuned:
        added = tomllib.loads(Path(__file__).with_name("medspacy_rules.toml").read_text(encoding="utf-8"))
        targets += [TargetRule(t, "FINDING", pattern=p) for t in terms for p in added["targets"].get(t, ())]
        for category, directions in added["context"].items():
            rules = [ConTextRule(p, category, direction=way) for way, phrases in directions.items() for p in phrases]
            language.get_pipe("medspacy_context").add(rules)
    language.get_pipe("medspacy_target_matcher").add(targets)
    return language


def negspacy_terms(texts, terms):
    docs = with_negspacy(terms).pipe(texts)
    return {"negspaCy": [[e.text.lower() for e in doc.ents if not e._.negex] for doc in docs]}


def medspacy_terms(texts, terms):
    stated = _stated(with_medspacy(terms), texts)
    return {
        "medspaCy": [[e.text.lower() for e in spans] for spans in stated],
        "medspaCy, hedges left out": [[e.text.lower() for e in spans if not e._.is_uncertain] for spans in stated],
    }


def tuned_terms(texts, terms):
    stated = _stated(with_medspacy(terms, tuned=True), texts)
    return {"medspaCy, tuned": [[e._.target_rule.literal for e in spans if not e._.is_uncertain] for spans in stated]}


def _stated(language, texts):
    flags = ("is_negated", "is_family", "is_hypothetical", "is_historical")
    return [[e for e in language(text).ents if not any(getattr(e._, flag) for flag in flags)] for text in texts]


def answers(mentions):
    """History and another person's finding count as present, as they do in cohorts.maccrobat."""

    def read(language, sentence, span):
        doc = language.make_doc(sentence)
        doc.ents = [doc.char_span(*span, "FINDING", alignment_mode="expand")]
        return language(doc).ents[0]._

    def by_context(marks):
        return "absent" if marks.is_negated else "uncertain" if marks.is_uncertain else "present"

    tools = {
        "negspaCy": (with_negspacy([]), lambda marks: "absent" if marks.negex else "present"),
        "medspaCy": (with_medspacy([]), by_context),
        "medspaCy, tuned": (with_medspacy([], tuned=True), by_context),
    }
    return {tool: [answer(read(language, *m)) for m in mentions] for tool, (language, answer) in tools.items()}


if __name__ == "__main__":
    logger.remove()
    job = json.load(sys.stdin)
    output = {"versions": {name: version(name) for name in ("negspacy", "medspacy")}, "affirmed": {}}
    if "mentions" in job:
        output["answers"] = answers(job["mentions"])
    else:
        tools = {"negspacy": negspacy_terms, "medspacy": medspacy_terms, "tuned": tuned_terms}
        for name in sys.argv[1:] or tools:
            output["affirmed"] |= tools[name](job["texts"], job["terms"])
    json.dump(output, sys.stdout)
