"""Turning a draft into the finished `Tree`, whose leaves get their counts and answers.

Answers are rounded here, once, so that the file is readable and equals the model in memory.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from treexml.data.dataset import Array, Dataset
from treexml.data.roles import Training
from treexml.learn.draft import Draft
from treexml.learn.engine.targets import SUM, NumberTarget, Target, make_target
from treexml.learn.losses import Moments, safe_divide, shrink_answers
from treexml.tree import NO_NODE, ROOT, About, Tree, TreeBuilder
from treexml.tree.builder import round_counts
from treexml.tree.routing import node_statistics

_LEAST_DECIMALS, _MOST_DECIMALS = 3, 12
_RARE_DIGITS = 2  # Significant digits to show of the rarest class's rate.
_SPREAD_DIGITS = 3  # Significant digits to show of a leaf's standard deviation.
_ERROR_DIGITS = 2  # The same for the standard error of its mean, if that asks for more decimals.
_MOST_ERRORS = 3  # A leaf's number stays within this many standard errors of its rows' mean.
_NOISE_DECIMALS = 6  # Rounding to these first hides the order in which sums were added.
_SPREAD_NOISE = 1e-6  # A deviation below this fraction of the mean is rounding error.
_NEGLIGIBLE_SHRINKAGE = 1e-4  # As a fraction of the target's standard deviation.
_SUM_DIGITS = 13  # The digits to which a sum of many numbers can be trusted.
_FLOAT_DIGITS = 15  # The same for a single number.


def finish(
    draft: Draft,
    training: Training,
    target: Target,
    settings: Mapping[str, str],
    costs: Array | None,
) -> Tree:
    """Build the tree. `settings` are those for the model's header."""
    data = training.data
    builder = TreeBuilder(data.attributes, training.target, costs=costs, source=data.source)
    nodes, parents = [ROOT], [NO_NODE]  # By the builder's number of a node.
    for place, node in enumerate(nodes):
        if inner := draft.inner_nodes.get(node):
            builder.split(place, inner.split)
            nodes += inner.children
            parents += [place] * len(inner.children)
    add_leaves(builder, np.array(parents), draft.statistics[nodes], target, settings, costs)
    return with_observed_means(builder.build(About(data.relation, settings)), data)


def add_leaves(
    builder: TreeBuilder,
    parents: Array,
    statistics: Array,
    target: Target,
    settings: Mapping[str, str],
    costs: Array | None,
) -> None:
    """Give each leaf its counts, and the answer that the `settings` of a model's header call for.

    `parents` and `statistics` are indexed by the builder's node numbers.
    """
    leaves = np.flatnonzero(np.bincount(parents[1:], minlength=len(parents)) == 0)
    moments, shrinkage = Moments.of(target, statistics), float(settings.get("shrinkage", 0))
    if isinstance(target, NumberTarget):
        shrunk = shrink_answers(parents, moments, shrinkage)[leaves, 0]
        moments = Moments.of(target, statistics[leaves])
        exact = _stay_near_rows(moments, shrunk)
        numbers, means, deviations = _round_numbers(target, moments, exact)

        def where_reached(by_leaf: list[float]) -> dict[int, float]:
            return dict(compress(zip(leaves.tolist(), by_leaf, strict=True), moments.weights))

        builder.leaves(
            leaves.tolist(),
            moments.weights[:, None],
            np.array(numbers)[:, None],
            where_reached(deviations),
            where_reached(means),
        )
        return
    answers = None
    if shrinkage and len(leaves) > 1:
        exact = shrink_answers(parents, moments, shrinkage)[leaves]
        answers = _round_probabilities(exact, statistics[ROOT], costs)
    elif settings.get("laplace") == "true":
        answers = _laplace(parents, round_counts(statistics))[leaves]
    builder.leaves(leaves.tolist(), statistics[leaves], answers)


def with_observed_means(tree: Tree, data: Dataset) -> Tree:
    """Count wild values in full in their leaves' means and deviations, but not in the answers."""
    if tree.classes:
        return tree
    from treexml.data.outliers import find_wild_rows

    if not len(wild := find_wild_rows(data, tree.target)):
        return tree
    target = make_target(data.array(tree.target), data.weights, 0)
    assert isinstance(target, NumberTarget)
    is_wild = np.isin(np.arange(len(data)), wild).astype(float)
    has_wild = node_statistics(tree, data, is_wild)[:, SUM] > 0
    leaves = [leaf for leaf in tree.leaves if has_wild[leaf]]
    moments = Moments.of(target, node_statistics(tree, data, target.values)[leaves])
    *_, deviations = _round_numbers(target, moments, moments.means[:, 0])
    # So wide a spread would round the means coarsely, and with them that of every node above.
    exact = target.centre + target.scale * moments.means[:, 0]
    means = _round_each(exact, [tree.decimals] * len(leaves))
    return replace(
        tree,
        leaf_means={**tree.leaf_means, **dict(zip(leaves, means, strict=True))},
        leaf_deviations={**tree.leaf_deviations, **dict(zip(leaves, deviations, strict=True))},
    )


