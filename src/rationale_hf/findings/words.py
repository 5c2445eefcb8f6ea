"""Word attributions for a finding: those of the model's vote on the deciding clause, set in the whole report."""

import regex

from rationale_hf.findings.reader import Answer, Reader
from rationale_hf.results import Word
from rationale_hf.selection.case import Case
from rationale_hf.text.document import Document
from rationale_hf.text.units import split_words


def deciding_clause(reader: Reader, answer: Answer) -> Document:
    assert answer.deciding is not None
    question = reader.manner.question(answer.report, answer.name, answer.deciding.mention)
    assert question is not None
    start, end = reader.manner.premise(answer.deciding.mention)
    return Document(regex.sub(r"\s", " ", answer.report.text[start:end]), question[1])


def words_of(reader: Reader, answer: Answer, case: Case) -> list[Word]:
    """`case` is about the deciding clause, with words for units."""
    assert answer.deciding is not None
    offset = reader.manner.premise(answer.deciding.mention)[0]
    scores = {offset + start: float(s) for (start, _), s in zip(case.claim.units, case.attribution.units, strict=True)}
    return [Word(start=a, end=b, attribution=scores.get(a, 0.0)) for a, b in split_words(answer.report.text)]
