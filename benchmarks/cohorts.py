"""Reports with the right answer for each finding. Each corpus has a settling part and a held-out one."""

import csv
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import openi

from rationale_hf.metrics.diagnostic import diagnostic, outcomes

PARTS = {"settling": 1, "held out": 0}  # the parity of a report's id
STROKE = "acute ischemic stroke"
STROKE_TERMS = ["acute infarct", "acute infarction", "acute ischemia", "acute stroke"]
# Open-i's commonest headings beyond the `chest` list that name one disease or sign. That leaves out anatomy, devices,
# "Markings", "Density", "Thickening" and "Granuloma", which is used only where no narrower heading fits.
HEADINGS = {
    "Opacity": "opacity",
    "Calcinosis": "calcinosis",
    "Calcified Granuloma": "calcified granuloma",
    "Cicatrix": "cicatrix",
    "Atherosclerosis": "atherosclerosis",
    "Airspace Disease": "airspace disease",
    "Deformity": "deformity",
    "Granulomatous Disease": "granulomatous disease",
    "Scoliosis": "scoliosis",
    "Fractures, Bone": "bone fractures",
    "Osteophyte": "osteophyte",
    "Pulmonary Congestion": "pulmonary congestion",
    "Spondylosis": "spondylosis",
    "Pulmonary Disease, Chronic Obstructive": "chronic obstructive pulmonary disease",
    "Hernia, Hiatal": "hiatal hernia",
}
PATHOLOGY = {
    "lymphovascular_invasion": "lymphovascular invasion",
    "perineural_invasion": "perineural invasion",
    "dcis_present": "DCIS",
}


@dataclass(frozen=True)
class Row:
    text: str
    findings: dict
    gold: dict  # for each finding, its answer; or True or False, where the labels say only whether it is present


def brain(data, part, name=STROKE, terms=()):
    reports = _lines(data / "brain_mri" / "reports.jsonl")
    own = (report for report in reports if int(report["id"]) % 2 == PARTS[part])
    return [Row(r["text"], {name: list(terms)}, {name: bool(r["acute_ischemic_stroke"])}) for r in own]


def chest(data, part):
    half = openi.halves(data)["odd" if PARTS[part] else "even"]
    findings = {name: openi.CHEST[name] for name in half.names}
    answers = (dict(zip(half.names, gold.tolist(), strict=True)) for gold in half.gold)
    return [Row(text, findings, gold) for text, gold in zip(half.texts, answers, strict=True)]


def headings(data, part):
    """Reports that nobody indexed are left out."""
    with (data / "openi" / "indiana_reports.csv").open(newline="", encoding="utf-8") as file:
        reports = [row for row in csv.DictReader(file) if int(row["uid"]) % 2 == PARTS[part]]
    rows = []
    for report in reports:
        text = "\n\n".join(f"{column}: {report[column]}" for column in ("findings", "impression") if report[column])
        given = {heading.strip() for heading in report["Problems"].split(";")}
        if text and "No Indexing" not in given:
            rows.append(Row(text, {n: [] for n in HEADINGS.values()}, {n: h in given for h, n in HEADINGS.items()}))
    return rows


def pathology(data, part):
    """Each report is asked the yes-or-no questions that have a label. Their lines are split as ids are."""
    reports = _lines(data / "tcga_pathology" / "reports.jsonl")[1 - PARTS[part] :: 2]
    labels = [
        {name: r["answers"][key] for key, name in PATHOLOGY.items() if r["answers"].get(key) is not None}
        for r in reports
    ]
    return [Row(r["text"], {name: [] for name in gold}, gold) for r, gold in zip(reports, labels, strict=True) if gold]


def labelled(data, name):
    """The rows of a file in labelled/. Each has a text that a model wrote, or points to one that the corpora may have:
    a note of MedCalc-Bench by its line number, or a pathology report by its id."""
    rows = _lines(Path(__file__).with_name("labelled") / f"{name}.jsonl")
    texts = {}
    if any("note" in row for row in rows):
        texts |= {line: note["text"] for line, note in enumerate(_lines(data / "medcalc" / "notes.jsonl"), 1)}
    if any("report" in row for row in rows):
        texts |= {report["id"]: report["text"] for report in _lines(data / "tcga_pathology" / "reports.jsonl")}
    rows = ({"text": texts.get(row.get("note") or row.get("report"))} | row for row in rows)
    return [row for row in rows if row["text"]]


