"""Made-up files in the layout of the benchmarks' corpora. They can show that a script runs, and nothing more."""

import json
import random

from tests.support.reviewing import write_sheet

_COLUMNS = """Atelectasis Cardiomegaly Effusion Infiltration Mass Nodule Pneumonia Pneumothorax Consolidation Edema
Emphysema Fibrosis Pleural_Thickening Hernia"""
_PEOPLE, _TOWNS = ("Mira Holt", "Jonas Berg", "Ada Lund"), ("Oslo", "Lyon", "Porto")


def write_corpora(folder):
    for write in (_openi, _eraser, _docred, _tagged, _abstracts, _clinical):
        write(folder, random.Random(0))
    return folder


def _file(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return path


def _openi(folder, draw):
    reports, labels = [("uid", "findings", "impression", "Problems")], [("filename", *_COLUMNS.split())]
    for uid in range(1, 101):
        has = {name: draw.random() < 0.5 for name in ("Cardiomegaly", "Effusion")}
        sentences = [f"{'There is' if own else 'No'} {name.lower()}." for name, own in has.items()]
        reports.append((uid, " ".join([*sentences, f"A clip measures {uid} mm."]), "As above.", "Opacity"))
        labels.append((f"CXR{uid}", *(int(has.get(name, False)) for name in _COLUMNS.split())))
    write_sheet(_file(folder / "openi/indiana_reports.csv"), *reports)
    write_sheet(folder / "openi/openi_gld_std14.csv", *labels)
    _file(folder / "negex/Annotations-1-120-random.txt", "2\tcough\tNo cough.\tNegated\n4\tpain\tIn pain.\tAffirmed\n")


def _eraser(folder, draw):
    def split(path, pages):
        rows = []
        for number, (label, query, sentences) in enumerate(pages):
            name = f"{path.stem}{number}"
            _file(path.parent / "docs" / name, "\n".join(sentences))
            mark = {"docid": name, "start_token": 0, "end_token": 3, "start_sentence": 0, "end_sentence": 1}
            rows.append({"annotation_id": name, "classification": label, "query": query, "evidences": [[mark]]})
        _file(path, "".join(json.dumps(row) + "\n" for row in rows))

    def review(sentences):
        label, word = draw.choice([("POS", "superb"), ("NEG", "dull")])
        return label, "What is the sentiment of this review?", [f"scene {n} is {word} ." for n in range(sentences)]

    def page(year):
        person, town = draw.choice(_PEOPLE), draw.choice(_TOWNS)
        rest = [f"The house number {n} was built in {year} and has stood by the river ever since ." for n in range(4)]
        return "SUPPORTS", f"{person} lives in {town}.", [f"{person} lives in {town} .", *rest]

    split(folder / "eraser_movies/train.jsonl", [review(9) for _ in range(280)])
    split(folder / "eraser_movies/val.jsonl", [review(130)])
    split(folder / "eraser_fever/val.jsonl", [page(1900 + n) for n in range(60)])


def _docred(folder, draw):
    def document(title):
        person, town = draw.choice(_PEOPLE), draw.choice(_TOWNS)
        places = [(person, 0, [0, 2], "PER"), (town, 0, [5, 6], "LOC"), ("Bern", 1, [0, 1], "LOC")]
        return {
            "title": title,
            "sents": [f"{person} was born in {town} .".split(), ["Bern", "is", "far", "."], ["It", "rains", "."]],
            "vertexSet": [[dict(zip(("name", "sent_id", "pos", "type"), own, strict=True))] for own in places],
            "labels": [{"h": 0, "t": 1, "r": "P19", "evidence": [0]}, {"h": 1, "t": 2, "r": "P47", "evidence": [1]}],
        }

    for name in ("docred_hwe/dev_keys_new", "redocred/dev_revised", "redocred/test_revised"):
        _file(folder / f"{name}.json", json.dumps([document(f"{name} {number}") for number in range(6)]))


def _tagged(folder, draw):
    def sentences(numbers, trigger):
        words = "Aspirin B-Chemical,caused {},nausea B-Disease,in O,{} O,of O,them O,. O"
        return "".join(words.format(trigger, n).replace(" ", "\t").replace(",", "\n") + "\n\n" for n in numbers)

    _file(folder / "triggerner_bc5cdr/trigger_20.txt", sentences(range(90), "T-0").replace("B-Disease", "O"))
    for name in ("triggerner_bc5cdr/{}.txt", "ncbi_disease/conll/{}.tsv"):
        _file(folder / name.format("train"), sentences(range(100, 140), "O"))
        _file(folder / name.format("test"), sentences(range(200, 204), "O"))
    _file(folder / "triggerner_bc5cdr/dev.txt", sentences(range(300, 304), "O"))


def _abstracts(folder, draw):
    lines = [
        "1|t|Aspirin caused nausea.",
        "1|a|It soon passed.",
        "1 0 7 Aspirin Chemical C",
        "1 15 21 nausea Disease D",
    ]
    lines = [*lines[:2], *(line.replace(" ", "\t") for line in [*lines[2:], "1 CID C D"])]
    _file(folder / "bc5cdr/CDR_TestSet.PubTator.txt", "\n".join(lines) + "\n")


def _clinical(folder, draw):
    def lines(path, rows):
        _file(folder / path, "".join(json.dumps(row) + "\n" for row in rows))

    wordings = ["No diffusion restriction.", "There is an acute infarct."]
    strokes = [(number, number // 2 % 2) for number in range(1, 17)]
    lines(
        "brain_mri/reports.jsonl",
        ({"id": str(n), "text": wordings[has], "acute_ischemic_stroke": has} for n, has in strokes),
    )
    mention = {"sentence": "No fever today.", "start": 3, "end": 8}
    lines(
        "maccrobat/mentions.jsonl",
        ({"doc": str(n), "label": "absent" if n % 3 else "present"} | mention for n in range(8)),
    )
    lines("medcalc/notes.jsonl", ({"text": f"Case {n} has a fever. No cough.", "values": {}} for n in range(40)))
