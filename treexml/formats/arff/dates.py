"""Dates in the patterns of Java's SimpleDateFormat, which ARFF headers use."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from functools import lru_cache

from treexml.data.notation.canonical import MONTHS, NO_NUMBER, parse_date, to_milliseconds
from treexml.errors import quoted

_ZONE_HOURS = {
    **{"": 0, "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "JST": 9},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_ZONE = r"(?:GMT|UTC)?[+-][0-9]{1,2}(?::?[0-9]{2})?|[A-Z]{1,4}"
_WORDS = {"E": "[A-Z]{3,9}", "a": "[AP]M", "G": "AD", "z": _ZONE, "Z": _ZONE, "X": _ZONE}
_NUMBERS = "yMLdDHkKhmsS"
# Java counts from 80 years before today. A fixed year keeps the result the same on every day.
_FIRST_TWO_DIGIT_YEAR = 1950


@lru_cache
def date_parser(pattern: str) -> Callable[[str], float]:
    """A function from text to milliseconds. It and this one raise ValueError for a misfit."""
    if not pattern:
        return parse_date
    expression, fields = _translate(pattern)

    def parse(text: str) -> float:
        if text.strip().lower() in NO_NUMBER:
            return math.nan
        try:
            if match := expression.fullmatch(text.strip()):
                return to_milliseconds(_moment(fields, match.groups()))
        except (ValueError, KeyError, OverflowError):
            pass
        raise ValueError(f"is not a date in the pattern {quoted(pattern)}")

    return parse


def _translate(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    parts = [m[0] for m in re.finditer(r"'(?:[^']|'')*'|([A-Za-z])\1*|.", pattern.strip())]
    pieces, fields = [], []
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        if _is_number(part):
            # Java heeds a field's width only where another number follows at once.
            width = len(part) if _is_number(following) else "1,9"
            pieces.append(f" *+([0-9]{{{width}}}+)")
        elif part[0] in "ML" or part[0] in _WORDS:
            pieces.append(f"((?>{_WORDS.get(part[0], _WORDS['E'])}))")
        elif re.match("[A-Za-z]", part):
            raise ValueError(f"has the letter {part[0]}; use {_NUMBERS}{''.join(_WORDS)} only")
        else:
            literal = part[1:-1].replace("''", "'") or "'" if part[0] == "'" else part
            pieces.append(re.escape(literal))
            continue
        fields.append(part)
    return re.compile("".join(pieces), re.IGNORECASE | re.ASCII), fields


def _is_number(part: str) -> bool:
    return bool(part) and part[0] in _NUMBERS and not (part[0] in "ML" and len(part) > 2)


def _moment(fields: list[str], texts: tuple[str, ...]) -> datetime:
    found = {"y": 1970, "M": 1, "d": 1, "H": 0, "m": 0, "s": 0, "S": 0}
    zone = timedelta()
    for field, text in zip(fields, texts, strict=True):
        letter = field[0].replace("L", "M")
        if letter == "y" and len(field) <= 2 and len(text) == 2:
            found["y"] = _FIRST_TWO_DIGIT_YEAR + (int(text) - _FIRST_TWO_DIGIT_YEAR) % 100
        elif _is_number(field):
            found[letter] = int(text)
        elif letter == "M":
            found["M"] = [text.lower() in (name, name[:3]) for name in MONTHS].index(True) + 1
        elif letter == "a":
            found["a"] = 12 * (text.upper() == "PM")
        elif letter in "zZX":
            zone = _offset(text.upper())
    for letter, hours in (("k", range(1, 25)), ("h", range(1, 13)), ("K", range(12))):
        if letter in found:
            hour = hours[hours.index(found[letter])] % len(hours)
            found["H"] = hour if letter == "k" else hour + found.get("a", 0)
    year, month, day, hour, minute, second = (found[letter] for letter in "yMdHms")
    moment = datetime(year, month, day, hour, minute, second, found["S"] * 1000, timezone(zone))
    if "D" in found:
        moment = moment.replace(month=1, day=1) + timedelta(days=found["D"] - 1)
        if moment.year != year:
            raise ValueError
    return moment


def _offset(zone: str) -> timedelta:
    if not (match := re.search(r"([+-])([0-9]{1,2}?):?([0-9]{2})?$", zone)):
        return timedelta(hours=_ZONE_HOURS[zone])
    offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
    return -offset if match[1] == "-" else offset
