"""The manual's code runs, page by page. A `text` block straight after Python is what that code prints."""

import re
import shlex
import shutil

import pytest

from rationale_hf_cli import build_parser
from tests.support.processes import ROOT

READMES = [
    ROOT / folder / "README.md" for folder in (".", "benchmarks", "model_cards", "src/rationale_hf/metrics/evidence")
]
PAGES = [*READMES, *sorted(ROOT.glob("docs/*.md"))]
PYTHON = re.compile(r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", re.DOTALL)


@pytest.mark.real
@pytest.mark.parametrize("page", [p for p in PAGES if "```python" in p.read_text()], ids=lambda page: page.name)
def test_python_runs_and_prints_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "src/rationale_hf/samples/reports.csv", tmp_path)
    names = {"__name__": "__main__"}
    for code, shown in PYTHON.findall(page.read_text()):
        exec(code, names)
        printed = capsys.readouterr().out
        assert not shown or printed == shown


def test_every_command_line_parses():
    text = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    lines = re.findall(r"^(?:rationale-hf|accelerate launch .*-m rationale_hf) (.*)$", text, re.MULTILINE)
    assert len(lines) > 8
    for line in lines:
        args, unknown = build_parser().parse_known_args(shlex.split(line, comments=True))
        assert not unknown or args.command == "train", line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
