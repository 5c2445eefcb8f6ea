"""Reports as hospitals export them."""

import html
import json
import random
import textwrap

import docx
import openpyxl
import pypdf
import pytest
from docx.oxml import parse_xml
from hypothesis import given
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas
from transformers import pipeline

from rationale_hf import label_with_keywords
from rationale_hf.data.number_formats import shown
from rationale_hf.data.readable import readable
from rationale_hf.data.reading import read_records
from rationale_hf.results.doubts import Doubt, kind_of
from tests.support.exports import MESSAGE, SPAN, TEXT
from tests.support.reviewing import read_sheet, write_sheet
from tests.support.tiny import entities

NAMES = ["effusion", "pneumothorax", "atelectasis", "pneumonia"]


def texts(path, **settings):
    records = list(read_records(path, **settings))
    assert [record.error for record in records] == [None] * len(records)
    return [record.values["text"] for record in records]


def present(text):
    return set(label_with_keywords([text], {name: [name] for name in NAMES})[0]["label"])


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        (r"FINDINGS:\.br\No pneumothorax\.br\Small effusion", "FINDINGS:\nNo pneumothorax\nSmall effusion"),
        (r"\H\Mass\N\ \T\ cyst\X0D0A\in C:\temp", "Mass & cyst\nin C:\\temp"),
        (r"{\rtf1\ansi A small pneumothorax can\'92t be excluded.\par}", "A small pneumothorax can’t be excluded."),
        (r"{\rtf1 {\strike No }mass\v  hidden\v0 .}{\rtf1 Addendum}", "mass.\n\nAddendum"),
        (r"{\E\rtf1 No mass.\E\par}", "No mass."),
        (
            "<p><b>Indication:</b> Pneumonia</p><p><b>Findings:</b> Clear.</p>",
            "Indication: Pneumonia\n\nFindings: Clear.",
        ),
        ("<s>No </s>mass <5 mm in <NAME><br>10<sup>3</sup>&nbsp;cells", "mass <5 mm in <NAME>\n10^3 cells"),
        ("&lt;p&gt;No mass&lt;/p&gt;", "No mass"),
        ("<table><tr><td>Mass</td><td>No</td></tr><tr><td>Cyst<td>Yes</table>", "Mass: No\nCyst: Yes"),
        ("Pneumothorax: No_x000D_\nEffusion: Yes", "Pneumothorax: No\nEffusion: Yes"),
        (r"No mass\nSmall cyst", "No mass\nSmall cyst"),
        ("No rash.,IMPRESSION:,1. Diabetes.", "No rash.\nIMPRESSION:\n1. Diabetes."),
        ("The eﬀu\xadsion has re-\nsolved.", "The effusion has resolved."),
        (
            "A well-\ndefined ground-\r\nglass PNEUMO-\nTHORAX, 3-\n4 mm",
            "A well-defined ground-glass PNEUMOTHORAX, 3-\n4 mm",
        ),
        ("| Pneumothorax | No |\n| Effusion | Yes |", "Pneumothorax: No\nEffusion: Yes"),
        ("| Mass | Cyst |\n|---|---|\n| N | Y |", "Mass: No\nCyst: Yes"),
        ("Finding\tPresent\tAbsent\nMass\t\tX\nCyst\tX\t", "Finding\nMass: Absent\nCyst: Present"),
        ("Finding|Left|Right\nMass|No|Yes", "Finding\nMass (Left): No\nMass (Right): Yes"),
        ("| Finding | Present | Note |\n| Mass | No | as before |", "Finding\nMass: No\nNote: as before"),
        ("| Mass | - | Cyst | + |", "Mass: No\nCyst: Yes"),
        ("No rash., PLAN: Rest.", "No rash.\nPLAN: Rest."),
        ("Mass ☐ Yes ☒ No\nCyst ☐", "Mass: No\n☐ Cyst"),
        ("Mass  Yes ☐  No ☒\nCyst: (x) Yes ( ) No", "Mass: No\nCyst: Yes"),
        ("Mass ...... N\nCyst    Y", "Mass: No\nCyst: Yes"),
        ("**Mass:** No\n**Cyst**: Yes", "Mass: No\nCyst: Yes"),
        (r"No mass¶Small cyst\r\nold scar¶1. Cyst", "No mass\nSmall cyst\nold scar\n1. Cyst"),
        ("No sign of\nPage 1 of 2\nmass.\n- Page 2 -", "No sign of\nmass.\n"),
        ("A mass â‰¥ 5Â\xa0mm canâ€™t be excluded.", "A mass ≥ 5\xa0mm can’t be excluded."),
        ("<p>Mass: <select><option>Yes<option selected>No</select></p>", "Mass: No"),
        ("<p>Mass: <select><option>Yes<option>No</select></p>", "Mass: ___"),
        (
            r"{\rtf1{\fonttbl{\f0 Arial;}{\f1\fnil\fcharset2 Wingdings;}{\f2{\*\panose 05}Symbol;}}"
            r"{\f1\'a8} Mass\par\f1\u-3842\'fe\f0  Cyst {\f2\'b3}5 mm}",
            "☐ Mass\n☑ Cyst ≥5 mm",
        ),
        ("MSH|^~\\&|\rOBX|1|ST|1^Mass||Negative", "Mass: Negative"),
        (
            "MSH|^~\\&|\rOBX|1|ST|1^Body||There is no\rOBX|2|ST|1^Body||mass.\rOBX|3|ST|2^Cyst||Small",
            "Body:\nThere is no\nmass.\nCyst: Small",
        ),
        (MESSAGE, "FINDINGS:\nNo pneumothorax.\nSmall effusion & edema.\nIMPRESSION:\nEffusion."),
    ],
)
def test_a_cell_is_read_as_a_person_reads_it(cell, read):
    assert readable(cell) == read


