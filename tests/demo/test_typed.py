import pytest

from rationale_hf.data.findings import load_findings
from rationale_hf.demo.typed import typed_findings


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Chest", "chest"),
        ("mass; edema", ["mass", "edema"]),
        ("mass, edema\nmass = lump; growth", {"mass": ["lump", "growth"], "edema": []}),
        ("brain\ncyst", load_findings("brain") | {"cyst": []}),
        ("nodule(s)", ["nodule(s)"]),
        ("size [mm]: mass", {"size": {"terms": ["mass"], "unit": "mm"}}),
        ("sugar [mg/dL]", {"sugar": {"unit": "mg/dL"}}),
        ("fever [Y/N]", {"fever": {"choices": ["Y", "N"]}}),
        ("sex [M/F]", {"sex": {"choices": ["M", "F"]}}),
        ("ALT [U/L]", {"ALT": {"unit": "U/L"}}),
        ("side [left/right] = mass", {"side": {"terms": ["mass"], "choices": ["left", "right"]}}),
        ("side [left; bilateral=both]", {"side": {"choices": {"left": [], "bilateral": ["both"]}}}),
    ],
)
def test_findings_are_read_as_they_were_meant(typed, meant):
    assert typed_findings(typed.splitlines(), {}) == load_findings(meant)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("There is a mass.", "is a sentence"),
        ("size (mm) = mass", "square brackets"),
        ("size [mm] mass", "cannot be read"),
        ("mass = lump; edema = swelling", "one finding a line"),
    ],
)
def test_what_would_become_a_finding_of_an_odd_name_is_refused(typed, message):
    with pytest.raises(ValueError, match=message):
        typed_findings([typed], {})
