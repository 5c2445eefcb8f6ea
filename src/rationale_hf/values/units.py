"""Units as clinicians write them. Pint converts between them."""

import unicodedata
from functools import cache, lru_cache
from itertools import product
from typing import Any

import regex

from rationale_hf.values.wording import pattern

_PREFIXES = {
    "": "", "k|kilo": "kilo", "d|deci": "deci", "c|centi": "centi", "m|milli": "milli", "[µμu]|mc|micro": "micro",
    "n|nano": "nano", "p|pico": "pico", "f|femto": "femto",
}  # fmt: skip
_BASES = {
    "g|gms?|grs?(?!\\.? ?[\\dI])|gram(?:me)?s?": "gram", "l|lit(?:er|re)s?": "liter",
    "mol(?:e?s)?": "mole", "osm(?:ol)?": "osmole", "m|met(?:er|re)s?": "meter",
    "i?u|(?-i:UI)|(?:international )?units?": "activity", "eq|(?<=m)val|equiv(?:alents?)?": "equivalent",
}  # fmt: skip
_DEGREES = r"(?:[°º˚] ?|(?-i:o) ?|deg(?:rees?|\.)? ?)?"
# Each spelling with Pint's name for it. The first that fits counts.
_SPELLINGS = {
    r"mm ?(?:of |/)?hg|millimet(?:er|re)s of mercury|torr": "mmHg",
    r"(?-i:mM)(?: ?/ ?l)?": "(millimole/liter)",
    r"(?-i:[µμu]M)(?: ?/ ?l)?": "(micromole/liter)",
    r"cm ?(?:of )?(?:h2o|water)": "cmH2O",
    r"kg ?h2o": "kilogram",
    r"wood units?|(?-i:WU)": "wood_unit",
    r"dyn(?:es?)?[ ·⋅.*/-]?s(?:ec)?[ ·⋅./]?cm\^?[-−⁻]?[5⁵]": "dyne_resistance",
    r"[µμu]kat": "microkatal_activity",
    r"ppb": "part_per_billion",
    r"logmar": "logmar",
    r"mut(?:ations?)? ?(?:/|per) ?(?:mb|megabase)": "mutation_density",
    r"(?-i:Fr|FR)|french": "french",
    r"mci": "millicurie",
    r"mbq": "megabecquerel",
    r"kcal": "kilocalorie",
    r"joules?|(?-i:J)": "joule",
    r"kpa": "kilopascal",
    rf"℃|{_DEGREES}(?:celsius|centigrade|(?-i:C))|° ?c": "degC",
    rf"℉|{_DEGREES}(?:fahrenheit|(?-i:F))|° ?f": "degF",
    r"mg ?(?:%|(?:/|per) ?100 ?(?:ml|cc))": "(milligram/deciliter)",
    r"g[mr]? ?(?:%|(?:/|per) ?100 ?(?:ml|cc))": "(gram/deciliter)",
    r"%|per ?cent|pct": "percent",
    r"mmol ?/ ?mol": "millimole_per_mole",  # which is no percentage of glycated haemoglobin
    r"b\.?p\.?m|[bcx]/min|b/m|cpm": "(1/minute)",
    r"(?:beat|breath|respiration|cycle|time|cell|copie|platelet|leu[ck]ocyte|mitos[ei]|mitotic figure)s?": "1",
    r"(?:event|episode|drink|cigarette|stool|step)s?(?=\s*(?:$|/|per|a (?:day|week)))": "1",
    r"(?:pack|pk)s?[ /-]?(?:year|yr)s?": "pack_year",
    r"years?|yrs?|y/o|y\.?o|y": "year",
    r"months?|mos?": "month",
    r"weeks?|wks?": "week",
    r"days?|(?<=\d |/|^)(?-i:d)(?![/-])|(?<=/ ?|per |^)24[ -]?h(?:(?:ou)?rs?)?": "day",
    r"hours?|hrs?|h": "hour",
    r"minutes?|mins?": "minute",
    r"ms|msec|milliseconds?": "millisecond",
    r"seconds?|secs?|s": "second",
    r"lbs?|pounds?": "pound",
    r"oz|ounces?": "ounce",
    r"kgs|kilos?": "kilogram",
    r"inch(?:es)?|in(?=\s*(?:$|[.,;)]|tall|\(\d|(?:wt|weight|bmi)\b))": "inch",
    r"ft|feet|foot": "foot",
    r"(?:square|sq\.?) ?(?:mm|millimet(?:er|re)s?)": "(millimeter**2)",
    r"cms|crn": "centimeter",  # a scan may read "m" as "rn"
    r"mm (?:in|at|after) (?:the )?(?:first|1st|one) hour": "(millimeter/hour)",
    r"microns?": "micrometer",
    r"cc": "milliliter",
    r"cu\.? ?mm|cmm|cubic (?:mm|millimet(?:er|re)s?)": "microliter",
    r"hpfs?|(?:high[ -]power(?:ed)? |(?<=10 |^))fields?": "high_power_field",
    r"hu|hounsfield units?": "hounsfield",
    r"db(?: ?n?hl| spl)?": "sound_level",  # which Pint would take for a logarithm
    r"mgy[ ·⋅*.x×-]{0,3}cm": "(milligray*centimeter)",
    r"gy[ ·⋅*.x×-]{0,3}cm\^?[2²]": "(gray*centimeter**2)",
    r"gy": "gray",
    r"mgy": "milligray",
    r"msv": "millieffective_dose",  # which Pint would convert to grays
    r"[µμu]sv": "microeffective_dose",
    r"watts?|(?<=^|\d |\d{3})(?-i:W)(?![/\d])": "watt",
    r"volts?|(?-i:V)(?! ?\d|/)": "volt",
    r"millivolts?|(?-i:m[Vv])": "millivolt",
    r"microvolts?|[µμu]v": "microvolt",
    r"milliamp(?:ere)?s?|(?-i:mA)": "milliampere",
    r"hz|hertz": "hertz",
    r"ohms?|[ΩΩ]": "ohm",
    r"atm|atmospheres?": "atmosphere",
    r"diopt(?:er|re)s?|dpt|(?<=^|\d |\.\d\d?)(?-i:D)(?![-/\d]| ?dimer)": "dioptre",
    r"cgy": "centigray",
    r"°|degrees?": "degree",
    **{f"(?:{p})(?:{b})": prefix + base for (p, prefix), (b, base) in product(_PREFIXES.items(), _BASES.items())},
}
_OWN: tuple[str, ...] = ("equivalent", "activity", "osmole", "pack_year", "high_power_field", "hounsfield")
_OWN += ("millimole_per_mole", "sound_level", "wood_unit", "french", "effective_dose", "dioptre")
_OWN += ("part_per_billion", "logmar", "mutation_density")
_DEFINED = ("dyne_resistance = wood_unit / 80", "microkatal_activity = 60 * activity")
_METRIC = f"(?:{'|'.join(filter(None, _PREFIXES))})?(?:{'|'.join(_BASES)})"
_PLAIN = "|".join(list(_SPELLINGS)[: -len(_PREFIXES) * len(_BASES)])
_ATOM = rf"(?P<atom>{_PLAIN}|{_METRIC})(?P<power>(?<=m)\^?[23²³](?![\d.]\d)|)"
_ATOM += r"(?:(?!\p{L})|(?<=%)(?=RA\b)|(?<=yo)(?=[MF]\b))"
_PER = (
    r"\s*(?:/|\bper\b|\b(?:for|in)\b(?= [15]0 (?:hpf|high|fields))|\ba\b(?= min)|(?<=(?:drink|cigarette)s? )a\b)"
    r"\s*(?:1[.,]73 ?m\^?[2²]|(?P<each>\d\d?(?= ?(?:hpf|high|fields|mm ?[2²]))|) ?" + _ATOM + ")"
)
# "mmol l-1" and "45,000 mm-3", but not the ranges "2 mm-3 mm" and "30 min-1 h"
_PER += (
    r"|(?:(?<=\p{L}|[-−–⁻][1¹])[ .·⋅]|(?<=000 ?)(?=mm)|(?=min|[µμu]l)|(?<=10\W?[9⁹]\)? ?)(?=l))"
    r"(?P<atom>[mdµμu]?l|kg|min|h|s|day|m?m)\^?[-−–⁻](?|(?P<power>)[1¹]|(?<=m.)(?P<power>[23²³]))"
    r"(?![.,/]?\d| ?(?:[cm]?m|m?l|h|hrs?|hours?|min\w*|days?)\b(?![-−–⁻]))"
)
_SCALE = (
    r"(?:[x×*]\s*)?10\s*(?:\^|\*\*?|e|\()?(?P<scale>[3-9³⁴-⁹]|12|¹²)\)?\s*(?=/|per|cells|copies|l[-−⁻]|(?<=[x×]\s*10\^?\d\s*)I?U/)"
    r"|(?P<times>k|th(?:ou(?:sand)?)?|lakhs?|mill(?:ion)?|(?-i:M)(?=/[µμu]L)|[x×*]\s*1,?000)\s*(?=/|per|cells|copies|I?U\b|units)"
)
_POWERS = {"lakh": 5, "million": 6, "mill": 6, "m": 6}  # the others are thousands
# In "Na 140 Cl 100" and "T 37 HR 80", these begin the next measure.
_NEXT_NAME = r"(?-i:C[lL]|Mg|H[rR])\W{0,3}\d"
_UNIT = regex.compile(rf"(?!{_NEXT_NAME})(?:{_SCALE})?(?:(?:{_PER})+|(?P<top>{_ATOM})(?:{_PER})*)", regex.I)
_DIGITS = 10  # significant ones, so that 2.3 cm is 23 mm and not 22.999999999999996


