"""Tang et al.'s tables 3 and 5 on Open-i chest reports, with pseudo-evidence from the rule labeller."""

import csv
import random
from importlib.resources import files

from recipe import Recipe, named
from sklearn.metrics import f1_score

import rationale_hf
from rationale_hf import label_with_keywords, read_dataset

VARIANTS = {"none": [], "attention": ["attention"], "entropy": ["entropy"], "both": ["attention", "entropy"]}
FINDINGS = {
    "Cardiomegaly": [
        "cardiomegaly",
        "heart size",
        "cardiac enlargement",
        "enlarged heart",
        "heart is enlarged",
        "cardiac silhouette",
    ],
    "Effusion": ["effusion", "effusions", "pleural fluid"],
}
# What says that a finding is there, where that is fewer phrases than those that speak of it.
AFFIRMING = {
    "Cardiomegaly": [
        "cardiomegaly",
        "cardiac enlargement",
        "enlarged heart",
        "heart is enlarged",
        "heart size is enlarged",
    ]
}
CUES = {"Cardiomegaly": ["cardiomegaly", "enlarged", "heart"], "Effusion": ["effusion", "effusions"]}


def reports(data):
    """Findings sections with their MeSH-derived labels, each distinct text once."""
    with (data / "openi" / "openi_gld_std14.csv").open(newline="") as file:
        labels = {row["filename"]: row for row in csv.DictReader(file)}
    rows = read_dataset(data / "openi" / "indiana_reports.csv", text_column="findings")
    distinct = {" ".join(row["text"].lower().split()): row for row in rows if row["text"].strip()}
    return [
        {"text": row["text"], "gold": labels[f"CXR{row['uid']}"]}
        for row in distinct.values()
        if f"CXR{row['uid']}" in labels
    ]


def split(rows, finding, sizes, seed):
    """Training and test reports; each has `positives` with the finding, since it is rare."""
    pools = [[row for row in rows if row["gold"][finding] == flag] for flag in "10"]
    for pool in pools:
        random.Random(seed).shuffle(pool)
    for total, positives in sizes:
        part = [pools[0].pop() for _ in range(positives)] + [pools[1].pop() for _ in range(total - positives)]
        random.Random(seed).shuffle(part)
        ruled = label_with_keywords(part, {finding: FINDINGS[finding]})
        affirmed = label_with_keywords(part, {finding: AFFIRMING.get(finding, FINDINGS[finding])})
        yield [
            {
                "text": row["text"],
                "label": "present" if row["gold"][finding] == "1" else "absent",
                "evidence": (said["evidence"] if said["label"] else rule["evidence"]) or None,
                "rule": "present" if said["label"] else "absent",
            }
            for row, rule, said in zip(part, ruled, affirmed, strict=True)
        ]


def rule_row(rows, seed):
    def f1(sample):
        return f1_score([row["label"] for row in sample], [row["rule"] for row in sample], average="macro")

    generator = random.Random(seed)
    resampled = sorted(f1(generator.choices(rows, k=len(rows))) for _ in range(1000))
    lengths = [len(row["evidence"]) for row in rows if row["evidence"]]
    return {
        "macro_f1": f1(rows),
        "interval": [resampled[25], resampled[974]],
        "evidence_length": sum(lengths) / len(lengths),
    }


def before_and_after(recipe, finding):
    text = read_dataset(files("rationale_hf") / "samples" / "reports.csv")[2]["text"]
    results = [recipe.extractor(recipe.work / f"{finding}-{name}-0")(text) for name in ("none", "both")]
    page = rationale_hf.to_html([text] * 2, results, titles=["Trained on labels alone", "With attention and entropy"])
    (recipe.work / "before-and-after.html").write_text(page, encoding="utf-8")
    return [[{key: p[key] for key in ("label", "score", "units", "evidence")} for p in result] for result in results]


def main():
    recipe = Recipe("radiology", __doc__, model="sentence-transformers/all-MiniLM-L6-v2")
    args, rows = recipe.args, reports(recipe.args.data)
    sizes = [(8, 4), (4, 2)] if args.smoke else [(330, 60), (80, 30)]
    splits = {finding: list(split(rows, finding, sizes, args.seed)) for finding in list(FINDINGS)[: recipe.size(2, 1)]}
    for seed in range(recipe.size(3, 1)):
        for finding, (train, test) in splits.items():
            recipe.stage(f"{finding}, rule", lambda test=test: rule_row(test, args.seed))
            for name, losses in VARIANTS.items():
                folder = recipe.train(
                    f"{finding}-{name}-{seed}", args.model, named(train, f"Open-i, {finding.lower()}"),
                    seed=args.seed + seed, rate=2e-4, head_rate=2e-3, losses=losses, evidence_fraction=0.1,
                    arguments={"num_train_epochs": recipe.size(3, 1), "per_device_train_batch_size": 12},
                )  # fmt: skip

                def measure(folder=folder, test=test, finding=finding):
                    settings = {"select": "minimal", "baselines": [], "aopc": False, "cues": CUES[finding]}
                    return rationale_hf.evaluate_evidence(recipe.extractor(folder), test, ["deeplift"], **settings)

                recipe.stage(f"{finding}, {name}, seed {seed}", measure)
    recipe.stage("before and after", lambda: before_and_after(recipe, list(splits)[-1]))
    test = named(splits["Cardiomegaly"][1], "Open-i test reports, with rule-made evidence")
    recipe.stage("card", lambda: recipe.write_card("cardiomegaly-evidence", recipe.work / "Cardiomegaly-both-0", test))


if __name__ == "__main__":
    main()
