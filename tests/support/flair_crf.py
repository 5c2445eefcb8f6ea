"""Runs in a Flair environment: trains a small BiLSTM-CRF, makes other kinds, and writes down Flair's own answers."""

import json
import random
import sys
from pathlib import Path

import torch
import transformers
from flair.data import Dictionary, Sentence
from flair.embeddings import DocumentPoolEmbeddings, OneHotEmbeddings, TransformerWordEmbeddings
from flair.models import SequenceTagger, TextClassifier, TokenClassifier
from flair.models.prefixed_tagger import EntityTypeTaskPromptAugmentationStrategy, PrefixedSequenceTagger

folder, texts = Path(sys.argv[1]), json.loads(sys.argv[2])
FILLERS = ["visited", "town", "today", "the", "a", "_", "."]
WORDS = [*FILLERS, "doctor", "Jordan", "Nord", "AG"]


def dictionary(*items, spans=False, unknown=False):
    result = Dictionary(add_unk=unknown)
    for item in items:
        result.add_item(item)
    result.span_labels = spans
    return result


def embeddings():
    return OneHotEmbeddings(dictionary(*WORDS, unknown=True), embedding_length=16)


def example(draw):
    """ "Jordan" is a person if the sentence has "doctor". "Nord AG" is always a company."""
    parts = [
        "Jordan",
        *draw.choices(FILLERS, k=draw.randint(1, 7)),
        *(w for w in ("doctor", "Nord AG") if draw.random() < 0.5),
    ]
    draw.shuffle(parts)
    words = " ".join(parts).split()
    sentence = Sentence(words)
    for first, length, label in [("Jordan", 1, "PER")] * ("doctor" in words) + [("Nord", 2, "ORG")] * ("AG" in words):
        sentence[words.index(first) : words.index(first) + length].add_label("ner", label)
    return sentence


def trained(tagger):
    draw, optimizer = random.Random(0), torch.optim.Adam(tagger.parameters(), 0.02)
    for _ in range(150):
        optimizer.zero_grad()
        tagger.forward_loss([example(draw) for _ in range(16)])[0].backward()
        optimizer.step()
    return tagger


def transformer():
    tokenizer = transformers.BertTokenizerFast(str(folder / "vocab.txt"), do_lower_case=False, model_max_length=512)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 48}
    config = transformers.BertConfig(vocab_size=len(tokenizer), initializer_range=0.3, **sizes)
    for part in (tokenizer, transformers.BertModel(config)):
        part.save_pretrained(folder / "encoder")
    return TransformerWordEmbeddings(str(folder / "encoder"), use_context=True, subtoken_pooling="mean")


def answer(tagger, text):
    sentence = Sentence(text)
    tagger.predict(sentence)
    labels = [label for label in sentence.get_labels("ner") if label.value != "O"]
    return [
        [found.data_point.start_position, found.data_point.end_position, found.value, found.score] for found in labels
    ]


torch.manual_seed(0)
(folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]))
types = dictionary("PER", "ORG", spans=True)
prefix = EntityTypeTaskPromptAugmentationStrategy(["persons"])
taggers = {
    "crf": trained(SequenceTagger(embeddings(), types, "ner", hidden_size=16, word_dropout=0, locked_dropout=0)),
    "context": SequenceTagger(transformer(), types, "ner", hidden_size=8, use_crf=False),
    "prefixed": PrefixedSequenceTagger(
        transformer(), types, "ner", use_crf=False, use_rnn=False, augmentation_strategy=prefix
    ),
    "words": SequenceTagger(embeddings(), dictionary("NOUN", "VERB"), "ner", hidden_size=8),
    "tokens": TokenClassifier(transformer(), dictionary("NOUN", "VERB"), "ner"),
}
answers = {}
for name, tagger in taggers.items():
    tagger.eval().save(folder / f"{name}.pt")
    answers[name] = [answer(type(tagger).load(folder / f"{name}.pt"), text) for text in texts]
TextClassifier(DocumentPoolEmbeddings([embeddings()]), "topic", label_dictionary=dictionary("a", "b")).save(
    folder / "topics.pt"
)
(folder / "answers.json").write_text(json.dumps(answers))
