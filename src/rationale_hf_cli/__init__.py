"""The `rationale-hf` command's arguments.

This stands outside `rationale_hf`, whose import loads torch, so that `--help` and usage errors answer at once.
"""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any


def main(argv: Sequence[str] | None = None) -> int:
    """The status is 0 if all went well, 1 if some rows could not be read, and 2 for a refusal."""
    for stream in (sys.stdout, sys.stderr):  # Windows gives a redirected stream a code page, which lacks "≥"
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="replace")
    parser = build_parser()
    args, rest = parser.parse_known_args(argv)
    if rest and args.command != "train":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    args.rest = rest
    if "text_column" in args:
        args.text_column = args.text_column or ["text"]
    # By default, a quarter of a run's time goes on searching its caches for garbage, and two more seconds at its end.
    gc.set_threshold(0)
    command = import_module(f"rationale_hf.commands.{args.command}")
    gc.set_threshold(500_000, 20, 10)
    if argv is None:  # the process is ours, and what it has imported stays
        gc.freeze()
    atexit.register(gc.freeze)
    from rationale_hf.models.settings import ModelError
    from rationale_hf.report.terminal import printable

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"Warning: {printable(message)}", file=sys.stderr)
            return command.run(args)
    except BrokenPipeError:  # as in `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ModelError, OSError, ValueError) as error:
        print(f"rationale-hf: {printable(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        resumable = args.command == "explain" and (args.output or args.table or args.patients)
        print("Stopped." + (" Give --resume to go on." if resumable else ""), file=sys.stderr)
        return 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("rationale-hf", description="Labels and entities, each with verified evidence.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('rationale-hf')}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, **settings: Any) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False, **settings)

    explain = command("explain", "Give each text's findings, labels or entities with their evidence.")
    _add_input(explain)
    _add_model(explain)
    _add_findings(explain)
    _add_reader(explain)
    explain.add_argument("--evidence-column", metavar="C", help="use the quotes in this column as the evidence")
    explain.add_argument("--table", type=Path, help="a .csv or .xlsx file: each report's columns, then its findings")
    explain.add_argument("--output", type=Path, help="a .jsonl or .csv file (default: print)")
    explain.add_argument("--html", type=Path, help="a review page")
    _add_patients(explain)
    existing = explain.add_mutually_exclusive_group()
    existing.add_argument("--resume", action="store_true", help="go on with a run that was stopped")
    existing.add_argument("--overwrite", action="store_true", help="replace existing outputs")
    _add_options(explain, "store")

    evaluate = command(
        "evaluate",
        "Check findings against a sheet's right answers, or compare methods on a dataset.",
        epilog="--method, --select and --k may be repeated.",
    )
    _add_input(evaluate)
    _add_model(evaluate)
    _add_findings(evaluate)
    _add_reader(evaluate)
    evaluate.add_argument("--output", type=Path, help="a JSON file with every figure")
    evaluate.add_argument("--html", type=Path, help="a page with the table and the curves")
    evaluate.add_argument("--overwrite", action="store_true", help="replace existing outputs")
    _add_sampling(evaluate)
    evaluate.add_argument("--cue", action="append", metavar="WORD", help="measure the attribution mass on this word")
    evaluate.add_argument("--no-aopc", action="store_true", help="skip the erasure curves, which cost five passes")
    _add_options(evaluate, "append")

    terms = command("terms", "Have a language model read a sample, and propose the terms that your findings lack.")
    _add_input(terms)
    _add_loading(terms)
    _add_findings(terms, required=True)
    terms.add_argument("--output", type=Path, required=True, help="a .csv or .xlsx findings sheet")
    terms.add_argument("--sample", type=_count, default=100, metavar="N", help="100: how many reports the model reads")
    terms.add_argument("--seed", type=int, help="0: the same seed gives the same sample")
    terms.add_argument("--overwrite", action="store_true", help="replace an existing output")
    terms.set_defaults(query=None, flair=None)

    audit = command(
        "audit", "Show the sentences, sections and words that a model's answers rest on, to find shortcuts."
    )
    _add_input(audit)
    _add_model(audit)
    audit.add_argument("--output", type=Path, help="a JSON file with every figure")
    audit.add_argument("--overwrite", action="store_true", help="replace an existing output")
    _add_sampling(audit)
    _add_options(audit, "store")

    passing = "Any other flag goes to TrainingArguments, as in --per_device_train_batch_size 16."
    train = command("train", "Train a model on labelled rows, or on a result file and its decisions.", epilog=passing)
    _add_input(train)
    train.add_argument("--model", help="an encoder or a classifier to start from (for findings: the run's own model)")
    _add_trust(train)
    train.add_argument("--output", type=Path, required=True, metavar="DIR", help="the folder for the trained model")
    train.add_argument("--eval", type=Path, metavar="FILE", help="rows to evaluate on after each epoch")
    train.add_argument(
        "--loss", action="append", default=[], metavar="NAME[=WEIGHT]",
        help="swap, attention, entropy, salience, comprehensiveness, sufficiency or plausibility; may be repeated",
    )  # fmt: skip
    train.add_argument(
        "--evidence-fraction", type=float, default=1.0, metavar="X", help="keep this share of the evidence"
    )
    train.add_argument("--multi-label", action="store_true", help="for DocRED: keep all of a pair's relations")
    train.add_argument("--epochs", type=float, metavar="N", help="how many times to go through the rows")
    train.add_argument("--learning-rate", type=float, metavar="X", help="how far each step moves the weights")
    train.add_argument("--resume", action="store_true", help="go on from the last checkpoint in DIR")

    review = command(
        "review",
        "Check a result file's answers in the browser, the most doubtful first.",
        epilog="With --import, --table, --patients or --methods, it does that and exits.",
    )
    review.add_argument("file", type=Path, metavar="RESULTS", help="the .jsonl file that explain wrote")
    review.add_argument(
        "--reviewer", metavar="NAME", help="who decides (default: the app asks; an import takes your login)"
    )
    review.add_argument(
        "--import", type=Path, dest="decisions", metavar="SHEET", help="decisions, in the columns id, finding and label"
    )
    review.add_argument("--table", type=Path, help="a .csv or .xlsx file: the answers as they stand, and who decided")
    _add_patients(review)
    review.add_argument("--methods", type=Path, metavar="FILE", help="a .txt file: a paragraph for a paper")
    review.add_argument("--overwrite", action="store_true", help="replace a file that has been changed since")
    review.add_argument("--host", default="127.0.0.1", help="127.0.0.1; any other address needs a password")
    review.add_argument("--port", type=_count, help="the first free one from 7860")
    review.add_argument(
        "--password", help="other users of this machine can see it here, but not in RATIONALE_HF_PASSWORD"
    )

    demo = command("demo", "Start the demo on this machine.")
    demo.add_argument("--model", action="append", help="a model that visitors may choose; may be repeated")
    return parser


def _add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a sheet, JSON, Parquet, text, Word, PDF, a folder or a corpus"
    )
    parser.add_argument(
        "--text-column", action="append", metavar="C", help="text; repeat it to read several, each under its heading"
    )
    parser.add_argument(
        "--format",
        help="table, label-studio, prodigy, brat, bioc, conll, triggerner, pubtator, eraser or docred; else recognised",
    )
    parser.add_argument(
        "--sheet", metavar="NAME", help="of a workbook (default: the first visible one with the column)"
    )


def _add_model(parser: argparse.ArgumentParser) -> None:
    _add_loading(parser)
    parser.add_argument("--flair", metavar="PYTHON", help="--model is a Flair tagger, which this Python can run")
    parser.add_argument(
        "--query", action="append", metavar="Q", help="pair each text with this; repeat for a query in parts"
    )


def _add_loading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a Hub name or a folder (default: a general NLI model)")
    parser.add_argument(
        "--server", metavar="URL", help="send the texts to this OpenAI-compatible server; --model is then its own name"
    )
    _add_trust(parser)
    parser.add_argument("--device", help="such as cpu or cuda:0 (default: the first accelerator)")
    parser.add_argument(
        "--dtype",
        default="auto",
        choices=("auto", "float32", "bfloat16", "float16"),
        help="the type of number in which the model is loaded",
    )


def _add_sampling(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--limit", type=_count, metavar="N", help="use a seeded sample of N rows")
    parser.add_argument(
        "--rename", action="append", default=[], metavar="OLD=NEW", help="a label as the model names it"
    )
    parser.add_argument("--ignore-labels", action="store_true", help="leave the gold labels and entities out")


def _add_patients(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--patients", type=Path, metavar="OUT", help="a .csv or .xlsx file: one row for each patient")
    parser.add_argument("--patient-column", metavar="C", help="the column that says whose each report is")
    parser.add_argument("--date-column", metavar="C", help="the column with each report's date (default: their order)")


def _add_trust(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trust-remote-code", action=argparse.BooleanOptionalAction, help="run the code that comes with the model"
    )


def _add_reader(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reader", choices=("auto", "rules", "model"), help="auto; rules runs no model, and model reads every text"
    )


def _add_findings(parser: argparse.ArgumentParser, required: bool = False) -> None:
    either = parser.add_mutually_exclusive_group(required=required)
    either.add_argument("--finding", action="append", metavar="NAME[=TERM,TERM]", help="look for this; may be repeated")
    either.add_argument(
        "--findings",
        metavar="FILE",
        help="a sheet or JSON file, or: chest, brain, abdomen, musculoskeletal, comorbidities, "
        "pathology, vitals, brain-features",
    )
    parser.add_argument("--rules", metavar="FILE", help="a TOML file of phrases to add to the rules and the lexicon")
    parser.add_argument("--id-column", metavar="C", help="the column that names each row (default: id)")
    parser.add_argument("--line-column", metavar="C", help="join the rows that share an id, in this column's order")


def _add_options(parser: argparse.ArgumentParser, action: str) -> None:
    group = parser.add_argument_group("the pipeline's options (default: the model's own, else as shown)")
    group.add_argument("--method", action=action, help="deeplift; or occlusion, integrated-gradients and others")
    group.add_argument("--select", action=action, help="minimal; or strong, all, top-k, given and others")
    group.add_argument("--k", action=action, type=_count, help="how many units a fixed-size selector takes")
    group.add_argument("--fraction", type=float, help="or what share of them")
    group.add_argument("--alpha", type=float, help="0.8: the share of its probability that a claim must keep")
    group.add_argument("--unit", choices=("sentence", "word"), help="what the evidence is made of")
    group.add_argument("--ranking", help="strongest, checked, sum or mean-absolute: how units are ordered")
    group.add_argument("--labels", nargs="+", metavar="LABEL", help="explain these instead of the predicted ones")
    group.add_argument("--threshold", type=float, help="0.5, for multi-label models")
    group.add_argument("--candidate-labels", nargs="+", metavar="LABEL", help="ask an NLI or language model these")
    group.add_argument("--prompt", metavar="P", help="for a language model: a message with {text}, and perhaps {query}")
    group.add_argument(
        "--hypothesis-template",
        metavar="T",
        help="'This example is {}.': the statement that is made of each candidate label",
    )
    group.add_argument("--multi-label", action=argparse.BooleanOptionalAction, help="judge each candidate by itself")
    group.add_argument("--query-first", action=argparse.BooleanOptionalAction, help="put the query before the text")
    group.add_argument(
        "--keep-entity", action=argparse.BooleanOptionalAction, help="never hide an entity's own words (the default)"
    )
    group.add_argument("--pooling", choices=("mean", "logsumexp"), help="how a long text's windows combine")
    group.add_argument(
        "--shortlist", type=_shortlist, metavar="N", help="auto; or off, or how many sentences to read for a query"
    )
    group.add_argument("--language", help="en, for splitting sentences")
    group.add_argument("--precision", choices=("full", "fast"), help="full; fast uses bfloat16 or 8-bit integers")
    group.add_argument("--batch-size", type=_count, metavar="N", help="the most rows in one forward pass")
    group.add_argument("--seed", type=int, help="0: the same seed gives the same random choices")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def _shortlist(text: str) -> str | int:
    words: dict[str, str | int] = {"auto": "auto", "off": False, "false": False}
    return words[text.lower()] if text.lower() in words else _count(text)
