"""Each loss against a value worked out from the stock model's outputs."""

import math

import pytest
import torch
from torch.nn import functional

from rationale_hf import RationaleTrainer, losses
from rationale_hf.text.textrank import textrank
from tests.support import planted, tiny
from tests.support.tiny import CUE, R, texts

REST = "No acute infarct. The sinuses are clear."
CUE_POSITIONS = slice(5, 17)
ROWS = [{"text": R, "label": "yes", "evidence": [1]}]
SENTENCE = "today doctor Jordan visited"
ENTITY_ROWS = [{"text": SENTENCE, "entities": [{"start": 13, "end": 19, "label": "PER", "evidence": ["doctor"]}]}]


@pytest.fixture
def logged(tmp_path):
    """One step that changes nothing; gives what was logged."""

    def step(model, loss, rows=ROWS):
        args = planted.arguments(tmp_path, learning_rate=0, max_steps=1, logging_steps=1)
        trainer = RationaleTrainer(model, args, train_dataset=rows, losses=[loss])
        trainer.train()
        logs = trainer.state.log_history[0]
        assert logs["loss"] == pytest.approx(logs["loss_task"] + loss.weight * logs[f"loss_{loss.name}"], abs=1e-4)
        return pytest.approx(logs[f"loss_{loss.name}"], abs=1e-4)

    return step


def run(text, **settings):
    model = tiny.model(attn_implementation="eager", **settings)
    return model(**model.tokenizer(text, return_tensors="pt"), output_attentions=True, output_hidden_states=True)


def cross_entropy(text):
    return -run(text).logits.log_softmax(-1)[0, 1].item()


def test_swap_reads_the_evidence_in_the_rest_of_a_row_with_another_label(logged):
    other = {"text": "Fine. There is a small old scar. The bones are intact.", "label": "no", "evidence": [1]}

    def term(moved, whole, label):
        there, here = (run(text).logits.log_softmax(-1)[0].tolist() for text in (moved, whole))
        return -there[label] + abs((there[1] - there[0]) - (here[1] - here[0]))

    yes = term(f"Fine. {CUE} The bones are intact.", R, 1)
    no = term("No acute infarct. There is a small old scar. The sinuses are clear.", other["text"], 0)
    assert (yes + no) / 2 == logged(tiny.model(), losses.Swap(), [*ROWS, other])
    assert term(CUE, R, 1) == logged(tiny.model(), losses.Swap())
    with pytest.raises(ValueError, match="does not apply to entities"):
        logged(tiny.model(labels=tiny.TAGS, tagger=True), losses.Swap(), ENTITY_ROWS)


def test_attention_is_minus_the_log_of_the_mass_on_the_evidence(logged):
    expected = -math.log(run(R).attentions[-1][0, :, 0, CUE_POSITIONS].mean(0).sum().item())
    assert expected == logged(tiny.model(), losses.Attention(weight=2))
    assert expected / 2 == logged(tiny.model(), losses.Attention(), [*ROWS, {"text": REST, "label": "no"}])


def test_entropy_is_taken_without_the_evidence(logged):
    p = run(REST).logits.softmax(-1)
    assert (p * p.log()).sum().item() == logged(tiny.model(), losses.Entropy())


def test_attention_and_entropy_for_an_entity(logged):
    settings = {"labels": tiny.TAGS, "tagger": True}
    mass = run(SENTENCE, **settings).attentions[-1][0, :, 3, 2].mean().item()
    assert -math.log(mass) == logged(tiny.model(**settings), losses.Attention(), ENTITY_ROWS)
    p = run("today [MASK] Jordan visited", **settings).logits[0, 3].softmax(-1)
    assert (p * p.log()).sum().item() == logged(tiny.model(**settings), losses.Entropy(), ENTITY_ROWS)


def test_salience_is_the_divergence_from_textrank(logged):
    attention = run(R).attentions[-1][0, :, 0].mean(0)
    ids = tiny.tokenizer()(R, return_tensors="np")["input_ids"][0]
    target = torch.tensor([0, *textrank(ids[1:-1]), 0]).softmax(0)
    assert (attention * (attention / target).log()).sum().item() == logged(tiny.model(), losses.Salience(1.0))


def test_the_margins_compare_cross_entropies(logged):
    (prediction,) = tiny.extractor(tiny.model())(R, labels=["yes"], method="occlusion")
    top, rest = (" ".join(texts(u for u in prediction["units"] if (u["rank"] == 1) == flag)) for flag in (True, False))
    settings = {"margin": 2.0, "method": "occlusion", "fractions": (0.3,)}
    assert cross_entropy(R) - cross_entropy(rest) + 2 == logged(tiny.model(), losses.Comprehensiveness(**settings))
    assert cross_entropy(top) - cross_entropy(R) + 2 == logged(tiny.model(), losses.Sufficiency(**settings))
    assert logged(tiny.model(), losses.Sufficiency(**settings | {"margin": -9.0})) == 0


def test_plausibility_is_cross_entropy_with_the_datasets_class_weight(logged):
    model = tiny.model()
    value = logged(model, losses.Plausibility())
    head = model.evidence_head.scores(run(R).hidden_states[-1])[0]
    scores, gold = (head[:, 0] + head[:, 2]), torch.zeros(len(head), dtype=torch.bool)
    gold[CUE_POSITIONS] = True
    terms = torch.where(gold, 9 / 12 * functional.softplus(-scores), functional.softplus(scores))[1:-1]
    assert terms.mean().item() == value


@pytest.mark.parametrize(
    ("name", "tagger"),
    [(n, tagger) for n in losses.BY_NAME for tagger in (False, True) if (n, tagger) != ("swap", True)],
)
def test_each_loss_moves_the_encoder_under_default_arguments(name, tagger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weights = []
    for chosen in ([], [name]):
        model = tiny.model(labels=tiny.TAGS if tagger else ("no", "yes"), tagger=tagger)
        rows = planted.sentences(4) if tagger else planted.reports(4)
        trainer = RationaleTrainer(model, train_dataset=rows, losses=chosen)
        trainer.train()
        weights.append(model.bert.encoder.layer[0].attention.self.query.weight)
    assert trainer.state.log_history[-1][f"loss_{name}"] != 0 and not torch.equal(*weights)


def test_a_head_learns_from_the_models_own_evidence(classifier_folder, tmp_path):
    from rationale_hf import AutoModelForEvidenceExtraction

    model = AutoModelForEvidenceExtraction.from_pretrained(classifier_folder)
    model.evidence_head.scores.weight.data *= -0.1  # it starts out pointing away from the cue
    assert model.explain(R, method="learned")[0]["units"][1]["rank"] == 3
    rows = [row | {"evidence": None} for row in planted.reports(64)]
    RationaleTrainer(
        model, planted.arguments(tmp_path, max_steps=30), train_dataset=rows, losses=["plausibility"]
    ).train()
    assert texts(model.explain(R, method="learned", select="top-k", k=1)[0]["evidence"]) == [CUE]
