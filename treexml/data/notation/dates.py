"""Dates as spreadsheets and people write them."""

import re
from datetime import datetime, timedelta

from treexml.data.notation import Notation, Readings, merged
from treexml.data.notation.canonical import ISO_DATE, parse_date, to_milliseconds
from treexml.data.notation.times import SECONDS_PER_DAY, read_time

FIRST_TWO_DIGIT_YEAR = 1950  # Fixed, so that a file means the same on every day.
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_SMALL = "[0-3]?[0-9]"
_NAME = r"[^\W\d_]{3,9}\.?"
_DAY, _MONTH, _MONTH_NAME = f"(?P<day>{_SMALL})", f"(?P<month>{_SMALL})", f"(?P<month>{_NAME})"
_YEAR = "(?P<year>[0-9]{4}|[0-9]{2})"
# With dashes, two digits at the end may as well be the day, as in 24-01-31.
_LAST_YEAR = "(?P<year>[0-9]{4}|(?<=/)[0-9]{2})"
_TIME = r"(?:(?:T|,? +)(?P<time>[0-9][0-9:.,]*(?:\s?[ap]m)?)(?: ?Z| UTC)?)?"

_FORMS: list[tuple[Notation | None, str]] = [
    (None, f"(?P<year>[0-9]{{4}})[-/. 年](?P<month>{_SMALL}|{_NAME})[-/. 月]{_DAY}日?"),
    (None, f"{_DAY}[-/. ] ?{_MONTH_NAME}[-/ ]{_YEAR}"),
    (None, f"{_MONTH_NAME}[-/ ]{_DAY}(?:[-/ ]|, ){_YEAR}"),
    (None, rf"{_DAY}\.{_MONTH}\.(?P<year>[0-9]{{4}}|(?<=[0-9]{{2}}\.[0-9]{{2}}\.)[0-9]{{2}})"),
    ("day-first", f"{_DAY}[-/ ]{_MONTH}[-/ ]{_LAST_YEAR}"),
    ("month-first", f"{_MONTH}[-/ ]{_DAY}[-/ ]{_LAST_YEAR}"),
]
PATTERNS = [(notation, re.compile(form + _TIME, re.IGNORECASE)) for notation, form in _FORMS]
_ISO_DATE = re.compile(ISO_DATE)
_YEAR_FIRST_OR_LAST = re.compile(f"[0-9]{{2}}-{_SMALL}-[0-9]{{2}}{_TIME}", re.IGNORECASE)


def read_date(text: str) -> Readings:
    """The readings of a trimmed cell, in milliseconds. There are none if it is not a date."""
    if _ISO_DATE.fullmatch(text):
        try:
            return {None: parse_date(text)}
        except ValueError:
            pass
    readings: Readings = {}
    for notation, pattern in PATTERNS:
        if match := pattern.fullmatch(text):
            try:
                readings[notation] = to_milliseconds(_moment(match))
            except ValueError:
                continue
    return merged(readings)


def looks_like_date(text: str) -> bool:
    """Whether a cell has the shape of a date, as ``2024-02-31`` and ``3-Mär-24`` have."""
    shapes = (_YEAR_FIRST_OR_LAST, *(pattern for _, pattern in PATTERNS))
    return any(shape.fullmatch(text) for shape in shapes)


def full_year(two_digits: int) -> int:
    return FIRST_TWO_DIGIT_YEAR + (two_digits - FIRST_TWO_DIGIT_YEAR) % 100


def month_number(name: str) -> int:
    """The month whose English name starts so. Raise ValueError if there is none."""
    return [month.startswith(name.lower()) for month in MONTHS].index(True) + 1


def _moment(match: re.Match[str]) -> datetime:
    year, month = match["year"], match["month"]
    midnight = datetime(
        full_year(int(year)) if len(year) == 2 else int(year),
        int(month) if month.isdecimal() else month_number(month.removesuffix(".")),
        int(match["day"]),
    )
    seconds = read_time(match["time"] or "0:00").get(None)
    if seconds is None or seconds >= SECONDS_PER_DAY:
        raise ValueError
    return midnight + timedelta(seconds=seconds)
