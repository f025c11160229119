"""Growing a compact tree, and pruning it as hard as cross-validation says."""

import math

import numpy as np

from treexml import limits
from treexml.data.dataset import Array
from treexml.learn.compact.bins import make_bins
from treexml.learn.folds import dealt
from treexml.learn.nodes import FIRST_CHILD, N_CHILDREN, Nodes, add_classes, total
from treexml.learn.prune import collapse, hand_down
from treexml.learn.settings import EQUAL, Rules
from treexml.learn.subtrees import Grower, grow_tree
from treexml.learn.table import ROW_MASK, Lists, Rows, Table, rows_where, sorted_lists
from treexml.runtime import jit
from treexml.runtime.jit import STEPS, Meter, kernel

_FOLDS = 5
_ENOUGH_HELD_OUT = 5_000  # Rows; further folds would cost more than they tell.
# What a leaf may cost, in training rows that it must put right. None is a whole number, to tie.
_PRICES = (0.4, 0.9, 1.4, 1.9, 2.9, 4.9, 9.1, 20.1, 45.1, 100.1, 220.1, 500.1)
_SIZE_PENALTY = 0.012  # The error rate that is worth e times fewer leaves.
_SMOOTHING = (0.2, 0.6, 0.2)  # A few folds make a noisy curve, so neighbouring prices vote too.


def fit_compact(table: Table, rules: Rules, prunes: bool, steps: float, source: str) -> Nodes:
    bins, lists, n_rows = make_bins(table), sorted_lists(table), len(table.classes)
    limits.COUNTS.check(len(bins.tops) * table.n_classes, source, 1)
    steps *= 2 * _FOLDS

    def grown(chosen: Array) -> Nodes:
        own = _lists_of(lists, chosen)
        return grow_tree(
            Grower(table, rules, None, bins), rows_where(table, chosen), own, steps, source
        )

    def scores(held_out: Array) -> Array:
        nodes, rows = grown(~held_out), rows_where(table, held_out)
        wrong = jit.run("Pruning", steps, _held_out_errors, table, nodes, rows)
        return jit.run("Pruning", steps, _try_prices, nodes, wrong)

    whole = grown(np.ones(n_rows, bool))
    if not prunes or len(whole.links) == 1:
        return whole
    fold_of = _folds(table)
    n_folds = min(_FOLDS, n_rows, math.ceil(_ENOUGH_HELD_OUT * _FOLDS / n_rows))
    wrong, log_leaves = np.mean([scores(fold_of == fold) for fold in range(n_folds)], axis=0).T
    rates = wrong * n_folds / max(table.weights[fold_of < n_folds].sum(), EQUAL)
    costs = np.convolve(np.pad(rates + _SIZE_PENALTY * log_leaves, 1, "edge"), _SMOOTHING, "valid")
    jit.run("Pruning", steps, collapse, whole, _PRICES[np.argmax(costs < costs.min() + EQUAL)])
    return whole


def _lists_of(lists: Lists, chosen: Array) -> Lists:
    """A copy for the chosen rows, with their new positions."""
    is_kept = chosen[lists.entries & ROW_MASK]
    entries = lists.entries[is_kept]
    entries -= np.cumsum(~chosen)[entries & ROW_MASK]
    return Lists(entries, np.append(0, np.cumsum(is_kept))[lists.starts])


def _folds(table: Table) -> Array:
    """Stratified folds that depend on what the rows hold, and not on their order."""
    factors = np.random.RandomState(0).randint(2**62, size=len(table.n_values), dtype=np.int64)
    hashes = np.einsum("rf,f->r", table.codes, factors[~table.is_listed])
    for place, factor in enumerate(factors[table.is_listed]):
        cells = table.cells[table.cell_starts[place] : table.cell_starts[place + 1]]
        rows = table.cell_rows[table.cell_row_starts[place] : table.cell_row_starts[place + 1]]
        offsets = (cells - max(0, table.zero_codes[place])) * factor
        hashes[slice(None) if len(cells) == len(hashes) else rows] += offsets
    return dealt(np.lexsort((table.weights, hashes, table.classes)), _FOLDS)


@kernel
def _held_out_errors(table: Table, nodes: Nodes, held_out: Rows, meter: Meter) -> Array:
    """The weight that each node would get wrong as a leaf."""
    wrong, visits = np.zeros(len(nodes.links)), [(0, held_out.numbers, held_out.weights)]
    while visits:
        node, rows, weights = visits.pop()
        meter[STEPS] += len(rows)
        counts, label = np.zeros(table.n_classes), 0
        add_classes(table.classes, rows, weights, counts)
        for k in range(len(counts)):
            label = k if nodes.counts[node, k] > nodes.counts[node, label] + EQUAL else label
        wrong[node] = total(counts) - counts[label]
        if nodes.links[node, N_CHILDREN] and len(rows):
            hand_down(table, nodes, node, rows, weights, visits)
    return wrong


@kernel
def _try_prices(nodes: Nodes, wrong: Array, meter: Meter) -> Array:
    """For each price, the held-out errors and the log of the leaves. What one price cuts off, a
    higher one would too, so each goes on from the last."""
    found, below = np.empty((len(_PRICES), 2)), np.empty((len(wrong), 2))
    for index, price in enumerate(_PRICES):
        collapse(nodes, price, meter)
        for node in range(len(wrong) - 1, -1, -1):
            first = nodes.links[node, FIRST_CHILD]
            if nodes.links[node, N_CHILDREN]:
                below[node, 0] = below[first, 0] + below[first + 1, 0]
                below[node, 1] = below[first, 1] + below[first + 1, 1]
            else:
                below[node, 0], below[node, 1] = wrong[node], 1
        found[index, 0], found[index, 1] = below[0, 0], math.log(below[0, 1])
    return found
