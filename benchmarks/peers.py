"""Run negspaCy and medspaCy for findings.py, in an environment of their own: pip install medspacy negspacy

Reads {"texts", "terms"} as JSON. Writes, for each tool and text, the terms that it affirms at least once.
Arguments name the tools to run, which are both by default.
"""

import json
import sys
from importlib.metadata import version

import medspacy
import negspacy.negation  # noqa: F401  (registers "negex")
import spacy
from loguru import logger
from medspacy.ner import TargetRule


def negspacy_terms(texts, terms):
    language = spacy.blank("en")
    language.add_pipe("sentencizer")
    ruler = language.add_pipe("entity_ruler", config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": "FINDING", "pattern": term} for term in terms])
    language.add_pipe("negex")
    return {"negspaCy": [[e.text.lower() for e in doc.ents if not e._.negex] for doc in language.pipe(texts)]}


def medspacy_terms(texts, terms):
    language = medspacy.load()
    language.get_pipe("medspacy_target_matcher").add([TargetRule(term, "FINDING") for term in terms])
    flags = ("is_negated", "is_family", "is_hypothetical", "is_historical")
    stated = [[e for e in language(text).ents if not any(getattr(e._, flag) for flag in flags)] for text in texts]
    return {
        "medspaCy": [[e.text.lower() for e in spans] for spans in stated],
        "medspaCy, hedges left out": [[e.text.lower() for e in spans if not e._.is_uncertain] for spans in stated],
    }


if __name__ == "__main__":
    logger.remove()
    job = json.load(sys.stdin)
    tools, affirmed = {"negspacy": negspacy_terms, "medspacy": medspacy_terms}, {}
    for name in sys.argv[1:] or tools:
        affirmed |= tools[name](job["texts"], job["terms"])
    json.dump({"versions": {name: version(name) for name in tools}, "affirmed": affirmed}, sys.stdout)
