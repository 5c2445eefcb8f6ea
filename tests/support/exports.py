"""One small file of each annotation tool, all of "Aspirin helps." with a Chemical in it."""

import json

TEXT = "Aspirin helps."
SPAN = {"start": 0, "end": 7, "text": "Aspirin", "labels": ["Chemical"]}
_NOTE = {"infons": {"type": "Chemical"}, "text": "Aspirin", "locations": [{"offset": 0, "length": 7}]}
_CSV_SPAN = json.dumps([SPAN]).replace('"', '""')

MESSAGE = "\r".join(
    [
        r"MSH|^~\&|RIS||||20240102||ORU^R01|9|P|2.3",
        "PID|1||P7^^^MRN",
        "OBR|1||A1|XR^Chest",
        r"OBX|1|TX|XR&GDT||No pneumothorax.~Small effusion \T\ edema.||||||F",
        "OBX|2|TX|XR&IMP||Effusion.||||||F",
    ]
)

FILES = {
    "label-studio.json": json.dumps(
        [{"id": 1, "data": {"report": TEXT}, "annotations": [{"result": [{"type": "labels", "value": SPAN}]}]}]
    ),
    "label-studio-min.json": json.dumps([{"text": TEXT, "id": 1, "label": [SPAN], "annotator": 1, "annotation_id": 3}]),
    "label-studio.csv": f'annotation_id,annotator,id,label,text\n3,1,1,"{_CSV_SPAN}",{TEXT}\n',
    "label-studio-named.csv": f'annotation_id,annotator,id,ner,text\n3,1,1,"{_CSV_SPAN}",{TEXT}\n',
    "doccano.jsonl": json.dumps({"id": 1, "text": TEXT, "label": [[0, 7, "Chemical"]], "Comments": []}),
    "doccano-old.jsonl": json.dumps({"text": TEXT, "labels": [[0, 7, "Chemical"]]}),
    "doccano-relations.jsonl": json.dumps(
        {
            "text": TEXT,
            "entities": [{"id": 4, "label": "Chemical", "start_offset": 0, "end_offset": 7}],
            "relations": [],
        }
    ),
    "hub.jsonl": json.dumps({"tokens": ["Aspirin", "helps."], "ner_tags": ["B-Chemical", "O"]}),
    "prodigy.jsonl": json.dumps(
        {"text": TEXT, "spans": [{"start": 0, "end": 7, "label": "Chemical"}], "answer": "accept"}
    ),
    "conll.txt": "Aspirin\tB-Chemical\nhelps.\tO\n",
    "brat.ann": "T1\tChemical 0 7\tAspirin\n#1\tAnnotatorNotes T1\tchecked\nA1\tNegated T1\n",
    "bioc.json": json.dumps(
        {"documents": [{"id": "1", "passages": [{"offset": 0, "text": TEXT, "annotations": [_NOTE]}]}]}
    ),
    "bioc.xml": (
        '<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd"><collection><document><id>1</id><passage>'
        f'<offset>0</offset><text>{TEXT}</text><annotation><infon key="type">Chemical</infon>'
        '<location offset="0" length="7"/><text>Aspirin</text></annotation></passage></document></collection>'
    ),
}
