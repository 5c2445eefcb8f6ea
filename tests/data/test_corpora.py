import json

import pytest

from rationale_hf import evaluate_evidence, read_dataset
from tests.support import tiny
from tests.support.tiny import quoted


def test_conll_keeps_every_token(read):
    rows = read("a.txt", "-DOCSTART- O\r\n\r\n# O\r\nlung B-Disease\r\ncancer E-Disease\r\n\r\nNA S-Gene")
    assert [(row["text"], quoted(row, row["entities"])) for row in rows] == [
        ("# lung cancer", ["lung cancer"]),
        ("NA", ["NA"]),
    ]
    with pytest.raises(ValueError, match=r"a\.txt, line 3: expected a token and a tag"):
        read("a.txt", "a O\nb O\nc\nd O")


def test_triggerner_copies_are_merged(read):
    (row,) = read("a.txt", "X\tB-Chemical\ncaused\tT-0\npain\tT-0\n\nX\tO\ncaused\tT-0\npain\tB-Disease\n")
    assert [(e["label"], quoted(row, e["evidence"])) for e in row["entities"]] == [
        ("Chemical", ["caused pain"]),
        ("Disease", ["caused"]),
    ]


def test_pubtator_offsets_run_over_title_and_abstract(read):
    text = "7|t|A title.\n7|a|Lung cancer.\n7\t9\t20\tLung cancer\tDisease\tD1\n7\tCID\tD2\tD1\n"
    (row,) = read("a.txt", text)
    assert (row["id"], quoted(row, row["entities"])) == ("7", ["Lung cancer"])
    with pytest.raises(ValueError, match="line 3: the mention's offsets"):
        read("a.txt", text.replace("20", "90"))


def test_prodigy_keeps_accepted_tasks(read):
    task = {"text": "a mass", "spans": [{"start": 2, "end": 6, "label": "FINDING"}]}
    (row,) = read("a.jsonl", "\n".join(json.dumps(task | {"answer": answer}) for answer in ("reject", "accept")))
    assert quoted(row, row["entities"]) == ["mass"]


def test_eraser_tokens_become_character_spans(read, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "one").write_text("it is long .\nbut very good .\n")
    item = {"annotation_id": "x", "classification": "POS", "query": "Good?", "docids": None}
    item["evidences"] = [[{"docid": "one", "start_token": 5, "end_token": 7}]]
    with pytest.warns(UserWarning, match="skipped 1 rows"):
        (row,) = read("val.jsonl", json.dumps(item) + "\n" + json.dumps(item | {"docids": ["gone"], "query": "Bad?"}))
    assert (row["label"], row["query"], quoted(row, row["evidence"]), len(row["units"])) == (
        "POS",
        "Good?",
        ["very good"],
        2,
    )


