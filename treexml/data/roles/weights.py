"""A column that says how many rows each row counts as."""

import numpy as np

from treexml.data.dataset import Array
from treexml.errors import DataError, quoted


def checked_weights(numbers: Array, name: str, source: str, lines: Array) -> Array:
    if (faulty := ~(np.isfinite(numbers) & (numbers >= 0))).any():
        message = f"the weight in {quoted(name)} must be a number, 0 or more; correct it"
        raise DataError(message, source, int(lines[faulty.argmax()]), name)
    return numbers


def weight_scale(total: float, n_rows: int) -> float:
    """What to divide weights by. They count as rows, unless they average below 1."""
    return total / n_rows if 0 < total < n_rows else 1.0


def as_rows(weights: Array) -> Array:
    return weights / weight_scale(weights.sum(), len(weights))
