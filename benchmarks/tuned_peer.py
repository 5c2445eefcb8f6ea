"""medspaCy with and without medspacy_rules.toml, and negspaCy, on the held-out part of three corpora."""

import json
import re
import subprocess
from pathlib import Path

import cohorts
import findings
import numpy as np
import openi
from recipe import Recipe

# The brain reports put words inside a term, as in "acute small infarcts", so the peers are offered each such phrase.
STROKE_PHRASE = re.compile(r"\b(?:hyper)?acute(?: [a-z-]+){0,5}? (?:infarct|ischemi|stroke)[a-z]*")
STROKE_SIGNS = ("diffusion restriction", "restricted diffusion", "recent infarct", "recent infarction")


def run(python, **job):
    command = [python, str(Path(__file__).with_name("peers.py"))]
    done = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout)


def chest(python, odd, even):
    output = findings.peers(python, odd, even)
    return {"versions": output["versions"], **{tool: even.figures(said) for tool, said in output["answers"].items()}}


def brain(python, settling, held_out):
    """With the name, our four terms and their plurals; and with the terms that are best on the settling part."""
    given = {term + end for term in (cohorts.STROKE, *cohorts.STROKE_TERMS) for end in ("", "s")}
    offered = given | {sign + end for sign in STROKE_SIGNS for end in ("", "s")}
    offered |= {phrase for text in settling.texts for phrase in STROKE_PHRASE.findall(text.lower())}
    figures = {"given terms": {}, "settled terms": {}}
    for tool, affirmed in run(python, texts=held_out.texts, terms=sorted(given))["affirmed"].items():
        figures["given terms"][tool] = held_out.figures([[bool(stated)] for stated in affirmed])
    for tool, affirmed in run(python, texts=settling.texts + held_out.texts, terms=sorted(offered))["affirmed"].items():
        terms = findings.best_terms(offered, affirmed, settling.gold[:, 0])
        said = [[not terms.isdisjoint(stated)] for stated in affirmed[len(settling.texts) :]]
        figures["settled terms"][tool] = held_out.figures(said) | {"terms": len(terms)}
    return figures


def maccrobat(python, mentions):
    said = run(python, mentions=[(sentence, span) for sentence, span, _ in mentions])["answers"]
    said["always present"] = ["present"] * len(mentions)
    gold = [answer for *_, answer in mentions]
    return {tool: {"mentions": len(gold), "right": int(np.equal(own, gold).sum())} for tool, own in said.items()}


def as_half(rows):
    return openi.Half([r.text for r in rows], [cohorts.STROKE], np.array([[r.gold[cohorts.STROKE]] for r in rows]))


def main():
    recipe = Recipe("tuned_peer", __doc__, peers={"help": "a Python that has medspacy and negspacy"})
    data, python, limit = recipe.args.data, recipe.args.peers, recipe.size(None, 12)
    if not python and not recipe.args.smoke:
        raise SystemExit("Give --peers, a Python that has medspacy and negspacy.")
    odd, even = openi.halves(data, limit).values()
    settling, held_out = (as_half(cohorts.brain(data, part)[:limit]) for part in cohorts.PARTS)
    mentions = cohorts.maccrobat(data, "held out")[:limit]
    recipe.stage("rows", lambda: {"chest": len(even.texts), "brain": len(held_out.texts), "MACCROBAT": len(mentions)})
    if python:
        recipe.stage("MACCROBAT", lambda: maccrobat(python, mentions))
        recipe.stage("chest", lambda: chest(python, odd, even))
        recipe.stage("brain", lambda: brain(python, settling, held_out))


if __name__ == "__main__":
    main()
