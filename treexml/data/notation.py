"""Numbers, dates and times as text. A cell that holds one of these is called a scalar.

The ``parse_`` and ``format_`` functions handle the canonical form, which treexml itself writes. A
date is stored as milliseconds since 1970 in UTC, as in Weka, and a time as seconds.

The ``read_`` functions accept what people and spreadsheets write. Such a cell can be ambiguous:
``1.500`` is 1.5 with a decimal point, and 1500 with a decimal comma. So they return `Readings`, the
cell's value in each notation that fits. A table's reader then chooses one notation for a whole
column, from the cells that fit only one, such as ``1,5``.
"""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Literal

Notation = Literal["decimal-point", "decimal-comma", "day-first", "month-first", "clock"]
Measure = Literal["number", "date", "time"]

# A cell's value in each notation that can read it. The key is None where notation does not matter.
Readings = dict[Notation | None, float]

# The pairs of notations that can give one cell two values.
RIVAL_NOTATIONS: dict[Measure, tuple[Notation, ...]] = {
    "number": ("decimal-point", "decimal-comma"),
    "date": ("day-first", "month-first"),
}

EXACT_INTEGER_LIMIT = 2**53  # A float holds every whole number up to here.
SECONDS_PER_DAY = 86_400


# The canonical form.

DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
INFINITY = r"[+-]?(?i:inf|infinity)"
ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9:.,]+ ?(?:Z|[+-][0-9:]+)?)?"
# What stands for a missing number or date, in lower case. In a text column most are labels.
MISSING_SCALAR_TEXTS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<null>"})

_DECIMAL = re.compile(DECIMAL)
_SAFE_NUMBER_LENGTH = 300  # A number with fewer digits cannot overflow a float.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def parse_number(text: str) -> float:
    """Parse a canonical number, or return NaN if it is missing. Raise ValueError otherwise."""
    # A fast path for the usual case.
    if len(text) < _SAFE_NUMBER_LENGTH and not text.strip("0123456789.-"):
        try:
            return float(text)
        except ValueError:
            pass
    text = text.strip()
    if _DECIMAL.fullmatch(text):
        if math.isinf(number := float(text)):
            raise ValueError("is too large for a 64-bit number")
        return number
    if text.lower() in MISSING_SCALAR_TEXTS:
        return math.nan
    if re.fullmatch(INFINITY, text):
        return float(text)
    raise ValueError("is not a number")


def format_number(number: float) -> str:
    """Return the shortest decimal that parses back to `number`. It never has an exponent."""
    text = repr(float(number) + 0.0)  # Adding 0 turns -0 into 0.
    if "e" in text:
        from decimal import Decimal

        return format(Decimal(text), "f")
    return text.removesuffix(".0")


def parse_date(text: str) -> float:
    """Parse an ISO 8601 date, or return NaN if it is missing. Raise ValueError otherwise."""
    text = text.strip()
    if text.lower() in MISSING_SCALAR_TEXTS:
        return math.nan
    try:
        if re.fullmatch(ISO_DATE, text):
            return to_milliseconds(datetime.fromisoformat(text))
    except ValueError:
        pass
    raise ValueError("is not a date like 2024-01-31 or 2024-01-31T09:30:00")


def format_date(milliseconds: float) -> str:
    """Format a date as ISO 8601 in UTC, with a fraction of a second only if it has one."""
    text = to_datetime(milliseconds).replace(tzinfo=None).isoformat()
    return (text.rstrip("0") if "." in text else text) + "Z"


def to_milliseconds(moment: datetime) -> float:
    """Convert a datetime, taking a naive one as UTC. Raise ValueError outside years 1 to 9999."""
    try:
        in_utc = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is outside the years 1 to 9999") from None
    return (in_utc - _EPOCH) / _MILLISECOND


def to_datetime(milliseconds: float) -> datetime:
    # Near the end of 9999 a float is coarser than a microsecond, and may round into 10000.
    latest = datetime.max.replace(tzinfo=UTC) - _EPOCH
    return _EPOCH + min(timedelta(milliseconds=milliseconds), latest)


# Numbers as people write them.

AMBIGUOUS_NUMBER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # Like 1.500 or 1,500.
# Translates full-width digits, typographic signs and special spaces.
TO_ASCII = str.maketrans("０１２３４５６７８９．，－−＋’\xa0\u2009\u202f", "0123456789.,--+'   ")
_COMMON_NUMBER = re.compile(rf"(?!{AMBIGUOUS_NUMBER}$)-?[0-9]{{1,99}}(?:\.[0-9]+)?")  # A fast path.
_INFINITY = re.compile(INFINITY)


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    """Compile the pattern of a number with this decimal mark and thousands separator."""
    in_threes = rf"[1-9][0-9]{{0,2}}(?P<gap>[{thousands} '])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    in_lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    number = rf"(?:[0-9]+|{in_threes}{in_lakhs})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return re.compile(rf"[+-]?(?:{number})(?:[eE][+-]?[0-9]+)?")


