"""Putting the answers of a finished tree in the order that its monotone attributes call for.

`tree.monotone` says which pairs of leaves must be in order. Leaves that are not get pooled, and
answer their weighted mean, as in isotonic regression. That keeps the total of the answers. It comes
after shrinkage and rounding, so neither can undo it.

A fixed answer does not move. It bounds the answers of the leaves that must be in order with it.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from heapq import heapify, heappop, heappush
from itertools import pairwise

import numpy as np

from treexml.data.dataset import Array
from treexml.errors import OptionError, option
from treexml.limits import Limit
from treexml.tree import ROOT, Tree
from treexml.tree.monotone import LeafOrder, broken_pair, describe_broken_pair

_DIGITS = 3  # A pool's answer shows this many digits of the rarer rate, or of the answers' spread.
_MOST_DECIMALS = 12  # Of a probability.
_EMPTY_LEAF = 1e-9  # What a leaf without rows weighs in a pool, as a fraction of all rows.
_ONE_LEAF_IN = 61  # A prime, so that the sample does not follow the shape of a regular tree.
_PAIRS = Limit(
    30_000_000, "pairs of leaves to keep in order", "build a smaller tree with {min_rows}"
)


def put_in_order(tree: Tree) -> Tree:
    """Return the tree with answers that follow `tree.about.monotone`. Counts and means stay.

    A leaf's score is its number, or its probability of the positive class.

    Raises:
        OptionError: If fixed answers stand in the way.
    """
    positive, decimals = tree.about.positive or 0, _decimals(tree)
    own_scores = tree.answers[:, positive].copy()
    is_following = (tree.weights == 0) & np.isnan(tree.leaf_answers[:, 0])
    own_scores[is_following] = own_scores[is_following].round(decimals)
    floors, ceilings = _fixed_bounds(tree, decimals)
    # A fixed class bounds the decisions of other leaves, but its own probability is free to move.
    immovable = [] if tree.classes else sorted(tree.fixed)
    lesser, greater = _all_pairs(tree)
    is_free = ~np.isin(lesser, immovable) & ~np.isin(greater, immovable)
    scores = _pool(own_scores, tree.weights, lesser[is_free], greater[is_free], decimals)
    if tree.fixed:
        # A ceiling is a floor for the negated scores, and passes the other way.
        negated = {leaf: -ceiling for leaf, ceiling in ceilings.items()}
        highest = -_spread_floors(tree, negated, _neighbours(greater, lesser, len(tree)))
        lowest = _spread_floors(tree, floors, _neighbours(lesser, greater, len(tree)))
        scores = scores.clip(lowest, highest)
        scores[immovable] = own_scores[immovable]

    # An empty leaf states its answer too, as it would otherwise follow its parent's.
    stated = [n for n in tree.leaves if scores[n] != own_scores[n] or is_following[n]]
    changes = {leaf: float(scores[leaf]) for leaf in stated}
    tree = _with_probabilities(tree, changes) if tree.classes else with_numbers(tree, changes)
    if tree.fixed and (pair := broken_pair(tree)):
        clash = describe_broken_pair(tree, pair)
        raise OptionError(f"{option('monotone')} and the fixed answers cannot both hold: {clash}")
    return tree


def with_numbers(tree: Tree, numbers: Mapping[int, float]) -> Tree:
    """Return a regression tree in which some leaves answer other numbers, but keep their means."""
    answers, means = tree.leaf_answers.copy(), dict(tree.leaf_means)
    for leaf, number in numbers.items():
        answers[leaf], means[leaf] = number, float(tree.means[leaf])
        if means[leaf] == number or not tree.weights[leaf]:
            del means[leaf]
    return replace(tree, leaf_answers=answers, leaf_means=means)


def _with_probabilities(tree: Tree, scores: Mapping[int, float]) -> Tree:
    answers, positive = tree.leaf_answers.copy(), tree.about.positive or 0
    for leaf, score in scores.items():
        answers[leaf] = round(1 - score, _MOST_DECIMALS)
        answers[leaf, positive] = round(score, _MOST_DECIMALS)
    # A class that only settles a tie could make two equal answers decide differently.
    labels = {leaf: tree.leaf_labels[leaf] for leaf in tree.fixed}
    return replace(tree, leaf_answers=answers, leaf_labels=labels)


def _decimals(tree: Tree) -> int:
    """Return the decimal places of a pool's answer."""

    def decimals_of(scale: float) -> int:
        return _DIGITS - 1 - math.floor(math.log10(scale or 1))

    if tree.classes:
        return min(max(decimals_of(tree.answers[ROOT].min()), _DIGITS), _MOST_DECIMALS)
    return max(decimals_of(np.ptp(tree.answers[list(tree.leaves)])), tree.decimals)


