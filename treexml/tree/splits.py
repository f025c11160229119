"""How a node divides records among its branches.

A `Split` belongs to an inner node, and has one `Condition` for each branch.

A record is *unplaced* at a split if its value is missing, was not seen in training or, in a bare
tree, has no branch. It then takes the split's `default` branch. If there is none, the tree's rule
for missing values decides. Only a `KnownSplit` has a place for every record.
"""

import math
from collections.abc import Set
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from treexml.data.attribute import MISSING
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

    def within(self, other: "Condition") -> "Condition":
        """Return the intersection with another condition on the same attribute."""
        if isinstance(other, Known):
            return other.within(self)
        assert isinstance(other, Interval)
        lower = other.lower if other.lowest > self.lowest else self.lower
        upper = other.upper if other.highest < self.highest else self.upper
        return Interval(self.attribute, lower, upper)


@dataclass(frozen=True, slots=True)
class Subset:
    """Some values of a nominal attribute, as indexes into its domain."""

    attribute: int
    values: tuple[int, ...]
    unnamed: frozenset[int] = frozenset()  # Those of `values` that rules call "any other".

    @property
    def is_empty(self) -> bool:
        return not self.values

    def within(self, other: "Condition") -> "Condition":
        """Return the intersection with another condition on the same attribute."""
        if isinstance(other, Known):
            return other.within(self)
        assert isinstance(other, Subset)
        allowed = set(other.values)
        values = tuple(value for value in self.values if value in allowed)
        # "Any other" would promise too much if either condition admits only the values it names.
        unnamed = self.unnamed | other.unnamed if self.unnamed and other.unnamed else frozenset()
        return Subset(self.attribute, values, unnamed.intersection(values))


@dataclass(frozen=True, slots=True)
class Known:
    """Every value of an attribute or, unless `is_known`, the lack of one."""

    attribute: int
    is_known: bool

    @property
    def is_empty(self) -> bool:
        return not self.is_known

    def within(self, other: "Condition") -> "Condition":
        """Return the intersection with another condition on the same attribute."""
        return other if self.is_known else self


Condition = Interval | Subset | Known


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
    # The members of one group that no training row here held. This affects only the wording.
    absent: frozenset[int] = frozenset()

    @property
    def n_branches(self) -> int:
        return len(self.groups)

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(
            Subset(self.attribute, group, self.absent.intersection(group)) for group in self.groups
        )

    def with_occurring(self, occurring: Set[int]) -> "SubsetSplit":
        """Return this split with `absent` set from the values that its training rows hold.

        Only one branch can be that of "any other": the one with the most absent members, among
        those with a member that occurs. Its absent members move to the end of its group.
        """
        mixed = (frozenset(g) - occurring for g in self.groups if not occurring.isdisjoint(g))
        absent = max(mixed, key=len, default=frozenset())
        groups = tuple(tuple(sorted(group, key=absent.__contains__)) for group in self.groups)
        return replace(self, groups=groups, absent=absent)

    @cached_property
    def routes(self) -> dict[int, int]:
        """A map from the code of a value to its branch, for the values that have one."""
        return {value: branch for branch, group in enumerate(self.groups) for value in group}

    def branch(self, value: float) -> int | None:
        """Return the branch that a code takes, or None if no group holds it."""
        return self.routes.get(int(value))

    def branches(self, values: Array) -> Array:
        """Like `branch`, for an array of codes, with NO_BRANCH in place of None."""
        highest = max(self.routes)
        by_code = np.full(highest + 2, NO_BRANCH)  # The last item is for all codes without a group.
        by_code[list(self.routes)] = list(self.routes.values())
        branches: Array = by_code[np.where((values < 0) | (values > highest), -1, values)]
        return branches


@dataclass(frozen=True)
class KnownSplit:
    """A split on whether a value is there. Branch 0 takes every value, even an unseen label."""

    attribute: int

    @property
    def n_branches(self) -> int:
        return 2

    @property
    def default(self) -> int:
        """The branch of missing values."""
        return 1

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return Known(self.attribute, True), Known(self.attribute, False)

    def branch(self, value: float) -> int:
        """Return the branch that a value takes. A number must be a float, and a code an int."""
        return int(math.isnan(value) if isinstance(value, float) else value == MISSING)

    def branches(self, values: Array) -> Array:
        """Like `branch`, for an array of numbers or of codes."""
        is_missing: Array = np.isnan(values) if values.dtype.kind == "f" else values == MISSING
        return is_missing.astype(np.intp)


Split = ThresholdSplit | SubsetSplit | KnownSplit