# For each notation: the pattern of its numbers, and a translation to the canonical form.
NUMBER_PATTERNS: dict[Notation, tuple[re.Pattern[str], dict[int, int | None]]] = {
    "decimal-point": (_number_pattern(".", ","), str.maketrans("", "", ", '")),
    "decimal-comma": (_number_pattern(",", "."), str.maketrans(",", ".", ". '")),
}


def read_number(text: str) -> Readings:
    """Read a trimmed cell as a number, in each notation that fits. Other text has no readings."""
    if _COMMON_NUMBER.fullmatch(text):
        return {"decimal-point" if "." in text else None: float(text)}
    if not text.isascii():
        text = text.translate(TO_ASCII)
    readings: Readings = {}
    for notation, (pattern, to_canonical) in NUMBER_PATTERNS.items():
        if pattern.fullmatch(text) and math.isfinite(number := float(text.translate(to_canonical))):
            readings[notation] = number
    if not readings and _INFINITY.fullmatch(text):
        return {None: float(text)}
    return _merge_equal(readings)


def _merge_equal(readings: Readings) -> Readings:
    """Merge two readings that agree into one, since they say nothing about the notation."""
    values = set(readings.values())
    return {None: values.pop()} if len(values) == 1 < len(readings) else readings


# Numbers with a sign or unit.

PERCENT = "%"
SECONDS = "seconds"  # The unit of a duration, however it was written.

_CURRENCY_SIGNS = "$¢£¥฿₠-⃀＄￡￥"
_CURRENCY = (
    rf"[A-Z]{{0,2}}[{_CURRENCY_SIGNS}]|Rs\.?|Rp\.?|RM|K[Ss]h|Tk|kr\.?|TL"
    "|USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|BRL|MXN|RUB|SEK|NOK|DKK|PLN|ZAR|AED|PKR|NGN"
    "|ARS|BDT|CLP|CZK|EGP|GHS|HKD|HUF|IDR|KES|KRW|LKR|MYR|NPR|QAR|RON|SAR|SGD|THB|TWD|UAH|VND"
)
_DIGITS = r"[0-9.,](?:[0-9.,' ]{0,99}[0-9.])?"
_UNIT = rf"(?:[^\W\d_]|[%‰°℃℉″\"㎀-㏿{_CURRENCY_SIGNS}])[^\d<>()\x00-\x1f]{{0,14}}[23]?"
# Only a currency may stand before its number, because "Room 12" and "Q4" are labels.
_UNIT_FIRST = re.compile(rf"([-+]?)({_CURRENCY}) *([-+]?{_DIGITS})")
_UNIT_LAST = re.compile(rf"([-+]?{_DIGITS})\s?({_UNIT})")


def split_unit(text: str) -> tuple[str, str | None]:
    """Split a trimmed cell such as ``-$1,250`` or ``45 km`` into its number and its unit.

    Any other text comes back whole, without a unit. Accountants write ``-$5`` as ``($5)`` or
    ``$(5)``.
    """
    plain = text if text.isascii() else text.translate(TO_ASCII).replace("％", PERCENT)
    if plain.endswith(")") and "(" in plain:
        plain = "-" + plain[:-1].replace("(", "", 1)
        if not _UNIT_FIRST.fullmatch(plain):
            return text, None
    if match := _UNIT_FIRST.fullmatch(plain):
        return match[1] + match[3], match[2]
    match = _UNIT_LAST.fullmatch(plain)
    return (match[1], match[2]) if match else (text, None)


def read_amount(text: str, unit: str | None) -> Readings:
    """Read a trimmed cell as a number that is bare or has this unit. ``9.48%`` is 0.0948."""
    number, written = split_unit(text) if unit else (text, None)
    if written is None:
        return read_number(text)
    if unit not in (written, f"{written}s" if number == "1" else written):  # As in "1 year".
        return {}
    readings = read_number(number)
    if unit != PERCENT:
        return readings
    # Dividing by 100 would not always give the float nearest to the decimal.
    return {notation: float(f"{format_number(n)}e-2") for notation, n in readings.items()}


def is_currency(unit: str | None) -> bool:
    return bool(unit and re.fullmatch(_CURRENCY, unit))


def exact_amount(text: str, notation: Notation | None) -> str:
    """Return the value of a cell that `read_amount` reads, as a plain decimal with every digit."""
    from decimal import Decimal

    number, written = split_unit(text)
    _, to_canonical = NUMBER_PATTERNS[notation or "decimal-point"]
    number = number.translate(TO_ASCII).translate(to_canonical)
    return format(Decimal(f"{number}e-2" if written == PERCENT else number), "f")


