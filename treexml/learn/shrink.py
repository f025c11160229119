"""Moving each node's answer toward its parent's, the more so the fewer rows stand behind it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.losses import Moments, shares
from treexml.tree import ROOT

_CHILD_PART = 1 / 8


class Level(NamedTuple):
    """The nodes at one depth below the root."""

    nodes: Array  # int64 [n]
    parents: Array  # int64 [n]


def shrunk_answers(parents: Array, moments: Moments, strength: float) -> Array:
    """float64 [n_nodes, n_outputs], for a tree whose `parents` come before their children."""
    depths = [0]
    for parent in parents[1:].tolist():
        depths.append(depths[parent] + 1)
    by_depth = np.split(np.argsort(depths, kind="stable"), np.bincount(depths).cumsum())[1:-1]
    levels = [Level(nodes, parents[nodes]) for nodes in by_depth]
    found = np.empty(moments.sums.shape)
    for nodes, answers in shrunk_levels(levels, moments, np.array([strength])):
        found[nodes] = answers[:, 0]
    return found


def shrunk_levels(
    levels: list[Level], moments: Moments, strengths: Array
) -> Iterator[tuple[Array, Array]]:
    """From the root down: nodes, and their answers as float64 [n, n_strengths, n_outputs].

    A node answers as its parent does, plus a part of the step between their means. With a strength
    of s rows, the part is P / (P + s) x C / (C + s / 8), for the weights of parent and child: a
    split that was chosen on few rows is doubtful, and so is a child that holds few.
    """
    means, weights = moments.means[:, None, :], moments.weights[:, None, None]
    rows = strengths[:, None]
    answers = means[[ROOT]].repeat(len(strengths), axis=1)
    yield np.array([ROOT]), answers
    places = np.zeros(len(means), np.intp)  # By node: its place in its level.
    for nodes, parents in levels:
        above, own = weights[parents], weights[nodes]
        part = shares(above * own, (above + rows) * (own + _CHILD_PART * rows))
        answers = answers[places[parents]] + part * (means[nodes] - means[parents])
        places[nodes] = np.arange(len(nodes))
        yield nodes, answers
