"""Short floats as the decimals that they stand for: 0.1, and not 0.10000000149."""

import numpy as np

from treexml.data.dataset import Array

_FRACTION_BITS, _EXPONENT_BIAS = 23, 127
_POWERS_OF_TEN = np.array([float(10**n) for n in range(23)])  # All that a float holds exactly.
_CHUNK = 2**14  # Numbers at a time, so that the steps work within the processor's cache.

# For each exponent of a 32-bit float: the gap between neighbours, and the most decimal places at
# which decimals lie further apart than that.
_GAPS = 2.0 ** (np.arange(256) - _EXPONENT_BIAS - _FRACTION_BITS)
_PLACES = np.ceil(-np.log10(_GAPS)).astype(int) - 1


def shortest_decimals(short: Array) -> Array:
    """16- or 32-bit floats as 64-bit ones, each the shortest decimal that rounds to it."""
    if short.dtype == np.float16:
        return _by_text(short)
    decimals = np.empty(len(short))
    with np.errstate(invalid="ignore", over="ignore"):
        for start in range(0, len(short), _CHUNK):
            decimals[start : start + _CHUNK] = _by_rounding(short[start : start + _CHUNK])
    return decimals


def _by_text(short: Array) -> Array:
    return short.astype(str).astype(np.float64)


def _by_rounding(short: Array) -> Array:
    """At `_PLACES` at most one decimal rounds to a float, and at one place more the nearest does.

    This is several times as fast as text, which only huge and tiny numbers and powers of two need.
    """
    exponents = (short.view(np.uint32) >> _FRACTION_BITS).astype(np.uint8)
    exact, places = short.astype(np.float64), _PLACES.take(exponents)
    coarse, fine = _rounded(exact, places), _rounded(exact, places + 1)
    decimals = np.where(coarse.astype(np.float32) == short, coarse, fine)
    is_extreme = abs(places) >= len(_POWERS_OF_TEN) - 1
    is_left = (is_extreme | (decimals.astype(np.float32) != short)) & np.isfinite(short)
    is_left &= short != 0
    decimals[is_left] = _by_text(short[is_left])
    return decimals


def _rounded(numbers: Array, places: Array) -> Array:
    """As `np.round`, with places for each number. One of the two factors is always 1."""
    up, down = _POWERS_OF_TEN.take(places, mode="clip"), _POWERS_OF_TEN.take(-places, mode="clip")
    rounded: Array = np.rint(numbers * up / down) * down / up
    return rounded
