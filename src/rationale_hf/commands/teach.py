"""`rationale-hf train` on a findings run: learn from its decisions, save the model, and say how it did."""

from argparse import Namespace
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, islice

from rich.table import Table
from transformers import TrainingArguments, logging

from rationale_hf.clinical.mentions import ANSWERS
from rationale_hf.commands.shared import MESSAGES, say
from rationale_hf.models.folder import push, save
from rationale_hf.models.settings import settings_of, update_settings
from rationale_hf.report.terminal import printable
from rationale_hf.teaching.check import PARTS, Verdict, checked
from rationale_hf.teaching.lessons import Case, Lessons
from rationale_hf.teaching.start import Start, answers, read_by, reading_flow, starting_reader

_COLUMNS = {
    "decisions": "decisions",
    "wrong_before": "wrong\nbefore",
    "wrong_after": "wrong if\ntaught",
    "undecided_changed": "undecided\nchanged",
}
_AT_ONCE = 64  # decisions that are read together


def teach(args: Namespace, arguments: TrainingArguments, lessons: Lessons) -> None:
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    device = "cpu" if arguments.use_cpu else None
    start = starting_reader(lessons, args.model, device=device, trust_remote_code=args.trust_remote_code)
    say(f"Beginning with {start.name or 'the rules alone'}" + (", which made this run." if start.made_the_run else "."))
    if start.name and args.model not in (None, start.name):
        say(f"{args.model} does not read findings, so it is not needed.")
    if args.epochs or args.learning_rate or arguments.max_steps > 0:
        say("Findings are taught without changing the network, so epochs, steps and the learning rate have no effect.")
    if not start.made_the_run:
        say("It reads the reports first, since the check compares with its own answers.")
    cases, leads = lessons.cases(lessons.as_stored if start.made_the_run else partial(read_by, reading_flow(start)))
    say(f"Learning {len(lessons.findings)} findings, with {sum(case.decided for case in cases):,} decisions.")
    conventions, verdicts = checked(cases, list(lessons.findings), arguments.seed)
    for name, words in leads.items():
        say(f"For {name}, the model will also read sentences with: {', '.join(words)}.")

    model, tokenizer = start.extractor.model, start.extractor.tokenizer
    taught = settings_of(model.config)["taught"]
    reviews = [*taught.get("reviews", ()), asdict(replace(conventions, leads=leads))]
    check = {name: _row(verdict) for name, verdict in verdicts.items()}
    update_settings(model.config, taught=taught | {"reviews": reviews, "check": check})
    save(model, tokenizer, args.output)
    if arguments.push_to_hub:
        hub = {"private": arguments.hub_private_repo, "token": arguments.hub_token}
        push(model, tokenizer, arguments.hub_model_id or args.output.resolve().name, **hub)
    _show(check)
    if names := [name for name, verdict in verdicts.items() if verdict.remembers and not verdict.better]:
        say(f"A corrected sentence that recurs word for word keeps its correction, also for {', '.join(names)}.")
    _list_wrong(start, lessons, cases, verdicts)


def _row(verdict: Verdict) -> dict[str, int | str]:
    in_charge = "taught model" if verdict.better else "starting reader"
    return {key: getattr(verdict.tally, key) for key in _COLUMNS} | {"in_charge": in_charge}


def _show(check: dict[str, dict[str, int | str]]) -> None:
    say(f"The check: the reports were split into {PARTS} parts, and each was kept aside while the others taught.")
    table = Table("finding", *_COLUMNS.values(), "in charge", box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    for name, row in check.items():
        table.add_row(printable(name), *map(str, row.values()))
    MESSAGES.print(table, soft_wrap=False)


def _list_wrong(start: Start, lessons: Lessons, cases: list[Case], verdicts: dict[str, Verdict]) -> None:
    """By running the taught model itself."""
    flow, by_cell, wrong = reading_flow(start), {(case.report, case.name): case for case in cases}, []
    decided = (cell for cell in chain.from_iterable(lessons.cells(decided=True)) if cell.final.by)
    while cells := list(islice(decided, _AT_ONCE)):
        wrong += [(c, a.label) for c, a in zip(cells, answers(flow, cells), strict=True) if a.label != c.final.label]
    total = sum(case.decided for case in cases)
    say(f"The saved model gives {total - len(wrong):,} of the {total:,} decisions." + " It misses:" * bool(wrong))
    for cell, label in wrong:
        if not by_cell[cell.number, cell.name.casefold()].telling and cell.final.label in ANSWERS[:3]:
            why = "its evidence is not marked" if not cell.final.evidence else "no term stands in its evidence"
        elif not verdicts[cell.name].better:
            why = "the starting reader stays in charge"
        else:
            why = "the other answers outweigh it"
        report = lessons.ledger.results.ids[cell.number]
        say(f"  report {report}, {cell.name}: decided {cell.final.label}, read as {label} ({why})")