def model_labelled(data, part, kind):
    return [
        Row(
            row["text"],
            {name: [] for name in row["now"]} | {name: {"when": "ever"} for name in row["ever"]},
            row["now"] | row["ever"],
        )
        for row in labelled(data, f"{kind}_{part.replace(' ', '_')}")
    ]


def maccrobat(data, part):
    """Each mention's sentence, span and answer. History and another person's finding count as present."""
    mentions = (m for m in _lines(data / "maccrobat" / "mentions.jsonl") if int(m["doc"]) % 2 == PARTS[part])
    return [(m["sentence"], (m["start"], m["end"]), as_stated(m["label"])) for m in mentions]


def abstracts(data, least=3):
    """BC5CDR's test abstracts, each with the diseases that people marked in it, by their commonest wording.

    A disease must stand in `least` abstracts. Its answer is whether the abstract has that very wording.
    """
    texts, wordings = defaultdict(str), defaultdict(set)
    for line in (data / "bc5cdr" / "CDR_TestSet.PubTator.txt").read_text(encoding="utf-8").splitlines():
        if len(fields := line.split("\t")) == 6 and fields[4] == "Disease" and fields[5] != "-1":
            wordings[fields[5]].add((fields[0], fields[3]))
        elif len(fields) == 1 and line:
            number, _, text = line.split("|", 2)
            texts[number] += f"{text} "
    marked = defaultdict(set)
    for pairs in wordings.values():
        counts = Counter(words.lower() for _, words in sorted(pairs) if words[1:].islower())
        numbers = {number for number, _ in pairs}
        for number in numbers if counts and len(numbers) >= least else ():
            marked[number].add(counts.most_common(1)[0][0])
    return [
        Row(texts[n], {name: {"when": "ever"} for name in sorted(names)}, {m: m in texts[n].lower() for m in names})
        for n, names in sorted(marked.items())
    ]


def as_stated(label):
    return {"past": "present", "other person": "present", "asked": "uncertain"}.get(label, label)


def by_findings(rows):
    """Runs of rows that ask for the same findings."""
    return [list(run) for _, run in groupby(rows, lambda row: row.findings)]


def answered(extractor, rows, **options):
    """For each row, each cell's label, score, whether it has a doubt and whether it is verified."""
    return [
        {p["query"]: (p["label"], p["score"], bool(p["doubts"]), p["verified"]) for p in predictions}
        for run in by_findings(rows)
        for predictions in extractor((row.text for row in run), findings=run[0].findings, **options)
    ]


def figures(rows, answers):
    """F1 for `present` over all cells, and whether the doubts and the scores say where the errors are."""
    cells = [
        (number, name, *said, row.gold[name])
        for number, row in enumerate(rows)
        for name, said in answers[number].items()
    ]
    report, name, label, score, doubted, verified, gold = zip(*cells, strict=True)
    said, true = np.equal(label, "present"), np.array([answer in (True, "present") for answer in gold])
    by_cell, counts = outcomes(said, true, np.ones_like(said)), np.zeros((len(rows), 4))
    np.add.at(counts, list(report), by_cell)
    wrong, doubted, score = said != true, np.array(doubted), np.array(score)
    each = {
        n: diagnostic(by_cell[np.equal(name, n)].sum(0, keepdims=True))["metrics"]["f1"] for n in dict.fromkeys(name)
    }
    bins = {"below 0.8": score < 0.8, "0.8 to 0.95": (score >= 0.8) & (score < 0.95), "from 0.95": score >= 0.95}
    return diagnostic(counts) | {
        "reports": len(rows),
        "cells": len(cells),
        "errors": int(wrong.sum()),
        "errors with doubts": int(wrong[doubted].sum()),
        "cells with doubts": int(doubted.sum()),
        "present and not verified": int((said & ~np.array(verified)).sum()),
        "present, by score": {
            title: {"cells": int(chosen.sum()), "score": score[chosen].mean(), "right": true[chosen].mean()}
            for title, within in bins.items()
            if (chosen := said & within).any()
        },
        **({"each": each} if len(each) <= len(HEADINGS) else {}),
    }


def _lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
