import peft
import pytest
import torch
from transformers import AutoModelForSequenceClassification, pipeline

from rationale_hf import AutoModelForEvidenceExtraction, RationaleTrainer
from rationale_hf.models.settings import ModelError
from tests.support import planted, tiny
from tests.support.tiny import R, assert_close

CONFIGS = {
    "lora": lambda: peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False),
    "dora": lambda: peft.LoraConfig(task_type="SEQ_CLS", r=2, use_dora=True, target_modules=["query"]),
    "ia3": lambda: peft.IA3Config(task_type="SEQ_CLS", init_ia3_weights=False),
}


def adapted(kind, model=None):
    model = model or tiny.model()
    if kind != "added":
        return peft.get_peft_model(model, CONFIGS[kind]())
    model.add_adapter(CONFIGS["lora"]())
    return model


def logits(model, text=R):
    return model.eval()(**tiny.tokenizer()(text, return_tensors="pt")).logits.detach()


@pytest.mark.parametrize("kind", [*CONFIGS, "added"])
def test_an_adapter_trains_saves_loads_and_explains(kind, tmp_path):
    model = adapted(kind)
    before, frozen = logits(model), {name: p.clone() for name, p in model.named_parameters() if not p.requires_grad}
    args = planted.arguments(tmp_path, max_steps=3)
    trainer = RationaleTrainer(model, args, train_dataset=planted.reports(8), losses=["attention", "plausibility"])
    trainer.train()
    trainer.save_model()
    assert not torch.allclose(logits(model), before) and all(
        torch.equal(model.get_parameter(n), p) for n, p in frozen.items()
    )
    torch.testing.assert_close(logits(AutoModelForSequenceClassification.from_pretrained(tmp_path)), logits(model))
    for method in ("deeplift", "learned"):
        saved = pipeline("evidence-extraction", model=str(tmp_path))(R, method=method)
        assert_close(saved, tiny.extractor(model)(R, method=method))
        assert saved[0]["settings"]["method"] == method


def test_an_adapters_run_resumes_as_an_unbroken_one(tmp_path):
    results = []
    for name, checkpoint in (("unbroken", None), ("resumed", str(tmp_path / "unbroken" / "checkpoint-2"))):
        args = planted.arguments(tmp_path / name, max_steps=4, save_strategy="steps", save_steps=2)
        RationaleTrainer(model := adapted("lora"), args, train_dataset=planted.reports(32)).train(checkpoint)
        results.append(logits(model))
    torch.testing.assert_close(*results, atol=0, rtol=0)


@pytest.mark.parametrize("tagger", [False, True])
def test_a_folder_that_peft_wrote_loads_on_its_base(tagger, tmp_path):
    source = tiny.model(labels=tiny.TAGS, tagger=tagger)
    source.bert.save_pretrained(tmp_path / "base")
    source.tokenizer.save_pretrained(tmp_path / "base")
    base = type(source).from_pretrained(tmp_path / "base", num_labels=5)
    config = peft.LoraConfig(task_type="TOKEN_CLS" if tagger else "SEQ_CLS", r=2, init_lora_weights=False)
    model = peft.get_peft_model(base, config)
    model.save_pretrained(tmp_path / "adapter")
    extract = pipeline("evidence-extraction", model=str(tmp_path / "adapter"))
    for loaded in (extract.model, AutoModelForEvidenceExtraction.from_pretrained(tmp_path / "adapter")):
        torch.testing.assert_close(logits(loaded), logits(model))
    assert extract("mass")[0]["settings"]["method"] == "deeplift"


def test_an_adapter_with_no_head_and_one_that_adds_tokens_are_refused(tmp_path):
    source = tiny.model()
    source.bert.save_pretrained(tmp_path / "base")
    source.tokenizer.save_pretrained(tmp_path / "base")
    peft.get_peft_model(type(source).from_pretrained(tmp_path / "base"), peft.LoraConfig(r=2)).save_pretrained(
        tmp_path / "a"
    )
    with pytest.raises(ModelError, match="no trained classifier head"):
        pipeline("evidence-extraction", model=str(tmp_path / "a"))
    with pytest.raises(ModelError, match="PromptTuningConfig adds tokens"):
        tiny.extractor(peft.get_peft_model(source, peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=2)))
