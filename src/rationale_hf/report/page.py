"""The review page: one self-contained HTML file, with no script."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader

from rationale_hf.columns.kind import stated, written
from rationale_hf.report import marking, wording
from rationale_hf.report.counts import Counts
from rationale_hf.results import Prediction
from rationale_hf.runs.predictions import doubts_of, is_finding, kind_of, query_of, subject
from rationale_hf.text.document import to_document

TEMPLATES = Environment(
    loader=PackageLoader("rationale_hf.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.globals |= {"marking": marking, "wording": wording}
TEMPLATES.globals |= {"is_finding": is_finding, "subject": subject, "doubts_of": doubts_of}
TEMPLATES.globals |= {"stated": stated, "written": written}
TEMPLATES.filters |= {"percent": wording.percent, "doubts": doubts_of}


class Page(str):
    """A whole HTML document, which a notebook displays."""

    fragment: str

    def _repr_html_(self) -> str:
        return self.fragment


def to_html(texts: Any, results: Any, titles: Sequence[str] | None = None) -> Page:
    """A page for the pipeline's inputs and what it returned: one input and its predictions, or lists of both."""
    if isinstance(texts, str | Mapping):
        texts, results = [texts], [results]
    texts, results = list(texts), list(results)
    names = [f"Text {number}" for number in range(1, len(texts) + 1)] if titles is None else titles
    if not len(texts) == len(results) == len(names) or not all(isinstance(result, list) for result in results):
        raise ValueError(f"Give a list of predictions, and any title, for each of the {len(texts)} texts.")
    return review_page(
        {"id": name, "text": to_document(text).text, "predictions": result}
        for name, text, result in zip(names, texts, results, strict=True)
    )


def review_page(lines: Iterable[Mapping[str, Any]], remark: str = "", heading: Mapping[str, str] | None = None) -> Page:
    """`lines` are as in a result file. `heading` names where they came from."""
    lines = list(lines)
    predictions = [prediction for line in lines for prediction in line["predictions"]]
    findings = list(filter(is_finding, predictions))
    counts = Counts(list(dict.fromkeys(prediction["query"] for prediction in findings)))
    counts.add(findings)
    fragment = TEMPLATES.get_template("review.html").render(
        lines=lines,
        remark=remark,
        counts=counts if findings else None,
        entities="entity" in map(kind_of, predictions),
        facts={**(heading or {}), **_facts(lines)},
    )
    return page("Evidence review", fragment)


def _facts(lines: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    claims = [prediction for line in lines for prediction in line["predictions"] if not is_finding(prediction)]
    queries = list(dict.fromkeys(filter(None, map(query_of, claims))))
    unread = sum("error" in line for line in lines)
    asked = "Questions" if "question" in map(kind_of, claims) else "Statements"
    outcomes = Counter(map(wording.outcome, claims))
    facts = {
        asked: f"{len(queries):,} different ones" if len(queries) > 5 else " ".join(f"“{q}”" for q in queries),
        "Texts": f"{len(lines):,}" + f", of which {unread:,} could not be read" * bool(unread),
        "Answers": ", ".join(f"{n:,} {label}" for label, n in outcomes.most_common(12)),
    }
    return {name: fact for name, fact in facts.items() if fact}


def claim_card(text: str, prediction: Prediction, legend: bool = True) -> str:
    """One claim, to be set in another page."""
    return TEMPLATES.get_template("card.html").render(text=text, prediction=prediction, with_legend=legend)


def asset(name: str) -> str:
    """A style sheet or a script from among the templates."""
    return files("rationale_hf.report").joinpath("templates", name).read_text(encoding="utf-8")


def page(title: str, fragment: str) -> Page:
    document = Page(TEMPLATES.get_template("document.html").render(title=title, fragment=fragment))
    document.fragment = fragment
    return document
