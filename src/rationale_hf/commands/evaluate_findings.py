"""`rationale-hf evaluate` for findings: the right answers stand in columns that are named as the findings."""

import random
from argparse import Namespace
from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from rationale_hf.claims.flow import Flow
from rationale_hf.clinical.entries import Findings
from rationale_hf.columns import column_kinds
from rationale_hf.columns.kind import stated
from rationale_hf.commands.shared import explained_in_rounds, progress_bar, say
from rationale_hf.commands.survey import Survey, read_entries
from rationale_hf.data.record import blaming
from rationale_hf.evaluation.compare import EVALUATION_FORMAT
from rationale_hf.evaluation.findings import gold_columns, score_findings
from rationale_hf.runs.lines import Entry, Line

_IDLE_FLAGS = ("method", "select", "k", "fraction", "rename", "ignore_labels", "cue", "no_aopc")


class AnswerSheet:
    """Checked before the model loads."""

    def __init__(self, args: Namespace, findings: Findings) -> None:
        if idle := [flag for flag in _IDLE_FLAGS if getattr(args, flag)]:
            raise ValueError(f"--{idle[0].replace('_', '-')} is for comparing methods, and does not apply to findings.")
        survey = Survey(args, for_findings=True)
        self._columns = gold_columns(survey.columns, findings)
        if not self._columns:
            raise ValueError(
                f"{args.file.name} has no column that is named as a finding ({', '.join(list(findings)[:20])}). "
                f"It has: {', '.join(list(survey.columns)[:20])}."
            )
        for remark in survey.remarks():
            say(remark)
        if missing := [name for name in findings if name not in self._columns]:
            say(f"These findings have no column, and are left out: {', '.join(missing)}.")
        self._findings, self._seed = {name: findings[name] for name in self._columns}, args.seed or 0
        self._kinds = column_kinds(self._findings)
        self._entries = list(read_entries(args, for_findings=True))
        if args.limit is not None and args.limit < len(self._entries):
            self._entries = random.Random(self._seed).sample(self._entries, args.limit)
        self._gold = [self._answers(entry) for entry in self._entries]
        if not any(answer for row in self._gold for answer in row.values()):
            raise ValueError(f"The findings' columns in {args.file.name} are empty. Fill in the right answers.")

    def evaluate(self, flow: Flow) -> dict[str, Any]:
        said, gold, differences, unread = [], [], [], 0
        for line, right in zip(self._lines(flow.using(findings=self._findings)), self._gold, strict=True):
            if "error" in line:
                say(line["error"])
                unread += 1
                continue
            said.append({prediction["query"]: stated(prediction) for prediction in line["predictions"]})
            gold.append(right)
            differences += [
                {
                    "id": line["id"],
                    "finding": prediction["query"],
                    "answer": stated(prediction),
                    "right": right[prediction["query"]],
                }
                | {
                    "evidence": " ".join(unit["text"] for unit in prediction["evidence"]),
                    "doubts": prediction["doubts"],
                }
                for prediction in line["predictions"]
                if self._differs(prediction, right[prediction["query"]])
            ]
        if not said:
            raise ValueError("No row could be read.")
        return {
            "format": EVALUATION_FORMAT,
            "model": flow.runner.model.name_or_path,
            "rows": len(said),
            "unread": unread,
            "empty_cells": sum(answer is None for row in gold for answer in row.values()),
            **score_findings(said, gold, self._kinds, self._seed),
            "differences": differences,
        }

    def _differs(self, prediction: Any, right: Any) -> bool:
        return right is not None and not self._kinds[prediction["query"]].same(stated(prediction), right)

    def _answers(self, entry: Entry) -> dict[str, str | None]:
        answers = {}
        for name, column in self._columns.items():
            with blaming(f"{entry.where}, column {column!r}"):
                answers[name] = self._kinds[name].parse(entry.line["columns"].get(column)) if entry.source else None
        return answers

    def _lines(self, flow: Flow) -> Iterable[Line]:
        with progress_bar() as progress:
            bar = progress.add_task("Evaluating", total=len(self._entries))
            for lines in explained_in_rounds(flow, map(deepcopy, self._entries)):  # so that no result is kept
                progress.advance(bar, len(lines))
                yield from lines
