"""Sheets as they are really saved, and our own read back."""

import csv
import datetime
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rationale_hf import read_dataset
from rationale_hf.report.table import Table, write_table
from tests.support import tiny
from tests.support.tiny import CUE, entities, quoted

CELLS = st.lists(
    st.sampled_from(["mass", " ", ",", ";", "\t", '"', "\n", "=", "'", "007", "é😀", "[", "\x0b"]),
    min_size=1,
    max_size=6,
).map("".join)


@pytest.mark.parametrize(
    ("name", "content", "column", "others"),
    [
        ("a.csv", '"Patient\nnumber",text,label\n7,Fine.,no\n', "text", {"Patient\nnumber": "7"}),
        ("a.csv", 'id,"Site\ncode",text\n1,B,Fine.\n', "text", {"Site\ncode": "B"}),
        ("a.csv", 'id,"Report\ntext"\n1,Fine.\n', "report text", {}),
        ("a.csv", "Report\n\nid,Report\n7,Fine.\n", "Report", {"id": "7"}),
        ("a.csv", "Report;;\n;;\nid;Report;age\n7;Fine.;3\n", "Report", {"id": "7"}),
        ("a.csv", "Report\n\nReport\nFine.\n", "Report", {}),
        ("a.csv", "id;text;size, in mm, if given\n1;Fine.;3,5\n", "text", {"size, in mm, if given": "3,5"}),
        ("a.csv", "id,text\n1,Fine.,\n", "text", {}),
        ("a.txt", "id\ttext\r\n7\tFine.\r\n", "text", {"id": "7"}),
    ],
)
def test_the_header_is_found_as_typed(read, name, content, column, others):
    (row,) = read(name, content, text_column=column)
    assert row["text"] == "Fine." and row.items() >= others.items()


def test_a_report_that_has_the_word_text_is_no_table(read):
    assert read("a.txt", "Text, as dictated\nFine.")[0]["text"] == "Text, as dictated\nFine."


def test_quotation_marks_in_tsv_do_not_swallow_rows(read):
    with pytest.warns(UserWarning, match="lines 2 to 4"):
        rows = read("a.tsv", 'id\ttext\n1\t"Pain\n2\tFine.\n3\tA scar of 2"\n')
    assert [row["text"] for row in rows] == ['"Pain', "Fine.", 'A scar of 2"']
    assert [row["text"] for row in read("a.tsv", 'id\ttext\n1\t"Bad" pain\n2\t"Two\nlines"\n')] == [
        '"Bad" pain',
        "Two\nlines",
    ]


@pytest.mark.parametrize("rows", ["1,No mass, no edema,\n", "1,No mass,no edema,\n2,Fine.,\n"])
def test_an_unquoted_comma_is_reported(read, rows):
    with pytest.raises(ValueError, match="line 2: The row has 4 cells and the header 3"):
        read("a.csv", "id,text,label\n" + rows)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.active = len(sheets) - 1
    book.save(path)
    return book


def test_the_visible_sheet_is_read_and_another_can_be_named(tmp_path):
    path = tmp_path / "a.xlsx"
    workbook(path, **{title: [["text"], [title]] for title in ("hidden", "first", "second")})
    with pytest.warns(UserWarning, match="also in 'second'"):
        assert read_dataset(path)[0]["text"] == "first"
    assert read_dataset(path, sheet="Second")[0]["text"] == "second"
    with pytest.raises(ValueError, match="no sheet 'third'; it has"):
        read_dataset(path, sheet="third")


def test_a_cell_is_read_as_excel_shows_it(tmp_path):
    book = workbook(
        tmp_path / "a.xlsx",
        one=[["id", "text", "date", "code"], [7, "One._x000D_\nTwo.", datetime.date(2024, 3, 1), 1234]],
    )
    book.active["A2"].number_format, book.active["D2"].number_format = "00000", "000\\-000"
    book.save(tmp_path / "a.xlsx")
    assert read_dataset(tmp_path / "a.xlsx")[0] == {
        "id": "00007",
        "text": "One.\nTwo.",
        "date": "2024-03-01",
        "code": "001-234",
    }


def test_a_workbook_with_a_cut_off_sheet_is_refused(tmp_path):
    workbook(tmp_path / "whole.xlsx", one=[["text"], *[["Fine."]] * 99])
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -900 if "worksheets/" in name else None])
    with pytest.raises(ValueError, match=r"a\.xlsx has a damaged sheet"):
        read_dataset(tmp_path / "a.xlsx")


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t"), ("a.txt", "\t")])
def test_a_sheet_written_from_rows_reads_back_as_those_rows(tmp_path, name, separator):
    labels = st.lists(st.sampled_from(["a b", "c,d", "it's"]), unique=True, min_size=1)

    @given(
        st.lists(st.tuples(CELLS.filter(str.strip), labels), min_size=1, max_size=4),
        st.sampled_from([json.dumps, repr]),
    )
    def check(pairs, printed):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            rows = [(f"0{number}", text, printed(label)) for number, (text, label) in enumerate(pairs)]
            csv.writer(file, delimiter=separator).writerows([("id", "text", "label"), *rows])
        expected = [{"id": f"0{number}", "text": text, "label": label} for number, (text, label) in enumerate(pairs)]
        assert read_dataset(tmp_path / name).to_list() == expected

    check()


def test_our_workbook_reads_back_cell_for_cell(tmp_path):
    @given(st.lists(CELLS.filter(str.strip), min_size=1, max_size=3))
    def check(texts):
        lines = ({"columns": {"text": text}, "predictions": []} for text in texts)
        write_table(tmp_path / "a.xlsx", Table(["text"], {}).sheet(lines))
        assert list(read_dataset(tmp_path / "a.xlsx")["text"]) == texts

    check()


@pytest.fixture
def read_back(command, tmp_path):
    def run(texts, folder, *flags):
        (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, texts)))
        command("explain", tmp_path / "in.jsonl", "--model", folder, "--output", tmp_path / "out.csv", *flags)
        return read_dataset(tmp_path / "out.csv").to_list(), list(map(json.loads, (tmp_path / "out.csv.jsonl").open()))

    return run


def test_our_result_sheet_reads_back_with_evidence_that_is_not_adjacent(read_back, classifier_folder):
    texts = [f"{start}{CUE} The bones are intact. {CUE}" for start in ("", "- ", "'=")]
    rows, lines = read_back(texts, classifier_folder, "--select", "top-k", "--k", 2)
    assert [(row["text"], row["label"]) for row in rows] == [(text, "yes") for text in texts]
    assert [quoted(row, row["evidence"]) for row in rows] == [
        tiny.texts(line["predictions"][0]["evidence"]) for line in lines
    ]
    assert quoted(rows[0], rows[0]["evidence"]) == [CUE, CUE]


def test_our_result_sheet_reads_back_with_a_texts_entities_together(read_back, tagger_folder):
    rows, _ = read_back(["doctor Jordan visited Jordan", "visited town"], tagger_folder)
    assert list(map(entities, rows)) == [[("Jordan", "PER")] * 2, []]


def test_a_text_past_the_limit_is_not_copied_into_the_output(command, classifier_folder, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\nbig," + "mass " * 200_001)
    assert (
        command("explain", tmp_path / "in.csv", "--model", classifier_folder, "--output", tmp_path / "out.jsonl")[0]
        == 1
    )
    line = json.loads((tmp_path / "out.jsonl").read_text())
    assert (line["id"], line["text"]) == ("big", "") and "the limit is 1,000,000" in line["error"]