def format_amount(text: str, unit: str) -> str:
    """Give a plain decimal its unit, so that `read_amount` reads it back."""
    if unit == PERCENT:
        from decimal import Decimal

        return format(Decimal(f"{text}e2"), "f") + PERCENT
    if not is_currency(unit):
        return f"{text} {unit}"
    gap = " " if unit[-1].isalpha() or unit.endswith(".") else ""
    return f"{'-' if text.startswith('-') else ''}{unit}{gap}{text.removeprefix('-')}"


# Times of day and durations.

TIME_PATTERN = re.compile(
    r"(?:(?P<days>-?[0-9]{1,9}) days?,? \+?|(?P<minus>-))?"  # As Python and pandas write them.
    r"(?P<hours>[0-9]{1,6}):(?P<minutes>[0-5][0-9])(?::(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?))?"
    r"(?:\s?(?P<half>[ap])m)?",
    re.IGNORECASE,
)
# The parts of a duration such as "2h 50m": the letter that we write, its seconds, and what we read.
DURATION_PARTS = (
    ("d", SECONDS_PER_DAY, "d|days?"),
    ("h", 3600, "h|hrs?|hours?"),
    ("m", 60, "m|mins?|minutes?"),
    ("s", 1, "s|secs?|seconds?"),
)
DURATION_PATTERN = re.compile(
    "-?(?=[0-9])"
    + "".join(
        rf"(?:([0-9]{{1,15}}(?:\.[0-9]+)?) ?(?:{names}),? ?)?" for *_, names in DURATION_PARTS
    ),
    re.IGNORECASE | re.ASCII,
)


def read_time(text: str) -> Readings:
    """Read a time of day or a duration, in seconds. Other text has no readings.

    Examples are ``13:45``, ``1:45:30 PM``, ``36:00:00``, ``2 days 01:00:00`` and ``2h 50m``.
    """
    if match := DURATION_PATTERN.fullmatch(text):
        parts = zip(match.groups("0"), DURATION_PARTS, strict=True)
        seconds = round(sum(float(count) * length for count, (_, length, _) in parts), 9)
        return {None: -seconds if text.startswith("-") else seconds}
    if not (match := TIME_PATTERN.fullmatch(text)):
        return {}
    hours = int(match["hours"])
    if match["half"]:
        if not 1 <= hours <= 12:
            return {}
        hours = hours % 12 + (12 if match["half"] in "pP" else 0)
    elif hours > 24 and not match["seconds"]:  # 45:30 is more likely minutes and seconds.
        return {}
    days, minutes = int(match["days"] or 0), int(match["minutes"])
    whole_seconds = days * SECONDS_PER_DAY + hours * 3600 + minutes * 60
    seconds = round(whole_seconds + float((match["seconds"] or "0").replace(",", ".")), 9)
    return {None: -seconds if match["minus"] else seconds}


def format_time(seconds: float) -> str:
    """Format seconds as ``HH:MM``, adding ``:SS`` where that is needed to read it back."""
    minutes, rest = divmod(round(abs(seconds), 9), 60)
    hours, minutes = divmod(minutes, 60)
    text = f"{'-' if seconds < 0 else ''}{hours:02.0f}:{minutes:02.0f}"
    if rest or hours > 24:
        text += f":{rest:012.9f}".rstrip("0").removesuffix(".")
    return text


def format_duration(seconds: float) -> str:
    """Format seconds like ``2h 50m``, leaving out the parts that are zero."""
    parts, rest = [], abs(seconds)
    for letter, length, _ in DURATION_PARTS:
        count, rest = divmod(rest, length) if length > 1 else (round(rest, 9), 0)
        if count:
            parts.append(format_number(count) + letter)
    return ("-" if seconds < 0 else "") + (" ".join(parts) or "0s")


# Dates as people write them.

FIRST_TWO_DIGIT_YEAR = 1950  # Fixed, so that a file means the same on every day.
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_UP_TO_39 = "[0-3]?[0-9]"
_MONTH_WORD = r"[^\W\d_]{3,9}\.?"
_DAY = f"(?P<day>{_UP_TO_39})"
_MONTH = f"(?P<month>{_UP_TO_39})"
_MONTH_NAME = f"(?P<month>{_MONTH_WORD})"

_YEAR = "(?P<year>[0-9]{4}|[0-9]{2})"
# In an all-digit date, a final two-digit year must follow a slash. After a dash it could be the
# day, as in 24-01-31.
_LAST_YEAR = "(?P<year>[0-9]{4}|(?<=/)[0-9]{2})"
_TIME_OF_DAY = r"(?:(?:T|,? +)(?P<time>[0-9][0-9:.,]*(?:\s?[ap]m)?)(?: ?Z| UTC)?)?"

