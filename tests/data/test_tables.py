import csv
import json

import openpyxl
import pandas
import pytest
from datasets import ClassLabel, Dataset
from hypothesis import given
from hypothesis import strategies as st

from rationale_hf import label_with_keywords, read_dataset
from rationale_hf.data.rows import as_rows
from tests.support.tiny import CUE, R

ROWS = [{"id": "007", "text": "None"}, {"id": "2", "text": "NA"}, {"id": "3", "text": 'Ödem; "two",\nlines'}]
BODY = '007{0}None\r\n2{0}NA\r\n{0}\r\n\r\n3{0}"Ödem; ""two"",\nlines"\r\n'


def write(path, text):
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "top", ["id,text", "\ufeffID;Text", "Chest reports, 2024;\r\n\r\nid;text", "id\t TEXT ", "sep=;\r\nid;text"]
)
def test_a_table_reads_however_it_was_saved(top, tmp_path):
    separator = top[top.lower().rindex("id") + 2]
    assert read_dataset(write(tmp_path / "a.csv", top + "\r\n" + BODY.format(separator))).to_list() == ROWS


def test_every_table_format_gives_the_same_rows(tmp_path):
    pandas.DataFrame(ROWS).to_parquet(tmp_path / "a.parquet")
    write(tmp_path / "b.json", json.dumps(ROWS))
    write(tmp_path / "c.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS)))
    book = openpyxl.Workbook()
    for cells in (["Reports"], [], ["Id", "Text"], *(list(row.values()) for row in ROWS)):
        book.active.append(cells)
    book.save(tmp_path / "d.xlsx")
    assert [read_dataset(path).to_list() for path in tmp_path.iterdir()] == [ROWS] * 4
    write(tmp_path / "e.txt", "One\r\nreport.")
    assert read_dataset(tmp_path).to_list() == [*ROWS * 4, {"id": "e.txt", "text": "One\r\nreport."}]


def test_any_text_survives_a_csv_file(tmp_path):
    @given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=4), st.sampled_from(",;\t"))
    def check(texts, separator):
        with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([("id", "text"), *enumerate(texts)])
        assert list(read_dataset(tmp_path / "a.csv")["text"]) == texts

    check()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"id,report\n1,Fine.", "no column 'text'; it has 'id', 'report'"),
        ("a.csv", b"id,text\n1,Fine\n2,a, b", "a.csv, line 3: The row has 3 cells"),
        ("a.csv", b'id,text\n1,"Open\n2,b', "line 2: A quote is misplaced"),
        ("a.csv", "text\nÖdem".encode("cp1252"), "not UTF-8"),
        ("a.jsonl", b'{"text": "a"}\n{"text": ', "a.jsonl, line 2: This is not JSON"),
        ("a.jsonl", b'{"text": "a", "evidence": ["b"]}', "line 1: The evidence 'b' is not in the text"),
        ("a.xlsx", b"text", "not an xlsx workbook"),
        ("a.parquet", b"text", "not a whole Parquet file"),
    ],
)
def test_a_malformed_file_gets_its_name_line_and_cause(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_dataset(tmp_path / name)


def test_evidence_may_be_spans_indices_or_quotes():
    span = [{"start": 18, "end": 18 + len(CUE)}]
    rows = as_rows({"text": R, "evidence": evidence} for evidence in (span, [1], "1", CUE, [], None))
    assert [row["evidence"] for row in rows] == [span] * 4 + [[], None]


def test_class_labels_become_their_names():
    dataset = Dataset.from_dict({"text": [R], "label": [1]}).cast_column("label", ClassLabel(names=["no", "yes"]))
    assert next(as_rows(dataset))["label"] == "yes"


def test_keywords_give_labels_and_evidence_under_negation():
    rows = label_with_keywords([R, "No acute infarct. Fine.", "Massive."], {"mass": ["MASS"], "infarct": ["infarct"]})
    result = [(row["label"], [row["text"][span["start"] : span["end"]] for span in row["evidence"]]) for row in rows]
    assert result == [(["mass"], [CUE]), ([], ["No acute infarct."]), ([], [])]


def test_spaces_after_the_separators_are_not_text(tmp_path):
    (tmp_path / "in.csv").write_text('id, text, label\n1, "No mass, no edema.", normal\n')
    assert list(read_dataset(tmp_path / "in.csv")) == [{"id": "1", "text": "No mass, no edema.", "label": "normal"}]
