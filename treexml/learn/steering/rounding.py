"""The round cuts near a given one, from the roundest down: 0 or 5000, 2000 or 3000, 2500, ..."""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import Attribute

_DATE_STEPS = ("Y", "3M", "M", "D", "h", "m", "s")  # In NumPy's names.
_TIME_STEPS = (3600, 1800, 900, 300, 60, 30, 10, 5, 1)  # In seconds.
_MOST_STEPS = 36  # Two steps add a digit, so these cover all the digits of a float.


class RoundCut(NamedTuple):
    rank: int  # A lower one is rounder.
    threshold: float
    strict: bool  # As in `ThresholdSplit`.

    @property
    def highest_low(self) -> float:
        return math.nextafter(self.threshold, -math.inf) if self.strict else self.threshold


def round_cuts(attribute: Attribute, below: float, above: float) -> list[RoundCut]:
    """Return the cuts to try in place of one between the values `below` and `above`.

    They are the two nearest multiples of ever smaller steps, up to one that lies between those
    values, and so is as good as the given cut. Among equally round ones, the most natural is first.
    """
    ends = [end for end in (below, above) if math.isfinite(end)] or [0.0]
    middle = sum(end / len(ends) for end in ends)
    is_date = attribute.kind == "date"
    if is_date:
        multiples = _nearest_dates(middle)
    else:
        steps = _time_steps() if attribute.measure == "time" else _decimal_steps(ends)
        multiples = (_nearest_multiples(middle, step) for step in islice(steps, _MOST_STEPS))
    cuts: list[RoundCut] = []
    for rank, pair in enumerate(multiples):
        thresholds = sorted(filter(math.isfinite, pair), key=lambda value: abs(value - middle))
        # A period starts on its first day, so "before 1 March" reads better than "up to 1 March".
        added = [RoundCut(rank, t, strict) for strict in (is_date, not is_date) for t in thresholds]
        cuts += added
        if any(below <= cut.highest_low < above for cut in added):
            break
    return cuts


def _decimal_steps(numbers: list[float]) -> Iterator[Decimal]:
    """Yield steps such as 1000, 500, 100, 50 and so on, of which the first exceeds `numbers`."""
    for power in count(Decimal(max(map(abs, numbers))).adjusted() + 1, -1):
        yield Decimal(1).scaleb(power)
        yield Decimal(5).scaleb(power - 1)


def _time_steps() -> Iterator[Decimal]:
    yield from map(Decimal, _TIME_STEPS)
    yield from _decimal_steps([0.5])


def _nearest_multiples(number: float, step: Decimal) -> tuple[float, float]:
    n_steps = math.floor(Decimal(number) / step)
    return float(n_steps * step), float((n_steps + 1) * step)


def _nearest_dates(milliseconds: float) -> Iterator[tuple[float, float]]:
    """Yield the start of the year that holds a date and of the next, then of the quarter, ..."""
    moment = np.datetime64(math.floor(milliseconds), "ms")
    for step in _DATE_STEPS:
        starts = moment.astype(f"datetime64[{step}]") + np.arange(2)
        start, end = starts.astype("datetime64[ms]").astype(float).tolist()
        yield start, end
