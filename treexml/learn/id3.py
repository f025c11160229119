"""Quinlan's ID3: split on the highest information gain, and never prune."""

from typing import NamedTuple

from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.information import NO_GAIN, best_cut, multiway_gain
from treexml.learn.engine.splitter import NO_FEATURE, Candidates, Choice, OpenNode, record
from treexml.learn.engine.table import Table
from treexml.runtime.jit import inner_kernel, kernel


class Id3Splitter(NamedTuple):
    min_leaf: float
    binary: bool = False

    @kernel
    def choose_split(self, table: Table, node: OpenNode, candidates: Candidates) -> Choice:
        return Choice(_rate_features(table, node, self.min_leaf, candidates), node.priors)


@inner_kernel
def _rate_features(table: Table, node: OpenNode, min_leaf: float, candidates: Candidates) -> int:
    """Record the candidates, and return the first feature with the highest gain.

    A gain of zero is enough, so that XOR is learnt.
    """
    chosen, to_beat = NO_FEATURE, 0.0
    for feature in range(len(table.features.n_values)):
        column, gain = table.features.column[feature], NO_GAIN
        if table.features.n_values[feature]:
            gain = multiway_gain(table, node, feature, min_leaf).gain
        elif node.sorted_index.starts[column] < node.sorted_index.starts[column + 1]:
            cut = best_cut(table, node, feature, min_leaf)
            gain = cut.gain
            candidates.cut[feature, 0], candidates.cut[feature, 1] = cut.below, cut.above
        if gain == NO_GAIN:
            continue
        record(candidates, feature, gain / node.weight, 0.0, gain / node.weight)
        if gain >= to_beat:
            chosen, to_beat = feature, gain + EQUAL * node.weight
    return chosen
