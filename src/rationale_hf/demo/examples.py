"""What a visitor finds filled in. The texts are synthetic."""

from dataclasses import dataclass

from rationale_hf.pipeline import DEFAULT_MODEL

FINDINGS, STATEMENTS = "Findings", "Statements"  # what a model can be asked for

_REPORT = (
    "INDICATION: Headache. Evaluate for aneurysm.\n"
    "FINDINGS: No acute infarct. There is a 3 cm left frontal mass with surrounding edema. The ventricles are normal "
    "in size. There is no hemorrhage. Possible small meningioma of the falx."
)


@dataclass(frozen=True)
class Example:
    title: str
    model: str | None  # the one that suits it, if the owner lists none
    text: str
    queries: str = ""
    mode: str = STATEMENTS


EXAMPLES = {
    "findings": Example(
        "Findings",
        DEFAULT_MODEL,
        _REPORT,
        "mass = tumor, tumour\nhemorrhage = haemorrhage, bleed\nmeningioma\naneurysm\nfracture\n"
        "size [mm] = mass\nside [left, right] = mass",
        FINDINGS,
    ),
    "nli": Example("Statements", DEFAULT_MODEL, _REPORT, "There is a mass.\nThere is a hemorrhage."),
    "question": Example("Questions", None, _REPORT, "How large is the mass?"),
    "classifier": Example(
        "Film review",
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        "I saw it on a wet Friday. The first half hour drags. But the acting is superb, and the ending moved me to "
        "tears. It runs for two hours.",
    ),
    "tagger": Example(
        "Entities",
        "dslim/bert-base-NER",
        "Jordan said on Monday that she would fly to Jordan to open an office for Nordwerk.",
    ),
}
