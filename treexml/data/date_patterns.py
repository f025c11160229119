"""Dates in the patterns of Java's SimpleDateFormat, which ARFF headers use."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from functools import lru_cache

from treexml.data.notation import NO_NUMBER, full_year, month_number, parse_date, to_milliseconds
from treexml.errors import quoted

_ZONE_HOURS = {
    **{"": 0, "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "JST": 9},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_ZONE = r"(?:GMT|UTC)?[+-][0-9]{1,2}(?::?[0-9]{2})?|[A-Z]{1,4}"
_WORDS = {"E": "[A-Z]{3,9}", "a": "[AP]M", "G": "AD", "z": _ZONE, "Z": _ZONE, "X": _ZONE}
_NUMBERS = "yMLdDHkKhmsS"
_LETTERS = "M is the month, m the minute, d the day of the month and D that of the year"


class _Contradiction(Exception):
    """Two fields of one cell disagree. Java would let one of them win."""


@lru_cache
def date_parser(pattern: str) -> Callable[[str], float]:
    """A function from text to milliseconds. It and this one raise ValueError for a misfit."""
    if not pattern:
        return parse_date
    expression, fields = _translate(pattern)
    letters = {field[0] for field in fields}
    if letters >= {"y", "d"} and letters.isdisjoint("MLD"):
        raise ValueError(f"has a year and a day, but no month; {_LETTERS}")

    def parse(text: str) -> float:
        if text.strip().lower() in NO_NUMBER:
            return math.nan
        try:
            if match := expression.fullmatch(text.strip()):
                return to_milliseconds(_moment(_values(fields, match.groups())))
        except _Contradiction as reason:
            raise ValueError(f"contradicts the pattern {quoted(pattern)} ({reason})") from None
        except (ValueError, KeyError, OverflowError):
            pass
        raise ValueError(f"is not a date in the pattern {quoted(pattern)}")

    return parse


def _translate(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    """An expression with one group for each of the pattern's fields, and those fields."""
    parts = [m[0] for m in re.finditer(r"'(?:[^']|'')*'|([A-Za-z])\1*|.", pattern.strip())]
    pieces: list[str] = []
    fields: list[str] = []
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        if _is_number(part):
            # Java heeds a field's width only where another number follows at once.
            piece = f" *[0-9]{{{len(part) if _is_number(following) else '1,9'}}}"
        elif part[0] in "ML" or part[0] in _WORDS:
            piece = _WORDS.get(part[0], _WORDS["E"])
        elif re.match("[A-Za-z]", part):
            raise ValueError(f"has the letter {part[0]}; use {_NUMBERS}{''.join(_WORDS)} only")
        else:
            literal = part[1:-1].replace("''", "'") or "'" if part[0] == "'" else part
            pieces.append(re.escape(literal))
            continue
        # What a lookahead has matched is never tried again shorter, so a misfit fails quickly.
        pieces.append(f"(?=(?P<f{len(fields)}>{piece}))(?P=f{len(fields)})")
        fields.append(part)
    return re.compile("".join(pieces), re.IGNORECASE | re.ASCII), fields


def _is_number(part: str) -> bool:
    return bool(part) and part[0] in _NUMBERS and not (part[0] in "ML" and len(part) > 2)


def _values(fields: list[str], texts: tuple[str, ...]) -> dict[str, int]:
    """The number that each letter stands for. ``a`` is in hours, and ``z`` in minutes."""
    values: dict[str, int] = {}
    for field, text in zip(fields, texts, strict=True):
        letter = field[0].replace("L", "M")
        if letter == "y" and len(field) <= 2 and len(text.strip()) == 2:
            value = full_year(int(text))
        elif _is_number(field):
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
            raise _Contradiction(f"{letter} has two values: {_LETTERS}")
    return values


def _moment(values: dict[str, int]) -> datetime:
    year = values.get("y", 1970)
    day = datetime(year, values.get("M", 1), values.get("d", 1))
    if "D" in values:
        day = datetime(year, 1, 1) + timedelta(days=values["D"] - 1)
        stated = year, values.get("M", day.month), values.get("d", day.day)
        if stated != (day.year, day.month, day.day):
            raise _Contradiction(_LETTERS)
    return day.replace(
        hour=_hour(values),
        minute=values.get("m", 0),
        second=values.get("s", 0),
        microsecond=values.get("S", 0) * 1000,
        tzinfo=timezone(timedelta(minutes=values.get("z", 0))),
    )


def _hour(values: dict[str, int]) -> int:
    half = values.get("a")
    for letter, allowed in (("h", range(1, 13)), ("K", range(12))):
        if letter in values:
            if values[letter] not in allowed:
                raise ValueError
            return values[letter] if half is None else values[letter] % 12 + half
    hour = 0 if values.get("k") == 24 else values.get("H", values.get("k", half or 0))
    if half is not None and hour - hour % 12 != half:
        raise _Contradiction("H counts to 23, and h goes with AM and PM")
    return hour


def _zone_minutes(zone: str) -> int:
    if not (match := re.search(r"([+-])([0-9]{1,2}?):?([0-9]{2})?$", zone)):
        return 60 * _ZONE_HOURS[zone]
    minutes = 60 * int(match[2]) + int(match[3] or 0)
    return -minutes if match[1] == "-" else minutes
