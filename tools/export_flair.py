"""Turn a Flair SequenceTagger into a folder that rationale_hf explains.

Run it in your Flair environment; it needs nothing else. Flair unpickles the file, so export only models that you trust.
"""

import argparse
import copy
from pathlib import Path

import torch
from flair.embeddings import TransformerEmbeddings
from flair.models import SequenceTagger
from flair.nn import Classifier
from tokenizers import Tokenizer, processors
from transformers import AutoModelForTokenClassification, PreTrainedTokenizerFast

SEPARATOR = "[FLERT]"


def refusal(tagger) -> str | None:
    """Why a token classifier could not give this tagger's answers."""
    if not isinstance(tagger, SequenceTagger):
        return f"it is a {type(tagger).__name__}, not a SequenceTagger"
    if tagger.use_crf:
        return "its CRF scores whole tag sequences, which one linear layer per word cannot do"
    if tagger.use_rnn:
        return "its LSTM mixes the words after the transformer, which one linear layer per word cannot do"
    embeddings = tagger.embeddings
    if not isinstance(embeddings, TransformerEmbeddings):
        return f"its embeddings are {type(embeddings).__name__}, not one transformer"
    if embeddings.subtoken_pooling != "first":
        return f"it pools subtokens by {embeddings.subtoken_pooling!r}, and only the first subtoken can be read"
    if embeddings.layer_indexes not in ([-1], [embeddings.model.config.num_hidden_layers]):
        return f"it reads the layers {embeddings.layer_indexes}, and only the last can be read"
    if not embeddings.tokenizer.is_fast:
        return "its tokenizer gives no character offsets"
    if not tagger.predict_spans:
        return "it labels single words, not entities"
    strategy = getattr(tagger, "augmentation_strategy", None)
    if strategy is not None and not hasattr(strategy, "task_prompt"):
        return f"its {type(strategy).__name__} adds no fixed prefix"
    return None


def token_classifier(tagger, words: str):
    encoder, tags = tagger.embeddings.model, tagger.label_dictionary.get_items()
    config = copy.deepcopy(encoder.config)
    config.id2label, config.label2id = dict(enumerate(tags)), {tag: index for index, tag in enumerate(tags)}
    config.output_hidden_states = False
    config.rationale_hf = {"format": 1, "words": words}
    model = AutoModelForTokenClassification.from_config(config)
    head = {name for name, _ in model.named_parameters() if not name.startswith(model.base_model_prefix + ".")}
    if head != {"classifier.weight", "classifier.bias"}:
        raise SystemExit(f"Cannot export this tagger: {type(model).__name__} has more than a linear layer on top.")
    weights = encoder.state_dict()
    model.base_model.load_state_dict({name: weights[name] for name in model.base_model.state_dict()})
    weight, bias = tagger.linear.weight, tagger.linear.bias
    if tagger.reproject_embeddings:  # W(Px + p) + b = (WP)x + (Wp + b)
        weight, bias = weight @ tagger.embedding2nn.weight, weight @ tagger.embedding2nn.bias + bias
    model.classifier.load_state_dict({"weight": weight, "bias": bias})
    return model


def framed_tokenizer(tagger):
    """The tokenizer, made to put around each text what Flair does: context separators and HunFlair2's prefix."""
    embeddings = tagger.embeddings
    original = embeddings.tokenizer
    separator = [SEPARATOR] if embeddings.use_context_separator and embeddings.context_length else []
    before = separator + getattr(getattr(tagger, "augmentation_strategy", None), "task_prompt", [])
    example = original([*before, "a", *separator], is_split_into_words=True)
    ids, text = example.input_ids, example.word_to_tokens(len(before))
    frames = {"before": ids[: text.start], "after": ids[text.end :]}
    backend = Tokenizer.from_str(original.backend_tokenizer.to_str())
    backend.no_padding()
    backend.no_truncation()
    backend.post_processor = processors.TemplateProcessing(
        single="before $A after",
        special_tokens=[
            {"id": name, "ids": token_ids, "tokens": original.convert_ids_to_tokens(token_ids)}
            for name, token_ids in frames.items()
        ],
    )
    special = {name: token for name, token in original.special_tokens_map.items() if isinstance(token, str)}
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        model_max_length=original.model_max_length,
        model_input_names=["input_ids", "attention_mask"],
        add_prefix_space=True,
        **special,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a Flair model's file or name")
    parser.add_argument("output", type=Path, help="a new folder")
    parser.add_argument(
        "--words",
        choices=("segtok", "spaces"),
        default="segtok",
        help="segtok splits text as Flair's Sentence does by default; spaces is for text that you have tokenised",
    )
    args = parser.parse_args()
    if args.output.exists() and (args.output.is_file() or any(args.output.iterdir())):
        parser.error(f"{args.output} is not empty. Choose another folder.")
    tagger = Classifier.load(args.model)
    if reason := refusal(tagger):
        raise SystemExit(f"Cannot export this tagger: {reason}. Explain it in place, with rationale-hf's --flair.")
    with torch.no_grad():
        token_classifier(tagger, args.words).save_pretrained(args.output)
    framed_tokenizer(tagger).save_pretrained(args.output)
    print(f"Saved the tagger in {args.output}.")


if __name__ == "__main__":
    main()