@pytest.mark.parametrize(
    "text",
    [
        "ER-\nPR+, Impression-\nventriculomegaly",
        "Lesion <5 mm <!-- old --> & <b>new</b>.",
        "St Anne | Radiology",
        "Seen by [**Name:**] under ¶ 12, on page 2\nHepatitis B (x) and vitamin K ( )",
        r"See C:\new, e.g.,CT",
        "AT&T; a<b, c>d ~5 mm\r\n",
    ],
)
def test_plain_text_stays_as_it_is(text):
    assert readable(text) == text


def test_rtf_that_was_cut_short_is_not_read(tmp_path):
    (record,) = read_records(write_sheet(tmp_path / "a.csv", ["text"], [r"{\rtf1 The pneumothorax is"]))
    assert "cut short" in record.error


def test_a_text_that_spans_point_into_stays_as_it_is(read):
    (row,) = read("a.jsonl", json.dumps({"text": "<p>Aspirin</p>", "label": [[3, 10, "Chemical"]]}))
    assert entities(row) == [("Aspirin", "Chemical")]


@pytest.mark.parametrize(
    "text",
    [
        r"{\rtf1 A mass.}",
        "<p>A mass.</p>",
        r"No cyst\.br\A mass",
        "| Mass | No |",
        "The mass has re-\nsolved.",
        "A mass is not identiﬁed.",
        "A mass canâ€™t be excluded.",
    ],
)
def test_raw_markup_in_the_pipeline_is_a_doubt(nli_folder, text):
    raw, clean = pipeline("evidence-extraction", model=str(nli_folder))([text, readable(text)], findings=["mass"])
    assert [Doubt.MARKUP.value in map(kind_of, result[0]["doubts"]) for result in (raw, clean)] == [True, False]


def _file(path, content):
    path.write_text(content, encoding="utf-8")
    return texts(path)


def _cell(folder, text):
    return texts(write_sheet(folder / "a.csv", ["text"], [text]))


def _rows(folder, lines):
    rows = list(enumerate(textwrap.wrap(" ".join(lines), 20), 1))
    random.Random(0).shuffle(rows)
    return texts(write_sheet(folder / "a.csv", ["id", "n", "text"], *((5, *row) for row in rows)), line_column="n")


def _word(folder, lines):
    document = docx.Document()
    for line in lines:
        document.add_paragraph(line)
    document.save(folder / "a.docx")
    return texts(folder / "a.docx")


def _rtf(lines):
    return r"{\rtf1\ansi " + r"\par ".join(lines).replace("’", r"\'92") + "}"


def _html(lines):
    return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def _hl7(lines):
    return "\r".join([r"MSH|^~\&|||||||ORU^R01|1", *(f"OBX|1|TX|||{line}" for line in lines)])