def test_docred_gives_pairs_with_a_third_unrelated(read):
    names = ["Ann", "Oslo", "Bo", "Rome"]
    document = {
        "title": "T",
        "sents": [["Ann", "left", "Oslo"], ["Bo", "left", "Rome"]],
        "vertexSet": [
            [{"name": n, "sent_id": i // 2, "pos": [i % 2 * 2, i % 2 * 2 + 1], "type": "X"}]
            for i, n in enumerate(names)
        ],
    }
    assert len(read("a.json", json.dumps([document]))) == 12
    triples = [(0, 1, "P1", [0]), (0, 1, "P2", []), (2, 3, "P1", [1]), (2, 3, "P3", [1])]
    text = json.dumps(
        [document | {"labels": [dict(zip(("h", "t", "r", "evidence"), t, strict=True)) for t in triples]}]
    )
    rows = read("a.json", text)
    assert [row["label"] for row in rows] == ["P1", "P2", "P1", "P3", "NA", "NA"] and rows == read("a.json", text)
    assert [quoted(row, row["evidence"]) for row in rows[:2]] == [["Ann left Oslo"], None] and rows[0][
        "query"
    ] == names[:2]
    assert [row["unrelated_pair"] for row in rows] == [False] * 4 + [True] * 2
    assert [row["label"] for row in read("a.json", text, multi_label=True)] == [["P1", "P2"], ["P1", "P3"], []]


def test_a_tagged_file_is_read_without_stray_spaces_and_a_title_is_named(tmp_path):
    path, body = tmp_path / "tags.txt", "Aspirin \t B-Chemical\nhelps\tO\n\n" * 10
    path.write_text(body)
    assert read_dataset(path)[0]["text"] == "Aspirin helps"
    path.write_text("My corpus\n\n" + body)
    with pytest.raises(ValueError, match="line 1: expected a token and a tag"):
        read_dataset(path)


@pytest.mark.parametrize("line", ["{},{}", "{};{}", '"{}"\t"{}"', "{1} {0}", "{} {} checked"])
def test_a_short_tagged_file_is_never_taken_for_one_text(read, line):
    pairs = [("Aspirin", "B-Chemical"), ("helps", "O"), ("pain", "B-Disease")]
    for content in ("\n".join(line.format(*pair) for pair in pairs), "\n".join(["Title", *map(" ".join, pairs)])):
        with pytest.raises(ValueError, match=r"line 1: expected a token and a tag.*a space or a tab"):
            read("a.txt", content)


def test_a_report_or_a_table_with_words_like_tags_is_no_corpus(read):
    report = "Findings\nB-cell lymphoma.\nBlood group O\nB-symptoms are absent."
    assert read("a.txt", report)[0]["text"] == report
    assert [row["label"] for row in read("a.txt", "text\tlabel\na\tO\nb\tB-cell\nc\tO")] == ["O", "B-cell", "O"]


@pytest.mark.parametrize("start", [7, 9], ids=["added later", "counted"])
def test_pubtator_may_have_spaces_at_the_ends_of_its_lines(read, start):
    (row,) = read("a.txt", f"1|t|Title.  \n1|a|Aspirin helps.  \n1\t{start}\t{start + 7}\tAspirin\tChemical  \n")
    assert tiny.entities(row) == [("Aspirin", "Chemical")]


def test_pubtator_offsets_that_a_stray_space_has_shifted_are_refused(tmp_path):
    (tmp_path / "in.txt").write_text("1|t| Title.\n1|a|Aspirin helps.\n1\t7\t14\tAspirin\tChemical\tD1\n")
    with pytest.raises(ValueError, match="line 3: the offsets give ' Aspiri'"):
        read_dataset(tmp_path / "in.txt")


def test_conll_may_number_its_tokens_and_a_token_may_be_a_number(read):
    (row,) = read("a.tsv", "1\tAspirin\tB-Chemical\n2\thelps\tO\n")
    assert (row["text"], tiny.entities(row)) == ("Aspirin helps", [("Aspirin", "Chemical")])
    assert read("a.txt", "1 CD O\nmg NN O\n")[0]["text"] == "1 mg"


def test_eraser_reads_as_its_own_loader_does(read, tmp_path):
    (tmp_path / "docs.jsonl").write_text(json.dumps({"docid": "one", "document": "5\u00a0mg is fine .\nit works .\n"}))
    marks = [
        {"docid": "one", "start_token": 2, "end_token": 3},
        {"docid": "one", "start_token": -1, "end_token": -1, "start_sentence": 1, "end_sentence": 2},
        {"docid": "one", "start_token": -1, "end_token": -1, "start_sentence": -1, "end_sentence": -1},
    ]
    (row,) = read("val.jsonl", json.dumps({"annotation_id": "x", "classification": "POS", "evidences": [marks]}))
    assert quoted(row, row["evidence"]) == ["fine", "it works ."] and read_dataset(tmp_path).to_list() == [row]


def test_a_rejected_label_is_a_negative_example(read):
    tasks = [("a mass", "accept"), ("no mass", "reject"), ("unclear", "ignore")]
    rows = read("a.jsonl", "\n".join(json.dumps({"text": t, "label": "MASS", "answer": a}) for t, a in tasks))
    assert [(row["text"], row["label"]) for row in rows] == [("a mass", ["MASS"]), ("no mass", [])]


def test_docreds_unrelated_pairs_count_for_labels_and_not_for_evidence():
    rows = [
        {"text": tiny.R, "label": "yes", "evidence": [1]},
        {"text": "Fine. No mass.", "label": "no", "unrelated_pair": True},
    ]
    both, related = (evaluate_evidence(tiny.model(), part, ["occlusion"], baselines=[]) for part in (rows, rows[:1]))
    assert both["results"][0]["metrics"]["comprehensiveness"] == pytest.approx(
        related["results"][0]["metrics"]["comprehensiveness"], abs=1e-5
    )
    assert both["task"]["metrics"]["accuracy"] != related["task"]["metrics"]["accuracy"]
