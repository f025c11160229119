"""A report's section on the tree itself: its picture, its leaves, and the errors by leaf.

A leaf with a single row would be that person's record: the rule describes them, and the rate or
mean is their outcome. So neither the picture nor the table shows such a leaf.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from treexml.analyse.evaluation import Evaluation
from treexml.analyse.leaves import LeafScores
from treexml.analyse.report import wording
from treexml.analyse.report.wording import percent, score, span
from treexml.data.dataset import Array
from treexml.errors import counted
from treexml.export import captions
from treexml.export.plot import Axis
from treexml.export.report import Block, Chart, Section, Series, Table, TreePicture, draw_to_fit
from treexml.predict.batch import BatchPredictor
from treexml.tree import Tree

_LEAST_ROWS = 2 - 1e-6  # Shares of rows may add up to a little less than they should.
_MOST_LEAVES = 25
_LONGEST_RULE = 600
_BAR_INSET = 16


def tree_section(evaluation: Evaluation) -> Section:
    tree, training_rows = evaluation.tree, _training_rows(evaluation)
    is_lone = (training_rows > 0) & (training_rows < _LEAST_ROWS)
    lone_leaves = set(tree.leaf_numbers[is_lone].tolist())  # An inner node's number is 0.
    leaves = evaluation.leaf_table
    safe = [
        leaf
        for leaf in leaves
        if leaf.records >= _LEAST_ROWS and (leaf.leaf or 0) not in lone_leaves
    ]
    largest = sorted(safe, key=lambda leaf: -leaf.rows)[:_MOST_LEAVES]
    shown = [leaf for leaf in safe if leaf in largest]

    blocks: list[Block] = [_picture(tree, is_lone)]
    if shown:
        blocks.append(_leaf_table(evaluation, shown))
    if n_hidden := len(leaves) - len(shown):
        share = percent(max(0, 1 - sum(leaf.share for leaf in shown)))
        reason = f"are smaller than these {_MOST_LEAVES}"
        if len(safe) == len(shown):
            reason = "have fewer than two rows"
        hidden = counted(n_hidden, "leaf", "leaves")
        blocks.append(f"Leaves that {reason} are not listed: {hidden}, with {share} of the rows.")
    if not tree.classes and shown:
        blocks.append([_error_chart(evaluation, shown)])
    rows = "training rows"
    if not evaluation.is_cross_validation:
        rows = f"training rows and {wording.judged_rows(evaluation)}"
    return Section("The tree", rows, blocks)


def _training_rows(evaluation: Evaluation) -> Array:
    """By node: the number of training rows, or else their weight. Infinite if that is not known."""
    tree, training = evaluation.tree, evaluation.trial.training
    if training is None:
        is_counted = [captions.is_counted(tree, node) for node in range(len(tree))]
        return np.where(is_counted, tree.weights, np.inf)
    if (training.data.weights == 1).all():
        return tree.weights
    rows, has_weight = np.zeros(len(tree)), training.data.weights > 0
    for records, nodes, fractions in BatchPredictor(tree).arrivals(training.data):
        rows += np.bincount(nodes, fractions * has_weight[records], len(tree))
    return tree.sums_below(rows)


def _picture(tree: Tree, is_lone: Array) -> TreePicture:
    closed = {tree.parents[node] for node in np.flatnonzero(is_lone).tolist()}
    picture, is_whole = draw_to_fit(tree, closed)
    caption = "The figures in the picture are from the tree's training rows."
    if not is_whole:
        caption += " Branches are folded where they would not fit, or would show a single row."
    return TreePicture(picture, caption)


def _whose_rows(evaluation: Evaluation) -> str:
    if evaluation.is_cross_validation:
        return "the tree's own training rows"
    return wording.judged_rows(evaluation)


def _leaf_table(evaluation: Evaluation, leaves: Sequence[LeafScores]) -> Table:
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
    return Table("Leaves", caption, [*header, "95% interval", "Lift"], rows, prose, rules)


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
