"""Numbers, dates and times as text.

`canonical` is how treexml writes them. `numbers`, `dates` and `times` read them as people write
them, where a cell may have two *readings*: ``1.500`` is 1.5 or 1500. Such a cell is *unclear*. One
that only one notation can read, such as ``1,5``, is *clear*, and `evidence` lets it decide for its
whole column.
"""

from typing import Literal

Notation = Literal["decimal-point", "decimal-comma", "day-first", "month-first", "clock"]
Measure = Literal["number", "date", "time"]

# A cell's value in each notation that can read it. The key is None where notation does not matter.
Readings = dict[Notation | None, float]


def merged(readings: Readings) -> Readings:
    """Two readings that agree show nothing of the notation, and become one."""
    values = set(readings.values())
    return {None: values.pop()} if len(values) == 1 < len(readings) else readings
