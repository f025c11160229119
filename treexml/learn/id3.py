"""Quinlan's ID3: split on the highest information gain, and never prune."""

from typing import NamedTuple

import numpy as np

from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.grow import grow_tree, growth_steps, stopping_rule
from treexml.learn.engine.information import best_cut, rate_values, threshold_code
from treexml.learn.engine.nodes import EVERY_BRANCH, Nodes
from treexml.learn.engine.splitter import NO_FEATURE, OpenNode, SplitInfo
from treexml.learn.engine.table import Table, rows_where, sorted_lists
from treexml.learn.settings import Settings
from treexml.runtime.jit import inner_kernel, kernel


class Id3Splitter(NamedTuple):
    min_leaf: float

    @kernel
    def choose_split(self, table: Table, node: OpenNode) -> SplitInfo:
        feature, threshold = _highest_gain(table, node, self.min_leaf)
        return SplitInfo(feature, threshold, np.empty(0, np.int8), node.evidence, EVERY_BRANCH)


@inner_kernel
def _highest_gain(table: Table, node: OpenNode, min_leaf: float) -> tuple[int, int]:
    """The first such feature, and its threshold. A gain of zero will do, so that XOR is learnt."""
    chosen, threshold, to_beat = NO_FEATURE, 0, 0.0
    for feature in range(len(table.features.n_values)):
        column = table.features.column[feature]
        if table.features.n_values[feature]:
            gain = rate_values(table, node, feature, min_leaf).gain
            if gain >= to_beat:
                chosen, to_beat = feature, gain + EQUAL * node.weight
        elif node.lists.starts[column] < node.lists.starts[column + 1]:
            cut = best_cut(node, column, table.listed.zero_codes[column], min_leaf)
            if cut.gain >= to_beat:
                chosen, to_beat = feature, cut.gain + EQUAL * node.weight
                threshold = threshold_code(table, feature, cut.below, cut.above)
    return chosen, threshold


def fit_id3(table: Table, settings: Settings, source: str) -> Nodes:
    splitter = Id3Splitter(settings.leaf_weight)
    stopping = stopping_rule(table, settings.leaf_weight, settings.max_depth)
    rows, lists = rows_where(table), sorted_lists(table)
    return grow_tree(table, splitter, stopping, rows, lists, growth_steps(table), source)
