"""Growing a compact tree, and pruning it as hard as cross-validation says."""

import math

import numpy as np

from treexml import jit
from treexml.dataset import Array
from treexml.jit import Meter, kernel
from treexml.learn.compact.bins import Bins, make_bins
from treexml.learn.grow import GROWN, grow, rows_and_weights
from treexml.learn.nodes import FIRST_CHILD, N_CHILDREN, Nodes, add_classes, total
from treexml.learn.prune import collapse, hand_down
from treexml.learn.settings import EQUAL, Rules
from treexml.learn.table import ROW_MASK, Lists, Table

_FOLDS = 5
_ENOUGH_HELD_OUT = 5_000  # Rows; further folds would cost more than they tell.
# What a leaf may cost, in training rows that it must put right. None is a whole number, to tie.
_PRICES = np.array([0.4, 0.9, 1.4, 1.9, 2.9, 4.9, 9.1, 20.1, 45.1, 100.1, 220.1, 500.1])
_SIZE_PENALTY = 0.01
CURVES = []


def fit_compact(
    table: Table, rules: Rules, lists: Lists, prunes: bool, steps: float
) -> tuple[Nodes, int]:
    bins, n_rows = make_bins(table), len(table.classes)

    def learn(held_out: Array, price: float) -> tuple[Nodes, int, Array]:
        kept = np.append(0, np.cumsum(is_kept := ~held_out[lists.entries & ROW_MASK]))
        own = Lists(lists.entries[is_kept], kept[lists.starts])
        rows = np.flatnonzero(~held_out), np.flatnonzero(held_out)
        return jit.run("Learning", 2 * _FOLDS * steps, _learn, table, rules, bins, own, rows, price)

    price = -1.0
    if prunes:
        fold_of = _folds(table)
        n_folds = min(_FOLDS, n_rows, math.ceil(_ENOUGH_HELD_OUT * _FOLDS / n_rows))
        wrong, leaves = np.mean([learn(fold_of == fold, 0.0)[2] for fold in range(n_folds)], axis=0)
        rates = wrong * n_folds / max(table.weights[fold_of < n_folds].sum(), EQUAL)
        CURVES.append((rates, leaves))
        costs = rates + _SIZE_PENALTY * leaves
        price = float(_PRICES[np.argmax(costs < costs.min() + EQUAL)])
    return learn(np.zeros(n_rows, bool), price)[:2]


def _folds(table: Table) -> Array:
    """Stratified folds that depend on what the rows hold, and not on their order."""
    factors = np.random.RandomState(0).randint(2**62, size=len(table.n_values), dtype=np.int64)
    hashes = np.einsum("rf,f->r", table.codes, factors[~table.is_listed])
    for place, factor in enumerate(factors[table.is_listed]):
        cells = table.cells[table.cell_starts[place] : table.cell_starts[place + 1]]
        rows = table.cell_rows[table.cell_row_starts[place] : table.cell_row_starts[place + 1]]
        offsets = (cells - max(0, table.zero_codes[place])) * factor
        hashes[slice(None) if len(cells) == len(hashes) else rows] += offsets
    folds = np.empty(len(hashes), np.int64)
    folds[np.lexsort((table.weights, hashes, table.classes))] = np.arange(len(hashes)) % _FOLDS
    return folds


@kernel
def _learn(
    table: Table,
    rules: Rules,
    bins: Bins,
    lists: Lists,
    rows: tuple[Array, Array],
    price: float,
    meter: Meter,
) -> tuple[Nodes, int, Array]:
    """Also gives, for each of the prices, the held-out errors and the log of the leaves."""
    nodes, outcome = grow(table, rules, bins, rows[0], lists, meter)
    scores = np.zeros((2, len(_PRICES)))
    if outcome == GROWN and len(rows[1]):
        wrong = _held_out_errors(table, nodes, rows[1])
        for index in range(len(_PRICES)):
            pruned = Nodes(nodes.links.copy(), nodes.counts, nodes.routes)
            collapse(pruned, _PRICES[index])
            scores[0, index], scores[1, index] = _score(pruned.links, wrong)
    if outcome == GROWN and price > 0:
        collapse(nodes, price)
    return nodes, outcome, scores


@kernel
def _held_out_errors(table: Table, nodes: Nodes, held_out: Array) -> Array:
    """The weight that each node would get wrong as a leaf."""
    wrong, (rows, weights) = np.zeros(len(nodes.links)), rows_and_weights(table, held_out)
    visits = [(0, rows, weights)]
    while visits:
        node, rows, weights = visits.pop()
        counts, label = np.zeros(table.n_classes), 0
        add_classes(table.classes, rows, weights, counts)
        for k in range(len(counts)):
            label = k if nodes.counts[node, k] > nodes.counts[node, label] + EQUAL else label
        wrong[node] = total(counts) - counts[label]
        if nodes.links[node, N_CHILDREN] and len(rows):
            hand_down(table, nodes, node, rows, weights, visits)
    return wrong


@kernel
def _score(links: Array, wrong: Array) -> tuple[float, float]:
    errors, n_leaves, waiting = 0.0, 0, [0]
    while waiting:
        node = waiting.pop()
        for branch in range(links[node, N_CHILDREN]):
            waiting.append(links[node, FIRST_CHILD] + branch)
        if not links[node, N_CHILDREN]:
            errors, n_leaves = errors + wrong[node], n_leaves + 1
    return errors, math.log(n_leaves)
