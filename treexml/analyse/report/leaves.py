"""A report's section on the tree itself: its picture, its leaves, and the errors by leaf.

A leaf with a single row, or a single patient's rows, would be that person's record: the rule
describes them, and the rate or mean is their outcome. The mean and the spread of two numbers give
both away. So neither the picture nor the table shows a leaf that is this small.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np

from treexml.analyse.evaluation import Evaluation
from treexml.analyse.leaves import LeafScores, sum_by_key
from treexml.analyse.report import wording
from treexml.analyse.report.wording import percent, score, span
from treexml.data.dataset import Array, Dataset
from treexml.errors import counted
from treexml.export import captions
from treexml.export.picture.cards import threshold_formatter
from treexml.export.plot import Axis
from treexml.export.report import (
    Block,
    Chart,
    ReportTable,
    Section,
    Series,
    TreePicture,
    draw_to_fit,
)
from treexml.predict.batch import BatchPredictor
from treexml.tree import ROOT, Tree
from treexml.tree.rules import format_rule

_LEAST_ROWS, _LEAST_NUMBERS, _LEAST_GROUPS = 2, 3, 2
_ROUNDING = 1e-6  # Shares of rows may add up to a little more or less than they should.
_MOST_LEAVES = 25
_LONGEST_RULE = 600
_BAR_INSET = 16


def tree_section(evaluation: Evaluation) -> Section:
    tree, leaves = evaluation.tree, evaluation.leaf_table
    judged, learnt = _count_rows(evaluation)
    is_lone = _are_too_few(tree, _counts_below(tree, learnt))
    closed = {tree.parents[node] for node in np.flatnonzero(is_lone[1:]) + 1}
    blocks: list[Block] = [_picture(tree, closed)]

    # The leaf table also has a line for each split at which some row stopped.
    nodes = [node for node in range(len(tree)) if node not in tree.splits or judged[node, 0]]
    by_node = dict(zip(nodes, leaves, strict=True))
    is_safe = (judged[:, 0] > _ROUNDING) & ~(is_lone | _are_too_few(tree, judged))
    safe = sorted(np.flatnonzero(is_safe).tolist(), key=lambda node: -by_node[node].rows)
    # A reader has the figures of all the rows and, after a cross-validation, of a folded split's.
    totals = {ROOT, *closed} if evaluation.is_cross_validation else {ROOT}
    listed = _guard_remainders(tree, safe[:_MOST_LEAVES], judged, totals)
    # As in the picture, long thresholds are cut short. c45's are values of single rows.
    format_threshold = threshold_formatter(tree)
    shown = [
        by_node[node]._replace(rule=format_rule(tree, node, format_threshold))
        for node in sorted(listed)
    ]
    if shown:
        blocks.append(_leaf_table(evaluation, shown))
    if n_hidden := len(leaves) - len(shown):
        share = percent(max(0, 1 - sum(leaf.share for leaf in shown)))
        reason = "are small" if len(safe) > _MOST_LEAVES else "are empty"
        hidden = counted(n_hidden, "leaf", "leaves")
        blocks.append(
            f"Leaves that {reason}, or could identify someone, are not listed: {hidden}, with"
            f" {share} of the rows."
        )
    if not tree.classes and shown:
        blocks.append([_error_chart(evaluation, shown)])
    rows = "training rows"
    if not evaluation.is_cross_validation:
        rows = f"training rows and {wording.judged_rows(evaluation)}"
    return Section("The tree", rows, blocks)


def _count_rows(evaluation: Evaluation) -> tuple[Array, Array]:
    """Return `_count_arrivals` for the rows of the leaf table, and for the training rows.

    If the training rows are not at hand, the leaves' weights stand in for them.
    """
    tree, trial, training = evaluation.tree, evaluation.trial, evaluation.trial.training
    are_copies = training is not None and training.groups is None  # Copies may be many people.
    judged = _count_arrivals(tree, trial.batches, None if are_copies else trial.groups)
    if evaluation.is_cross_validation:
        return judged, judged
    if training is not None:
        return judged, _count_arrivals(tree, [training.data], training.groups)
    is_known = [captions.is_counted(tree, node) for node in range(len(tree))]
    weights = np.where(is_known, tree.weights, np.inf)
    weights[list(tree.splits)] = 0
    return judged, np.column_stack([weights, weights])


def _count_arrivals(tree: Tree, batches: Sequence[Dataset], groups: Array | None) -> Array:
    """Return nodes x 2: the rows that end at each node, whatever they weigh, and their groups.

    A row that is shared among leaves counts by its share. Without groups, each row is one.
    """
    rows, in_groups, first_row = np.zeros(len(tree)), [], 0
    predictor = BatchPredictor(tree)
    for data in batches:
        is_used = data.known(tree.target) & (data.weights > 0)
        for records, nodes, fractions in predictor.arrivals(data):
            shares = fractions * is_used[records]
            rows += np.bincount(nodes, shares, len(tree))
            if groups is not None:
                pairs = groups[first_row + records].astype(np.int64) * len(tree) + nodes
                in_groups.append(sum_by_key(pairs, shares))
        first_row += len(data)
    if not in_groups:
        return np.column_stack([rows, rows])
    pairs, shares = sum_by_key(*map(np.concatenate, zip(*in_groups, strict=True)))
    n_groups = np.bincount(pairs % len(tree), np.minimum(shares, 1), len(tree))
    return np.column_stack([rows, n_groups])


def _counts_below(tree: Tree, counts: Array) -> Array:
    """Add up the counts of each subtree.

    A group may be in several leaves, so a split gets the least number of groups that it can have.
    """
    below = tree.sums_below(counts)
    if not np.array_equal(*counts.T):
        for node in sorted(tree.splits, reverse=True):
            below[node, 1] = max(counts[node, 1], below[list(tree.children[node]), 1].max())
    return below


def _are_too_few(tree: Tree, counts: Array) -> Array:
    """For each pair of counts: whether there are rows, but so few that they identify someone."""
    least = np.array([_LEAST_ROWS if tree.classes else _LEAST_NUMBERS, _LEAST_GROUPS])
    are_few: Array = (counts[:, 0] > _ROUNDING) & (counts < least - _ROUNDING).any(axis=1)
    return are_few


def _guard_remainders(
    tree: Tree, leaves: Sequence[int], counts: Array, totals: Collection[int]
) -> list[int]:
    """Drop a further leaf wherever subtracting the listed ones from a total would leave too few.

    `leaves` starts with the largest. `totals` are the nodes whose figures a reader has.
    """
    listed, unlisted = list(leaves), counts.copy()
    unlisted[listed] = 0
    is_exposed = _are_too_few(tree, _counts_below(tree, unlisted))
    paths = {leaf: [ROOT, *tree.path(leaf)] for leaf in listed}
    for node in sorted(totals, reverse=True):
        if is_exposed[node] and (below := [leaf for leaf in listed if node in paths[leaf]]):
            listed.remove(below[-1])
            is_exposed[paths[below[-1]]] = False
    return listed


def _picture(tree: Tree, closed: Collection[int]) -> TreePicture:
    picture, is_whole = draw_to_fit(tree, closed)
    caption = "The figures in the picture are from the tree's training rows."
    if not is_whole:
        caption += " Branches are folded where they would not fit, or could identify someone."
    return TreePicture(picture, caption)


def _whose_rows(evaluation: Evaluation) -> str:
    if evaluation.is_cross_validation:
        return "the tree's own training rows"
    return wording.judged_rows(evaluation)


def _leaf_table(evaluation: Evaluation, leaves: Sequence[LeafScores]) -> ReportTable:
    tree = evaluation.tree
    write: Callable[[float | None], str] = percent
    if not tree.classes:
        write, measure = partial(wording.quantity, evaluation), "mean"
    elif len(tree.classes) == 2:
        measure = f"rate of “{wording.name(str(leaves[0].rate_of))}”"
    else:
        measure = "rate of the leaf's answer"
    caption = (
        f"Each leaf has its rule below it. Promised is the {measure} that the tree predicts. The"
        f" other figures are from {_whose_rows(evaluation)}. Lift is the observed figure, divided"
        " by that of all rows."
    )
    if evaluation.is_cross_validation:
        caption += (
            " No row was held out from this tree, so these figures flatter it, above all in small"
            " leaves. A holdout or a test file checks each leaf on new rows."
        )
    header = ["Leaf", "Answer" if tree.classes else "RMSE", "Rows", "Promised", "Observed"]
    rows = []
    for leaf in leaves:
        fixed = " (fixed)" if leaf.fixed else ""
        rows.append(
            [
                f"{leaf.leaf or wording.NONE}{fixed}",
                wording.name(leaf.answer) if tree.classes else write(leaf.rmse),
                wording.weight(leaf.rows),
                write(leaf.promised),
                write(leaf.observed),
                span(leaf.interval, write),
                score(leaf.lift, 2),
            ]
        )
    rules = [wording.shortened(leaf.rule, _LONGEST_RULE) for leaf in leaves]
    prose = (0, 1) if tree.classes else (0,)
    return ReportTable("Leaves", caption, [*header, "95% interval", "Lift"], rows, prose, rules)


def _error_chart(evaluation: Evaluation, leaves: Sequence[LeafScores]) -> Chart:
    errors, overall = [leaf.rmse or 0 for leaf in leaves], evaluation.rmse
    ticks = {float(i): str(leaf.leaf or wording.NONE) for i, leaf in enumerate(leaves)}
    guide = f"the overall RMSE on {wording.judged_rows(evaluation)}"
    return Chart(
        "Errors by leaf",
        f"The root mean squared error (RMSE) of each leaf in the table, on"
        f" {_whose_rows(evaluation)}.",
        Axis("leaf", ticks, inset=_BAR_INSET),
        wording.quantity_axis(evaluation, "RMSE", [0, overall, *errors]),
        [
            Series("a leaf", "bars", list(ticks), errors),
            Series(guide, "guide", [0, max(ticks)], [overall, overall]),
        ],
        is_wide=True,
    )
