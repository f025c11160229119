"""What a record's value must be to take a branch, or a whole path."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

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
