import json

import docx
import pytest
from datasets import ClassLabel, Dataset, List
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from rationale_hf import read_dataset
from rationale_hf.data.rows import as_rows
from tests.support.exports import FILES, SPAN, TEXT
from tests.support.tiny import entities, quoted


@pytest.mark.parametrize("name", FILES)
def test_each_tools_export_gives_the_same_entity(read, tmp_path, name):
    (tmp_path / "brat.txt").write_text(TEXT)
    (row,) = read(name, FILES[name])
    assert (row["text"], entities(row)) == (TEXT, [("Aspirin", "Chemical")])


@pytest.mark.parametrize("name", ["label-studio.json", "label-studio.csv", "brat.ann", "bioc.json", "bioc.xml"])
def test_a_quote_that_is_not_in_its_text_is_refused(read, tmp_path, name):
    (tmp_path / "brat.txt").write_text("Heparin helps.")
    with pytest.raises(ValueError, match="quotes 'Aspirin', but the text there is 'Heparin'"):
        read(name, FILES[name].replace(TEXT, "Heparin helps."))


def test_label_studios_choices_are_labels_with_the_spans_as_evidence(read):
    def note(choice, **more):
        return {"result": [{"value": {"choices": [choice]}}, {"value": SPAN}, {"type": "relation"}], **more}

    notes = [[note("drug"), note("none", was_cancelled=True)], [note("drug", ground_truth=True), note("none")], []]
    rows = read("a.json", json.dumps([{"data": {"text": TEXT, "site": "A"}, "annotations": own} for own in notes]))
    assert [(row["label"], quoted(row, row["evidence"])) for row in rows] == [("drug", ["Aspirin"])] * 2 + [
        (None, None)
    ]


def test_a_task_that_label_studio_saved_with_no_spans_has_no_entities(read):
    assert read("a.csv", FILES["label-studio.csv"] + "4,1,2,,Fine.\n")[1]["entities"] == []


def test_a_brat_folder_gives_discontinuous_entities_and_leaves_unannotated_texts_so(tmp_path):
    (tmp_path / "a.txt").write_text("Left and right lung.")
    (tmp_path / "a.ann").write_text("T1\tSite 0 4;15 19\tLeft lung\r\nR1\tNear Arg1:T1 Arg2:T1\r\n")
    (tmp_path / "b.txt").write_text("Fine.")
    first, second = read_dataset(tmp_path)
    assert (entities(first), second["entities"]) == ([("Left", "Site"), ("lung", "Site")], None)


def test_bioc_passages_keep_their_offsets_also_in_bytes(read):
    note = {"infons": {"type": "Disease"}, "text": "pain", "locations": [{"offset": 18, "length": 4}]}
    passages = [{"offset": 0, "text": "Title"}, {"offset": 6, "text": "é pain and pain", "annotations": [note]}]
    (row,) = read("a.json", json.dumps({"documents": [{"id": "9", "passages": passages}]}))
    assert (row["id"], row["entities"][0]["start"], entities(row)) == ("9", 17, [("pain", "Disease")])


def test_numbered_tags_need_their_names(read, tmp_path):
    rows = Dataset.from_dict({"tokens": [["Aspirin", "helps."]], "ner_tags": [[1, 0]]})
    named = rows.cast_column("ner_tags", List(ClassLabel(names=["O", "B-Chemical"])))
    named.to_parquet(tmp_path / "a.parquet")
    assert (
        entities(next(as_rows(named))) == entities(read_dataset(tmp_path / "a.parquet")[0]) == [("Aspirin", "Chemical")]
    )
    with pytest.raises(ValueError, match="does not name them"):
        read("a.jsonl", json.dumps(rows[0]))


def test_a_word_document_keeps_its_order_its_tables_and_its_tracked_changes(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("There is ")
    inserted = paragraph._p.makeelement(docx.oxml.ns.qn("w:ins"), {})
    inserted.append(paragraph.add_run("no ")._r)
    paragraph._p.append(inserted)
    paragraph.add_run("mass.")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Fracture", "No"), strict=True):
        cell.text = text
    document.add_paragraph("Signed.")
    document.save(tmp_path / "a.docx")
    assert read_dataset(tmp_path / "a.docx")[0]["text"] == "There is no mass.\nFracture\tNo\nSigned."


def pdf(path, *pages):
    canvas = Canvas(str(path))
    for page in pages:
        canvas.drawString(50, 700, page) if isinstance(page, str) else canvas.drawImage(page, 0, 0)
        canvas.showPage()
    canvas.save()
    return path


def test_a_pdf_is_read_and_a_scan_is_refused_as_one(tmp_path):
    Image.new("L", (9, 9)).save(picture := tmp_path / "scan.png")
    assert read_dataset(pdf(tmp_path / "a.pdf", "No mass.", "Signed."))[0]["text"] == "No mass.\nSigned."
    document = docx.Document()
    document.add_picture(str(picture))
    document.save(tmp_path / "b.docx")
    for path in (pdf(tmp_path / "b.pdf", picture), pdf(tmp_path / "c.pdf", "No mass.", picture), tmp_path / "b.docx"):
        with pytest.raises(ValueError, match="looks like a scan"):
            read_dataset(path)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.pdf", "not a whole PDF"), ("a.docx", "not a Word document"), ("a.doc", "Save it as .docx")],
)
def test_a_damaged_document_is_named(read, name, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(name, "text")


@pytest.mark.parametrize("given", ["", "a.ANN"])
def test_brat_files_pair_up_whatever_the_case_of_their_endings(tmp_path, given):
    (tmp_path / "a.txt").write_text(TEXT)
    (tmp_path / "a.ANN").write_text(FILES["brat.ann"])
    assert [entities(row) for row in read_dataset(tmp_path / given)] == [[("Aspirin", "Chemical")]]
