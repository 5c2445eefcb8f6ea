"""Decisions that were made in a spreadsheet."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from rationale_hf.columns.kind import AS_VALUE
from rationale_hf.data.delimited import read_delimited
from rationale_hf.data.header import MissingColumnError, plain_name, spaced_name
from rationale_hf.data.record import Record, blaming
from rationale_hf.data.result_sheet import unguarded
from rationale_hf.data.workbook import read_workbook
from rationale_hf.results import Prediction
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.renumbering import Renumbering
from rationale_hf.review.sentences import needs_sentence, sentence_for
from rationale_hf.review.store import Decision
from rationale_hf.runs.identity import Key
from rationale_hf.runs.predictions import subject
from rationale_hf.runs.results import Results
from rationale_hf.text.retyping import Wording
from rationale_hf.text.units import Span

_READERS = {".csv": read_delimited, ".tsv": read_delimited, ".txt": read_delimited, ".xlsx": read_workbook}
_COLUMNS = "A sheet of decisions has the columns id, finding and label, and perhaps reviewer, evidence and note."
_SHOWN_FAULTS = 10


def import_decisions(ledger: Ledger, path: Path, reviewer: str) -> dict[str, int]:
    """Stores all of the sheet or, if a row has a fault, none of it. Gives the counts of its rows."""
    read: dict[tuple[Key, str], tuple[Decision, str]] = {}
    faults, blank, renumbering = [], 0, Renumbering(ledger)
    for record in _records(path):
        cells = {plain_name(name): cell.strip() for name, cell in record.cells.items()}
        if cells and "id" not in cells:
            raise ValueError(f"{path.name} has no column 'id'. {_COLUMNS}")
        try:
            with blaming(record.where):
                if record.error:
                    raise ValueError(record.error)
                if not (cells["label"] or cells.get("value")):
                    blank += 1
                    continue
                new = _decision(ledger, cells, reviewer, renumbering)
                earlier, where = read.setdefault((new.key, new.reviewer), (new, record.where))
                if earlier != new:
                    raise ValueError(f"{new.reviewer} decided this differently in {where}. Keep one of the two rows.")
        except ValueError as error:
            faults.append(str(error))
    if faults:
        more = [f"There are {len(faults) - _SHOWN_FAULTS:,} more."] * (len(faults) > _SHOWN_FAULTS)
        raise ValueError("\n".join(["Nothing was imported.", *faults[:_SHOWN_FAULTS], *more]))
    # A row that was imported before must not undo what has been decided in the app since.
    fresh = [new for who, (new, _) in read.items() if not _repeats(new, ledger.imported.get(who))]
    renumbering.remember()
    if fresh and renumbering.by_number:
        warnings.warn(
            "These reports have no ids, so the sheet's ids are read as row numbers of the present run. "
            "Add a column 'text' with each report's text to have that checked.",
            stacklevel=2,
        )
    if fresh:
        ledger.add([_with_sentence(ledger.results, new) for new in fresh])
    return {"new": len(fresh), "already stored": len(read) - len(fresh), "without a label": blank}


def _with_value(cells: Mapping[str, str]) -> str:
    """A value may stand under `label`, or in a column of its own, perhaps with one for its unit."""
    label, value = cells["label"], cells.get("value", "")
    value += f" {cells.get('unit', '')}".rstrip() * value[-1:].isdigit()
    if value and spaced_name(label) == "not mentioned":
        raise ValueError(f"The label is not mentioned, and the value is {value!r:.40}. Delete one of them.")
    return f"{spaced_name(label)}: {value}" if label and value else label or f"{AS_VALUE} {value}"


def _records(path: Path) -> Iterator[Record]:
    if path.suffix.lower() not in _READERS:
        raise ValueError(f"Decisions are imported from a .csv, .tsv or .xlsx file; got {path.name}.")
    try:
        yield from map(unguarded, _READERS[path.suffix.lower()](path, "label"))
    except MissingColumnError:
        raise ValueError(f"{path.name} has no column 'label'. {_COLUMNS}") from None


def _decision(ledger: Ledger, cells: Mapping[str, str], reviewer: str, renumbering: Renumbering) -> Decision:
    results = ledger.results
    answer = _answer(results, cells)
    kind = results.kind_for(answer)
    label = _label(results, answer, _with_value(cells) if kind and kind.value else cells["label"])
    text, prediction = results.texts[results.report[answer]], results.prediction(answer)
    evidence = _evidence(text, prediction, cells["evidence"]) if cells.get("evidence") else None
    new = ledger.decision(answer, cells.get("reviewer") or reviewer, label, evidence, cells.get("note", ""), "import")
    renumbering.check(results.report[answer], new, cells.get("text", ""))
    return new


def _repeats(new: Decision, stored: Decision | None) -> bool:
    """A row that quotes nothing may have been stored with a sentence."""
    if stored is None:
        return False
    evidence = None if new.evidence is None else stored.evidence
    return new == replace(stored, evidence=evidence, model_label=new.model_label, time="", id=0)


def _with_sentence(results: Results, new: Decision) -> Decision:
    """A changed answer that quotes nothing gets its sentence, or is marked as having none."""
    answer = results.answers_for(new.key)[0]
    if new.evidence is not None or not needs_sentence(results.prediction(answer), new.label):
        return new
    return replace(new, evidence=tuple(sentence_for(results, answer, new.label)))


def _answer(results: Results, cells: Mapping[str, str]) -> int:
    name, start = cells["id"], cells.get("entity_start")
    reports = results.reports_named(name)
    if not reports:
        hint = " If ids begin with zeros, keep the column as text." * name[:1].isdigit()
        raise ValueError(f"No report has the id {name!r:.60}.{hint}")
    if len({results.identities.key(report) for report in reports}) > 1:
        raise ValueError(f"{len(reports)} different reports have the id {name!r:.60}. Decide these in the review app.")
    named = cells.get("finding") or cells.get("query") or cells.get("entity") or ""
    offered = {
        answer: prediction
        for report in reports
        for answer, prediction in zip(results.answers_in(report), results.line(report)["predictions"], strict=True)
    }
    fitting = {
        results.key(answer): answer
        for answer, prediction in offered.items()
        if (not named or spaced_name(named) == spaced_name(_subject(results, prediction)))
        and not (start and prediction["entity"] and str(prediction["entity"]["start"]) != start)
    }
    if len(fitting) == 1:
        return fitting.popitem()[1]
    known = ", ".join(dict.fromkeys(_subject(results, prediction) for prediction in offered.values()))
    if not offered:
        raise ValueError(f"The results have no answer for report {name!r:.60}.")
    if not fitting:
        raise ValueError(f"Report {name!r:.60} has no answer for {named!r:.60}. It has: {known:.400}.")
    if named:
        raise ValueError(f"{named!r:.60} stands more than once in this text. Say which in a column entity_start.")
    raise ValueError(f"Say in the column 'finding' which answer is meant: {known:.400}.")


def _subject(results: Results, prediction: Prediction) -> str:
    return prediction["label"] if results.kind == "several labels" else subject(prediction)


def _label(results: Results, answer: int, typed: str) -> str:
    if kind := results.kind_for(answer):
        return kind.parse(typed) or typed
    return (
        typed
        if typed in results.choices
        else {spaced_name(c): c for c in results.choices}.get(spaced_name(typed), typed)
    )


def _evidence(text: str, prediction: Prediction, quote: str) -> list[Span]:
    """The units that a quote stands in. It may also be several whole units, which need not be neighbours."""
    units = [(unit["start"], unit["end"]) for unit in prediction["units"]]
    model_evidence = [(unit["start"], unit["end"]) for unit in prediction["evidence"]]
    rest, whole = " ".join(quote.split()).strip('"“”').casefold(), []
    wordings = {span: " ".join(text[slice(*span)].split()).casefold() for span in [*model_evidence, *units]}
    while fitting := [span for span, words in wordings.items() if words and span not in whole and _opens(rest, words)]:
        whole.append(max(fitting, key=lambda span: len(wordings[span])))
        rest = rest[len(wordings[whole[-1]]) :].lstrip(" ;|")
    if whole and not rest:
        return whole
    places, standing = {}, list(Wording(text).places(quote))
    for left, right in standing:
        if spans := [(start, end) for start, end in units if start < right and left < end]:
            places[tuple(wordings[span] for span in spans)] = spans
    if not places and standing:
        raise ValueError(f"The evidence {quote!r:.80} is not among the words around this entity that can be chosen.")
    if len(places) != 1:
        fault = "fits several sentences. Quote the whole one" if places else "is not in the text. Copy it from there"
        raise ValueError(f"The evidence {quote!r:.80} {fault}.")
    return places.popitem()[1]


def _opens(text: str, words: str) -> bool:
    return text.startswith(words) and not (words[-1].isalnum() and text[len(words) : len(words) + 1].isalnum())
