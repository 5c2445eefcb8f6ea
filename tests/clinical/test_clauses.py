"""Two clauses about findings that share a noun are each read as they are alone, however they are joined."""

from hypothesis import given
from hypothesis import strategies as st

from tests.support.tiny import rules_alone

# Each finding's name, its organ and its noun.
NEIGHBOURS = [
    [("hepatic cyst", "liver", "cyst"), ("renal cyst", "left kidney", "cyst"), ("ovarian cyst", "ovary", "cyst")],
    [("gastric ulcer", "stomach", "ulcer"), ("duodenal ulcer", "duodenum", "ulcer")],
    [("thyroid nodule", "thyroid", "nodule"), ("adrenal nodule", "left adrenal", "nodule")],
    [("liver metastasis", "liver", "metastasis"), ("bone metastasis", "bone", "metastasis")],
    [
        ("mitral regurgitation", "mitral valve", "regurgitation"),
        ("aortic regurgitation", "aortic valve", "regurgitation"),
    ],
]
CLAUSES = [
    ("{name} is present", "present"),
    ("{name}: yes", "present"),
    ("the {name} has worsened", "present"),
    ("the {organ} shows new {noun}", "present"),
    ("there is new {noun} in the {organ}", "present"),
    ("there is no {name}", "absent"),
    ("{name} is not seen", "absent"),
    ("{name}: absent", "absent"),
    ("the {organ} shows no {noun}", "absent"),
    ("there is no {noun} in the {organ}", "absent"),
    ("{name} is suspected", "uncertain"),
    ("{name} cannot be excluded", "uncertain"),
]
JOINTS = [", ", ", and ", "; ", ", but ", ", while ", ", although "]


@given(
    st.sampled_from(NEIGHBOURS).flatmap(st.permutations),
    st.lists(st.sampled_from(CLAUSES), min_size=2, max_size=2),
    st.sampled_from(JOINTS),
)
def test_neither_clause_changes_the_answer_of_the_other(findings, clauses, joint):
    names = [name for name, _, _ in findings[:2]]
    text = joint.join(
        clause.format(name=name, organ=organ, noun=noun)
        for (name, organ, noun), (clause, _) in zip(findings[:2], clauses, strict=True)
    )
    predictions = rules_alone()(f"{text.capitalize()}.", findings=names)
    assert [prediction["label"] for prediction in predictions] == [answer for _, answer in clauses]