def _stay_near_rows(moments: Moments, shrunk: Array) -> Array:
    """Limit the shrinkage of the leaves' numbers, to keep each near its rows and the total true.

    On a skewed target, small leaves of high values lose more by shrinkage than the others gain.
    The leaves that moved in the direction of that error each move the same part of the way back.
    """
    limits = _MOST_ERRORS * np.sqrt(safe_divide(moments.squared_errors, moments.weights**2))
    means = moments.means[:, 0]
    steps = np.clip(shrunk - means, -limits, limits)
    if error := moments.weights @ steps:
        to_blame = steps * error > 0
        steps[to_blame] *= 1 - error / (moments.weights[to_blame] @ steps[to_blame])
    return np.where(moments.weights > 0, means + steps, shrunk)


def _laplace(parents: Array, counts: Array) -> Array:
    """Return the class shares with one row added to each class. An empty node gets its parent's."""
    answers: Array = (counts + 1) / (counts + 1).sum(axis=1, keepdims=True)
    for node in np.flatnonzero(~counts.any(axis=1)):
        answers[node] = answers[parents[node]]
    return answers


def _round_probabilities(answers: Array, root_counts: Array, costs: Array | None) -> Array:
    """Round probabilities so that each row still adds up to 1.

    They keep enough decimals to show the rarest class's rate, and the rate at which costs change
    the decision.
    """
    finest = root_counts[root_counts > 0].min() / root_counts.sum()
    if costs is not None:
        finest = min(finest, costs[costs > 0].min() / costs.max())
    decimals = np.clip(_decimals(finest, _RARE_DIGITS), _LEAST_DECIMALS, _MOST_DECIMALS)
    n_units = 10.0**decimals
    exact = np.round(np.maximum(answers, 0) * n_units, _NOISE_DECIMALS)
    units = np.floor(exact)
    # The units that are left over go to the largest remainders.
    remainders = np.round(exact - units, _NOISE_DECIMALS)
    ranks = np.argsort(np.argsort(-remainders, axis=1, kind="stable"), axis=1)
    units += ranks < n_units - units.sum(axis=1, keepdims=True)
    result: Array = units / n_units
    return result


def _round_numbers(
    target: NumberTarget, moments: Moments, answers: Array
) -> tuple[list[float], list[float], list[float]]:
    """Return each leaf's number, mean and standard deviation, in the target's unit.

    They get the decimals that show how far the leaf's rows lie from its number, and how well they
    fix their mean. If all its rows have that number, it keeps every digit that the arithmetic has
    left intact.
    """
    means = np.where(moments.weights > 0, moments.means[:, 0], answers)
    deviations = np.sqrt(safe_divide(moments.squared_errors, moments.weights))
    deviations[deviations <= _SPREAD_NOISE * np.abs(means)] = 0
    spreads = np.hypot(deviations, answers - means)
    is_exact = (deviations == 0) & (spreads <= _NEGLIGIBLE_SHRINKAGE)
    spreads = np.where(is_exact, 0, target.scale * spreads)
    errors = spreads / np.sqrt(np.maximum(moments.weights, 1))
    offsets = target.scale * np.where(is_exact, means, answers)
    numbers = target.centre + offsets
    decimals = np.minimum.reduce(
        [
            np.maximum(_decimals(spreads, _SPREAD_DIGITS), _decimals(errors, _ERROR_DIGITS)),
            _decimals(offsets, _SUM_DIGITS),
            _decimals(np.maximum(np.abs(numbers), abs(target.centre)), _FLOAT_DIGITS),
        ]
    ).tolist()
    return (
        _round_each(numbers, decimals),
        _round_each(target.centre + target.scale * means, decimals),
        _round_each(target.scale * deviations, decimals),
    )


def _decimals(numbers: Array, digits: int) -> Array:
    """Return the decimal places that give each number `digits` significant ones; hundreds for 0."""
    powers = np.log10(np.maximum(np.abs(numbers), np.finfo(float).tiny))
    result: Array = digits - 1 - np.floor(np.round(powers, _NOISE_DECIMALS)).astype(int)
    return result


def _round_each(numbers: Array, decimals: list[int]) -> list[float]:
    pairs = zip(numbers.tolist(), decimals, strict=True)
    return [round(number, places) + 0.0 for number, places in pairs]  # Adding 0 turns -0 into 0.