def unit_at(text: str, start: int) -> tuple[str, int] | None:
    """The unit that begins here, as Pint writes it, and where it ends."""
    if not (match := _UNIT.match(text, start)):
        return None
    atoms = [
        _name(atom) + (f"**{_ascii(power).lstrip('^')}" if power else "")
        for atom, power in zip(match.captures("atom"), match.captures("power"), strict=True)
    ]
    times = match["times"] and _POWERS.get(match["times"].casefold().removesuffix("s"), 3)
    power = _ascii(match["scale"] or "") or times
    scale = f"1e{power}*" if power else ""
    return scale + "/".join(
        [*(atoms if match["top"] else ["1", *atoms]), *filter(None, match.captures("each"))]
    ), match.end()


@lru_cache(1024)
def unit_named(typed: str) -> str:
    """A column's unit, as Pint writes it."""
    typed = regex.sub(r"(?i)(?<=^%) ?(?:of )?pred\w*$", "", typed)
    typed = "" if pattern("{unitless}|{tallied}").fullmatch(typed) else typed
    found = unit_at(typed, 0)
    if not typed or (found and found[1] == len(typed)):
        return found[0] if found else ""
    try:
        if regex.fullmatch(r"[\p{L}_]+(?:\^\d)?(?:[/*][\p{L}_]+(?:\^\d)?)*", typed):
            unit = str(_registry().Unit(typed))
            convert(1, unit, "meter")  # a logarithmic unit fails here
            return unit
    except (AttributeError, ValueError, TypeError):
        pass
    raise ValueError(f"{typed!r:.40} is no unit that is known. Write one such as mm, %, mg/dL, 10^9/L or /min.")


