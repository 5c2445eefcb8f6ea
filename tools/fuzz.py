"""Fuzz each parser that this package wrote: python tools/fuzz.py [SECONDS]. A refusal is fine, and a traceback is not.

One run covers them all. An input's first byte picks the parser, and each starts from a small valid file.
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))

import rationale_hf
from rationale_hf.claims.quotes import Quotes
from rationale_hf.clinical.cues import to_rules
from rationale_hf.clinical.finder import Finder
from rationale_hf.data.findings import load_findings
from rationale_hf.data.number_formats import shown
from rationale_hf.data.reading import read_records
from rationale_hf.review.final import write_final_table
from rationale_hf.review.importing import import_decisions
from rationale_hf.review.ledger import Ledger
from rationale_hf.text.document import to_document
from tests.support.exports import FILES, MESSAGE, TEXT

ROOT = Path(rationale_hf.__file__).parents[2]
REVIEWED = ROOT / "tests/review/format_1"
RELATION = {
    "title": "T",
    "sents": [["a", "b"]],
    "vertexSet": [[{"name": "a", "sent_id": 0, "pos": [0, 1], "type": "X"}]] * 2,
    "labels": [{"h": 0, "t": 1, "r": "P", "evidence": [0]}],
}
MARK = {"docid": "one", "start_token": 0, "end_token": 1, "start_sentence": 0, "end_sentence": 1}
DATASETS = FILES | {
    "table.csv": "Title\n\nid;text;label;evidence\n1;\"No mass.\nFine.\";['a', 'b'];0, 1\n",
    "table.tsv": 'id\ttext\tquery\n1\t"Pain\t["a"]\n2\t2"\tb\n',
    "table.txt": "id\ttext\n1\tFine.\n",
    "results.csv": (ROOT / "tests/release/0.1.0/results/whole-fresh.csv").read_text(encoding="utf-8")[:700],
    "pubtator.txt": "7|t|A title.\n7|a|Lung cancer.\n7\t9\t20\tLung cancer\tDisease\tD1\n",
    "report.hl7": MESSAGE,
    "report.rtf": r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fcharset0 A;}}{\v No }mass\'92\u8805?\par a\cell No\cell\row}",
    "report.html": "<p><b>A:</b> 1<sup>3</sup>&lt;<s>no</s><input type=checkbox><ol><li>x</ol><table><tr><td>a<td>No",
    "doccano.csv": 'text,label,entities,Comments\n😀 a,a#b,"[[3, 4, ""X""]]",[]\n',
    "trigger.txt": "X\tB-Chemical\ncaused\tT-0\n",
    "docred.json": json.dumps([RELATION]),
    "eraser.jsonl": json.dumps({"annotation_id": "x", "classification": "POS", "query": "q", "evidences": [[MARK]]}),
}


def rules_on(path):
    text = path.read_bytes().decode(errors="replace")
    try:
        rationale_hf.label_with_keywords([text], {"mass": ["mass"], "cardiomegaly": ["heart"]})
    except ValueError as error:  # any text must be readable
        raise AssertionError(text) from error


def quotes_in(path):
    text, _, evidence = path.read_bytes().decode(errors="replace").partition("\0")
    document = to_document({"text": text, "evidence": evidence})
    Quotes(document, Finder(), "en").supplied(document.units(), "mass")


def decisions_in(path):
    results = path.with_name("reviewed.jsonl")
    results.write_bytes((REVIEWED / "r.jsonl").read_bytes())
    import_decisions(Ledger(results), path, "Ada")


def text_in(path):
    list(read_records(path))


def lines_in(path):
    list(read_records(path, line_column="line"))


def number_format_in(path):
    for number in (0, -1234.5, 42, 1e300):
        shown(number, path.read_bytes().decode(errors="replace"))


def final_table_of(path):
    write_final_table(Ledger(path), path.with_name("final.csv"))


PARSERS = [(name, content, rationale_hf.read_dataset) for name, content in DATASETS.items()] + [
    ("findings.csv", "finding,terms,except\nedema,a; b,scalp edema\n", load_findings),
    ("findings.json", '{"edema": {"terms": ["a"], "except": ["b"]}}', load_findings),
    ("decisions.csv", "id,finding,label,evidence,note\n007,mass,absent,No mass.,x\n", decisions_in),
    ("r.jsonl", (REVIEWED / "r.jsonl").read_text().splitlines()[0], final_table_of),
    ("quotes.text", 'No 3.5 cm mass. A scar.\0{"mass": ["“a scar”", 0, [1, 4], {"text": "3.5 cm"}]}', quotes_in),
    ("cell.txt", "A re-\nsolved eﬀusion.,B:\\.br\\_x000D_\n| a | L | R |\n|--|\n| b | No | X |\nc ☐ Yes ☒ No", text_in),
    ("lines.csv", "id,line,text\n1,2,mass.\n2,1,Fine.\n1,1,No\n", lines_in),
    ("format.text", '"CT-"#,##0.0#%;[Red]\\(0_);[$€-1]General', number_format_in),
    ("rules.toml", '[absent]\nafter = ["gone"]', to_rules),
    ("report.text", "HISTORY: mass?\nFINDINGS\n1. No mass, or heart 2. Heart is normal\nMass:\n-none", rules_on),
]


def main():
    warnings.simplefilter("ignore")
    folder = Path(tempfile.mkdtemp())
    (folder / "brat.txt").write_text(TEXT)
    (folder / "docs.jsonl").write_text(json.dumps({"docid": "one", "document": "a b\nc"}))
    (corpus := folder / "corpus").mkdir()
    for index, (name, content, _) in enumerate(PARSERS):
        (corpus / name).write_bytes(bytes([index]) + content.encode())

    def one(data):
        name, _, parse = PARSERS[data[0] % len(PARSERS) if data else 0]
        (folder / name).write_bytes(data[1:])
        try:
            parse(folder / name)
        except ValueError as error:
            assert not isinstance(error, UnicodeError), error

    for name, module in list(sys.modules.items()):
        if name.startswith(
            tuple(f"rationale_hf.{part}" for part in ("data", "findings", "text", "review", "runs", "quotes"))
        ):
            for member in vars(module).values():
                if getattr(member, "__module__", None) == name and hasattr(member, "__code__"):
                    atheris.instrument_func(member)
    seconds = sys.argv[1] if len(sys.argv) > 1 else 60
    flags = [f"-max_total_time={seconds}", "-seed=1", "-timeout=20", "-rss_limit_mb=4096", "-verbosity=0"]
    atheris.Setup([sys.argv[0], str(corpus), *flags, "-print_final_stats=1", f"-artifact_prefix={folder}/"], one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
