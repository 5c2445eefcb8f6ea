import json

import pytest
import torch
from transformers import pipeline

from rationale_hf.tasks import TASKS
from rationale_hf.text.document import to_document
from tests.support.environments import run
from tests.support.processes import ROOT

pytestmark = pytest.mark.flair

TEXTS = [
    "Naloxone doesn't reverse clonidine-induced hypotension (2.5 mg/kg, i.v.).",
    "Sjögren's syn\u200bdrome  and IL-2+ cells\nwere seen.",
]


@pytest.fixture(scope="module")
def exported(tmp_path_factory, flair_python):
    folder = tmp_path_factory.mktemp("flair")
    run(
        flair_python, ROOT / "tests/support/flair_taggers.py", folder, ROOT / "tools/export_flair.py", json.dumps(TEXTS)
    )
    return folder, json.loads((folder / "answers.json").read_text())


@pytest.mark.parametrize("name", ["plain", "reprojected", "prefixed"])
def test_an_exported_tagger_gives_flairs_words_logits_and_tags(exported, name):
    folder, answers = exported
    extract = pipeline("evidence-extraction", model=str(folder / name))
    runner = extract._runner
    task = TASKS["token"](runner.model.config, runner.layout, extract._options)
    assert task.names == answers[name]["tags"]
    for text, flair in zip(TEXTS, answers[name]["texts"], strict=True):
        (row,) = task.rows(to_document(text))
        words = task.words(to_document(text), row)
        assert [text[start:end].replace("\u200b", "") for start, end in words.spans] == flair["words"]
        logits = runner.forward([row])[0].logits[0][row.start + words.firsts]
        torch.testing.assert_close(logits, torch.tensor(flair["logits"]), atol=1e-4, rtol=0)
        entities = task.scheme.decode(torch.tensor(flair["logits"]).argmax(-1).tolist())
        assert entities and [(p["entity"]["start"], p["label"], p["verified"]) for p in extract(text)] == [
            (words.spans[first][0], label, True) for first, _, label in entities
        ]


@pytest.mark.parametrize(("name", "cause"), [("crf", "CRF"), ("lstm", "LSTM"), ("mean", "pools"), ("layers", "layers")])
def test_what_a_linear_head_cannot_repeat_is_refused_with_the_reason(exported, name, cause):
    folder, answers = exported
    assert cause in answers[name] and not (folder / name).exists()
