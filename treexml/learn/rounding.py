"""Rounding the leaves' answers once, so that the file is readable and equals the model."""

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.targets import NumberTarget
from treexml.learn.losses import Moments, shares

_LEAST_DECIMALS, _MOST_DECIMALS = 3, 12
_RARE_DIGITS = 2  # Significant, in the rate of the rarest class.
_SPREAD_DIGITS = 3  # Significant, in a leaf's standard deviation.
_NOISE_DECIMALS = 6  # Rounding to these first keeps the order of the sums from showing.
_SPREAD_NOISE = 1e-6  # A sum of squares leaves up to this part of a number as a false spread.
_NEGLIGIBLE_SHRINKAGE = 1e-4  # Of the target's standard deviation.
_SUM_DIGITS = 13  # What a sum of many numbers can be trusted to,
_FLOAT_DIGITS = 15  # and one number.


def rounded_probabilities(answers: Array, root_counts: Array, costs: Array | None) -> Array:
    """To as many decimals as show the rarest class, and where costs tip. Each row adds up to 1."""
    finest = root_counts[root_counts > 0].min() / root_counts.sum()
    if costs is not None:
        finest = min(finest, costs[costs > 0].min() / costs.max())
    decimals = np.clip(_decimals(finest, _RARE_DIGITS), _LEAST_DECIMALS, _MOST_DECIMALS)
    whole = 10.0**decimals
    exact = np.round(np.maximum(answers, 0) * whole, _NOISE_DECIMALS)
    units = np.floor(exact)
    # The units that are left over go to the largest remainders.
    remainders = np.round(exact - units, _NOISE_DECIMALS)
    ranks = np.argsort(np.argsort(-remainders, axis=1, kind="stable"), axis=1)
    units += ranks < whole - units.sum(axis=1, keepdims=True)
    found: Array = units / whole
    return found


def rounded_numbers(
    target: NumberTarget, moments: Moments, answers: Array
) -> tuple[list[float], list[float]]:
    """Each leaf's number and standard deviation, in the target's unit.

    Both get the decimals that show how far the leaf's rows lie from its number. If all rows have
    that number, it keeps the digits that the arithmetic has not spoilt.
    """
    means = np.where(moments.weights > 0, moments.means[:, 0], answers)
    deviations = np.sqrt(shares(moments.squared_errors, moments.weights))
    deviations[deviations <= _SPREAD_NOISE * np.abs(means)] = 0
    spreads = np.hypot(deviations, answers - means)
    is_exact = (deviations == 0) & (spreads <= _NEGLIGIBLE_SHRINKAGE)
    offsets = target.scale * np.where(is_exact, means, answers)
    numbers = target.centre + offsets
    decimals = np.minimum.reduce(
        [
            _decimals(np.where(is_exact, 0, target.scale * spreads), _SPREAD_DIGITS),
            _decimals(offsets, _SUM_DIGITS),
            _decimals(np.maximum(np.abs(numbers), abs(target.centre)), _FLOAT_DIGITS),
        ]
    ).tolist()
    return _rounded(numbers, decimals), _rounded(target.scale * deviations, decimals)


def _decimals(numbers: Array, digits: int) -> Array:
    """The decimal places that give each number so many significant digits. Zero gets hundreds."""
    powers = np.log10(np.maximum(np.abs(numbers), np.finfo(float).tiny))
    found: Array = digits - 1 - np.floor(np.round(powers, _NOISE_DECIMALS)).astype(int)
    return found


def _rounded(numbers: Array, decimals: list[int]) -> list[float]:
    pairs = zip(numbers.tolist(), decimals, strict=True)
    return [round(number, places) + 0.0 for number, places in pairs]  # Adding 0 turns -0 into 0.
