"""The type of a list of predictions in a `datasets.Dataset`, which it cannot infer from a batch that has nulls."""

from typing import Any

from rationale_hf.calls.options import Options
from rationale_hf.clinical.entries import has_value


def predictions_feature(options: Options) -> Any:
    from datasets import Json, List, Value

    text, whole, number, flag = (Value(kind) for kind in ("string", "int64", "float64", "bool"))
    excerpt = {"text": text, "start": whole, "end": whole}
    units = List({"index": whole, **excerpt, "attribution": number, "rank": whole})
    settings = {"method": text, "select": text, "alpha": number, "removal": text, "windows": whole}
    settings |= {"precision": text} if options.precision == "fast" else {}
    settings |= {"search_complete": flag, "context": text, "part": List(List(whole)), "shortlist": List(whole)}
    prediction = {
        "label": text,
        "score": number,
        "entity": excerpt,
        "query": text,
        "units": units,
        "evidence": units,
        **dict.fromkeys(("verified", "necessary", "hollow"), flag),
        "words": List({"start": whole, "end": whole, "attribution": number}),
        "scores": dict.fromkeys(("evidence_only", "without_evidence", "empty"), number),
        "settings": settings,
    }
    prediction |= {"unplaced": List(text)} if options.select == "given" else {}
    more = {"mentions": List(excerpt | {"label": text, "score": number, "by": text}), "doubts": List(text)}
    valued = [entry for entry in (options.findings or {}).values() if has_value(entry)]
    if types := {"float64" if "unit" in entry else "string" for entry in valued}:
        value = Value(types.pop()) if len(types) == 1 else Json()  # Arrow has no column for numbers and text alike
        more["value"] = {"value": value, "unit": text, **excerpt, "bound": text}
    return List(prediction | more if options.findings else prediction)
