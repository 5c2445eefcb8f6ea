"""Runs in a Flair environment and imports nothing of ours. It answers each line of JSON with one."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import sys
from typing import Any

_BLANK = "_"  # stands for a hidden word where the tagger has no mask token
_NO_TAGS = ("O", "_", "", "<START>", "<STOP>", "<unk>")

Shares = list[list[float]]  # for each word, each tag's probability


def _of_sequences(tagger: Any, sentences: list[Any]) -> list[Shares]:
    """With a CRF, Flair gives the highest probability to the tag on its best path. HunFlair2 adds a prefix."""
    read = tagger.augment_sentences(sentences) if hasattr(tagger, "augment_sentences") else sentences
    tagger.predict(_apart(read), return_probabilities_for_all_classes=True, label_name="ours")
    return [[[label.score for label in token.get_tags_proba_dist("ours")] for token in sentence] for sentence in read]


def _of_tokens(tagger: Any, sentences: list[Any]) -> list[Shares]:
    shares_by_token: list[Shares] = []
    with tagger.decoder.register_forward_hook(
        lambda _, __, logits: shares_by_token.append(logits.softmax(-1).tolist())
    ):
        for sentence in _apart(sentences):
            tagger.predict(sentence, label_name="ours")
    return shares_by_token


def _apart(sentences: list[Any]) -> list[Any]:
    """Flair would show each sentence of a batch the others as its context."""
    for sentence in sentences:
        sentence.set_context_for_sentences([sentence])
    return sentences


_READERS = {"SequenceTagger": _of_sequences, "TokenClassifier": _of_tokens}


class Worker:
    def __init__(self, name: str) -> None:
        from flair.nn import Classifier

        self._tagger = tagger = Classifier.load(name).eval()
        kinds = [kind.__name__ for kind in type(tagger).__mro__ if kind.__name__ in _READERS]
        if not kinds:
            raise ValueError(f"it is a {type(tagger).__name__}. Give one {' or '.join(_READERS)}")
        self._read = _READERS[kinds[0]]
        known_tags = tagger.label_dictionary.get_items()
        self._spans = any(tag.startswith(("B-", "S-", "I-")) for tag in known_tags)
        names = ["O" if tag in _NO_TAGS else tag if self._spans else f"S-{tag}" for tag in known_tags]
        self._tags = list(dict.fromkeys(["O", *names]))
        self._columns = [self._tags.index(name) for name in names]
        masks = (getattr(getattr(part, "tokenizer", None), "mask_token", None) for part in tagger.modules())
        self._mask = next(filter(None, masks), _BLANK)

    def tags(self) -> list[str]:
        return self._tags

    def digest(self) -> str:
        import torch

        digest = hashlib.sha256(repr(self._tags).encode())
        for tensor in self._tagger.state_dict().values():
            digest.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
        return digest.hexdigest()

    def probabilities(self, rows: list[list[str | None]]) -> list[Shares]:
        """None is a hidden word."""
        from flair.data import Sentence

        sentences = [Sentence([self._mask if word is None else word for word in row]) for row in rows if row]
        readings = iter(self._read(self._tagger, sentences))
        return [self._well_formed(list(map(self._merged, next(readings))), len(row)) if row else [] for row in rows]

    def _merged(self, shares: list[float]) -> list[float]:
        merged = [0.0] * len(self._tags)
        for column, share in zip(self._columns, shares):  # noqa: B905
            merged[column] += float(share)
        return merged

    def _well_formed(self, words: Shares, count: int) -> Shares:
        """The last `count` words, with Flair's entities spelled out: it has its own reading of tags such as `E I`."""
        from flair.data import get_spans_from_bio

        best = [max(range(len(shares)), key=shares.__getitem__) for shares in words]
        for places, _, kind in get_spans_from_bio([self._tags[column] for column in best]):
            prefixes = ["SBI"] if len(places) == 1 else ["BI", *"I" * (len(places) - 2), "EI"]
            for place, choices in zip(places, prefixes):  # noqa: B905
                known = [self._tags.index(tag) for prefix in choices if (tag := f"{prefix}-{kind}") in self._tags]
                shares, had = words[place], best[place]
                wanted = (*known, had)[0] if places[0] >= len(words) - count else 0  # none begins in the prefix
                shares[had], shares[wanted] = shares[wanted], shares[had]
        return words[-count:]


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Flair logs to the standard output
    logging.disable(logging.INFO)
    worker = None
    for line in sys.stdin:
        verb, *arguments = json.loads(line)
        try:
            worker = worker or Worker(sys.argv[1])
            reply = {"result": getattr(worker, verb)(*arguments)}
        except Exception as error:
            reply = {"error": f"{type(error).__name__}, {error}"}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
