"""Statistics per nominal value."""

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import clear, copy
from treexml.learn.engine.splitter import OpenNode
from treexml.learn.engine.table import ROW_BITS, ROW_MASK, Rows, Table
from treexml.runtime.jit import inner_kernel

_BLOCK = 64  # Rows that stay in the processor's nearest cache between two loops.


@inner_kernel
def tally_rows(table: Table, rows: Rows, sign: float, tally: Array) -> None:
    """Count rows into a tally or, with a `sign` of -1, out of it.

    The rows lie far apart in memory. Counting just both ends of some rows first is a loop so short
    that the processor fetches many at once, which makes the whole twice as fast.
    """
    target, codes, slots = table.target, table.tallied.by_row, table.tallied.slots
    indices, weights = rows
    last = len(slots) - 1
    if last < 0:
        return
    for start in range(0, len(indices), _BLOCK):
        end = min(start + _BLOCK, len(indices))
        for i in range(start, end):
            row, value, weight = indices[i], target.values[indices[i]], sign * weights[i]
            target.add_row(tally, slots[0] + codes[row, 0], value, weight)
            if last > 0:
                target.add_row(tally, slots[last] + codes[row, last], value, weight)
        for i in range(start, end):
            row, value, weight = indices[i], target.values[indices[i]], sign * weights[i]
            for column in range(1, last):
                target.add_row(tally, slots[column] + codes[row, column], value, weight)


@inner_kernel
def subtract(tally: Array, part: Array) -> None:
    for slot in range(len(tally)):
        for k in range(tally.shape[1]):
            tally[slot, k] -= part[slot, k]


@inner_kernel
def tally_values(table: Table, node: OpenNode, feature: int) -> int:
    """Fill the first rows of the node's `buffers.tally` and `buffers.codes`, and say how many.

    They are for a nominal feature's values, in declared order. Some that no row holds are left out.
    """
    column, tally, codes = table.features.column[feature], node.buffers.tally, node.buffers.codes
    if not table.features.is_listed[feature]:
        n_values = table.features.n_values[feature]
        for code in range(n_values):
            codes[code] = code
            copy(node.tally[table.tallied.slots[column] + code], tally[code])
        return int(n_values)

    # The first value is never listed: it has whatever rows the list does not.
    copy(node.statistics, tally[0])
    last = codes[0] = 0
    entries, starts = node.lists
    for entry in entries[starts[column] : starts[column + 1]]:
        code, position = entry >> ROW_BITS, entry & ROW_MASK
        table.target.add_row(tally, 0, node.targets[position], -node.weights[position])
        if code > codes[last]:
            last += 1
            codes[last] = code
            clear(tally[last])
        if code > 0:
            table.target.add_row(tally, last, node.targets[position], node.weights[position])
    return last + 1
