"""Wild values of a numeric target, such as a price with two zeros too many.

Squared error lets one such row decide a whole tree, so the learner takes it for the nearest of the
other values. The long tail of a skewed target must be left alone, or totals would come out too low.
What tells the two apart is the gap: a tail thins out step by step, and a slip lies far beyond it.
"""

import math

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.errors import listing, quoted

_FEWEST_ROWS = 20  # Fewer rows do not show what is usual.
# Slips are few: at most this many, or this many per square root of the rows. Among more far values,
# no single one decides a tree, and the total needs them.
_MOST_WILD, _MOST_WILD_PER_ROOT_N = 3, 0.35
_GAP = 4  # A wild value is over this many times as far from the median as any other value,
_DEVIATIONS = 10  # and over this many of the others' standard deviations.


def find_wild_rows(data: Dataset, target: int) -> Array:
    """Return the rows whose target is wild, in ascending order. Usually there are none."""
    rows: Array = np.flatnonzero(data.known(target) & (data.weights > 0))
    if len(rows) < _FEWEST_ROWS:
        return rows[:0]
    numbers = data.array(target)[rows]
    distances = np.abs(numbers - np.median(numbers))
    most = max(_MOST_WILD, int(_MOST_WILD_PER_ROOT_N * math.sqrt(len(rows))))
    farthest = np.sort(np.partition(distances, -most - 1)[-most - 1 :])
    for usual in farthest[:-1][farthest[1:] > _GAP * farthest[:-1]]:
        is_wild = distances > usual
        spread = numbers[~is_wild].std()
        is_far = spread > 0 and distances[is_wild].min() > _DEVIATIONS * spread
        if is_far and not _are_a_kind(data, target, rows[is_wild]):
            return np.compress(is_wild, rows)
    return rows[:0]


def _are_a_kind(data: Dataset, target: int, rows: Array) -> bool:
    """Whether several rows are most of those with some label, or at one end of some number.

    One split can then give them a leaf of their own, where their values are right. A range in the
    middle would prove nothing, since two slips are often neighbours in some column by chance.
    """
    if data.weights[rows].sum() < 2 * np.median(data.weights):
        return False
    for index, attribute in enumerate(data.attributes):
        if index != target and attribute.is_testable:
            column = data.array(index)
            low, high = column[rows].min(), column[rows].max()
            if attribute.is_coded:
                branches = [column == low] if low == high else []
            else:
                branches = [column <= high, column >= low]
            if any(0 < np.count_nonzero(branch) < 2 * len(rows) for branch in branches):
                return True
    return False


def limit_wild_values(data: Dataset, target: int) -> Array:
    """Return the target's numbers, with the wild ones pulled in to the range of the others."""
    numbers = data.array(target)
    if not len(wild := find_wild_rows(data, target)):
        return numbers
    others = np.delete(numbers, wild)
    result: Array = numbers.clip(others.min(), others.max())
    return result


def wild_warning(data: Dataset, target: int) -> str:
    """Return the warning that names the lines of the wild values, or "" if there are none."""
    if not len(wild := find_wild_rows(data, target)):
        return ""
    attribute = data.attributes[target]
    lines = listing(map(str, data.lines[wild].tolist()))
    values = listing(map(attribute.display_value, data.array(target)[wild].tolist()))
    return (
        f"the target {quoted(attribute.name)} lies far from all its other values on"
        f" {'line' if len(wild) == 1 else 'lines'} {lines} ({values}); the tree's answers take it"
        " for the nearest of those, but scores and means count it in full, so correct it if it is"
        " a slip"
    )
