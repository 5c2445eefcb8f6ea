"""Made-up files in the shape of the corpora that benchmarks/values.py and meaning.py read."""

import json


def write_valued_corpora(folder):
    """The case notes may be there already, and then gain their values."""
    answers = {"cancer_laterality": "left", "grade": 2, "pt_category": "t2", "pn_category": "n0"}
    answers["lymphovascular_invasion"] = False
    reports = [
        {"text": f"Left breast: carcinoma, grade 2, {size} mm. pT2 N0.", "answers": right, "gpt_oss_20b": right}
        for size in range(21, 33)
        for right in [answers | {"tumor_size": size}]
    ]
    old = folder / "medcalc" / "notes.jsonl"
    notes = [json.loads(line) | {"values": {}} for line in old.read_text().splitlines()] if old.exists() else []
    notes[:0] = [
        {"id": age, "text": f"A {age}-year-old man.", "values": {"age": [age, "years"]}} for age in range(40, 52)
    ]
    reports = [{"id": f"tcga1_{number}"} | report for number, report in enumerate(reports, 27)]  # as labelled/ has them
    for path, rows in ((folder / "tcga_pathology" / "reports.jsonl", reports), (old, notes)):
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder
