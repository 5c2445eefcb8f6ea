"""Findings as a visitor types them."""

import re
from contextlib import suppress
from typing import Any

from rationale_hf.clinical.entries import Findings
from rationale_hf.data.findings import SHIPPED, load_findings, named_findings, split_choices
from rationale_hf.values.units import unit_named
from rationale_hf.values.wording import shorthands

_KIND = re.compile(r"([^=\[]+)\[([^\]]*)\]\s*(?:[=:](.*))?")  # "size [mm] = mass" and "side [left; right] = mass"
_ROUND = re.compile(r"([^=(\[]+)\(([^)]+)\)\s*(=.*)?")
_USUAL_UNITS = ("mm", "cm", "%", "kg", "g", "ml", "mL", "mg/dL", "mmHg")
_ALTERNATIVES = re.compile(r"\s*/\s*|\s+or\s+")
_SENTENCE = re.compile(r"[^=]*\s[^=]*\s[^=]*\w{3}[.?]")


def typed_findings(lines: list[str], stored: Findings) -> Findings:
    """A bare name that the model carries keeps its terms. The name of a shipped list stands for its findings."""
    findings: dict[str, Any] = {}
    for item in (item for line in lines for item in _items(line)):
        for name, entry in _entries(item, stored).items():
            earlier = findings.get(name)
            findings[name] = (
                earlier + entry if isinstance(earlier, list) and isinstance(entry, list) else entry or earlier
            )
    return load_findings(findings)


def _items(line: str) -> list[str]:
    """Where a line has neither terms nor brackets, commas and semicolons separate findings."""
    if _SENTENCE.fullmatch(line):
        raise ValueError(f"{line!r:.60} is a sentence. Name only the finding, such as: pleural effusion")
    if (rounded := _ROUND.fullmatch(line)) and rounded[2] in _USUAL_UNITS:
        raise ValueError(f"For a number, put its unit in square brackets: {rounded[1]}[{rounded[2]}]")
    if "=" not in line and "[" not in line:
        return [name.strip() for name in re.split("[,;]", line) if name.strip()]
    plain = re.sub(r"\[[^\]]*\]", "", line)
    if plain.count("=") > 1 or re.search("[,;]", plain.partition("=")[0]):
        raise ValueError(f"{line!r:.60} holds more than one finding. Write one finding a line.")
    return [line]


def _entries(item: str, stored: Findings) -> dict[str, Any]:
    if item.casefold() in SHIPPED and item not in stored:
        return load_findings(item.casefold())
    kind = _KIND.fullmatch(item)
    if not kind and "[" in item.partition("=")[0]:
        raise ValueError(f"{item!r:.60} cannot be read. Write it as in: size [mm] = mass")
    ((name, terms),) = named_findings([f"{kind[1]}={kind[3] or ''}" if kind else item], "Write one a line").items()
    return {name: {"terms": terms} | _kind(kind[2]) if kind else terms or stored.get(name, [])}


def _kind(typed: str) -> dict[str, Any]:
    if re.search("[,;|=]", typed):
        return {"choices": split_choices(typed)}
    alternatives = _ALTERNATIVES.split(typed.strip())
    choosing = len(alternatives) > 1 and (_are_coded(alternatives) or not any(map(_is_unit, [typed, *alternatives])))
    return {"choices": alternatives} if choosing else {"unit": typed}


def _are_coded(alternatives: list[str]) -> bool:
    """As Y/N and M/F are, whose letters could also be units."""
    typed = set(map(str.casefold, alternatives))
    return any(typed <= set(map(str.casefold, codes)) for codes in (*shorthands(), "MFU"))


def _is_unit(typed: str) -> bool:
    with suppress(ValueError):
        unit_named(typed)
        return True
    return False
