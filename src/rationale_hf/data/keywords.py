"""Weak labels and evidence from keywords and negation rules (Tang et al., section 4.1.1)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rationale_hf.data.reading import to_dataset
from rationale_hf.data.rows import as_dicts, as_rows
from rationale_hf.text.document import to_document

if TYPE_CHECKING:
    from datasets import Dataset


def label_with_keywords(dataset: Iterable[Any], keywords: Mapping[str, Sequence[str]]) -> "Dataset":
    """The rows with `label` and `evidence` set by rule, from English keywords per finding.

    `label` lists the findings that some sentence mentions without negation. `evidence` is those sentences; failing
    any, the sentences that negate a finding; failing those, empty. Keywords match whole words, in any case.
    """
    if not isinstance(keywords, Mapping) or not keywords or any(isinstance(w, str) or not w for w in keywords.values()):
        raise ValueError("`keywords` must map each finding to a list of phrases, as in {'edema': ['edema', 'oedema']}.")
    rules = _Rules(keywords)
    rows = []
    for row in as_rows(dataset):
        sentences = {span: rules.read(row["text"][slice(*span)]) for span in to_document(row).units()}
        affirmed = [span for span, found in sentences.items() if any(found.values())]
        label = [finding for finding in keywords if any(found.get(finding) for found in sentences.values())]
        evidence = affirmed or [span for span, found in sentences.items() if found]
        rows.append(row | {"label": label, "evidence": as_dicts(evidence)})
    return to_dataset(rows)


class _Rules:
    def __init__(self, keywords: Mapping[str, Sequence[str]]) -> None:
        try:
            import negspacy.negation  # noqa: F401  (registers "negex")
            import spacy
            from spacy.matcher import PhraseMatcher
        except ImportError:
            raise ImportError(
                "Keyword labelling needs negspaCy. Install this package with its `rules` extra."
            ) from None
        self._language = spacy.blank("en")
        self._negex = self._language.add_pipe("negex")
        self._matcher = PhraseMatcher(self._language.vocab, attr="LOWER")
        for finding, phrases in keywords.items():
            self._matcher.add(finding, [self._words(phrase) for phrase in phrases])

    def read(self, sentence: str) -> dict[str, bool]:
        """For each finding that the sentence mentions, whether it is affirmed."""
        from spacy.util import filter_spans

        words, found = self._words(sentence), {}
        matches = self._matcher(words, as_spans=True)
        for finding in dict.fromkeys(match.label_ for match in matches):  # one at a time, since findings may overlap
            words.ents = filter_spans(match for match in matches if match.label_ == finding)
            found[finding] = not all(mention._.negex for mention in self._negex(words).ents)
        return found

    def _words(self, text: str) -> Any:
        words = self._language.make_doc(" ".join(text.split()))
        for word in words:
            word.is_sent_start = word.i == 0
        return words
