"""Tiny models of ten families with tokenizers of three kinds, made without a download."""

from copy import deepcopy
from functools import cache

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, PreTrainedTokenizerFast, pipeline

from rationale_hf import EvidenceExtractionPipeline
from rationale_hf.probe.nothing import NoModel

R = "No acute infarct. There is a 3 cm left frontal mass with midline shift. The sinuses are clear."
CUE = "There is a 3 cm left frontal mass with midline shift."
FILLERS = [
    "No acute infarct.",
    "The sinuses are clear.",
    "The ventricles are normal.",
    "There is a small old scar.",
    "The bones are intact.",
    "There is a 3 cm left frontal scar with midline shift.",
]
NAMES = "Mira Oltenbrugge joined Nordwerk AG."
FAMILIES = (
    "bert",
    "roberta",
    "distilbert",
    "xlm-roberta",
    "electra",
    "deberta-v2",
    "modernbert",
    "mpnet",
    "bart",
    "gpt2",
)
TAGS = ("O", "B-PER", "I-PER", "B-ORG", "I-ORG")

_TEXT = " ".join([R, *FILLERS, "Mira joined Nord AG visited doctor Jordan town today scanner alpha beta Fine"])
_WORDS = sorted(set(_TEXT.replace(".", "").split()))
_LETTERS = [chr(code) for code in range(33, 127)]
_KINDS = {
    "roberta": "bytes",
    "bart": "bytes",
    "modernbert": "bytes",
    "gpt2": "bare",
    "xlm-roberta": "pieces",
    "deberta-v2": "pieces",
}


@cache
def tokenizer(kind="wordpiece"):
    special = (
        ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
        if kind == "wordpiece"
        else ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    )
    first, pad, last, unknown, mask = special
    if kind == "wordpiece":
        tokens = dict.fromkeys([*special, *_WORDS, *_LETTERS, *(f"##{letter}" for letter in _LETTERS)])
        backend = Tokenizer(models.WordPiece({token: i for i, token in enumerate(tokens)}, unk_token=unknown))
        backend.normalizer = normalizers.BertNormalizer(lowercase=False)
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "pieces":
        tokens = [*special, "▁", *(f"▁{word}" for word in _WORDS), *_LETTERS]
        backend = Tokenizer(models.Unigram([(token, -1.0) for token in tokens], unk_id=3))
        backend.pre_tokenizer = pre_tokenizers.Metaspace()
    else:
        tokens = dict.fromkeys(
            [*special, *sorted(pre_tokenizers.ByteLevel.alphabet()), *_WORDS, *(f"Ġ{w}" for w in _WORDS)]
        )
        backend = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, [], ignore_merges=True))
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    if kind == "bare":  # like GPT-2's: no mask token, no padding, nothing around the text
        return PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=last)
    typed = kind == "wordpiece"
    backend.post_processor = processors.TemplateProcessing(
        f"{first} $A {last}", f"{first} $A {last} $B:{typed:d} {last}:{typed:d}", [(first, 0), (last, 2)]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, cls_token=first, sep_token=last, pad_token=pad, unk_token=unknown, mask_token=mask
    )


