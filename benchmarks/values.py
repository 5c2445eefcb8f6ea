"""Numbers and choices, read by the rules: scanned pathology reports, and measures in case notes.

Each corpus is split by a hash of the text. The rules were settled on one part, and `--part held-out` is reported.
"""

import hashlib
import json
import math
import re
import subprocess
import sys
import time
import timeit
from collections import Counter
from functools import partial
from pathlib import Path

from cohorts import labelled
from recipe import Recipe

from rationale_hf import EvidenceExtractionPipeline
from rationale_hf.data.findings import load_findings
from rationale_hf.metrics import diagnostic
from rationale_hf.probe.nothing import NoModel
from rationale_hf.review.store import Decision, Store
from rationale_hf.runs.identity import Key, digest_of

PATHOLOGY = {
    "side": "cancer_laterality",
    "tumour size": "tumor_size",
    "grade": "grade",
    "T category": "pt_category",
    "N category": "pn_category",
}
# The corpus's spellings that are no unit.
UNITS = {"degrees celsisus": "°C", "degrees fahreinheit": "°F"}
# The files in labelled/.
STUDIES = {
    "other cancers and notes": "values",
    "nineteen cancers": "values_cancers",
    "further columns of the pathology reports": "values_pathology",
    "further columns of the case notes": "values_notes",
}
TOLERANCE = 0.01
# A process's peak memory is never less than its parent's was, so a small process starts the one that is measured.
MEASURED = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(*resource.getrusage(resource.RUSAGE_CHILDREN)[:3])"""


def rows_of(path, part):
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [row for row in rows if hashlib.sha256(row["text"].encode()).digest()[0] % 2 == (part == "held-out")]


def extractor(findings):
    return EvidenceExtractionPipeline(NoModel(), findings=findings, reader="rules")


def share(outcomes):
    return diagnostic.share(list(outcomes))


def is_right(said, right):
    if said is None or right is None:
        return said is right
    return (
        math.isclose(said, right, rel_tol=TOLERANCE) if isinstance(said, float) else said.lower() == str(right).lower()
    )


def cell(row, name, prediction, right):
    said = prediction["value"] and prediction["value"]["value"]
    return {"row": row, "name": name, "said": said, "right": right, "ok": is_right(said, right), "of": prediction}


def doubts(cells):
    return {
        "errors with a doubt": share(bool(c["of"]["doubts"]) for c in cells if not c["ok"]),
        "cells with a doubt": share(bool(c["of"]["doubts"]) for c in cells),
        "right where there is no doubt": share(c["ok"] for c in cells if not c["of"]["doubts"]),
        "values that are verified": share(c["of"]["verified"] for c in cells if c["said"] is not None),
    }


def pathology_cells(rows):
    findings = {name: entry for name, entry in load_findings("pathology").items() if name in PATHOLOGY}
    for row, predictions in zip(rows, extractor(findings)([row["text"] for row in rows]), strict=True):
        for prediction in predictions:
            if (key := PATHOLOGY[prediction["query"]]) in row["answers"]:
                yield cell(row, prediction["query"], prediction, row["answers"][key])


def is_written(c):
    """Whether the label's category is in the text, letter and all. The pattern is wider than the reader's."""
    if not c["right"]:
        return False
    letter, number, part = c["right"][0].upper(), c["right"][1], c["right"][2:]
    number = {"0": "[0Oo]", "1": "[1Il]"}.get(number, f"(?i:{number})")
    before = r"(?:(?<![A-Za-z])|(?<=[pPcy])|(?<=\d[a-dA-D]))"
    stage = r"(?=[0-9]|(?<=[pc].)|(?<=T\d.)|(?<=T\d..)|(?<=T\d...)|(?<=T\d....)|.\W*p?M)"  # "NO" alone is a word
    return bool(re.search(rf"{before}{letter}{stage} ?{number} ?(?i:{part})", c["row"]["text"]))


def names_no_category(c):
    letter = c["name"][0]
    written = rf"(?:(?<![A-Za-z])|[pc]|(?<=\d[a-d])){letter}(?:[0-4]|(?<=p.) ?[0-4OIl])|T[1-4l][a-d]?\W*{letter}O"
    return not re.search(written, c["row"]["text"])


def pathology(rows):
    cells, figures, counted = list(pathology_cells(rows)), {}, []
    for name, key in PATHOLOGY.items():
        own = [c for c in cells if c["name"] == name and c["right"] is not None]
        subsets = {name: own}
        if name.endswith("category"):
            subsets = {f"{name}, all": own, f"{name}, where written": list(filter(is_written, own))}
        for title, subset in subsets.items():
            theirs = (str(c["row"]["gpt_oss_20b"].get(key)) == str(c["right"]) for c in subset)
            figures[title] = {"ours": share(c["ok"] for c in subset), "gpt-oss-20b": share(theirs)}
        counted += subset
        if name.endswith("category"):
            main = (str(c["said"]).lower()[:2] == c["right"][:2] for c in own if not names_no_category(c))
            figures[f"{name}, the digit alone, where any is written"] = {"ours": share(main)}
    empty = [c for c in cells if c["right"] is None]
    unwritten = [c for c in cells if c["name"].endswith("category") and names_no_category(c)]
    return figures | {
        "claimed where the label is empty": share(c["said"] is not None for c in empty),
        "claimed where no category is written": share(c["said"] is not None for c in unwritten),
        **doubts(counted + empty),
    }


def medcalc_cells(rows, names):
    """Each measure goes by the corpus's own name for it, in the unit of its label, with no terms."""
    for row in rows:
        values = {name: value for name, value in row["values"].items() if name in names}
        findings = {name: {"unit": UNITS.get(unit, unit)} for name, (_, unit) in values.items()}
        for prediction in extractor(findings)(row["text"]) if findings else ():
            yield cell(row, prediction["query"], prediction, values[prediction["query"]][0])


