"""Frames with the Arrow stream interface. A row's number stands for its line."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from treexml.formats.parts import Request, Table
from treexml.formats.table.frames import FRAME, _own_columns, frame_table


def read(frame: Any, request: Request) -> Iterator[Table]:
    yield from_arrow(frame_table(frame), FRAME)


def from_arrow(table: Any, source: str, first_row: int = 1) -> Table:
    own = _own_columns(table, source)
    lines = np.arange(first_row, first_row + table.num_rows)
    return Table(tuple(own), list(own.values()), lines, source)