def model(family="bert", labels=("no", "yes"), tagger=False, seed=0, spread=0.2, positions=64, **settings):
    """Random weights, large enough that every non-linearity matters."""
    words = tokenizer(_KINDS.get(family, "wordpiece"))
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    dropout = dict.fromkeys(("hidden_dropout_prob", "attention_probs_dropout_prob"), 0.0)
    own = {
        "distilbert": {"hidden_dim": 48},
        "electra": {"embedding_size": 16},
        "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 32},
        "modernbert": {"local_attention": 8, "cls_token_id": 0, "sep_token_id": 2},
        "bart": {"decoder_layers": 2, "decoder_attention_heads": 2, "encoder_ffn_dim": 48, "decoder_ffn_dim": 48},
        "gpt2": {"pad_token_id": None},
    }
    tokens = {"vocab_size": len(words), "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
    names = {"id2label": dict(enumerate(labels)), "label2id": {name: i for i, name in enumerate(labels)}}
    limit = {} if family == "xlnet" else {"max_position_embeddings": positions}  # XLNet has none
    config = AutoConfig.for_model(family, **sizes | dropout | tokens | names | own.get(family, {}) | settings | limit)
    auto = transformers.AutoModelForTokenClassification if tagger else transformers.AutoModelForSequenceClassification
    return _randomised(auto, config, words, seed, spread)


def _randomised(auto, config, words, seed, spread):
    torch.manual_seed(seed)
    built = auto.from_config(config).eval()
    for parameter in built.parameters():
        if parameter.dim() > 1:
            parameter.data.normal_(std=spread)
    built.tokenizer = words
    return built


def extractor(built, **options):
    return pipeline("evidence-extraction", model=built, tokenizer=built.tokenizer, **options)


@cache
def rules_alone():
    return EvidenceExtractionPipeline(NoModel(), findings=["mass"], reader="rules")


def stock_scores(built, text, query=None):
    stock = pipeline("text-classification", model=built, tokenizer=built.tokenizer, top_k=None)
    (answers,) = stock([text if query is None else {"text": text, "text_pair": query}])
    return {answer["label"]: answer["score"] for answer in answers}


def fix_logits(built, logits):
    """The model gives these logits, moved only a little by the text."""
    built.classifier.weight.data *= 1e-3
    built.classifier.bias.data = torch.tensor(logits, dtype=torch.float32)
    return built


def texts(units):
    return [unit["text"] for unit in units]


def assert_close(left, right, tolerance=1e-3):
    """Equal JSON, but for rounding."""
    if isinstance(left, dict):
        assert left.keys() == right.keys()
        for key in left:
            assert_close(left[key], right[key], tolerance)
    elif isinstance(left, list):
        assert len(left) == len(right)
        for pair in zip(left, right, strict=True):
            assert_close(*pair, tolerance)
    elif isinstance(left, float):
        assert abs(left - right) <= tolerance * max(1, abs(left)), (left, right)
    else:
        assert left == right


def nli(says="entailment"):
    """An NLI model that gives one answer whatever it reads, so that a test can tell its part from the rules'."""
    labels = ("contradiction", "entailment", "neutral")
    return fix_logits(model(labels=labels), [6.0 * (label == says) for label in labels])


def quoted(row, spans):
    return None if spans is None else [row["text"][span["start"] : span["end"]] for span in spans]


def entities(row):
    return [(row["text"][entity["start"] : entity["end"]], entity["label"]) for entity in row["entities"]]


CHAT = "{% for m in messages %}<s>Fine today doctor town alpha beta user:\n{{ m.content }}</s>{% endfor %}<s>doctor:\n"
LANGUAGE_FAMILIES = ("gpt2", "llama", "mistral", "bloom", "mamba", "t5", "bart")


def language_model(family="llama", positions=160, spread=0.2):
    """Llama and Mistral chat, Mistral through a sliding window. Mamba is recurrent, and Bloom has no positions."""
    words = deepcopy(tokenizer({"t5": "pieces", "bart": "bytes"}.get(family, "bare")))
    words.chat_template = CHAT if family in ("llama", "mistral") else None
    words.add_special_tokens({"additional_special_tokens": ["<s>"]})
    words.model_max_length = positions
    own = {
        "llama": {"num_key_value_heads": 1},
        "mistral": {"num_key_value_heads": 2, "sliding_window": 40},
        "mamba": {"state_size": 4},
        "t5": {"d_kv": 16, "d_ff": 48, "num_decoder_layers": 2, "decoder_start_token_id": 1},
        "bart": {"decoder_layers": 2, "decoder_attention_heads": 2, "encoder_ffn_dim": 48, "decoder_ffn_dim": 48},
    }
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    tokens = {"vocab_size": len(words), "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
    config = AutoConfig.for_model(family, **sizes | tokens | own.get(family, {}))
    auto = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    return _randomised(auto, config, words, 0, spread)


def answerer(**settings):
    built = model(**settings)
    return _randomised(transformers.AutoModelForQuestionAnswering, built.config, built.tokenizer, 0, 0.2)
