"""The description of one column: its name, kind and domain, and how its values are written."""

import math
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np

from treexml.data.notation import (
    FIRST_TWO_DIGIT_YEAR,
    SECONDS,
    Measure,
    format_amount,
    format_date,
    format_duration,
    format_number,
    format_time,
    parse_date,
    parse_number,
)
from treexml.data.notation import Notation as Notation

Kind = Literal["nominal", "numeric", "string", "date"]
LabelType = Literal["integer", "boolean"]

MISSING = -1  # The code of a missing value in a nominal or string column.
# The code of a label that a model does not know, in a column of records that a known split tests.
UNSEEN = -2

_BIRTH = re.compile(
    r"birth|geburt|naissance|nacimiento|nascimento|рожд|出生|生日|(?<![a-z])(?:born|dob|bday)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Attribute:
    """A column's name, kind and domain.

    Nominal and string columns are *coded*: they store indexes into `values`, or MISSING. Numeric
    and date columns store floats, or NaN.
    """

    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    notation: Notation | None = None  # How its numbers or dates were written in training.
    # The sign or unit that its numbers were written with, such as "$" or "km". With "%" the stored
    # number is the fraction, and with "seconds" it is a duration.
    unit: str | None = None
    is_past: bool = False  # Whether training showed that its two-digit years all lie in the past.
    ordered: bool = False  # Whether `values` run from least to most.
    label_type: LabelType | None = None  # For a target whose labels were not text.
    missing_marks: tuple[str, ...] = ()  # What the user has said stands for a missing value.
    bins: tuple[tuple[str, float], ...] = ()  # Labels such as "<=30", each with a number it covers.

    # The remaining fields describe the file that was read, and are not saved in a model.
    # Why a tree should not test the column, such as "a row number". Empty if it may.
    exclusion_reason: str = field(default="", compare=False, repr=False)
    padding: int = field(default=0, compare=False, repr=False)  # 3 for numbers written like 007.
    date_format: str = field(default="", compare=False, repr=False)  # The ARFF date pattern.
    line: int = field(default=1, compare=False, repr=False)  # Where the column is declared.

    @property
    def is_coded(self) -> bool:
        return self.kind in ("nominal", "string")

    @property
    def is_testable(self) -> bool:
        """Whether a split can test this attribute. It cannot test strings or an empty domain."""
        return bool(self.values) if self.kind == "nominal" else self.kind != "string"

    @property
    def measure(self) -> Measure:
        """Whether a column that is not coded holds numbers, dates or times."""
        if self.kind == "date":
            return "date"
        return "time" if self.unit == SECONDS or self.notation == "clock" else "number"

    @property
    def first_two_digit_year(self) -> int:
        """The start of the century of its two-digit years. Dates of birth are always past."""
        if self.is_past or _BIRTH.search(self.name):
            return datetime.now(UTC).year - 99
        return FIRST_TWO_DIGIT_YEAR

    @property
    def dtype(self) -> np.dtype[Any]:
        """The narrowest NumPy type that can store the column."""
        return np.min_scalar_type(-1 - len(self.values)) if self.is_coded else np.dtype(np.float64)

    @property
    def missing(self) -> float:
        """What the column stores for a missing value."""
        return MISSING if self.is_coded else math.nan

    def parse(self, text: str) -> float:
        """Convert a number or an ISO date to its stored value. Raise ValueError for other text."""
        return parse_date(text) if self.kind == "date" else parse_number(text)

    def format_value(self, stored: float) -> str:
        """Format a stored value as canonical text, for files. The value must not be missing."""
        if self.is_coded:
            return self.values[int(stored)]
        return format_date(stored) if self.kind == "date" else format_number(stored)

    def display_value(self, stored: float) -> str:
        """Format a stored value for people: ``13:45``, ``2h 50m``, ``$1250`` or ``007``."""
        if self.is_coded or not math.isfinite(stored):
            return self.format_value(stored)
        if self.notation == "clock":
            return format_time(stored)
        if self.unit == SECONDS:
            return format_duration(stored)
        if self.unit:
            return format_amount(format_number(stored), self.unit)
        return self.format_value(stored).zfill(self.padding)
