"""Weight per nominal value and class."""

from treexml.dataset import Array
from treexml.jit import inner_kernel
from treexml.learn.nodes import copy
from treexml.learn.table import ROW_BITS, ROW_MASK, Table


@inner_kernel
def add_rows(table: Table, rows: Array, weights: Array, sign: float, tally: Array) -> None:
    """Count rows into, or out of, the slots x classes tally of all tallied features."""
    codes, slots = table.codes, table.slots
    for i in range(len(rows)):
        row, weight = rows[i], sign * weights[i]
        k = table.classes[row]
        for place in range(len(slots)):
            tally[slots[place] + codes[row, place], k] += weight


@inner_kernel
def subtract(tally: Array, part: Array) -> None:
    for slot in range(len(tally)):
        for k in range(tally.shape[1]):
            tally[slot, k] -= part[slot, k]


@inner_kernel
def tally_list(
    table: Table, entries: Array, counts: Array, weight_of: Array, tally: Array, codes: Array
) -> int:
    """Tally a listed nominal feature, and give the number of rows of `tally` that are used.

    Row 0 is the first value, which is never listed. The others are the values that are present,
    and `codes` gets the code of each.
    """
    copy(counts, tally[0])
    last = codes[0] = 0
    for entry in entries:
        code, row = entry >> ROW_BITS, entry & ROW_MASK
        tally[0, table.classes[row]] -= weight_of[row]
        if code > codes[last]:
            last += 1
            codes[last] = code
            for k in range(len(counts)):
                tally[last, k] = 0
        if code > 0:
            tally[last, table.classes[row]] += weight_of[row]
    return last + 1