FORMS = {
    "RTF cell": lambda folder, lines: _cell(folder, _rtf(lines)),
    "RTF file": lambda folder, lines: _file(folder / "a.rtf", _rtf(lines)),
    "HTML cell": lambda folder, lines: _cell(folder, _html(lines)),
    "HTML file": lambda folder, lines: _file(folder / "a.html", f"<html><title>Pneumonia</title>{_html(lines)}"),
    "HL7 cell": lambda folder, lines: _cell(folder, "\\.br\\".join(lines)),
    "HL7 file": lambda folder, lines: _file(folder / "a.hl7", _hl7(lines)),
    "Excel's escape": lambda folder, lines: _cell(folder, "_x000D_\n".join(lines)),
    "commas": lambda folder, lines: _cell(folder, ",".join(lines)),
    "capitals": lambda folder, lines: _cell(folder, "\n".join(line.upper().rstrip(".") for line in lines)),
    "wrapped": lambda folder, lines: _cell(folder, textwrap.fill(" ".join(lines), 30)),
    "double spaced": lambda folder, lines: _cell(folder, "\n\n".join(textwrap.wrap(" ".join(lines), 55))),
    "typeset": lambda folder, lines: _cell(folder, "\n".join(lines).replace("ff", "ﬀ").replace("reso", "re-\nso")),
    "a row a line": _rows,
    "Word": _word,
}
STATEMENTS = {
    "No {}.": False,
    "There is no evidence of a {}.": False,
    "The {} has resolved.": False,
    "A small {} can’t be excluded.": False,
    "Bibasilar {}.": True,
    "There is a new {} on the left.": True,
}


@pytest.mark.parametrize("form", FORMS)
def test_a_report_gives_the_same_answers_in_each_form(tmp_path, form):
    @given(st.permutations(NAMES), st.lists(st.sampled_from(list(STATEMENTS)), min_size=2, max_size=4))
    def check(names, statements):
        said = dict(zip(names, statements, strict=False))
        (text,) = FORMS[form](tmp_path, [statement.format(name) for name, statement in said.items()])
        assert present(text) == {name for name, statement in said.items() if STATEMENTS[statement]}, text

    check()


def test_each_order_of_an_hl7_file_is_a_report(read):
    other = "OBR|2||A2\rOBX|1|CE|1^Mass||N^No\rOBX|2|NM|2^Size||4|mm\rOBX|3|TX|||Another's.||||||W"
    rows = read("a.hl7", f"FHS|\n\x0b{MESSAGE}\r{other}\x1c\r\n{MESSAGE.replace('A1', 'A3')}")
    assert [row["id"] for row in rows] == ["A1", "A2", "A3"] and rows[1]["text"] == "Mass: No\nSize: 4 mm"
    with pytest.raises(ValueError, match="attachment"):
        read("b.hl7", "MSH|^~\\&|\rOBX|1|ED|||^PDF^^Base64^JVBE")


def test_rows_that_share_an_id_are_one_report(command, nli_folder, tmp_path):
    rows = [(501, 10, "pneumothorax."), (7, 1, "A"), (501, 9, "There is no"), (7, 1, "B"), (8, "x", "C"), ("", 1, "D")]
    source = write_sheet(tmp_path / "a.csv", ("ACC", "LINE", "text"), *rows)
    flags = ["--id-column", "acc", "--line-column", "line", "--finding", "pneumothorax", "--table", tmp_path / "t.csv"]
    status, printed = command("explain", source, "--model", nli_folder, *flags)
    first, *rest = read_sheet(tmp_path / "t.csv")
    assert list(first.values())[:3] == ["501", "There is no\npneumothorax.", "absent"]
    assert status == 1 and [row["pneumothorax"] for row in rest] == [""] * 3
    assert all(cause in printed for cause in ("Do two reports share the id?", "not a number", "has no id"))


def test_what_a_folder_holds_besides_is_named(tmp_path):
    for name, content in {"a.rtf": r"{\rtf1 Fine.}", "b.doc": "", ".c.txt": "", "d.csv": "text\n"}.items():
        (tmp_path / name).write_text(content)
    with pytest.warns(UserWarning) as said:
        assert texts(tmp_path) == ["Fine."]
    assert ".c.txt, b.doc" in str(said[0].message) and "d.csv has no rows" in str(said[1].message)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