# Each form of a date, with the notation that it implies.
_DATE_FORMS: list[tuple[Notation | None, str]] = [
    (None, f"(?P<year>[0-9]{{4}})[-/. 年](?P<month>{_UP_TO_39}|{_MONTH_WORD})[-/. 月]{_DAY}日?"),
    (None, f"{_DAY}[-/. ] ?{_MONTH_NAME}[-/ ]{_YEAR}"),
    (None, f"{_MONTH_NAME}[-/ ]{_DAY}(?:[-/ ]|, ){_YEAR}"),
    (None, rf"{_DAY}\.{_MONTH}\.(?P<year>[0-9]{{4}}|(?<=[0-9]{{2}}\.[0-9]{{2}}\.)[0-9]{{2}})"),
    (None, "(?P<year>(?:19|20)[0-9]{2})(?P<month>[01][0-9])(?P<day>[0-3][0-9])"),
    (None, "(?P<year>(?:19|20)[0-9]{2})-(?P<month>0[1-9]|1[0-2])(?P<day>)"),  # Its first day.
    ("day-first", f"{_DAY}[-/ ]{_MONTH}[-/ ]{_LAST_YEAR}"),
    ("month-first", f"{_MONTH}[-/ ]{_DAY}[-/ ]{_LAST_YEAR}"),
]
DATE_PATTERNS = [
    (notation, re.compile(form + _TIME_OF_DAY, re.IGNORECASE)) for notation, form in _DATE_FORMS
]
_ISO_DATE = re.compile(ISO_DATE)
YEAR_FIRST_OR_LAST = re.compile(f"[0-9]{{1,2}}-{_UP_TO_39}-[0-9]{{2}}{_TIME_OF_DAY}", re.IGNORECASE)


def read_date(
    text: str, first_year: int = FIRST_TWO_DIGIT_YEAR, order: Notation | None = None
) -> Readings:
    """Read a trimmed cell as a date, in each notation that fits. Other text has no readings.

    A date such as ``18-08-20`` may start with its year, so it is read only in a known `order`.
    """
    if order and YEAR_FIRST_OR_LAST.fullmatch(text):
        found = read_date(text.replace("-", "/", 2), first_year)
        return found if order in found or None in found else {}
    if _ISO_DATE.fullmatch(text):
        try:
            return {None: parse_date(text)}
        except ValueError:
            pass
    readings: Readings = {}
    for notation, pattern in DATE_PATTERNS:
        if match := pattern.fullmatch(text):
            try:
                readings[notation] = to_milliseconds(_build_datetime(match, first_year))
            except ValueError:
                continue
    return _merge_equal(readings)


def _build_datetime(match: re.Match[str], first_year: int) -> datetime:
    year, month = match["year"], match["month"]
    midnight = datetime(
        full_year(int(year), first_year) if len(year) == 2 else int(year),
        int(month) if month.isdecimal() else month_number(month.removesuffix(".")),
        int(match["day"] or 1),
    )
    seconds = read_time(match["time"] or "0:00").get(None)
    if seconds is None or seconds >= SECONDS_PER_DAY:
        raise ValueError
    return midnight + timedelta(seconds=seconds)


def looks_like_date(text: str) -> bool:
    """Whether a cell is shaped like a date, even an unreadable ``2024-02-31`` or ``3-Mär-24``.

    Only English puts a month's name first, so ``LOT/1/2016`` is a code.
    """
    if not text[:1].isdecimal():
        return bool(read_date(text))
    shapes = (YEAR_FIRST_OR_LAST, *(pattern for _, pattern in DATE_PATTERNS))
    return any(shape.fullmatch(text) for shape in shapes)


def full_year(two_digits: int, first_year: int) -> int:
    """Expand a two-digit year into the century that starts at `first_year`."""
    return first_year + (two_digits - first_year) % 100


def month_number(name: str) -> int:
    """Return the month, from 1, whose English name starts with `name`, or raise ValueError."""
    return [month.startswith(name.lower()) for month in MONTHS].index(True) + 1


# Any scalar.

SCALAR_READERS: dict[Measure, Callable[[str], Readings]] = {
    "number": read_number,
    "date": read_date,
    "time": read_time,
}
# What an error says about a cell that has no readings.
UNREADABLE_MESSAGES: dict[Measure, str] = {
    "number": "is not a number",
    "date": "is not a date like 2024-01-31",
    "time": "is not a time like 13:45",
}

_SCALAR_START = re.compile(
    r"[-−+－＋(]?[$€£¥]?\s?[.,．]?\d"
    r"|[A-Za-z]{3,9}\.?[-/ ]\d\d?(?:[-/ ]|, )\d\d"  # As Jan 31, 2024.
    rf"|{INFINITY}$"
)


def looks_like_scalar(text: str) -> bool:
    """Whether a trimmed cell starts like a number, date or time, rather than like a word."""
    return _SCALAR_START.match(text) is not None
