"""Texts, numbers and times, as far as all dialects write and recognise them alike."""

from decimal import Decimal

from treexml.data.notation import format_date, format_number

SPACES = " \t\r\n\xa0"  # What every dialect trims from a text.

# Patterns for a text in lower case. They have no backslash, which engines read in different ways.
DECIMAL = "([0-9]+([.][0-9]*)?|[.][0-9]+)(e[+-]?[0-9]+)?"
ISO_DATE = (
    "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    "([t ]([01][0-9]|2[0-3]):[0-9]{2}(:[0-5][0-9]([.][0-9]+)?)? ?(z|[+-][0-9]{2}(:?[0-9]{2})*)?)?$"
)
FIGURE = "[^ -/:-~]"  # A digit, or what may be one in another script.

_EXACT_DIGITS = 15  # A double holds any whole number, and any power of ten, of so many digits.


def is_short(number: float) -> bool:
    """Whether it is a whole number that a double holds, over a power of ten that it holds."""
    _, digits, exponent = Decimal(format_number(number)).as_tuple()
    return max(len(digits), -int(exponent)) <= _EXACT_DIGITS


def with_exponent(number: float) -> str:
    return repr(number) if "e" in repr(number) else f"{number!r}e0"


def folds_alike(text: str) -> bool:
    """Whether every engine gives the same lower case."""
    return all(c.isascii() or c.lower() == c.upper() for c in text)


def ascii_lower(text: str) -> str:
    return "".join(c.lower() if c.isascii() else c for c in text)


def plain_time(milliseconds: float) -> str:
    """As ``2024-01-31 09:30:00``, in UTC."""
    return format_date(milliseconds).replace("T", " ").removesuffix("Z")
