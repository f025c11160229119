"""Thresholds for programs that round a value to 32 bits before they compare it."""

import math

import numpy as np

# Past every float32. A split here tells known values from missing ones, which take its default.
BEYOND_ALL = 1e39


def rounded(number: float) -> float:
    with np.errstate(over="ignore"):
        return float(np.float32(number))


def highest_at_most(threshold: float) -> float:
    """The highest number that is at most `threshold` once it has been rounded."""
    with np.errstate(over="ignore"):
        below = np.float32(threshold)
        if float(below) > threshold:
            below = np.nextafter(below, np.float32(-np.inf))
        above = np.nextafter(below, np.float32(np.inf))
    halfway = (float(below) + float(above)) / 2
    if math.isinf(halfway):
        return math.copysign(BEYOND_ALL, halfway)
    return halfway if rounded(halfway) == float(below) else math.nextafter(halfway, -math.inf)
