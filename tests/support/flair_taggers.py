"""Runs in a Flair environment: makes tiny taggers, exports them, and writes down Flair's own answers."""

import json
import runpy
import sys
from pathlib import Path

import torch
import transformers
from flair.data import Dictionary, Sentence
from flair.embeddings import TransformerWordEmbeddings
from flair.models import SequenceTagger
from flair.models.prefixed_tagger import EntityTypeTaskPromptAugmentationStrategy, PrefixedSequenceTagger

folder, script, texts = Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
BERT = "google-bert/bert-base-cased"
PLAIN = {"use_crf": False, "use_rnn": False, "reproject_embeddings": False}
PREFIX = EntityTypeTaskPromptAugmentationStrategy(["chemicals", "diseases"])
TAGGERS = {
    "plain": (BERT, {}, PLAIN),
    "reprojected": ("distilbert/distilroberta-base", {"use_context": True}, PLAIN | {"reproject_embeddings": True}),
    "prefixed": (BERT, {"use_context": True}, PLAIN | {"augmentation_strategy": PREFIX}),
    "crf": (BERT, {}, PLAIN | {"use_crf": True}),
    "lstm": (BERT, {}, PLAIN | {"use_rnn": True}),
    "mean": (BERT, {"subtoken_pooling": "mean"}, PLAIN),
    "layers": (BERT, {"layers": "-1,-2"}, PLAIN),
}


def build(name, source, embedding, settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    config = transformers.AutoConfig.from_pretrained(source, initializer_range=0.2, **sizes)
    encoder = folder / f"{name}-encoder"
    transformers.AutoModel.from_config(config).save_pretrained(encoder)
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(encoder)
    types = Dictionary(add_unk=False)
    types.add_item("Chemical")
    types.add_item("Disease")
    types.span_labels = True
    kind = PrefixedSequenceTagger if "augmentation_strategy" in settings else SequenceTagger
    return kind(TransformerWordEmbeddings(str(encoder), **embedding), types, "ner", **settings).eval()


def answer(tagger, text):
    sentence, logits = Sentence(text), []
    with tagger.linear.register_forward_hook(lambda _, __, output: logits.append(output[0])):
        tagger.predict(sentence)
    return {"words": [token.text for token in sentence], "logits": logits[0][-len(sentence) :].tolist()}


answers = {}
for name, recipe in TAGGERS.items():
    tagger = build(name, *recipe)
    tagger.save(folder / f"{name}.pt")
    sys.argv = [script, str(folder / f"{name}.pt"), str(folder / name)]
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as refusal:
        answers[name] = str(refusal)
    else:
        answers[name] = {"tags": tagger.label_dictionary.get_items(), "texts": [answer(tagger, t) for t in texts]}
(folder / "answers.json").write_text(json.dumps(answers))
