"""Arrow arrays as NumPy arrays. PyArrow's own conversion imports pandas, which takes far longer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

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


def lengths(array: Any) -> Array:
    """The number of bytes in each item of a string array."""
    offsets = _offsets(array)
    sizes: Array = offsets[1:] - offsets[:-1]
    return sizes


def text_bytes(array: Any) -> bytes:
    """All the characters of a string array, end to end."""
    offsets = _offsets(array)
    start, stop = int(offsets[0]), int(offsets[-1])
    return bytes(array.buffers()[2][start:stop]) if stop > start else b""


def _offsets(array: Any) -> Array:
    offsets = np.frombuffer(array.buffers()[1], "i8" if array.type == pa.large_string() else "i4")
    return offsets[array.offset : array.offset + len(array) + 1]


def strings(texts: Sequence[str]) -> Any:
    """As ``pyarrow.array(texts, pyarrow.large_string())``."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)
