"""Parsing dates with the patterns of Java's SimpleDateFormat, which ARFF headers use.

A pattern such as ``yyyy-MM-dd`` is translated to a regular expression with a group for each field.
"""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from functools import lru_cache

from treexml.data.notation import (
    FIRST_TWO_DIGIT_YEAR,
    MISSING_SCALAR_TEXTS,
    full_year,
    month_number,
    parse_date,
    to_milliseconds,
)
from treexml.errors import quoted

_ZONE_HOURS = {
    **{"": 0, "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "JST": 9},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_ZONE = r"(?:GMT|UTC)?[+-][0-9]{1,2}(?::?[0-9]{2})?|[A-Z]{1,4}"
# What the letters for weekday, AM/PM, era and time zone match.
_TEXT_FIELDS = {"E": "[A-Z]{3,9}", "a": "[AP]M", "G": "AD", "z": _ZONE, "Z": _ZONE, "X": _ZONE}
_NUMBER_LETTERS = "yMLdDHkKhmsS"
_LETTER_HINT = "M is the month, m the minute, d the day of the month and D that of the year"


class _Contradiction(Exception):
    """Two fields of one cell disagree. Java would let one of them win."""


@lru_cache
def date_parser(pattern: str, first_year: int = FIRST_TWO_DIGIT_YEAR) -> Callable[[str], float]:
    """Return a function that parses text in `pattern` to milliseconds, or NaN if it is missing.

    An empty pattern means ISO 8601. Raise ValueError if the pattern is not supported. The returned
    function raises ValueError for text that does not match.
    """
    if not pattern:
        return parse_date
    expression, fields = _translate(pattern)
    letters = {field[0] for field in fields}
    if letters >= {"y", "d"} and letters.isdisjoint("MLD"):
        raise ValueError(f"has a year and a day, but no month; {_LETTER_HINT}")

    def parse(text: str) -> float:
        if text.strip().lower() in MISSING_SCALAR_TEXTS:
            return math.nan
        try:
            if match := expression.fullmatch(text.strip()):
                values = _field_values(fields, match.groups(), first_year)
                return to_milliseconds(_build_datetime(values))
        except _Contradiction as reason:
            raise ValueError(f"contradicts the pattern {quoted(pattern)} ({reason})") from None
        except (ValueError, KeyError, OverflowError):
            pass
        raise ValueError(f"is not a date in the pattern {quoted(pattern)}")

    return parse


def _translate(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """Return a regular expression with one group per field of the pattern, and those fields."""
    # A token is a quoted literal, a run of one letter, or any other character.
    tokens = [m[0] for m in re.finditer(r"'(?:[^']|'')*'|([A-Za-z])\1*|.", pattern.strip())]
    pieces: list[str] = []
    fields: list[str] = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if _is_number_field(token):
            # Java enforces a field's width only if another number follows directly.
            width = str(len(token)) if _is_number_field(following) else "1,9"
            piece = f" *[0-9]{{{width}}}"
        elif token[0] in "ML" or token[0] in _TEXT_FIELDS:
            piece = _TEXT_FIELDS.get(token[0], _TEXT_FIELDS["E"])
        elif re.match("[A-Za-z]", token):
            supported = _NUMBER_LETTERS + "".join(_TEXT_FIELDS)
            raise ValueError(f"has the letter {token[0]}; use {supported} only")
        else:
            literal = token[1:-1].replace("''", "'") or "'" if token[0] == "'" else token
            pieces.append(re.escape(literal))
            continue
        # A lookahead and a backreference act as an atomic group. Without backtracking, text that
        # does not match fails quickly.
        pieces.append(f"(?=(?P<f{len(fields)}>{piece}))(?P=f{len(fields)})")
        fields.append(token)
    return re.compile("".join(pieces), re.IGNORECASE | re.ASCII), fields


def _is_number_field(token: str) -> bool:
    """Whether a token stands for digits. ``MM`` does, but ``MMM`` is the month's name."""
    return bool(token) and token[0] in _NUMBER_LETTERS and not (token[0] in "ML" and len(token) > 2)


def _field_values(fields: list[str], texts: tuple[str, ...], first_year: int) -> dict[str, int]:
    """Map each pattern letter to its number.

    AM/PM (``a``) is in hours, and the time zone (``z``) in minutes.
    """
    values: dict[str, int] = {}
    for field, text in zip(fields, texts, strict=True):
        letter = field[0].replace("L", "M")
        if letter == "y" and len(field) <= 2 and len(text.strip()) == 2:
            value = full_year(int(text), first_year)
        elif _is_number_field(field):
            value = int(text)
        elif letter == "M":
            value = month_number(text)
        elif letter == "a":
            value = 12 if text.upper() == "PM" else 0
        elif letter in "zZX":
            letter, value = "z", _zone_minutes(text.upper())
        else:
            continue
        if values.setdefault(letter, value) != value:
            raise _Contradiction(f"{letter} has two values: {_LETTER_HINT}")
    return values


def _build_datetime(values: dict[str, int]) -> datetime:
    year = values.get("y", 1970)
    day = datetime(year, values.get("M", 1), values.get("d", 1))
    if "D" in values:
        day = datetime(year, 1, 1) + timedelta(days=values["D"] - 1)
        stated = year, values.get("M", day.month), values.get("d", day.day)
        if stated != (day.year, day.month, day.day):
            raise _Contradiction(_LETTER_HINT)
    return day.replace(
        hour=_hour(values),
        minute=values.get("m", 0),
        second=values.get("s", 0),
        microsecond=values.get("S", 0) * 1000,
        tzinfo=timezone(timedelta(minutes=values.get("z", 0))),
    )


def _hour(values: dict[str, int]) -> int:
    """Return the hour from 0 to 23. ``h`` counts 1-12, ``K`` 0-11, ``H`` 0-23 and ``k`` 1-24."""
    am_pm_hours = values.get("a")
    for letter, allowed in (("h", range(1, 13)), ("K", range(12))):
        if letter in values:
            if values[letter] not in allowed:
                raise ValueError
            return values[letter] if am_pm_hours is None else values[letter] % 12 + am_pm_hours
    hour = 0 if values.get("k") == 24 else values.get("H", values.get("k", am_pm_hours or 0))
    if am_pm_hours is not None and hour - hour % 12 != am_pm_hours:
        raise _Contradiction("H counts to 23, and h goes with AM and PM")
    return hour


def _zone_minutes(zone: str) -> int:
    """Return the offset from UTC of a zone such as ``CET`` or ``+01:30``."""
    if not (match := re.search(r"([+-])([0-9]{1,2}?):?([0-9]{2})?$", zone)):
        return 60 * _ZONE_HOURS[zone]
    minutes = 60 * int(match[2]) + int(match[3] or 0)
    return -minutes if match[1] == "-" else minutes