def _fixed_bounds(tree: Tree, decimals: int) -> tuple[dict[int, float], dict[int, float]]:
    """Return, by fixed leaf, the least score of a leaf above it, and the most of one below it."""
    if not tree.classes:
        numbers = {leaf: float(tree.decisions[leaf]) for leaf in tree.fixed}
        return numbers, numbers
    positive, n_steps = tree.about.positive or 0, 10**decimals

    def decides_positive(step: int) -> bool:
        chances = np.full((1, 2), 1 - step / n_steps)
        chances[0, positive] = step / n_steps
        return bool(tree.outcome.decide(chances)[0] == positive)

    first = bisect_left(range(n_steps + 1), True, key=decides_positive)
    positives = {leaf for leaf in tree.fixed if tree.decisions[leaf] == positive}
    floors = dict.fromkeys(positives, min(first, n_steps) / n_steps)
    return floors, dict.fromkeys(tree.fixed - positives, max(first - 1, 0) / n_steps)


def _all_pairs(tree: Tree) -> Array:
    """Return the lesser and the greater leaf of each pair that must be in order, as two rows."""
    order = LeafOrder(tree)
    if len(tree.leaves) ** 2 > _PAIRS.maximum:
        # To refuse quickly, estimate the number from the pairs whose lesser leaf is in a sample.
        # Those are the ones out of order if the sample scores 1 and the other leaves 0.
        is_sampled, estimate = tree.leaf_numbers % _ONE_LEAF_IN == 1, 0
        for batch in order.pairs(is_sampled.astype(float)):
            _PAIRS.check(estimate := estimate + _ONE_LEAF_IN * batch.shape[1])
    batches, n_pairs = [np.empty((2, 0), np.int32)], 0
    for batch in order.pairs():
        _PAIRS.check(n_pairs := n_pairs + batch.shape[1])
        batches.append(batch[:2].astype(np.int32))
    return np.hstack(batches)


def _neighbours(sources: Array, targets: Array, n_nodes: int) -> list[Array]:
    """Return, by node, the targets of the pairs that it is the source of."""
    # NumPy sorts integers of two bytes in linear time.
    order = sources.astype(np.min_scalar_type(n_nodes)).argsort(kind="stable")
    ends, grouped = np.bincount(sources, minlength=n_nodes).cumsum(), targets[order].astype(np.intp)
    return [grouped[start:end] for start, end in pairwise([0, *ends.tolist()])]


def _pool(scores: Array, weights: Array, lesser: Array, greater: Array, decimals: int) -> Array:
    """Return new scores, after merging pools of leaves until no pair is out of order.

    This is Burdakov's generalised pool-adjacent-violators algorithm. From the least leaf up, each
    takes in the highest pool below it for as long as that one answers more.
    """
    totals = np.maximum(weights / (weights[ROOT] or 1), _EMPTY_LEAF)
    # A pool goes by the number of one of its leaves. All of these are by that number.
    sums, pooled, below = totals * scores, scores.copy(), _neighbours(greater, lesser, len(scores))
    pool_of, members = np.arange(len(scores)), [[node] for node in range(len(scores))]
    order = _least_first(scores, lesser, greater)
    while (pooled[pool_of[lesser]] > pooled[pool_of[greater]]).any():  # A cycle needs more passes.
        for leaf in order:
            pool = pool_of[leaf]
            while len(others := pool_of[below[pool]]):
                other = others[pooled[others].argmax()]
                if pooled[other] <= pooled[pool]:
                    break
                if len(members[other]) > len(members[pool]):
                    pool, other = other, pool
                pool_of[members[other]] = pool
                members[pool] += members[other]
                sums[pool], totals[pool] = sums[pool] + sums[other], totals[pool] + totals[other]
                pooled[pool] = round(float(sums[pool] / totals[pool]), decimals)
                is_below = np.zeros(len(scores), bool)
                is_below[pool_of[below[pool]]] = is_below[pool_of[below[other]]] = True
                below[pool] = is_below.nonzero()[0]
    result: Array = pooled[pool_of]
    return result


def _least_first(scores: Array, lesser: Array, greater: Array) -> list[int]:
    """Return the leaves of the pairs, each after those below it, and otherwise by score.

    Groups of ordered labels that are not ranges can make a cycle. What waits for one comes last.
    """
    above, keys = _neighbours(lesser, greater, len(scores)), scores.tolist()
    n_waited_for = np.bincount(greater, minlength=len(scores))
    ready = [(keys[n], n) for n in np.flatnonzero(n_waited_for == 0).tolist() if len(above[n])]
    heapify(ready)
    order = []
    while ready:
        order.append(leaf := heappop(ready)[1])
        n_waited_for[above[leaf]] -= 1
        for freed in above[leaf][n_waited_for[above[leaf]] == 0].tolist():
            heappush(ready, (keys[freed], freed))
    return [*order, *np.flatnonzero(n_waited_for).tolist()]


def _spread_floors(tree: Tree, floors: Mapping[int, float], above: list[Array]) -> Array:
    """Return, by node, the highest floor of the fixed leaves that must not answer more than it.

    The probability of a fixed class gets one only to stay in order with a leaf that is not fixed.
    """
    highest = np.full(len(tree), -np.inf)
    for source, floor in sorted(floors.items(), key=lambda item: -item[1]):
        waiting = [np.setdiff1d(above[source], list(tree.fixed))]
        while waiting:
            leaves = waiting.pop()
            highest[raised := leaves[highest[leaves] < floor]] = floor
            waiting += [above[leaf] for leaf in raised]
    return highest
