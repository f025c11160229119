"""Small array routines for kernels.

NumPy's own take Numba seconds to compile, or add in another order than plain Python does.
"""

from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.runtime.jit import inner_kernel

EQUAL = 1e-6  # Weights and gains this close are equal, as in Weka.


class Ragged(NamedTuple):
    """Arrays of different lengths, end to end. Array i is `items[starts[i] : starts[i + 1]]`."""

    items: Array
    starts: Array  # int64 [n_arrays + 1]

    def at(self, index: int) -> Array:
        """Return one of the arrays. Kernels cannot call this."""
        return self.items[self.starts[index] : self.starts[index + 1]]


def make_ragged(arrays: list[Array], dtype: type[np.generic]) -> Ragged:
    starts = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
    return Ragged(np.concatenate([np.empty(0, dtype), *arrays], dtype=dtype), starts)


@inner_kernel
def copy(source: Array, destination: Array) -> None:
    for i in range(len(source)):
        destination[i] = source[i]


@inner_kernel
def clear(array: Array) -> None:
    for i in range(len(array)):
        array[i] = 0


@inner_kernel
def total(weights: Array) -> float:
    result = 0.0
    for weight in weights:
        result += weight
    return result


@inner_kernel
def last_at_most(ascending: Array, value: float) -> int:
    """Return the position of the last item that does not exceed `value`, or -1 if all do."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] <= value:
            low = middle + 1
        else:
            high = middle
    return low - 1


@inner_kernel
def sort_by(indices: Array, keys: Array) -> None:
    """Sort `indices` in place by `keys[index]`, and ties by the index. This is a Shellsort."""
    gap = len(indices)
    while gap > 1:
        gap = gap // 3 + 1
        for end in range(gap, len(indices)):
            i, index = end, indices[end]
            while i >= gap and (keys[indices[i - gap]], indices[i - gap]) > (keys[index], index):
                indices[i] = indices[i - gap]
                i -= gap
            indices[i] = index