def commonest(path):
    rows = [row for part in ("settling", "held-out") for row in rows_of(path, part)]
    return [name for name, _ in Counter(name for row in rows for name in row["values"]).most_common(10)]


def medcalc(rows, names):
    cells = list(medcalc_cells(rows, names))
    by_name = {name: share(c["ok"] for c in cells if c["name"] == name) for name in names}
    return {"all": share(c["ok"] for c in cells), "measures": by_name, **doubts(cells)}


def varied(rows):
    """Model-labelled texts, each with its study's own columns."""
    read = ((row, p) for row in rows for p in extractor(row["findings"])(row["text"]))
    cells = [cell(row, p["query"], p, row["answers"][p["query"]]) for row, p in read]
    return {
        "all": share(c["ok"] for c in cells),
        "claimed where none is stated": share(c["said"] is not None for c in cells if c["right"] is None),
        **doubts(cells),
    }


def brain(path):
    """Held-out reports that name T1, T2 or enhancement. Where one gives several values, each is labelled as right."""
    lines = Path(__file__).with_name("labelled") / "values_brain_held_out.jsonl"
    labels = {row["id"]: row["answers"] for row in map(json.loads, lines.read_text(encoding="utf-8").splitlines())}
    rows = [row for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()) if row["id"] in labels]
    cells = []
    for row, predictions in zip(rows, extractor("brain-features")([row["text"] for row in rows]), strict=True):
        for p in (p for p in predictions if p["query"] in labels[row["id"]]):
            right, said = labels[row["id"]][p["query"]], p["value"] and p["value"]["value"]
            cells.append(cell(row, p["query"], p, said if said in right else right[0]))
    stated = [c for c in cells if c["right"] is not None]
    names = dict.fromkeys(c["name"] for c in cells)
    return {
        "where stated": share(c["ok"] for c in stated),
        "columns, where stated": {name: share(c["ok"] for c in stated if c["name"] == name) for name in names},
        "claimed where none is stated": share(c["said"] is not None for c in cells if c["right"] is None),
        **doubts(cells),
    }


def unrelated(texts):
    """Case notes that name no tumour state none of a pathology report's values, but perhaps some other grade."""
    findings = {name: entry for name, entry in load_findings("pathology").items() if name in PATHOLOGY}
    texts = [text for text in texts if not re.search(r"(?i)tumou?r|oma\b|cancer|mass|lesion|neoplas|malignan", text)]
    return share(p["value"] is not None for predictions in extractor(findings)(texts) for p in predictions)


