"""Weight per nominal value and class."""

from treexml.data.dataset import Array
from treexml.learn.cuts import Sweep
from treexml.learn.nodes import copy
from treexml.learn.table import ROW_BITS, ROW_MASK, Table
from treexml.runtime.jit import inner_kernel

_BLOCK = 64


@inner_kernel
def add_rows(table: Table, rows: Array, weights: Array, sign: float, tally: Array) -> None:
    """Count rows into, or out of, the slots x classes tally of all tallied features.

    The rows lie far apart in memory. Counting just both ends of some rows first is a loop so short
    that the processor fetches many at once, which makes the whole twice as fast.
    """
    codes, slots, last = table.codes, table.slots, len(table.slots) - 1
    for start in range(0, len(rows) if len(slots) else 0, _BLOCK):
        end = min(start + _BLOCK, len(rows))
        for i in range(start, end):
            row, k = rows[i], table.classes[rows[i]]
            tally[slots[0] + codes[row, 0], k] += sign * weights[i]
            if last:
                tally[slots[last] + codes[row, last], k] += sign * weights[i]
        for i in range(start, end):
            row, k, weight = rows[i], table.classes[rows[i]], sign * weights[i]
            for place in range(1, last):
                tally[slots[place] + codes[row, place], k] += weight


@inner_kernel
def subtract(tally: Array, part: Array) -> None:
    for slot in range(len(tally)):
        for k in range(tally.shape[1]):
            tally[slot, k] -= part[slot, k]


@inner_kernel
def tally_list(entries: Array, counts: Array, sweep: Sweep, tally: Array, codes: Array) -> int:
    """Tally a listed nominal feature, and give the number of rows of `tally` that are used.

    Row 0 is the first value, which is never listed. The others are the values that are present,
    and `codes` gets the code of each.
    """
    copy(counts, tally[0])
    last = codes[0] = 0
    for entry in entries:
        code, row = entry >> ROW_BITS, entry & ROW_MASK
        tally[0, sweep.classes[row]] -= sweep.weights[row]
        if code > codes[last]:
            last += 1
            codes[last] = code
            for k in range(len(counts)):
                tally[last, k] = 0
        if code > 0:
            tally[last, sweep.classes[row]] += sweep.weights[row]
    return last + 1
