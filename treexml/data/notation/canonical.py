"""Numbers and dates as text. A date is held as milliseconds since 1970, in UTC, as in Weka."""

import math
import re
from datetime import UTC, datetime, timedelta

DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
INFINITY = r"[+-]?(?i:inf|infinity)"
ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9:.,]+ ?(?:Z|[+-][0-9:]+)?)?"
# What stands for a missing number or date, in lower case. In a text column most are labels.
NO_NUMBER = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>"})

_DECIMAL = re.compile(DECIMAL)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def parse_number(text: str) -> float:
    """Read a number, or NaN if it is missing. Raise ValueError for anything else."""
    if len(text) < 300 and not text.strip("0123456789.-"):  # The usual case, done quickly.
        try:
            return float(text)
        except ValueError:
            pass
    text = text.strip()
    if _DECIMAL.fullmatch(text):
        if math.isinf(number := float(text)):
            raise ValueError("is too large for a 64-bit number")
        return number
    if text.lower() in NO_NUMBER:
        return math.nan
    if re.fullmatch(INFINITY, text):
        return float(text)
    raise ValueError("is not a number")


def format_number(number: float) -> str:
    """The shortest decimal that reads back as `number`, never with an exponent."""
    text = repr(float(number) + 0.0)
    if "e" in text:
        from decimal import Decimal

        return format(Decimal(text), "f")
    return text.removesuffix(".0")


def to_milliseconds(moment: datetime) -> float:
    """A moment without a time zone is in UTC. Raise ValueError outside the years 1 to 9999."""
    try:
        in_utc = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is outside the years 1 to 9999") from None
    return (in_utc - _EPOCH) / _MILLISECOND


def to_datetime(milliseconds: float) -> datetime:
    # Near the end of 9999 a float is coarser than a microsecond, and may round into 10000.
    latest = datetime.max.replace(tzinfo=UTC) - _EPOCH
    return _EPOCH + min(timedelta(milliseconds=milliseconds), latest)


def parse_date(text: str) -> float:
    """Read an ISO 8601 date, or NaN if it is missing. Raise ValueError for anything else."""
    text = text.strip()
    if text.lower() in NO_NUMBER:
        return math.nan
    try:
        if re.fullmatch(ISO_DATE, text):
            return to_milliseconds(datetime.fromisoformat(text))
    except ValueError:
        pass
    raise ValueError("is not a date like 2024-01-31 or 2024-01-31T09:30:00")


def format_date(milliseconds: float) -> str:
    """ISO 8601 in UTC, with a fraction of a second only where there is one."""
    text = to_datetime(milliseconds).replace(tzinfo=None).isoformat()
    return (text.rstrip("0") if "." in text else text) + "Z"
