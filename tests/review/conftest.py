import pytest

from rationale_hf.review.app import serve
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.listening import Address
from tests.support.processes import free_port
from tests.support.reviewing import FINDINGS, REPORTS, explain, read_sheet, write_sheet


@pytest.fixture
def results(command, nli_folder, tmp_path):
    return explain(command, nli_folder, tmp_path)


@pytest.fixture
def decide(command, tmp_path):
    """Imports rows as one reviewer's decisions."""

    def run(*rows, by="Ada", header=("id", "finding", "label", "evidence", "note")):
        sheet = write_sheet(tmp_path / "decisions.csv", header, *rows)
        return command("review", tmp_path / "r.jsonl", "--import", sheet, "--reviewer", by)

    return run


@pytest.fixture
def final(command, tmp_path):
    def run():
        status, printed = command("review", tmp_path / "r.jsonl", "--table", tmp_path / "final.csv")
        assert status == 0, printed
        return read_sheet(tmp_path / "final.csv")

    return run


@pytest.fixture
def start():
    """Serves a result file, and gives the address."""
    apps = []

    def run(results, reviewer=None, **address):
        place = Address(port=free_port(), **address)
        apps.append(serve(Ledger(results), reviewer, place, prevent_thread_lock=True, quiet=True))
        return apps[-1].local_url

    yield run
    for app in apps:
        app.close()


@pytest.fixture
def ruled(command, tmp_path):
    """Results from the rules alone."""

    def run(reports=REPORTS, flags=FINDINGS):
        return explain(command, "none", tmp_path, reports, (*flags, "--reader", "rules"))

    return run
