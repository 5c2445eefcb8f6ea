import json
import re
import threading
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from transformers import pipeline

from rationale_hf import AutoModelForEvidenceExtraction, RationaleTrainer, methods
from rationale_hf.models.settings import ModelError
from tests.support import planted, tiny
from tests.support.hub import Hub
from tests.support.processes import python
from tests.support.tiny import CUE, R, assert_close

PUSH = """
import sys, rationale_hf
from transformers import pipeline
from tests.support import planted
extract = pipeline("evidence-extraction", model=sys.argv[1], alpha=0.6)
extract.push_to_hub("lab/pipeline")
rationale_hf.AutoModelForEvidenceExtraction.from_pretrained(sys.argv[2]).push_to_hub("lab/tagger")
pushing = {"push_to_hub": True, "hub_model_id": "lab/trainer", "save_strategy": "steps", "save_steps": 1}
args, rows = planted.arguments("out", max_steps=2, **pushing), planted.reports(8)
trainer = rationale_hf.RationaleTrainer(extract.model, args, train_dataset=rows, eval_dataset=rows)
trainer.train()
trainer.evaluate()
trainer.push_to_hub()
"""
REPORT = f"""
from transformers import pipeline
(found,) = pipeline("evidence-extraction", model="lab/pipeline", **settings)({R!r})
(entity,) = pipeline("evidence-extraction", model="lab/tagger", **settings)("doctor Jordan visited")
print(found["evidence"][0]["text"], found["settings"]["alpha"], entity["label"])
"""
STOCK = f"""
import sys
sys.modules["rationale_hf"] = None
from transformers import AutoModelForSequenceClassification, AutoTokenizer
model = AutoModelForSequenceClassification.from_pretrained("lab/pipeline")
print(model(**AutoTokenizer.from_pretrained("lab/pipeline")({R!r}, return_tensors="pt")).logits[0].tolist())
"""


def test_what_is_pushed_loads_in_three_ways_in_fresh_processes(classifier, classifier_folder, tagger_folder, tmp_path):
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()

        def run(code, *arguments):
            return python("-c", code, *arguments, env=hub.environment(tmp_path / "home"), cwd=tmp_path).stdout.strip()

        run(PUSH, classifier_folder, tagger_folder)
        files = {
            "README.md",
            "config.json",
            "model.safetensors",
            "register_evidence.py",
            "tokenizer.json",
            "tokenizer_config.json",
        }
        assert {name: set(repo) for name, repo in hub.repos.items()} == dict.fromkeys(
            ("lab/pipeline", "lab/tagger", "lab/trainer"), files
        )
        card = ModelCard(hub.repos["lab/trainer"]["README.md"].decode())
        assert {"accuracy", "comprehensiveness", "evidence_f1"} <= {
            result.metric_type for result in card.data.eval_results
        }
        snippet = re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1]

        printed = run("import rationale_hf\nsettings = {}" + REPORT + snippet).splitlines()
        assert printed[0] == f"{CUE} 0.6 PER" and printed[1].endswith("True")
        assert run("settings = {'trust_remote_code': True}" + REPORT) == printed[0]
        expected = classifier.model(**classifier.tokenizer(R, return_tensors="pt")).logits[0].tolist()
        assert json.loads(run(STOCK)) == pytest.approx(expected, abs=1e-6)
        hub.shutdown()


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_family_trains_saves_and_comes_back_whole(family, tmp_path):
    model = tiny.model(family)
    trainer = RationaleTrainer(
        model,
        planted.arguments(tmp_path, max_steps=1),
        train_dataset=planted.reports(4),
        losses=["attention", "plausibility"],
    )
    trainer.train()
    trainer.save_model()
    loaded = AutoModelForEvidenceExtraction.from_pretrained(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    assert_close(loaded.explain(R, method="learned", tokenizer=model.tokenizer), model.explain(R, method="learned"))


def test_options_and_a_methods_settings_are_saved_and_ones_own_card_is_kept(classifier_folder, tmp_path):
    extract = pipeline(
        "evidence-extraction", model=str(classifier_folder), method=methods.Occlusion(width=2), select="span", k=2
    )
    (tmp_path / "README.md").write_text("Mine.")
    extract.save_pretrained(tmp_path)
    assert pipeline("evidence-extraction", model=str(tmp_path))(R) == extract(R)
    assert (tmp_path / "README.md").read_text() == "Mine."


def test_a_folder_in_format_1_opens_whole():
    folder = Path(__file__).parent / "format_1"
    expected = json.loads((folder / "expected.json").read_text())
    assert_close(pipeline("evidence-extraction", model=str(folder))(R), expected)


def test_a_later_format_is_refused(classifier, tmp_path):
    classifier.save_pretrained(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(config.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(ModelError, match="Upgrade"):
        pipeline("evidence-extraction", model=str(tmp_path))


def test_a_folder_works_offline(classifier_folder):
    code = """
import sys, rationale_hf
print(rationale_hf.AutoModelForEvidenceExtraction.from_pretrained(sys.argv[1]).explain("mass")[0]["verified"])
print(rationale_hf.load_metric().compute(predictions=[{"hollow": True}])["hollow"])
"""
    assert python("-c", code, classifier_folder, env={"HF_HUB_OFFLINE": "1"}).stdout.split() == ["True", "1.0"]


PUSH_AGAIN = """
import sys, rationale_hf
from transformers import pipeline
extract = pipeline("evidence-extraction", model=sys.argv[1])
extract.push_to_hub("lab/written", tags=["radiology"])
extract.push_to_hub("lab/untouched")
extract.push_to_hub("lab/new", tags=["radiology"])
extract.push_to_hub("lab/new")
"""


def test_pushing_keeps_the_card_and_the_licence_and_adds_tags(classifier_folder, tmp_path):
    own = b"---\nlicense: mit\ntags:\n- mine\n---\n\n# My words\n"
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        hub.repos = {
            "lab/written": {"README.md": own},
            "lab/untouched": {"README.md": own},
            "lab/new": {"README.md": b"---\nlicense: mit\n---\n"},
        }
        python("-c", PUSH_AGAIN, classifier_folder, env=hub.environment(tmp_path / "home"), cwd=tmp_path)
        hub.shutdown()
    written, new = (ModelCard(hub.repos[name]["README.md"].decode()) for name in ("lab/written", "lab/new"))
    assert (written.text.strip(), written.data.license, written.data.tags) == (
        "# My words",
        "mit",
        ["mine", "radiology"],
    )
    assert hub.repos["lab/untouched"]["README.md"] == own
    assert new.data.license == "mit" and "radiology" in new.data.tags and 'What "verified" means' in new.text
