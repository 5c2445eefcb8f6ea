"""A column of dates, as people write them. The order of day and month is told from the whole column, or refused."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

from dateutil import parser

_EITHER_WAY = re.compile(r"(\d\d?)\s*[/.\- ]\s*(\d\d?)\s*[/.\- ]\s*(?:\d{4}|\d\d)(?![\d:])")
_STAMP = re.compile(r"(\d{8}(?:\d{4}(?:\d\d)?)?)(?:\.\d+)?(?:[+-]\d{4})?")  # as HL7 has it
_SERIAL = re.compile(r"[1-6]\d{4}(?:[.,]\d+)?")  # a spreadsheet's count of days, from 1927
_SERIAL_ZERO = datetime(1899, 12, 30)
_BLANK = ("", "na", "n/a", "nan", "nat", "null", "none", "unknown", "-")
_PROBES = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # a part that is not written comes from these, and so differs
_MONTHS = 12


class Dates:
    """Every cell is shown to `see`, and `settle` is called, before any is `read`."""

    def __init__(self, column: str) -> None:
        self._column = column
        self._examples: dict[str, str] = {}  # of "day" first, "month" first and "either"

    def see(self, cell: Any, where: str) -> None:
        typed = _typed(cell)
        if typed and _parsed(typed, False) is None:
            raise ValueError(
                f"{where}: {typed!r:.40} in the column {self._column!r} is not a whole date. Write it as 2024-03-31."
            )
        if numbers := _EITHER_WAY.search(typed) if not re.match(r"\d{4}", typed) else None:
            first, second = int(numbers[1]), int(numbers[2])
            order = "day" if first > _MONTHS else "month" if second > _MONTHS else "either" if first != second else ""
            self._examples.setdefault(order, f"{typed!r} ({where})")

    def settle(self) -> None:
        seen, advice = self._examples, "Write the dates with the year first, as in 2024-03-31."
        if "day" in seen and "month" in seen:
            raise ValueError(
                f"The column {self._column!r} has the day first in {seen['day']}, and the month first in "
                f"{seen['month']}. {advice}"
            )
        if "either" in seen and not ("day" in seen or "month" in seen):
            raise ValueError(
                f"The order of day and month in the column {self._column!r} is ambiguous: {seen['either']} can be "
                f"read either way, and no other date settles it. {advice}"
            )

    def read(self, cell: Any) -> datetime | None:
        typed = _typed(cell)
        return _parsed(typed, "day" in self._examples) if typed else None


def _typed(cell: Any) -> str:
    typed = " ".join(re.sub("[\u200b-\u200f\ufeff]", "", "" if cell is None else str(cell)).split()).strip("'\"")
    return "" if typed.casefold() in _BLANK else re.sub("[‐‑–—]", "-", typed)


@lru_cache(2**14)
def _parsed(typed: str, day_first: bool) -> datetime | None:
    if _SERIAL.fullmatch(typed):
        return _SERIAL_ZERO + timedelta(days=float(typed.replace(",", ".")))
    typed = stamp[1] if (stamp := _STAMP.fullmatch(typed)) else typed
    with suppress(ValueError):
        return datetime.fromisoformat(typed).replace(tzinfo=None)
    if typed.isdecimal() and not stamp:
        return None
    day_first = day_first and not re.match(r"\d{4}", typed)
    try:
        one, other = (parser.parse(typed, dayfirst=day_first, ignoretz=True, default=probe) for probe in _PROBES)
    except (ValueError, OverflowError):
        return None
    if one != other or (stamp and one.year != int(typed[:4])):
        return None
    in_the_future = one.date() > date.today() and str(one.year) not in typed  # a year of two digits
    return one.replace(year=one.year - 100) if in_the_future else one
