"""The values of cells to write: Python objects such as a str, a number or a datetime, or None."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from treexml.data.attribute import MISSING, Attribute
from treexml.data.notation.canonical import (
    format_date,
    format_number,
    parse_date,
    parse_number,
    to_milliseconds,
)
from treexml.errors import quoted


class Unwritable(Exception):
    """Something that the format at hand cannot hold. The caller knows the file and the format."""

    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"{quoted(text)} {problem}")


def spelling(value: object) -> str:
    """How a value is written where a format has no type for it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, datetime):
        return format_date(milliseconds_of(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return format_number(value.total_seconds())
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, list | dict):
        import json

        with suppress(TypeError):  # For a key that JSON does not allow.
            return json.dumps(value, ensure_ascii=False, default=spelling)
    return str(value)


def milliseconds_of(moment: datetime) -> float:
    try:
        return to_milliseconds(moment)
    except ValueError as error:
        raise Unwritable(moment.isoformat(), str(error)) from None


def number_of(value: Any) -> float:
    """A value of a numeric column, or NaN if it is missing."""
    try:
        return math.nan if value is None else parse_number(spelling(value))
    except ValueError:
        raise Unwritable(spelling(value), "stands in a column of numbers") from None


def date_of(value: object) -> float:
    """A value of a date column in milliseconds, or NaN if it is missing."""
    try:
        return math.nan if value is None else parse_date(spelling(value))
    except ValueError:
        raise Unwritable(spelling(value), "stands in a column of dates") from None


def label_codes(attribute: Attribute, values: Sequence[object]) -> list[int]:
    """The position of each value in a nominal attribute's domain, or MISSING."""
    codes = {label: code for code, label in enumerate(attribute.values)}
    try:
        return [MISSING if value is None else codes[spelling(value)] for value in values]
    except KeyError as error:
        problem = f"is not among the values of {quoted(attribute.name)} in the first part"
        raise Unwritable(error.args[0], problem) from None
