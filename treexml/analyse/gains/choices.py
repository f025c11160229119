"""Each learner's best split of every feature at a node, and its choice among them.

The kernels keep only the winner, and skip what cannot win, so ID3's and C4.5's candidates are
worked out here from whole tables. A test holds the choice equal to the tree's.
"""

from typing import NamedTuple

import numpy as np

from treexml.analyse.gains.figures import Node, Values, Way
from treexml.analyse.gains.report import AttributeGain
from treexml.data.dataset import Array
from treexml.data.entropy import weighted_entropy
from treexml.learn.c45.splitter import (
    MEAN_LEEWAY,
    features_in_mean,
    highest_ratio,
    mean_gain,
    min_side,
)
from treexml.learn.compact.fit import compact_splitter
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.information import NO_GAIN, cut_price, split_in_two, threshold_code
from treexml.learn.engine.splitter import NO_FEATURE, OpenNode, make_buffers, tally_rows
from treexml.learn.engine.table import Features, Table, lists_where, rows_where, sorted_lists
from treexml.learn.settings import Settings
from treexml.runtime import jit
from treexml.text_table import amount, figure

_NO_SPLIT = "no split"


class Choice(NamedTuple):
    attributes: list[AttributeGain]  # By feature. One with a remark is out of the running.
    way: Way | None
    reason: str
    mean_gain: float | None = None


def id3_choice(node: Node, settings: Settings) -> Choice:
    ways, rated = _candidates(node, settings)
    chosen, to_beat = None, 0.0
    for way, attribute in zip(ways, rated, strict=True):
        if not attribute.remark and attribute.gain >= to_beat:
            chosen, to_beat = way, attribute.gain + EQUAL
    return Choice(rated, chosen, "the highest gain" if chosen else "no attribute parts the rows")


def c45_choice(node: Node, settings: Settings) -> Choice:
    ways, rated = _candidates(node, settings)
    gains = np.array([NO_GAIN if a.remark else a.gain - a.price for a in rated])
    in_mean = features_in_mean(node.subject.table)
    mean = float(mean_gain(gains, in_mean))
    if mean == np.inf:
        has_many = (gains >= 0).any()
        reason = "all candidates have very many values" if has_many else "there is no candidate"
        return Choice(rated, None, reason)
    for feature in np.flatnonzero(gains >= 0).tolist():
        if gains[feature] < mean - MEAN_LEEWAY:
            rated[feature] = rated[feature]._replace(remark="below the mean gain")
    feature = highest_ratio(gains, np.array([a.split_information for a in rated]), mean)
    if feature == NO_FEATURE:
        return Choice(rated, None, "no candidate gains anything", mean)
    reason = f"the highest gain ratio among the candidates of at least mean gain, {figure(mean)}"
    if any(gains[~in_mean] >= 0):
        reason += " (without those of very many values)"
    return Choice(rated, ways[feature], reason, mean)


def _candidates(node: Node, settings: Settings) -> tuple[list[Way], list[AttributeGain]]:
    ways, rated = [], []
    for feature, attribute in enumerate(node.subject.attributes):
        values, price = node.values(feature), 0.0
        if len(values.codes) < 2:
            way, remark = Way(feature), _NO_SPLIT
        elif not attribute.is_coded:
            way, price, remark = _best_cut(node, feature, values, settings)
        elif settings.c45.binary:
            way, remark = _best_single_value(node, feature, values, settings.leaf_weight)
        else:
            n_large = _holds(values.statistics.sum(axis=1), settings.leaf_weight).sum()
            way, remark = Way(feature), "" if n_large >= 2 else _too_small(settings.leaf_weight)
        ways.append(way)
        rated.append(node.rated(way, values, price, remark))
    return ways, rated


def _best_cut(
    node: Node, feature: int, values: Values, settings: Settings
) -> tuple[Way, float, str]:
    counts, is_c45 = values.statistics.sum(axis=0), settings.algorithm == "c45"
    least = settings.leaf_weight
    if is_c45:
        least = min_side(least, counts.sum(), len(counts))
    gains, allowed = _gains_in_two(values.statistics.cumsum(axis=0)[:-1], counts, least)
    if not len(allowed):
        return Way(feature), 0.0, _too_small(least)
    best = allowed[np.argmax(gains[allowed] >= gains[allowed].max() - EQUAL * node.weight)]
    below, above = values.codes[best : best + 2].tolist()
    way = Way(feature, threshold_code(node.subject.table, feature, below, above))
    price = cut_price(len(allowed)) if is_c45 and settings.c45.mdl_correction else 0.0
    if is_c45 and gains[best] - price <= EQUAL * node.weight:
        return way, price, "does not pay its price" if price else "no gain"
    return way, price, ""


def _best_single_value(node: Node, feature: int, values: Values, least: float) -> tuple[Way, str]:
    counts = values.statistics.sum(axis=0)
    gains, allowed = _gains_in_two(values.statistics, counts, least)
    if not len(allowed):
        return Way(feature), _too_small(least)
    sizes = values.statistics[allowed].sum(axis=1)
    ratios = gains[allowed] / [split_in_two(node.weight, counts.sum(), size) for size in sizes]
    alone = values.codes[allowed[np.argmax(ratios >= ratios.max() - EQUAL)]]
    codes = range(node.subject.table.features.n_values[feature])
    return Way(feature, route=tuple(int(code != alone) for code in codes)), ""


def _gains_in_two(left: Array, counts: Array, least: float) -> tuple[Array, Array]:
    """The gain of parting each row of `left` from the rest, and which leave both sides `least`."""
    right = counts - left
    gains = weighted_entropy(counts) - weighted_entropy(left) - weighted_entropy(right)
    return gains, np.flatnonzero(_holds(left.sum(axis=1), least) & _holds(right.sum(axis=1), least))


def _holds(weights: Array, least: float) -> Array:
    return weights > max(least - EQUAL, EQUAL)


def _too_small(least: float) -> str:
    return f"no two branches of {amount(least)} rows"


def compact_choice(node: Node, settings: Settings) -> Choice:
    """The splitter itself is asked: about each feature alone, and then about all."""
    table = node.subject.table._replace(weights=node.weights)
    rows, n_features = rows_where(table, node.weights > 0), len(table.features.n_values)
    steps = len(rows.indices) * n_features
    tally = np.zeros((table.tallied.n_slots, len(node.statistics)))
    jit.prepared(tally_rows, (table, rows, 1.0, tally), steps)(table, rows, 1.0, tally)
    lists = lists_where(sorted_lists(table), node.weights > 0)
    targets, buffers = table.target.values[rows.indices], make_buffers(table)
    opened = OpenNode(
        node.weight, node.statistics, tally, lists, rows.weights, targets, tally[:0], buffers
    )

    def best_of(first: int, last: int) -> Way | None:
        part: Table = table._replace(features=Features(*(a[first:last] for a in table.features)))
        splitter = compact_splitter(part, settings)
        arguments = splitter, part, opened
        split = jit.prepared(type(splitter).choose_split, arguments, 2 * steps)(*arguments)
        if split.feature == NO_FEATURE:
            return None
        feature = first + split.feature
        return node.subject.way(feature, split.threshold, split.route, split.missing_branch)

    rated = []
    for feature in range(n_features):
        way = best_of(feature, feature + 1)
        remark = "" if way else "no split pays its price"
        rated.append(node.rated(way or Way(feature), node.values(feature), remark=remark))
    chosen = best_of(0, n_features)
    reason = "the best once each split has paid its price" if chosen else "no split pays its price"
    return Choice(rated, chosen, reason)
