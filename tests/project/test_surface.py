"""What programs may rely on. Adding to these lists is a promise; taking from them breaks one."""

import inspect
import json

from transformers import pipeline

import rationale_hf
from rationale_hf import losses, methods
from rationale_hf.calls.options import OPTION_NAMES
from rationale_hf.selection.ranking import RANKINGS
from rationale_hf.selection.selectors import SELECTORS
from rationale_hf_cli import build_parser
from tests.support import planted
from tests.support.tiny import R

OPTIONS = """alpha batch_size candidate_labels findings fraction hypothesis_template k keep_entity labels language
method multi_label pooling precision prompt query_first ranking reader rules seed select shortlist threshold unit"""
CALLS = {
    "AutoModelForEvidenceExtraction": "name task dataset evidence_head kwargs",
    "EvidenceExtractionPipeline": "model tokenizer kwargs",
    "FreshTrainer": "model args selector method select k fraction kwargs",
    "RationaleTrainer": "model args train_dataset eval_dataset processing_class losses evidence_fraction kwargs",
    "FlairTagger": "model python words",
    "Server": "url model api_key timeout retries",
    "evaluate_evidence": "model dataset methods select k fraction baselines aopc cues progress options",
    "label_with_keywords": "dataset keywords",
    "load_metric": "kwargs",
    "read_dataset": "path format text_column multi_label seed sheet",
    "to_html": "texts results titles",
}
METHODS = {
    "Attention": "",
    "Attribution": "units tokens method",
    "Captum": "algorithm arguments",
    "CaptumDeepLift": "",
    "DeepLift": "",
    "Gradient": "",
    "GradientXInput": "",
    "IntegratedGradients": "steps",
    "Learned": "",
    "Lime": "samples",
    "Limsse": "samples longest penalty",
    "Lrp": "rules",
    "Method": "",
    "Occlusion": "width relative",
    "Omission": "",
    "Random": "",
    "Shap": "samples",
    "SmoothGrad": "samples noise",
    "TextRank": "",
}
LOSSES = {
    "Attention": "weight",
    "Comprehensiveness": "weight margin method fractions",
    "Entropy": "weight",
    "Plausibility": "weight source positive_weight",
    "Salience": "weight",
    "Sufficiency": "weight margin method fractions",
    "Swap": "weight",
}
EXPLAINING = f"file text_column format model query device dtype output html overwrite {OPTIONS}"
EXPLAINING += " finding flair id_column line_column server sheet trust_remote_code"
NOT_AUDITED = {"html", "finding", "findings", "rules", "reader", "id_column", "line_column"}
FLAGS = {
    "explain": f"{EXPLAINING} resume table evidence_column patients patient_column date_column",
    "evaluate": f"{EXPLAINING} limit rename ignore_labels cue no_aopc",
    "audit": " ".join({*EXPLAINING.split(), "limit", "rename", "ignore_labels"} - NOT_AUDITED),
    "train": "file text_column format model output eval loss evidence_fraction multi_label epochs learning_rate resume"
    " sheet trust_remote_code",
    "review": "file reviewer import table methods overwrite host port password patients patient_column date_column",
    "terms": "file text_column format sheet model server trust_remote_code device dtype finding findings rules"
    " id_column line_column output sample seed overwrite",
    "demo": "model",
}


def signatures(namespace, names):
    callables = {name: getattr(namespace, name) for name in names}
    if "AutoModelForEvidenceExtraction" in callables:
        callables["AutoModelForEvidenceExtraction"] = rationale_hf.AutoModelForEvidenceExtraction.from_pretrained
    return {name: " ".join(inspect.signature(value).parameters) for name, value in callables.items()}


def test_exports_and_their_arguments():
    assert set(rationale_hf.__all__) == {*CALLS, "Attribution", "Method", "losses", "methods"}
    assert signatures(rationale_hf, CALLS) == CALLS
    assert signatures(methods, methods.__all__) == METHODS
    assert signatures(losses, losses.__all__) == LOSSES


def test_options_and_their_values():
    assert " ".join(OPTION_NAMES) == " ".join(OPTIONS.split())
    assert " ".join(sorted(methods.BY_NAME)) == (
        "attention captum-deeplift deeplift gradient gradient-x-input integrated-gradients learned lime limsse lrp "
        "occlusion omission random shap smoothgrad textrank"
    )
    assert " ".join(SELECTORS) == "minimal sufficient comprehensive top-k span adaptive given all strong"
    assert " ".join(RANKINGS) == "strongest sum mean-absolute checked"
    assert " ".join(losses.BY_NAME) == "attention entropy salience comprehensiveness sufficiency plausibility swap"


def test_flags():
    (commands,) = [action.choices for action in build_parser()._actions if action.dest == "command"]
    result = {
        name: {(a.option_strings or [a.dest])[0].strip("-").replace("-", "_") for a in parser._actions} - {"h"}
        for name, parser in commands.items()
    }
    assert result == {name: set(flags.split()) for name, flags in FLAGS.items()}


def test_result_keys(classifier, tagger):
    (prediction,), (entity,) = classifier(R), tagger("doctor Jordan visited")
    keys = "label score entity query units evidence verified necessary hollow words scores settings"
    assert " ".join(prediction) == " ".join(entity) == keys
    assert " ".join(entity["entity"]) == "text start end"
    assert " ".join(prediction["evidence"][0]) == "index text start end attribution rank"
    assert " ".join(prediction["words"][0]) == "start end attribution"
    assert " ".join(prediction["scores"]) == "evidence_only without_evidence empty"
    assert " ".join(prediction["settings"]) == "method select alpha removal windows search_complete"


def test_a_findings_keys(nli_folder):
    (prediction,) = pipeline("evidence-extraction", model=str(nli_folder))(R, findings=["mass"])
    keys = "label score entity query units evidence verified necessary hollow words scores settings mentions doubts"
    assert " ".join(prediction) == keys
    assert " ".join(prediction["mentions"][0]) == "text start end label score by"


def test_evaluation_keys(classifier):
    report = rationale_hf.evaluate_evidence(classifier, planted.reports(2), ["random"])
    assert " ".join(report) == "format model rows claims task results leads"
    assert (
        " ".join(report["results"][0]) == "k fraction name select metrics intervals unannotated curves seconds passes"
    )


def test_config_keys(classifier, tmp_path):
    rows, args = planted.reports(4), planted.arguments(tmp_path, max_steps=1)
    trainer = rationale_hf.FreshTrainer(classifier.model, args, train_dataset=rows, losses=["plausibility"], k=1)
    trainer.train()
    trainer.save_model()
    settings, selector = (
        json.loads((folder / "config.json").read_text())["rationale_hf"] for folder in (tmp_path, tmp_path / "selector")
    )
    assert settings["format"] == 1
    assert {*settings, *selector} == {"format", "evidence_head", "selector", "training", "evaluation", "options"}
