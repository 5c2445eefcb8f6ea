from itertools import pairwise

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from rationale_hf.text.units import split_sentences, split_words
from tests.support import tiny

AWKWARD = [
    "mass",
    "No",
    " ",
    ". ",
    "\r\n",
    "\n\n",
    "\u200b",
    "\u00a0",
    "😀",
    "肺。",
    "e\u0301",
    '"',
    "(",
    "1.",
    "\x00",
    "[SEP]",
    "-",
]
awkward_texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=40).map("".join)


@pytest.mark.parametrize(
    "marked",
    [
        "There is no evidence of\nhemorrhage.| The sulci are normal.",
        "There is no evidence of\r\nHemorrhage: none seen.",
        "1. No fracture.| 2. Small effusion.",
        "IMPRESSION: 1. No edema.| 2. Stable nodule.",
        "FINDINGS:|\nLungs: clear|\nHeart: normal",
        "- no edema|\n- mild atrophy",
        "Clear lungs|\n\nNormal heart",
        "A 4 mm. nodule is seen.| It measures 2.5 cm.| There is no cavity.",
        "It is approx. 3 cm wide.| Dr. Example agreed at 3 p.m. on Monday.",
        "Effusion: No.| Edema: Yes.",
        "Pleuritic pain and fever, ?PE.| Pain ?Appendicitis ?Abscess.",
        "A collection (?Abscess) is seen.| ??Haematoma.| ? Seroma.",
        "IMPRESSION: 1. ?Abscess.| 2. Pain, ? Appendicitis.| 3. Fever ? Sepsis.",
        "Is there a mass ?| Abscess is seen.| Fracture?| Effusion is seen.",
        "A good film ?| Hardly .| A long one ?| Very .",
        "Effusion: ?| Edema: Yes.| Fracture ?| No.",
        "There are no features to suggest\nCrohn disease.",
        'He said "no pain.| The heart is normal.| The lungs are clear.',
        "No infarct.|The ventricles are normal.",
        "so good!!!| the cast was fine.| see it",
        "肺部清晰。|心脏正常。",
        "-No effusion|\n-Mild edema|\n-Old fracture",
        "•no effusion|\n•5 mm nodule",
        "FINDINGS|\nNo mass|\n-----|\nIMPRESSION|\nNormal study",
        "Findings|\r\nno mass|\r\n======|\r\nImpression|\r\nnormal study",
        "IMPRESSION: 1. Mild edema| 2. No effusion| 3. Stable nodule",
        "1) mild edema| 2) no effusion",
        "1.No pneumothorax.| 2.Small left effusion.",
        "1. Meniscal tear, grade 2.| No effusion.",
        "There is no sign. difference in mortality.| Costs fell.",
        "No evid. of bilat. effusions.| Neg. for hemorrhage.",
        "No intracran. or orbital mass.| The test was neg.| She went home.",
        "No mass.| small effusion.",
        "Fracture: No|\nEffusion: Yes",
        "fracture - no|\neffusion - yes",
        "No effusion|\nMild edema|\nCardiomegaly",
        "No nodes over 8 mm.| A 2 cm mass lies in the right apex.",
        "NO NODES OVER 8 MM.| A 2 CM. MASS LIES IN THE APEX.| IT IS 3 CM. IN HEIGHT.",
        "No nodes over 8 mm.| 2 cm mass in the apex.| No cyst over 1 cm.| CT shows a 4 mm. RUL nodule.",
        "no nodes over 8 mm.| a 2 cm mass lies in the apex.",
        "Lesion No. 1 is a 7 mm nodule.| Specimen no. 12 is benign.",
        "Effusion: No.| 2 nodules are seen.",
        "No rash.,|IMPRESSION:,|1. Diabetes.,|2. Gout,|PLAN: Rest, e.g.,CT later.",
        "No pneumothorax~|Small effusion of ~5 mm",
        "there is no evidence of a\n\npneumothorax",
        "There is no\r\n\r\nBaker cyst.|\r\n\r\nThe knee is normal.",
        "There is no sign of consolidation, effusion, edema\n\nor pneumothorax.",
        "Old lacunar infarct in the left frontal white matter|\n\nmagnetic resonance angiography",
        "No evidence of acute intracranial\nHemorrhage.",
        "Effusion: no|\n\nedema: yes|\n\nHepatitis A|\n\nCirrhosis",
        "Compared with|\n\nFINDINGS: A mass.",
        "NO PNEUMOTHORAX|\nBIBASILAR ATELECTASIS",
        "NO PLEURAL EFFUSION OR PNEUMOTHORAX|\nBIBASILAR ATELECTASIS",
        "THE PATIENT WAS EXAMINED AT THE BEDSIDE.|\nNO PNEUMOTHORAX|\nBIBASILAR ATELECTASIS",
        "IMPRESSION:|\nNO MASS.|\nNO EDEMA|\nLEFT EFFUSION",
        "No residual or recurrent\nPneumothorax.",
        "NO EVIDENCE OF RIB\nFRACTURE",
        "No fever for 24 h.| Cough persisted at a rate of 30/min.| A film was taken.",
        "Sodium was low (120 mmol/L).| She has Parkinson's disease (PD).| A tremor is seen in Figure B.| It is mild.",
        "She had 2 C. difficile infections.",
        "NO EFFUSION|\nMILD EDEMA",
        "NO FOCAL CONSOLIDATION, PLEURAL\nEFFUSION OR PNEUMOTHORAX.| NORMAL HEART.",
        "There is no abnormal enhancement near the anterior\nSylvian fissure.| The sulci are normal.",
    ],
)
def test_sentences_survive_clinical_writing(marked):
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in split_sentences(text)] == [part.strip() for part in marked.split("|")]


def test_words_are_whole():
    text = "A 2.5 cm T2-weighted lesion, don't 肺部"
    expected = ["A", "2.5", "cm", "T2-weighted", "lesion", ",", "don't", "肺", "部"]
    assert [text[start:end] for start, end in split_words(text)] == expected


@pytest.mark.parametrize("split", [split_sentences, split_words])
@given(text=awkward_texts)
def test_units_are_ordered_and_lose_no_visible_character(split, text):
    spans = split(text)
    assert all(left <= right for left, right in pairwise(edge for span in spans for edge in span))
    visible = regex.compile(r"[^\s\p{Cc}\p{Cf}]")
    assert visible.findall("".join(text[start:end] for start, end in spans)) == visible.findall(text)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
@pytest.mark.parametrize("tagger", [False, True])
def test_offsets_index_the_users_own_string(family, tagger):
    extract = tiny.extractor(tiny.model(family, tiny.TAGS, tagger), select="top-k", k=1)

    @given(awkward_texts.map(lambda text: text[:25]))
    def check(text):
        for prediction in extract(text):
            items = sorted(
                [*prediction["units"], *([prediction["entity"]] if tagger else [])], key=lambda item: item["start"]
            )
            assert all(text[item["start"] : item["end"]] == item["text"] != "" for item in items)
            assert all(left["end"] <= right["start"] for left, right in pairwise(items))

    check()


def test_each_row_of_a_table_is_a_sentence():
    text = "| Pneumothorax | No |\n| Effusion | Yes |"
    assert [text[start:end] for start, end in split_sentences(text)] == text.split("\n")
