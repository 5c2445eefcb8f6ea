"""A column's name as a data dictionary has it, such as `pt_age` or `creatinine_mg_dl`, put into a report's words."""

from contextlib import suppress

import regex

from rationale_hf.clinical.entries import Entry
from rationale_hf.values.units import convert, unit_at, unit_named
from rationale_hf.values.wording import measure_for, pattern, written_out

_JOINT = regex.compile(r"_+|(?<=^\p{L}\p{Ll}{2,}(?:\p{Lu}\p{Ll}+)*)(?=(?:\p{Lu}\p{Ll}+)+$)")
_BRACKETED = regex.compile(r"(.*\w)\s*[(\[](?:in )?([^()\[\]]+)[)\]]")
_QUALIFIED = regex.compile(r"(?P<noun>[^,()]*\w)(?:, (?P<kind>[\w -]+)| \((?P<kind>[\w -]+)\))")
_YES_OR_NO = r"(?<=\w)\??(?:\s+|\s*[(\[])(?:y(?:es)?[/ ]?no?|[01]/[01])[)\]]?$|(?<=\w)\?$"
_LOWER_CASED = r"^(?!{preposition}|no|op|pt)(?-i:\p{Ll}{2})(?= |$)"  # "er", since some systems allow no capitals
_LONGEST_UNIT = 3  # words


def understood(name: str, entry: Entry) -> tuple[str, Entry]:
    """A unit at the end of the name is the column's, if it has none."""
    if entry.get("exact"):
        return name.replace("_", " "), entry
    words = " ".join(_JOINT.sub(" ", name).split())
    if "unit" in entry:
        words, unit = _without_unit(words, entry["unit"])
        entry = {**entry, "unit": unit}
    words = _in_order(written_out(pattern(_YES_OR_NO).sub("", words)))
    words = pattern(_LOWER_CASED).sub(lambda short: short[0].upper(), words)
    patients = pattern(r"pt (.+)").fullmatch(words)  # "pT stage" and "PT ratio" are not the patient's
    known = patients and measure_for([patients[1]])
    return patients[1] if patients and known and known.background else words, entry


def _in_order(words: str) -> str:
    """ "Bilirubin, direct" and "bilirubin (direct)" are the direct bilirubin, and "creatinine (Cr)" is as it stands."""
    if not (parted := _QUALIFIED.fullmatch(words)):
        return words
    ordered, wider = f"{parted['kind']} {parted['noun']}", measure_for([parted["noun"]])
    narrower = measure_for([ordered]) not in (None, wider) or pattern("{samples}|{variants}").fullmatch(parted["kind"])
    return ordered if wider and narrower else words


def _without_unit(words: str, own: str) -> tuple[str, str]:
    pieces, bracketed = words.split(), _BRACKETED.fullmatch(words)
    lengths = range(min(_LONGEST_UNIT, len(pieces) - 1), 0, -1) if not (bracketed or measure_for([words])) else ()
    endings = [(" ".join(pieces[:-n]), "/".join(pieces[-n:]).replace("/per/", "/")) for n in lengths]
    for rest, typed in [bracketed.groups()] if bracketed else endings:
        found = unit_at(typed, 0)
        if not found or found[1] < len(typed) or pattern(r"(?:\b\d+|\bof|\bper|\bat)$").search(rest):
            continue
        rest = rest.removesuffix(" in")
        # "Ventilator days" and "vitamin D" need their last word.
        if not own and (bracketed or (len(typed) > 1 and not pattern("{generic}|years|months").fullmatch(typed))):
            return rest, typed
        with suppress(ValueError):
            if convert(1, found[0], unit_named(own)):
                return rest, own
    return words, own