def cost(texts):
    """Seconds of processor time for one column. Each gets a new reader, so none profits from another's memory."""
    listed = {name: entry for name, entry in load_findings("pathology").items() if name in PATHOLOGY}
    alike = {
        f"finding with the terms of {name}": {e["terms"][0]: e["terms"]} for name, e in listed.items() if e["terms"]
    }
    plain = {"finding": {"carcinoma": []}, "lymphovascular invasion": {"lymphovascular invasion": []}}
    columns = plain | alike | {name: {name: entry} for name, entry in listed.items()}
    runs = {name: partial(extractor(findings), texts) for name, findings in columns.items()}
    # The least of five rounds. `timeit` holds back the collection of garbage, which can take as long as a whole run.
    rounds = [
        {name: timeit.timeit(run, timer=time.process_time, number=1) for name, run in runs.items()} for _ in range(5)
    ]
    seconds = {name: min(times[name] for times in rounds) for name in runs}
    return {"seconds": seconds, "against a finding": {name: s / seconds["finding"] for name, s in seconds.items()}}


def fold(work, count):
    """The peak memory of `review --patients`, with three columns, two reports a patient and a thousand decisions."""
    findings = load_findings({"cyst": [], "size": {"terms": ["mass"], "unit": "mm"}, "pulse": {"unit": "/min"}})
    text = "A 2 cm mass. No cyst. Pulse 70 bpm."
    predictions, results = json.dumps(extractor(findings)(text)), work / "cohort.jsonl"
    about = {"about": {"findings": findings, "digest": "made up", "version": "0", "rows": count}}
    Store(results).path.unlink(missing_ok=True)
    with results.open("w") as file:
        for row in range(count):
            cells = {"patient": row % (count // 2), "day": f"{2000 + row % 23}-03-{1 + row % 28:02}"}
            line = {"format": 1, "id": f"r{row}", "text": f"{text} {row}", "columns": cells} | ({} if row else about)
            file.write(f'{json.dumps(line)[:-1]}, "predictions": {predictions}}}\n')
    keys = (Key(f"r{row}", digest_of(f"{text} {row}"), "finding:size") for row in range(0, count, 1000))
    Store(results).add(Decision(key, "someone", "import", "present: 30 mm") for key in keys)
    flags = ["--patients", work / "patients.csv", "--patient-column", "patient", "--date-column", "day", "--overwrite"]
    review = [sys.executable, "-m", "rationale_hf", "review", results, *flags]
    said = subprocess.run([sys.executable, "-c", MEASURED, *review], check=True, stdout=subprocess.PIPE, text=True)
    user, system, kilobytes = map(float, said.stdout.splitlines()[-1].split())
    results.unlink()
    return {"reports": count, "megabytes": kilobytes / 1024, "seconds": user + system}


if __name__ == "__main__":
    recipe = Recipe("values", __doc__, part={"choices": ("settling", "held-out"), "default": "held-out"})
    data, part, most = recipe.args.data, recipe.args.part, recipe.size(1000, 6)
    reports = rows_of(data / "tcga_pathology" / "reports.jsonl", part)[:most]
    notes = rows_of(data / "medcalc" / "notes.jsonl", part)[:most]
    recipe.stage("pathology", lambda: pathology(reports))
    recipe.stage("medcalc", lambda: medcalc(notes, commonest(data / "medcalc" / "notes.jsonl")))
    for title, file in STUDIES.items():
        recipe.stage(title, lambda file=file: varied(labelled(data, f"{file}_{part.replace('-', '_')}")[:most]))
    if part == "held-out" and not recipe.args.smoke:  # the labels are for these very reports
        recipe.stage("brain features", lambda: brain(data / "brain_mri" / "reports.jsonl"))
    recipe.stage("claimed in notes that name no tumour", lambda: unrelated([note["text"] for note in notes]))
    recipe.stage("cost", lambda: cost([report["text"] for report in reports[:30]]))
    recipe.stage("patients", lambda: fold(recipe.work, recipe.size(1_000_000, 100)))
