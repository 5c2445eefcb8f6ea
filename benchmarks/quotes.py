"""Are retyped quotes placed, and altered ones not? The sentences are FEVER's and Open-i's."""

import random
import re
from collections import Counter

import corpora
from recipe import Recipe

from rationale_hf import read_dataset
from rationale_hf.claims.quotes import Quotes
from rationale_hf.clinical.finder import Finder
from rationale_hf.text.document import to_document

NEGATION = re.compile(r"\b(?:no|not|without|never)\b\s*", re.I)


def changed_word(sentence, draw):
    """Without the second of two equal words, the rest might still be a true quote."""
    words = sentence.split()
    inner = [index for index, word in enumerate(words[1:-1], 1) if word.isalpha() and word != words[index - 1]]
    return inner and " ".join(words[: (index := draw.choice(inner))] + words[index + 1 :])


RETYPED = {
    "as it is": lambda sentence, _: sentence,
    "upper case in quotation marks": lambda sentence, _: f"“{sentence.upper()}”",
    "other spacing": lambda sentence, _: re.sub(r" ([,.;)])(?= |$)", r"\1", sentence).replace(" ", " \n ", 2),
}
ALTERED = {
    "a digit changed": lambda sentence, _: re.sub(r"\d", lambda d: str((int(d[0]) + 1) % 10), sentence, count=1),
    "a negation dropped": lambda sentence, _: NEGATION.sub("", sentence, count=1),
    "a negation added": lambda sentence, _: re.sub(r"\b(is|are|was)\b", r"\1 not", sentence, count=1),
    "a word dropped": changed_word,
}


def measure(rows):
    """An altered sentence that the text itself also has is no test, and is counted apart."""
    counts, finder, draw = {name: Counter() for name in RETYPED | ALTERED}, Finder(), random.Random(0)
    for row in rows:
        units = to_document(row).units()
        sentences = [row["text"][start:end] for start, end in units]
        for sentence in (sentence for sentence in sentences if len(sentence.split()) > 1):
            for name, change in (RETYPED | ALTERED).items():
                quote = change(sentence, draw)
                if not quote or (name in ALTERED and quote == sentence):
                    continue
                placed = Quotes(to_document(row | {"evidence": [quote]}), finder, "en").supplied(units)
                elsewhere = name in ALTERED and any(quote.lower() in s.lower() for s in sentences if s != sentence)
                outcome = "unplaced" if placed.unplaced else "also in the text" if elsewhere else "placed"
                counts[name][outcome] += 1
                if outcome == ("placed" if name in ALTERED else "unplaced"):
                    print(f"{name}, {outcome}: {quote!r} for {sentence!r}")
    return counts


def main():
    recipe = Recipe("quotes", __doc__)
    data, size = recipe.args.data, recipe.size(300, 3)
    pages = {row["text"]: row for row in corpora.fever(data, whole=True)}
    recipe.stage("FEVER", lambda: measure(list(pages.values())[:size]))
    reports = read_dataset(data / "openi" / "indiana_reports.csv", text_column="findings").shuffle(seed=0)
    recipe.stage("Open-i", lambda: measure({"text": text} for text in reports["text"][: 3 * size]))


if __name__ == "__main__":
    main()
