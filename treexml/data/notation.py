"""Numbers, dates and times as text.

`canonical` is how treexml writes them. `numbers`, `dates` and `times` read them as people write
them, where a cell may have two *readings*: ``1.500`` is 1.5 or 1500. Such a cell is *unclear*. One
that only one notation can read, such as ``1,5``, is *clear*, and `evidence` lets it decide for its
whole column.

Numbers and dates as text. A date is held as milliseconds since 1970, in UTC, as in Weka.

Numbers as spreadsheets and people write them.

Times of day and lengths of time. Both are held as seconds.

Dates as spreadsheets and people write them.

Figures: the cells that hold a number, a date or a time.

Deciding a column's notation, once for the whole file.
"""

import math
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from treexml.errors import DataError, quoted

Notation = Literal["decimal-point", "decimal-comma", "day-first", "month-first", "clock"]
Measure = Literal["number", "date", "time"]

# A cell's value in each notation that can read it. The key is None where notation does not matter.
Readings = dict[Notation | None, float]


def merged(readings: Readings) -> Readings:
    """Two readings that agree show nothing of the notation, and become one."""
    values = set(readings.values())
    return {None: values.pop()} if len(values) == 1 < len(readings) else readings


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


SECONDS_PER_DAY = 86_400

TIME = re.compile(
    r"(?:(?P<days>-?[0-9]{1,9}) days?,? \+?|(?P<minus>-))?"  # As Python and pandas write them.
    r"(?P<hours>[0-9]{1,6}):(?P<minutes>[0-5][0-9])(?::(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?))?"
    r"(?:\s?(?P<half>[ap])m)?",
    re.IGNORECASE,
)


def read_time(text: str) -> Readings:
    """The reading of ``13:45``, ``1:45:30 PM``, ``36:00:00`` or ``2 days 01:00:00``, or none."""
    if not (match := TIME.fullmatch(text)):
        return {}
    hours = int(match["hours"])
    if match["half"]:
        if not 1 <= hours <= 12:
            return {}
        hours = hours % 12 + (12 if match["half"] in "pP" else 0)
    elif hours > 24 and not match["seconds"]:  # 45:30 is more likely minutes and seconds.
        return {}
    whole = int(match["days"] or 0) * SECONDS_PER_DAY + hours * 3600 + int(match["minutes"]) * 60
    seconds = round(whole + float((match["seconds"] or "0").replace(",", ".")), 9)
    return {None: -seconds if match["minus"] else seconds}


def format_time(seconds: float) -> str:
    """Hours and minutes, and seconds where they are needed."""
    minutes, rest = divmod(round(abs(seconds), 9), 60)
    hours, minutes = divmod(minutes, 60)
    text = f"{'-' if seconds < 0 else ''}{hours:02.0f}:{minutes:02.0f}"
    if rest or hours > 24:
        text += f":{rest:012.9f}".rstrip("0").removesuffix(".")
    return text


_WORDS: dict[Notation | None, str] = {
    "decimal-point": "a decimal point",
    "decimal-comma": "a decimal comma",
    "day-first": "its day first",
    "month-first": "its month first",
}
_DOUBTS: dict[Measure, str] = {
    "number": "could hold a decimal mark or a thousands separator; write numbers with one kind of"
    " decimal mark and no separators",
    "date": "does not show which part is the day and which the month; write it like 2024-01-31",
}


class Clue(NamedTuple):
    """A cell whose value depends on the notation."""

    shows: Notation | None  # None if the cell is unclear.
    has_comma: bool
    text: str
    line: int


def presumed(measure: Measure, saved: Notation | None, has_comma: bool) -> Notation | None:
    """For unclear cells alone: the model's `saved` notation, or else ``1.500`` is a decimal."""
    if saved is None and measure == "number" and not has_comma:
        return "decimal-point"
    return saved


