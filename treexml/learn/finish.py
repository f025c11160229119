"""From a draft to the finished `Tree`."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from treexml.data.dataset import Array
from treexml.data.roles import Training
from treexml.learn.draft import Draft
from treexml.learn.engine.targets import NumberTarget, Target
from treexml.learn.losses import Moments
from treexml.learn.rounding import rounded_numbers, rounded_probabilities
from treexml.learn.shrink import shrunk_answers
from treexml.tree import NO_NODE, ROOT, About, Tree, TreeBuilder
from treexml.tree.builder import rounded_counts


def finish(
    draft: Draft,
    training: Training,
    target: Target,
    settings: Mapping[str, str],
    costs: Array | None,
) -> Tree:
    """`settings` are as the model's header gives them."""
    data = training.data
    builder = TreeBuilder(data.attributes, training.target, costs=costs, source=data.source)
    nodes, parents = [ROOT], [NO_NODE]  # By the builder's number of a node.
    for place, node in enumerate(nodes):
        if fork := draft.forks.get(node):
            builder.split(place, fork.split)
            nodes += fork.children
            parents += [place] * len(fork.children)
    add_leaves(builder, np.array(parents), draft.statistics[nodes], target, settings, costs)
    return builder.build(About(data.relation, settings))


def add_leaves(
    builder: TreeBuilder,
    parents: Array,
    statistics: Array,
    target: Target,
    settings: Mapping[str, str],
    costs: Array | None,
) -> None:
    """Give each leaf its counts and the answer that the `settings` of a model's header call for.

    `parents` and `statistics` are by the builder's number of a node.
    """
    leaves = np.flatnonzero(np.bincount(parents[1:], minlength=len(parents)) == 0)
    moments, shrinkage = Moments.of(target, statistics), float(settings.get("shrinkage", 0))
    if isinstance(target, NumberTarget):
        exact = shrunk_answers(parents, moments, shrinkage)[leaves, 0]
        own = Moments.of(target, statistics[leaves])
        numbers, deviations = rounded_numbers(target, own, exact)
        by_leaf = zip(leaves.tolist(), deviations, strict=True)
        of_reached = dict(compress(by_leaf, own.weights.tolist()))
        builder.leaves(
            leaves.tolist(), own.weights[:, None], np.array(numbers)[:, None], of_reached
        )
        return
    answers = None
    if shrinkage and len(leaves) > 1:
        exact = shrunk_answers(parents, moments, shrinkage)[leaves]
        answers = rounded_probabilities(exact, statistics[ROOT], costs)
    elif settings.get("laplace") == "true":
        answers = _laplace(parents, rounded_counts(statistics))[leaves]
    builder.leaves(leaves.tolist(), statistics[leaves], answers)


def _laplace(parents: Array, counts: Array) -> Array:
    """The class shares with one row added to each class. A node without rows has its parent's."""
    answers: Array = (counts + 1) / (counts + 1).sum(axis=1, keepdims=True)
    for node in np.flatnonzero(~counts.any(axis=1)):
        answers[node] = answers[parents[node]]
    return answers
