"""Which explanation can be trusted for this model?"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rationale_hf.calls.options import Options
from rationale_hf.evaluation.baselines import NAMES, Baseline
from rationale_hf.evaluation.leads import leads
from rationale_hf.evaluation.processes import sharded
from rationale_hf.evaluation.scoring import Row, rows_for, task_scores, with_intervals
from rationale_hf.evaluation.trial import Plan, Tally, Trial
from rationale_hf.methods import BY_NAME, Method
from rationale_hf.metrics.faithfulness import BINS
from rationale_hf.metrics.summary import ClaimScores
from rationale_hf.pipeline import explainer_of
from rationale_hf.selection.selectors import SIZED
from rationale_hf.text.document import to_document

EVALUATION_FORMAT = 1
DEFAULT_METHODS = ("deeplift", "gradient-x-input", "attention", "occlusion", "captum-deeplift")


def evaluate_evidence(
    model: Any,
    dataset: Iterable[Any],
    methods: Sequence[str | Method] = DEFAULT_METHODS,
    *,
    select: str | Sequence[str] = ("top-k", "minimal"),
    k: int | Sequence[int] | None = None,
    fraction: float | None = None,
    baselines: Sequence[Baseline] | None = None,
    aopc: bool = True,
    cues: Sequence[str] | None = None,
    progress: Callable[[int], Any] | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Score each method under each selector, beside `random` and the baselines. The result is plain JSON.

    `model` is a name, a model or a pipeline, and `options` are the pipeline's. Fixed-size selectors take each `k`
    (2 by default) or `fraction`. A baseline is a name, or a function from a row to unit indices. `progress` is called
    with the number of rows just finished. docs/reference.md describes the result.
    """
    explainer = explainer_of(model, **options)
    settings = explainer.options
    if settings.findings:
        raise ValueError(
            "This compares attribution methods. To measure findings, use `rationale-hf evaluate --findings`."
        )
    rows, tagger = rows_for(explainer.task, dataset), explainer.task.kind == "tagger"
    if methods is DEFAULT_METHODS:
        methods = [name for name in DEFAULT_METHODS if explainer.runner.has_weights or not BY_NAME[name].needs_weights]
    per_method = [settings.updated({"method": m}) for m in ([methods] if isinstance(methods, str) else methods)]
    if per_method and not any(variant.method.name == "random" for variant in per_method):
        per_method.append(settings.updated({"method": "random"}))
    selections = _selections(settings, select, k, fraction)[: 1 if explainer.shortlist.selects else None]
    plan = Plan([variant.method for variant in per_method], selections, _baselines(baselines, rows, tagger), aopc, cues)

    def work(assigned: list[Row]) -> list[list[Tally]]:
        done, parts = 0, []
        for documents in explainer.chunks(map(to_document, assigned)):
            parts.append(Trial(explainer, plan, assigned[done : done + len(documents)]).run())
            done += len(documents)
            if progress:
                progress(len(documents))
        return parts

    plain, *tallies = [_merged(parts) for parts in zip(*sharded(work, rows), strict=True)]
    heads = [{"name": _name(variant.method), **selection} for variant in per_method for selection in selections]
    heads += [{"name": b if isinstance(b, str) else b.__name__, "select": None} for b in plan.baselines]
    return {
        "format": EVALUATION_FORMAT,
        "model": explainer.runner.model.name_or_path,
        "rows": len(rows),
        "claims": sum(len(outcome.answer) for outcome in plain.outcomes),
        "task": with_intervals(
            task_scores(rows, (outcome.answer for outcome in plain.outcomes), tagger), settings.seed
        ),
        "results": [
            {"k": None, "fraction": None} | head | _line(rows, tally, plain, tagger, settings.seed)
            for head, tally in zip(heads, tallies, strict=True)
        ],
        "leads": leads(
            {
                head["name"]: tally
                for head, tally in zip(heads, tallies, strict=True)
                if selections[0].items() <= head.items()
            },
            settings.seed,
        ),
    }


def _selections(settings: Options, select: Any, k: Any, fraction: float | None) -> list[dict[str, Any]]:
    if k is not None and fraction is not None:
        raise ValueError("Give `k` or `fraction`, not both.")
    counts = k if isinstance(k, Sequence) else [2 if k is None else k]
    sizes = [{"k": count} for count in counts] if fraction is None else [{"fraction": fraction}]
    selections = [
        {"select": name, **size}
        for name in ([select] if isinstance(select, str) else select)
        for size in (sizes if name in SIZED else [{}])
    ]
    if not selections:
        raise ValueError("Give at least one selector.")
    for selection in selections:
        settings.updated(selection)
    return selections


def _baselines(baselines: Sequence[Baseline] | None, rows: Sequence[Row], tagger: bool) -> list[Baseline]:
    pairs = all(isinstance(row.get("query"), list) for row in rows)
    if baselines is None:
        return ["no-text", "fulldoc"] if tagger else [name for name in NAMES if name != "ent" or pairs]
    for baseline in baselines:
        if not callable(baseline) and baseline not in NAMES:
            raise ValueError(f"Unknown baseline {baseline!r}. Give a function or one of: {', '.join(NAMES)}.")
    if "ent" in baselines and not pairs:
        raise ValueError("The 'ent' baseline needs each row's query to be a list of entity names.")
    return list(baselines)


def _name(method: Method) -> str:
    default = BY_NAME.get(method.name)
    return method.name if default and method == default() else repr(method)


def _merged(parts: Sequence[Tally]) -> Tally:
    outcomes = [outcome for part in parts for outcome in part.outcomes]
    return Tally(outcomes, sum(part.seconds for part in parts), sum(part.tokens for part in parts))


def _line(rows: Sequence[Row], tally: Tally, plain: Tally, tagger: bool, seed: int) -> dict[str, Any]:
    claims = with_intervals(ClaimScores([outcome.claims for outcome in tally.outcomes]), seed)
    reduced = with_intervals(
        task_scores(rows, (outcome.reduced for outcome in tally.outcomes), tagger), seed, "reduced_"
    )
    curves = [curve for outcome in tally.outcomes for curve in outcome.curves]
    means = {
        name: np.mean([curve[name] for curve in curves], axis=0).tolist() for name in (curves[0] if curves else ())
    }
    return {
        "metrics": reduced["metrics"] | claims["metrics"],
        "intervals": reduced["intervals"] | claims["intervals"],
        "unannotated": sum(outcome.unannotated for outcome in tally.outcomes),
        "curves": {"fractions": list(BINS), **means, "whole": means["whole"][0]} if curves else None,
        "seconds": tally.seconds,
        "passes": tally.tokens / max(plain.tokens, 1),
    }