class Evidence:
    """What the cells of one column have shown so far. Its size does not grow with their number."""

    def __init__(self, measure: Measure, name: str, source: str) -> None:
        self._measure, self._name, self._source = measure, name, source
        self._clear: Clue | None = None
        self._unclear: Clue | None = None
        self._has_commas = False

    def add(self, clues: Iterable[Clue]) -> None:
        """Take in more cells, in the file's order. Clear ones that disagree are an error."""
        for clue in clues:
            if clue.shows is None:
                if self._unclear is None or (clue.has_comma and not self._unclear.has_comma):
                    self._unclear = clue
            elif self._clear is None:
                self._clear = clue
            elif clue.shows != self._clear.shows:
                raise self._error(
                    clue,
                    f"has {_WORDS[clue.shows]}, but {quoted(self._clear.text)} on line"
                    f" {self._clear.line} has {_WORDS[self._clear.shows]}; write them alike",
                )
            self._has_commas |= clue.has_comma

    @property
    def is_open(self) -> bool:
        """Whether a later cell could still change the value of an earlier one."""
        return self._unclear is not None and self._clear is None

    def notation(self, saved: Notation | None, file_has_decimal_commas: bool) -> Notation | None:
        """The notation to read the column in, or None where it does not matter.

        Clear cells decide. Without any, what is `presumed` does, unless it contradicts decimal
        commas in the file's other columns.
        """
        if self._clear:
            return self._clear.shows
        is_number = self._measure == "number"
        nearby: Notation | None = "decimal-comma" if is_number and file_has_decimal_commas else None
        if self._unclear is None:
            return nearby
        candidates = {presumed(self._measure, saved, self._unclear.has_comma), nearby} - {None}
        if len(candidates) != 1:
            raise self._error(self._unclear, _DOUBTS[self._measure])
        return candidates.pop()

    def worth_saving(self, notation: Notation | None) -> Notation | None:
        """What a model should keep. Plain decimals say nothing of what a comma would mean."""
        return None if notation == "decimal-point" and not self._has_commas else notation

    def _error(self, clue: Clue, problem: str) -> DataError:
        message = f"{quoted(clue.text)} in {quoted(self._name)} {problem}"
        return DataError(message, self._source, clue.line, self._name)


EXACT_BELOW = 2**53  # A float holds every whole number up to here.
UNCLEAR_NUMBER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # All that both notations read differently.

TO_ASCII = str.maketrans("０１２３４５６７８９．，－−＋’\xa0\u2009\u202f", "0123456789.,--+'   ")
_USUAL = re.compile(rf"(?!{UNCLEAR_NUMBER}$)-?[0-9]{{1,99}}(?:\.[0-9]+)?")  # Only for speed.
_INFINITY = re.compile(INFINITY)
_DIGITS = r"[-−(]?[$€£¥]? ?(?P<number>\d[\d.,'\xa0\u202f ]*)[-)]?"
_UNIT = r"[%€$℃]|\s[^\d\s]{1,7}|[kcm]?[gml]|°[CF]?"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    in_threes = rf"[1-9][0-9]{{0,2}}(?P<gap>[{thousands} '])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    in_lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    number = rf"(?:[0-9]+|{in_threes}{in_lakhs})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return re.compile(rf"[+-]?(?:{number})(?:[eE][+-]?[0-9]+)?")


# What each notation can read, and the translation that makes it plain.
NOTATIONS: dict[Notation, tuple[re.Pattern[str], dict[int, int | None]]] = {
    "decimal-point": (_pattern(".", ","), str.maketrans("", "", ", '")),
    "decimal-comma": (_pattern(",", "."), str.maketrans(",", ".", ". '")),
}


def read_number(text: str) -> Readings:
    """The readings of a trimmed cell. There are none if it is not a number."""
    if _USUAL.fullmatch(text):
        return {"decimal-point" if "." in text else None: float(text)}
    if not text.isascii():
        text = text.translate(TO_ASCII)
    readings: Readings = {}
    for notation, (pattern, plain) in NOTATIONS.items():
        if pattern.fullmatch(text) and math.isfinite(number := float(text.translate(plain))):
            readings[notation] = number
    if not readings and _INFINITY.fullmatch(text):
        return {None: float(text)}
    return merged(readings)


def is_amount(text: str, unit: str) -> bool:
    """Whether a cell is a number, perhaps with a currency sign, and a common unit or `unit`."""
    match = re.fullmatch(f"{_DIGITS}(?:{_UNIT}|{re.escape(unit)})?", text)
    return bool(match and read_number(match["number"].strip()))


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


READERS: dict[Measure, Callable[[str], Readings]] = {
    "number": read_number,
    "date": read_date,
    "time": read_time,
}
MISFITS: dict[Measure, str] = {
    "number": "is not a number",
    "date": "is not a date like 2024-01-31",
    "time": "is not a time like 13:45",
}

_FIGURE = re.compile(
    r"[-−+－＋(]?[$€£¥]?\s?[.,．]?\d"
    r"|[A-Za-z]{3,9}\.?[-/ ]\d\d?(?:[-/ ]|, )\d\d"  # As Jan 31, 2024.
    rf"|{INFINITY}$"
)


def looks_like_figure(text: str) -> bool:
    """Whether a trimmed cell starts as a figure does. Any other is a word."""
    return _FIGURE.match(text) is not None
