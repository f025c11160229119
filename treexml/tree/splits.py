"""How a node divides records among its branches.

A `Split` belongs to an inner node, and has one `Condition` for each branch.

A record is *unplaced* at a split if its value is missing, was not seen in training or, in a bare
tree, has no branch. It then takes the split's `default` branch. If there is none, the tree's rule
for missing values decides.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from treexml.data.dataset import Array

NO_BRANCH = -1

Sign = Literal["<=", "<", ">", ">="]


class MissingRule(StrEnum):
    """What an unplaced record does at a split that has no default branch."""

    SPREAD = "spread"  # It goes down every branch, in proportion to their training weight.
    STOP = "stop"  # It gets that node's own answer.


class Bound(NamedTuple):
    """One end of an interval, read as ``value <sign> threshold``."""

    sign: Sign
    threshold: float

    @property
    def innermost(self) -> float:
        """The float nearest to the threshold that satisfies the bound."""
        if self.sign == "<":
            return math.nextafter(self.threshold, -math.inf)
        if self.sign == ">":
            return math.nextafter(self.threshold, math.inf)
        return self.threshold


@dataclass(frozen=True, slots=True)
class Interval:
    """The numbers or dates between two bounds. The condition of one branch has only one bound."""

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
        """Return the intersection with another condition on the same attribute."""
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
        """Return the intersection with another condition on the same attribute."""
        assert isinstance(other, Subset)
        allowed = set(other.values)
        return Subset(self.attribute, tuple(value for value in self.values if value in allowed))


Condition = Interval | Subset


@dataclass(frozen=True)
class ThresholdSplit:
    """A two-way split on a number or date. Branch 0 takes the low values."""

    attribute: int
    threshold: float
    strict: bool = False  # Whether the signs are < and >=, rather than <= and >.
    default: int | None = None  # The branch that takes unplaced records.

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
        """The highest number that takes branch 0. With it, every split can be tested with <=."""
        return self._low.innermost

    def branch(self, value: float) -> int | None:
        """Return the branch that a value takes, or None if the value is missing."""
        if math.isnan(value):
            return None
        return 0 if value <= self.highest_low else 1

    def branches(self, values: Array) -> Array:
        """Like `branch`, for an array of values, with NO_BRANCH in place of None."""
        return np.where(np.isnan(values), NO_BRANCH, values > self.highest_low)


@dataclass(frozen=True)
class SubsetSplit:
    """A split on a nominal attribute. Each branch takes one group of values, and none overlap."""

    attribute: int
    groups: tuple[tuple[int, ...], ...]
    default: int | None = None  # The branch that takes unplaced records.

    @property
    def n_branches(self) -> int:
        return len(self.groups)

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(Subset(self.attribute, group) for group in self.groups)

    @cached_property
    def routes(self) -> dict[int, int]:
        """A map from the code of a value to its branch, for the values that have one."""
        return {value: branch for branch, group in enumerate(self.groups) for value in group}

    def branch(self, value: float) -> int | None:
        """Return the branch that a code takes, or None if no group holds it."""
        return self.routes.get(int(value))

    def branches(self, values: Array) -> Array:
        """Like `branch`, for an array of codes, with NO_BRANCH in place of None."""
        distinct, inverse = np.unique(values, return_inverse=True)
        by_distinct = [self.routes.get(value, NO_BRANCH) for value in distinct.tolist()]
        return np.array(by_distinct, np.intp)[inverse]


Split = ThresholdSplit | SubsetSplit
