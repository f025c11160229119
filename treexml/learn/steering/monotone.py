"""Putting the answers of a finished tree in the order that its monotone attributes call for.

`tree.monotone` says which pairs of leaves must be in order. Leaves that are not get pooled, and
answer their weighted mean, as in isotonic regression. That keeps the total of the answers. It comes
after shrinkage and rounding, so neither can undo it.

A fixed answer does not move. It bounds the answers of the leaves that must be in order with it.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from treexml.data.dataset import Array
from treexml.errors import OptionError, option
from treexml.tree import ROOT, Tree
from treexml.tree.monotone import broken_pair, describe_broken_pair, pairs_out_of_order

_DIGITS = 3  # A pool's answer shows this many digits of the rarer rate, or of the answers' spread.
_MOST_DECIMALS = 12  # Of a probability.
_EMPTY_LEAF = 1e-9  # What a leaf without rows weighs in a pool, as a fraction of all rows.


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
    immovable = frozenset() if tree.classes else tree.fixed
    scores = own_scores
    # There can be very many pairs, so only those that are found to be broken are collected.
    pairs: set[tuple[int, int]] = set()
    while broken := _broken_pairs(tree, scores, floors, ceilings) - pairs:
        pairs |= broken
        pooled = sorted(pair for pair in pairs if immovable.isdisjoint(pair))
        scores = _pool(own_scores, tree.weights, pooled, decimals)
        # A ceiling is a floor for the negated scores, and passes the other way.
        negated = {leaf: -ceiling for leaf, ceiling in ceilings.items()}
        highest = -_spread_floors(tree, negated, [(b, a) for a, b in pairs])
        scores = scores.clip(_spread_floors(tree, floors, pairs), highest)
        scores[list(immovable)] = own_scores[list(immovable)]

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
    if tree.classes:
        scale = float(tree.answers[ROOT].min())
    else:
        scale = float(np.ptp(tree.answers[list(tree.leaves)]))
    decimals = _DIGITS - 1 - math.floor(math.log10(scale or 1))
    return (
        min(max(decimals, _DIGITS), _MOST_DECIMALS)
        if tree.classes
        else max(decimals, tree.decimals)
    )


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


def _broken_pairs(
    tree: Tree, scores: Array, floors: Mapping[int, float], ceilings: Mapping[int, float]
) -> set[tuple[int, int]]:
    """Return the pairs whose scores, or whose decisions if some are fixed, are out of order."""
    found = list(pairs_out_of_order(tree, scores))
    if tree.classes and tree.fixed:
        bounds = scores.copy()
        bounds[[*floors, *ceilings]] = [*floors.values(), *ceilings.values()]
        found += pairs_out_of_order(tree, bounds)
    return {(pair.lesser, pair.greater) for pair in found}


def _pool(scores: Array, weights: Array, pairs: list[tuple[int, int]], decimals: int) -> Array:
    """Return new scores, after merging pools of leaves until no pair is out of order.

    In each round, two pools merge if neither is further out of order with a third.
    """
    ends = np.array(pairs, np.intp).reshape(-1, 2)
    weights = np.maximum(weights / (weights[ROOT] or 1), _EMPTY_LEAF)
    pool_of, pooled = np.arange(len(scores)), scores.copy()  # Both by node.
    while len(broken := np.flatnonzero((gaps := pooled[ends[:, 0]] - pooled[ends[:, 1]]) > 0)):
        worst_first = pool_of[ends[broken[np.argsort(-gaps[broken], kind="stable")]]]
        is_first_mention = np.zeros(worst_first.size, bool)
        is_first_mention[np.unique(worst_first, return_index=True)[1]] = True
        keepers, merged = worst_first[is_first_mention.reshape(-1, 2).all(axis=1)].T
        renamed = np.arange(len(scores))
        renamed[merged] = keepers
        pool_of = renamed[pool_of]
        sums, totals = np.bincount(pool_of, weights * scores), np.bincount(pool_of, weights)
        means = np.full(len(scores), np.nan)
        means[keepers] = [round(m, decimals) for m in (sums[keepers] / totals[keepers]).tolist()]
        pooled = np.where(np.isnan(means[pool_of]), pooled, means[pool_of])
    return pooled


def _spread_floors(
    tree: Tree, floors: Mapping[int, float], pairs: Iterable[tuple[int, int]]
) -> Array:
    """Return, by node, the highest floor of the fixed leaves that must not answer more than it.

    The probability of a fixed class gets one only to stay in order with a leaf that is not fixed.
    """
    above = defaultdict(list)
    for lesser, greater in pairs:
        above[lesser].append(greater)
    highest = np.full(len(tree), -np.inf)
    for source, floor in sorted(floors.items(), key=lambda item: -item[1]):
        waiting = [leaf for leaf in above[source] if leaf not in tree.fixed]
        while waiting:
            if highest[leaf := waiting.pop()] < floor:
                highest[leaf] = floor
                waiting += above[leaf]
    return highest
