"""Pruning a tree of splits in two, by the loss that they save against a price for each leaf."""

import numpy as np

from treexml.data.dataset import Array
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.nodes import Nodes, generations
from treexml.learn.losses import Loss
from treexml.learn.shrink import Level
from treexml.tree import ROOT


class Prunings:
    """For each of some ascending prices, the subtree with the least loss plus price x leaves.

    What one price cuts off, a higher one does too (Breiman and others, 1984).
    """

    def __init__(self, nodes: Nodes, loss: Loss, prices: Array) -> None:
        levels = list(generations(nodes))
        least = loss(nodes.statistics)[:, None] + prices
        n_prices = np.zeros(len(least), np.intp)  # By node: at how many of them it stays split.
        for children, parents in reversed(levels):
            inner = parents[::2]
            as_leaf, as_split = least[inner], least[children[::2]] + least[children[1::2]]
            n_prices[inner] = (as_split < as_leaf - EQUAL * prices).sum(axis=1)
            least[inner] = np.minimum(as_leaf, as_split)
        self.levels: list[Level] = []  # Of the subtree at the lowest price.
        for children, parents in levels:
            n_prices[children] = np.minimum(n_prices[children], n_prices[parents])
            if (is_kept := n_prices[parents] > 0).any():
                self.levels.append(Level(children[is_kept], parents[is_kept]))
        self.mildest = nodes._replace(n_children=np.where(n_prices > 0, nodes.n_children, 0))
        self._inner = np.flatnonzero(n_prices)
        self._first_children = nodes.first_child[self._inner]
        self._is_split = np.arange(len(prices))[:, None] < n_prices[self._inner]

    @property
    def n_leaves(self) -> Array:
        """int64 [n_prices]"""
        found: Array = 1 + self._is_split.sum(axis=1)
        return found

    def over_leaves(self, by_node: Array) -> Array:
        """[n_prices, ...]: the sums of an array [n_nodes, ...] over each subtree's leaves."""
        first = self._first_children
        changes = by_node[first] + by_node[first + 1] - by_node[self._inner]
        found: Array = by_node[ROOT] + self._is_split @ changes
        return found
