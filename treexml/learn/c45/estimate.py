"""C4.5's pessimistic estimate of the errors that a leaf will make on new rows."""

import math
from typing import NamedTuple

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL, total
from treexml.learn.engine.targets import errors
from treexml.runtime.jit import inner_kernel

_CONTINUITY = 0.5  # The usual correction, where a normal curve stands in for a binomial.


class Confidence(NamedTuple):
    level: float
    z: float  # The normal quantile of 1 - level.


def confidence_at(level: float) -> Confidence:
    from statistics import NormalDist

    return Confidence(level, NormalDist().inv_cdf(1 - level))


@inner_kernel
def estimated_errors(counts: Array, confidence: Confidence) -> float:
    """The upper confidence limit of a leaf's errors: exact at none, and Wilson's from one on."""
    weight, wrong = total(counts), errors(counts)
    if weight < EQUAL:
        return 0.0
    if wrong >= 1:
        return wrong + _added_errors(weight, wrong, confidence.z)
    at_zero: float = weight * (1 - confidence.level ** (1 / weight))
    return wrong + at_zero + wrong * (_added_errors(weight, 1.0, confidence.z) - at_zero)


@inner_kernel
def _added_errors(n: float, wrong: float, z: float) -> float:
    if wrong + _CONTINUITY >= n:
        return max(n - wrong, 0.0)
    rate = (wrong + _CONTINUITY) / n
    spread = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    return n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n) - wrong
