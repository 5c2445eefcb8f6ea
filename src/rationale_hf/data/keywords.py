"""Weak labels and evidence from keywords and the findings rules (Tang et al., section 4.1.1)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.terms import Terms
from rationale_hf.data.reading import to_dataset
from rationale_hf.data.rows import as_dicts, as_rows
from rationale_hf.text.document import to_document

if TYPE_CHECKING:
    from datasets import Dataset


def label_with_keywords(dataset: Iterable[Any], keywords: Mapping[str, Sequence[str]]) -> "Dataset":
    """The rows with `label` and `evidence` set by rule, from English keywords per finding.

    `label` lists the findings that some sentence states as present. `evidence` is those sentences; failing any, the
    sentences that deny or hedge a finding; failing those, empty. Keywords match whole words, in any case and number.
    """
    if not isinstance(keywords, Mapping) or not keywords or any(isinstance(w, str) or not w for w in keywords.values()):
        raise ValueError("`keywords` must map each finding to a list of phrases, as in {'edema': ['edema', 'oedema']}.")
    finder = Finder(None, {name: {"terms": list(w), "except": [], "exact": True} for name, w in keywords.items()})
    terms = {name: Terms(list(words)) for name, words in keywords.items()}  # a finding's own name is no keyword
    rows = []
    for row in as_rows(dataset):
        report = finder.report(to_document(row))
        (named,) = finder.find([report], [finder.sought])
        mentions = [(n, m) for n, of in named.items() for m in of if terms[n].occurs(report.words(m.span))]
        present = [(finding, mention) for finding, mention in mentions if mention.ruling.label == "present"]
        shown = present or [pair for pair in mentions if pair[1].ruling.label in ("absent", "uncertain")]
        evidence = sorted({report.units[index] for _, mention in shown for index in mention.statement.units})
        rows.append(row | {"label": list(dict(present)), "evidence": as_dicts(evidence)})
    return to_dataset(rows)
