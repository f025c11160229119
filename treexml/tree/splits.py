"""How a node divides records among its branches.

A record is *unplaced* at a split if its value is missing or unseen or, in a bare tree, has no
branch. It then takes the split's `default` branch. Without one, the tree's `Missing` rule decides.

What a record's value must be to take a branch, or a whole path.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from treexml.data.dataset import Array

Sign = Literal["<=", "<", ">", ">="]


class Bound(NamedTuple):
    """One end of an interval, read as ``value <sign> threshold``."""

    sign: Sign
    threshold: float

    @property
    def innermost(self) -> float:
        """The number nearest to the threshold that meets the bound."""
        if self.sign == "<":
            return math.nextafter(self.threshold, -math.inf)
        if self.sign == ">":
            return math.nextafter(self.threshold, math.inf)
        return self.threshold


@dataclass(frozen=True, slots=True)
class Interval:
    """The numbers or dates between two bounds. A single branch has just one of them."""

    attribute: int
    lower: Bound | None = None
    upper: Bound | None = None

    @property
    def bounds(self) -> tuple[Bound, ...]:
        return tuple(bound for bound in (self.lower, self.upper) if bound)

    @property
    def lowest(self) -> float:
        return self.lower.innermost if self.lower else -math.inf

    @property
    def highest(self) -> float:
        return self.upper.innermost if self.upper else math.inf

    @property
    def is_empty(self) -> bool:
        return self.lowest > self.highest

    def within(self, other: "Condition") -> "Interval":
        """What is left of this after another condition on the same attribute."""
        assert isinstance(other, Interval)
        lower = other.lower if other.lowest > self.lowest else self.lower
        upper = other.upper if other.highest < self.highest else self.upper
        return Interval(self.attribute, lower, upper)


@dataclass(frozen=True, slots=True)
class Subset:
    """Some values of a nominal attribute, as indexes into its domain."""

    attribute: int
    values: tuple[int, ...]

    @property
    def is_empty(self) -> bool:
        return not self.values

    def within(self, other: "Condition") -> "Subset":
        """What is left of this after another condition on the same attribute."""
        assert isinstance(other, Subset)
        allowed = set(other.values)
        return Subset(self.attribute, tuple(value for value in self.values if value in allowed))


Condition = Interval | Subset


NO_BRANCH = -1


class Missing(StrEnum):
    """What an unplaced record does at a split that has no default branch."""

    SPREAD = "spread"  # It goes down every branch, in proportion to their training weight.
    STOP = "stop"  # It gets that node's own answer.


@dataclass(frozen=True)
class ThresholdSplit:
    """A number or date cut in two. Branch 0 takes the low values."""

    attribute: int
    threshold: float
    strict: bool = False  # Whether the signs are < and >=, rather than <= and >.
    default: int | None = None

    @property
    def n_branches(self) -> int:
        return 2

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        high = Bound(">=" if self.strict else ">", self.threshold)
        return Interval(self.attribute, upper=self._low), Interval(self.attribute, lower=high)

    @property
    def _low(self) -> Bound:
        return Bound("<" if self.strict else "<=", self.threshold)

    @cached_property
    def highest_low(self) -> float:
        """The highest number that takes branch 0, so that an engine needs no sign but <=."""
        return self._low.innermost

    def branch(self, value: float) -> int | None:
        """The branch whose condition a value meets, or None if it is missing."""
        if math.isnan(value):
            return None
        return 0 if value <= self.highest_low else 1

    def branches(self, values: Array) -> Array:
        """As `branch`, for many values, with NO_BRANCH for None."""
        return np.where(np.isnan(values), NO_BRANCH, values > self.highest_low)


@dataclass(frozen=True)
class SubsetSplit:
    """A nominal attribute's values in disjoint groups, one for each branch."""

    attribute: int
    groups: tuple[tuple[int, ...], ...]
    default: int | None = None

    @property
    def n_branches(self) -> int:
        return len(self.groups)

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Subset(self.attribute, group) for group in self.groups)

    @cached_property
    def routes(self) -> dict[int, int]:
        """The branch of each value that has one."""
        return {value: branch for branch, group in enumerate(self.groups) for value in group}

    def branch(self, value: float) -> int | None:
        """The branch whose condition a value meets, or None if there is none."""
        return self.routes.get(int(value))

    def branches(self, values: Array) -> Array:
        """As `branch`, for many values, with NO_BRANCH for None."""
        distinct, which = np.unique(values, return_inverse=True)
        found = [self.routes.get(value, NO_BRANCH) for value in distinct.tolist()]
        return np.array(found, np.intp)[which]


Split = ThresholdSplit | SubsetSplit