@pytest.mark.parametrize(
    ("runs", "seen"),
    [
        (run("3") + "<w:r><w:noBreakHyphen/></w:r>" + run("4 mm"), "3-4 mm"),
        (f"<w:moveFrom>{run('No ')}</w:moveFrom>{run('effusion, ')}<w:moveTo>{run('no')}</w:moveTo>", "effusion, no"),
        (run("No ", "<w:vanish/>") + run("no ", "<w:strike/>") + run("mass", '<w:strike w:val="0"/>'), "mass"),
        (f'<w:hyperlink w:anchor="a">{run("mass")}</w:hyperlink><w:r><w:footnoteReference w:id="2"/></w:r>', "mass"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>' + run(" Effusion"), "☐ Effusion"),
        (run("\uf0b3", '<w:rFonts w:ascii="Symbol"/>') + run("5 mm"), "≥5 mm"),
        (run("10") + run("3", '<w:vertAlign w:val="superscript"/>'), "10^3"),
    ],
)
def test_a_word_document_is_read_as_it_is_seen(tmp_path, runs, seen):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {docx.oxml.ns.nsdecls('w')}>{runs}</w:p>"))
    document.save(tmp_path / "a.docx")
    assert texts(tmp_path / "a.docx") == [seen]


def test_a_footnote_follows_the_text(tmp_path):
    document = docx.Document()
    document.add_paragraph("A mass.")
    spaces = docx.oxml.ns.nsdecls("w", "r")
    notes = f'<w:footnotes {spaces}><w:footnote w:id="2"><w:p>{run("It is old.")}</w:p></w:footnote>'
    kind, name = docx.opc.constants, docx.opc.packuri.PackURI("/word/footnotes.xml")
    part = docx.opc.part.Part(name, kind.CONTENT_TYPE.WML_FOOTNOTES, f"{notes}</w:footnotes>".encode())
    document.part.relate_to(part, kind.RELATIONSHIP_TYPE.FOOTNOTES)
    document.save(tmp_path / "a.docx")
    assert texts(tmp_path / "a.docx") == ["A mass.\n\nIt is old."]


def test_a_pdfs_form_is_read_also_where_it_is_encrypted_with_no_password(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.drawString(50, 700, "Pneumothorax")
    canvas.acroForm.textfield(name="f1", value="No", x=150, y=695, height=18)
    for y, name in ((650, "Effusion"), (600, "Pneumonia")):
        canvas.acroForm.checkbox(name=f"f{y}", checked=name == "Effusion", x=50, y=y - 4, size=14)
        canvas.drawString(70, y, name)
    canvas.acroForm.textfield(name="Impression", value="Stable.", x=50, y=500)
    canvas.save()
    writer = pypdf.PdfWriter(clone_from=tmp_path / "a.pdf")
    writer.encrypt("", "owner", algorithm="AES-256")
    writer.write(tmp_path / "b.pdf")
    assert texts(tmp_path) == ["Pneumothorax: No\n☒ Effusion\n☐ Pneumonia\nImpression: Stable."] * 2


@pytest.mark.parametrize(
    ("number", "number_format", "seen"),
    [
        (42, '"CT-"0000', "CT-0042"),
        (42, r"\C\T\-0000", "CT-0042"),
        (1.1, "0.00", "1.10"),
        (0.55, "0%", "55%"),
        (0.125, "0.0#%", "12.5%"),
        (-1234.5, '#,##0.0 "mm";[Red](#,##0)', "(1,235)"),
        (123456, "000-00-0000", "000-12-3456"),
        (2.5, 'General "cm"', "2.5 cm"),
        (1234567, "0.00E+00", "1234567"),
        (7, "@", "7"),
        pytest.param(1e300, "0" + "%" * 60, f"{10**420}" + "%" * 60, id="hundreds of digits"),
    ],
)
def test_a_number_is_read_as_excel_shows_it(number, number_format, seen):
    assert shown(number, number_format) == seen


def test_a_workbook_keeps_its_formats_and_a_column_with_no_header(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "text"], [42, "Fine."], [43, "Fine.", "a note"]):
        book.active.append(row)
    book.active["A2"].number_format = '"CT-"0000'
    book.save(tmp_path / "a.xlsx")
    cells = [list(record.cells.values()) for record in read_records(tmp_path / "a.xlsx")]
    assert cells == [["CT-0042", "Fine."], ["43", "Fine.", "a note"]]


def task(*results):
    return json.dumps([{"data": {"text": TEXT}, "annotations": [{"result": list(results)}]}])


def test_label_studios_questions_stay_apart_and_its_regions_stay_entities(read):
    asked = [{"from_name": name, "value": {"choices": ["yes"]}} for name in ("drug", "harm")]
    with pytest.warns(UserWarning, match="asks drug, harm"):
        assert read("a.json", task(*asked))[0]["label"] == ["drug: yes", "harm: yes"]
    region = {name: SPAN[name] for name in ("start", "end", "text")}
    with pytest.warns(UserWarning, match="for a labelled region"):
        (row,) = read("a.json", task({"value": SPAN}, {"value": region | {"choices": ["negated"]}}))
    assert entities(row) == [("Aspirin", "Chemical")]
    branch = {"taxonomy": [["Drug", "NSAID"]]}
    assert entities(read("a.json", task({"value": region | branch}))[0]) == [("Aspirin", "Drug > NSAID")]
    assert read("a.json", task({"value": branch}))[0]["label"] == "Drug > NSAID"


def test_doccanos_joined_labels_and_its_offsets(read):
    def labels(sheet):
        return [row["label"] for row in read("a.csv", sheet)]

    assert labels("id,text,label,Comments\n1,a,edema#mass,[]\n") == [["edema", "mass"]]
    assert labels("text,label\na,edema#mass\nb,mass\n") == [["edema", "mass"], ["mass"]]
    assert labels("text,label\na,C#\nb,Lesion #1\n") == ["C#", "Lesion #1"]
    for start in (2, 3):
        (row,) = read("a.jsonl", json.dumps({"text": f"😀 {TEXT}", "label": [[start, start + 7, "Chemical"]]}))
        assert entities(row) == [("Aspirin", "Chemical")]


def test_bioc_with_inline_markup_and_no_type_and_pubtator_with_a_label_of_the_whole(read):
    note = '<annotation><location offset="4" length="7"/><text>E. coli</text></annotation>'
    passage = f"<passage><offset>0</offset><text>Any <i>E. coli</i> grew.</text>{note}</passage>"
    (row,) = read("a.xml", f"<collection><document><id>1</id>{passage}</document></collection>")
    assert (row["text"], entities(row)) == ("Any E. coli grew.", [("E. coli", "entity")])
    (row,) = read("a.txt", f"7|t|{TEXT}\n7\t0\t7\tAspirin\tChemical\tD1\n7\tChemical\tD1\n")
    assert entities(row) == [("Aspirin", "Chemical")]


@pytest.mark.parametrize(("text", "quote"), [("A 15 mm cyst.", "5 mm"), ("A 1.5 cm cyst.", "5 cm")])
def test_a_quote_is_not_placed_inside_a_number(read, text, quote):
    with pytest.raises(ValueError, match="is not in the text"):
        read("a.csv", f"text,label,evidence\n{text},cyst,{quote}\n")


def test_a_word_control_that_was_not_filled_is_a_blank(tmp_path):
    document = docx.Document()
    control = (
        '<sdt xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><sdtPr><showingPlcHdr/></sdtPr>'
        "<sdtContent><r><t>Choose</t></r><r><t> an item.</t></r></sdtContent></sdt>"
    )
    document.add_paragraph("Effusion: ")._p.append(parse_xml(control))
    document.save(tmp_path / "a.docx")
    assert texts(tmp_path / "a.docx") == ["Effusion: ___"]


def test_a_pdf_table_may_be_drawn_a_column_at_a_time(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    for place in [(50, 700, "Effusion"), (50, 680, "Pneumonia"), (250, 700, "No"), (250, 680, "Yes")]:
        canvas.drawString(*place)
    canvas.save()
    assert present(*texts(tmp_path / "a.pdf")) == {"pneumonia"}


@pytest.mark.parametrize(
    ("numbers", "lost"), [(["12", "12", "13"], True), (["12", "12", "23"], True), (["12", "34", "56"], False)]
)
def test_a_lost_line_is_known_from_how_the_other_reports_count(tmp_path, recwarn, numbers, lost):
    rows = [(name, line, "Text.") for name, lines in zip("ABC", numbers, strict=True) for line in lines]
    texts(write_sheet(tmp_path / "a.csv", ["id", "n", "text"], *rows), line_column="n")
    assert ["such as C. Lines may be missing" in str(warning.message) for warning in recwarn] == [True] * lost