def convert(number: float, unit: str, to: str, grams: float | None = None, charge: int | None = None) -> float | None:
    """None if they measure different things. A molar mass and a valence connect mass, moles and equivalents."""
    line = _line(unit, to, grams, charge)
    return line and float(f"{round(number * line[0] + line[1], 12):.{_DIGITS}g}")


@lru_cache(1024)
def is_extent(unit: str) -> bool:
    """Whether a thing can be said to measure or weigh so much."""
    return any(_line(unit, other, None, None) for other in ("meter", "meter**2", "liter", "gram"))


@lru_cache(4096)
def _line(unit: str, to: str, grams: float | None, charge: int | None) -> tuple[float, float] | None:
    """The slope and the intercept of the conversion."""
    if unit == to:
        return 1.0, 0.0
    registry, temperatures = _registry(), ("degC", "degF", "kelvin")
    if unit in temperatures and to in temperatures:
        zero, hundred = (registry.Quantity(degrees, unit).to(to).magnitude for degrees in (0, 100))
        return (hundred - zero) / 100, zero
    if not unit or not to or regex.search("deg", unit + to):  # Pint takes a percentage or an angle for a bare number
        return None
    molar = [registry.Quantity(size, name) for size, name in ((grams, "g/mol"), (charge, "equivalent/mol")) if size]
    ratio = registry.Quantity(1) * registry(unit) / registry(to)
    for powers in product((0, 1, -1), repeat=len(molar)):
        bridged = ratio
        for factor, power in zip(molar, powers, strict=True):
            bridged = bridged * factor**power
        if bridged.dimensionless:
            return float(bridged.to("dimensionless").magnitude), 0.0
    return None


@lru_cache(1024)
def _name(atom: str) -> str:
    return next(name for spelling, name in _SPELLINGS.items() if regex.fullmatch(spelling, atom, regex.I))


def _ascii(digits: str) -> str:
    return unicodedata.normalize("NFKC", digits)


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(on_redefinition="ignore")
    for name in _OWN:
        registry.define(f"{name} = [{name}s]")
    for definition in _DEFINED:
        registry.define(definition)
    return registry
