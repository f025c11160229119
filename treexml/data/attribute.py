"""What is known of one column: its name, kind and domain, and how its values are written."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from treexml.data.notation import (
    Measure,
    format_date,
    format_number,
    format_time,
    parse_date,
    parse_number,
)
from treexml.data.notation import Notation as Notation

Kind = Literal["nominal", "numeric", "string", "date"]
Unit = Literal["seconds"]
LabelType = Literal["integer", "boolean"]

MISSING = -1


@dataclass(frozen=True)
class Attribute:
    """A column's name, kind and domain.

    Nominal and string columns hold indexes into `values`, or MISSING. Numeric and date columns
    hold floats, or NaN.
    """

    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    notation: Notation | None = None  # How its numbers or dates were written in training.
    unit: Unit | None = None  # For a number that is a length of time.
    ordered: bool = False  # Whether `values` run from least to most.
    label_type: LabelType | None = None  # For a target whose labels were not text.
    missing_marks: tuple[str, ...] = ()  # What the user has said stands for a missing value.
    bins: tuple[tuple[str, float], ...] = ()  # Labels such as "<=30", each with a number it covers.
    # The rest tells of the file that was read, and is no part of a model.
    unfit: str = field(default="", compare=False, repr=False)  # Why a tree should not test it.
    padding: int = field(default=0, compare=False, repr=False)  # 3 for numbers written like 007.
    date_format: str = field(default="", compare=False, repr=False)
    line: int = field(default=1, compare=False, repr=False)

    @property
    def is_coded(self) -> bool:
        return self.kind in ("nominal", "string")

    @property
    def is_testable(self) -> bool:
        """Whether a branch can test it."""
        return bool(self.values) if self.kind == "nominal" else self.kind != "string"

    @property
    def measure(self) -> Measure:
        """What a column that is not coded holds."""
        if self.kind == "date":
            return "date"
        return "time" if self.unit or self.notation == "clock" else "number"

    @property
    def dtype(self) -> np.dtype[Any]:
        """The narrowest type that holds the column."""
        return np.min_scalar_type(-1 - len(self.values)) if self.is_coded else np.dtype(np.float64)

    @property
    def missing(self) -> float:
        return MISSING if self.is_coded else math.nan

    def parse(self, text: str) -> float:
        """The stored value of a number or an ISO date. Raise ValueError for any other text."""
        return parse_date(text) if self.kind == "date" else parse_number(text)

    def spell(self, stored: float) -> str:
        """The text of a stored value that is not missing."""
        if self.is_coded:
            return self.values[int(stored)]
        return format_date(stored) if self.kind == "date" else format_number(stored)

    def show(self, stored: float) -> str:
        """As `spell`, but for people: a time as ``13:45``, and a number with its leading zeros."""
        if self.is_coded or not math.isfinite(stored):
            return self.spell(stored)
        if self.notation == "clock":
            return format_time(stored)
        return self.spell(stored).zfill(self.padding)
