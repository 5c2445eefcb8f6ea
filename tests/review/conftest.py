import pytest

from tests.support.reviewing import explain, read_sheet, write_sheet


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
