"""A GPU agrees with the CPU: `tools/test -m gpu`. Each test also runs on a CPU that is given a GPU's batches."""

from copy import deepcopy

import pytest
import torch
from transformers import pipeline

from rationale_hf import losses, methods
from rationale_hf.findings.readers.table import READERS
from rationale_hf.probe import budget, encoders
from rationale_hf.training import trainer
from tests.release.test_second_release import STORED
from tests.support import planted, tiny
from tests.support.one_update import one_update
from tests.support.processes import two_processes
from tests.support.tiny import R, assert_close

CUDA = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]
REPORTS = [R, "Possible mass. No scar.", "The lump has settled. There is a blorb.", "The scar is never a mass."]


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=CUDA)])
def on_both(request, monkeypatch):
    """Gives `work(device)` on the CPU, and then on the device that is compared with it."""

    def run(work):
        expected = work("cpu")
        monkeypatch.setitem(budget.BUDGETS, "cpu", budget.BUDGETS["cuda"])
        return expected, work(request.param)

    return run


def explaining(model, inputs, **options):
    def work(device):
        extract = tiny.extractor(deepcopy(model), device=device)
        assert extract.model.device.type == device
        return extract(inputs, **options)

    return work


def without_ranks(results):
    """Scores that are equal but for rounding may change places."""
    if isinstance(results, dict):
        return {key: without_ranks(value) for key, value in results.items() if key != "rank"}
    return list(map(without_ranks, results)) if isinstance(results, list) else results


def assert_alike(found, expected):
    """Against the largest value, since some methods' scores and some losses' effects are all tiny."""
    largest = float(expected.abs().max())
    assert largest > 0
    torch.testing.assert_close(found, expected, atol=0.03 * largest, rtol=0)


@pytest.mark.parametrize("method", methods.BY_NAME)
@pytest.mark.parametrize("kind", ["classifier", "tagger"])
def test_each_method_agrees(on_both, request, kind, method):
    extract = request.getfixturevalue(kind)
    extract.model.tokenizer = extract.tokenizer
    entities = ["today doctor Jordan visited town", {"sentences": ["the doctor", "today Jordan visited"]}]
    inputs = entities if kind == "tagger" else [R, f"{tiny.CUE} Fine."]
    expected, found = on_both(explaining(extract.model, inputs, method=method))
    assert all(expected)
    assert_close(without_ranks(found), without_ranks(expected), 1e-2)
    assert_alike(*(torch.tensor([u["attribution"] for (p,) in each for u in p["units"]]) for each in (found, expected)))


@pytest.mark.parametrize("method", methods.BY_NAME)
def test_each_method_runs_in_bfloat16(on_both, classifier, method):
    classifier.model.tokenizer = classifier.tokenizer
    for (prediction,) in on_both(explaining(classifier.model.bfloat16(), R, method=method)):
        assert (prediction["label"], prediction["verified"]) == ("yes", True)
        assert tiny.CUE in tiny.texts(prediction["evidence"])


@pytest.mark.parametrize("loss", losses.BY_NAME)
def test_each_loss_moves_the_weights_alike(on_both, tmp_path, loss):
    def updated(device, chosen):
        trainer = one_update(tmp_path / device, chosen=chosen, use_cpu=device == "cpu")
        assert trainer.model.device.type == device
        return {name: weights.cpu() for name, weights in trainer.model.state_dict().items()}

    def work(device):
        weights, plain = updated(device, [loss]), updated(device, [])
        return weights, torch.cat([(weights[name] - plain[name]).flatten() for name in plain])

    (expected, expected_effect), (found, effect) = on_both(work)
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)
    assert_alike(effect, expected_effect)


@pytest.mark.parametrize(("reader", "kind"), READERS)
def test_each_reader_agrees(on_both, reader, kind):
    build = {
        "classifier": lambda: tiny.model(labels=("contradiction", "entailment", "neutral")),
        "fine-tuned": fine_tuned,
        "language": lambda: tiny.language_model(positions=512),
    }
    options = {"findings": ["mass", "scar"], "reader": reader, "shortlist": False}
    expected, found = on_both(explaining(build[kind](), REPORTS, **options))
    assert expected[0][0]["mentions"]
    assert_close(without_ranks(found), without_ranks(expected), 1e-2)


def fine_tuned():
    extract = pipeline("evidence-extraction", model=str(STORED / "taught"), device="cpu")
    extract.model.tokenizer = extract.tokenizer
    return extract.model


@pytest.mark.real
def test_the_shortlists_encoders_run_where_the_model_is(on_both, monkeypatch):
    load, places = encoders._load, []

    def watched(*arguments):
        model, tokenizer = load(*arguments)
        places.append(model.device.type)
        return model, tokenizer

    def work(device):
        places.clear()
        for name in ("_VECTORS", "_RELEVANCE"):
            monkeypatch.setattr(encoders, name, encoders.Memory(100))
        sentences = [*(f"Site {number} opened." for number in range(40)), "There is a mass."]
        source = {"sentences": sentences, "query": "A mass?"}
        (prediction,) = explaining(tiny.nli(), source, shortlist=1, method="occlusion")(device)
        explaining(tiny.nli(), "There is a growth.", findings=["blorb"])(device)
        assert len(places) >= 3 and set(places) == {device}
        return prediction["settings"]["shortlist"]

    monkeypatch.setattr(encoders, "_load", watched)
    assert on_both(work) == ([40], [40])


def test_a_gpus_budget_gives_fewer_batches(on_both):
    def work(device):
        extract, calls = tiny.extractor(tiny.model(), device=device), []
        extract.model.register_forward_hook(lambda *_: calls.append(1))
        extract([f"{'town ' * (number % 20)}{number}" for number in range(200)], method="random")
        return len(calls)

    small, large = on_both(work)
    assert 2 * large < small


def test_rows_that_stay_laid_out_between_epochs_train_alike(on_both, tmp_path, monkeypatch):
    """Each row stands twice in the batch, and is laid out once where a GPU would wait for that."""
    lay_out, texts = trainer.to_example, []
    monkeypatch.setattr(trainer, "to_example", lambda task, row: texts.append(row["text"]) or lay_out(task, row))

    def work(device):
        texts.clear()
        sizes = {"per_device_train_batch_size": 12, "max_steps": 3, "use_cpu": device == "cpu"}
        args = planted.arguments(tmp_path, optim="sgd", learning_rate=0.1, **sizes)
        rows = [row | {"id": number} for number, row in enumerate(planted.reports(6))] * 2
        run = trainer.RationaleTrainer(tiny.model(), args, train_dataset=rows, losses=["attention", "entropy"])
        run.train()
        return len(texts), {name: weights.cpu() for name, weights in run.model.state_dict().items()}

    (often, expected), (once, found) = on_both(work)
    assert (often, once) == (36, 6)
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=CUDA)])
def test_two_processes_share_a_device(command, nli_folder, tmp_path, device):
    (tmp_path / "reports.csv").write_text("text\n" + "\n".join(REPORTS * 150))
    start = ["explain", tmp_path / "reports.csv", "--finding", "mass", "--model", nli_folder, "--shortlist", "off"]
    two_processes("-m", "rationale_hf", *start, "--device", device, "--table", tmp_path / "two.csv")
    command(*start, "--device", device, "--table", tmp_path / "one.csv")
    assert (tmp_path / "two.csv").read_text() == (tmp_path / "one.csv").read_text()
