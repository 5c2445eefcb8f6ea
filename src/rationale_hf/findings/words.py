"""Word attributions for a finding: those of the model's vote on the deciding clause, set in the whole report."""

import regex

from rationale_hf.findings.reader import Answer, premise_of, question_of
from rationale_hf.results import Word
from rationale_hf.selection.case import Case
from rationale_hf.text.document import Document
from rationale_hf.text.units import split_words

NLI_STEMS = {"present": "entail", "uncertain": "neutral", "absent": "contra"}


def deciding_clause(answer: Answer) -> Document:
    assert answer.deciding is not None
    question = question_of(answer.report, answer.name, answer.deciding.mention)
    assert question is not None
    return Document(regex.sub(r"\s", " ", answer.report.text[slice(*premise_of(answer.deciding.mention))]), question[1])


def words_of(answer: Answer, case: Case) -> list[Word]:
    """`case` is about the deciding clause, with words for units."""
    assert answer.deciding is not None
    offset = premise_of(answer.deciding.mention)[0]
    scores = {offset + start: float(s) for (start, _), s in zip(case.claim.units, case.attribution.units, strict=True)}
    return [Word(start=a, end=b, attribution=scores.get(a, 0.0)) for a, b in split_words(answer.report.text)]
