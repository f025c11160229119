"""Arrow arrays as NumPy arrays. PyArrow's own conversion imports pandas, which takes far longer."""

from typing import Any

import numpy as np

from treexml.data.dataset import Array


def stored(array: Any, dtype: type[np.generic]) -> Array:
    """A view of the fixed-width values. What stands in the place of a null is arbitrary."""
    if not len(array):
        return np.empty(0, dtype)
    offset = array.offset * np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[1], dtype, len(array), offset)


def is_null(array: Any) -> Array:
    if not array.null_count:
        return np.zeros(len(array), bool)
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    nulls: Array = bits[array.offset : array.offset + len(array)] == 0
    return nulls
