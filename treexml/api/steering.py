"""Matching the options that steer a tree to the data, once, before any tree is grown.

This loads `start`, and refuses wishes that clash. It sees all the rows, so no fold is refused for a
leaf of `start` that is small only there, and every fold has the same positive class.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from treexml.analyse.completion import restate_splits
from treexml.api.models import load
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.roles import Training
from treexml.document.parse import XmlSource
from treexml.errors import OptionError, listing, option, quoted, warn
from treexml.learn.settings import Settings
from treexml.learn.steering.wishes import (
    Wishes,
    check_leaves,
    check_size,
    find_class,
    find_feature,
    order_labels,
)
from treexml.model import Model
from treexml.tree import ROOT, Tree, TreeBuilder, rules
from treexml.tree.routing import select_rows, walk


def match_steering(
    training: Training, settings: Settings, start: Model | XmlSource | None
) -> tuple[Training, Settings]:
    """Return the rows and the settings to learn with.

    The rows gain any labels of `start` and `monotone`, and the warnings, for a report to repeat.
    """
    warnings: list[str] = []
    if start is None:
        training = order_labels(training, settings)
    else:
        tree = _load_start(start)
        warnings += _what_may_be_lost(tree, training, settings)
        training = order_labels(_with_codes_as_labels(training, tree), settings)
        training, tree = _restate(tree, training)
        order_labels(training, settings)  # This refuses a list that lacks a label of `start`.
        settings = replace(settings, start=tree)
    wishes, top = Wishes.of(training, settings), settings.start or _single_leaf(training)
    if wishes.positive is not None:
        settings = replace(settings, positive=top.classes[wishes.positive])

    splitters = " with ".join(option(n) for n in ("start", "first") if getattr(settings, n))
    open_leaves = [leaf for leaf in top.leaves if leaf not in top.fixed]
    depth = max([top.depth, *(top.depths[leaf] + bool(settings.first) for leaf in open_leaves)])
    check_size(settings, splitters, settings.fewest_leaves, depth)
    if wishes.min_rows:
        weights = _node_weights(top, training)
        check_leaves(settings, wishes, option("start"), top, weights)
        if small := wishes.small_leaves(top, weights):
            warnings.append(
                f"{option('min_rows')} does not apply to fixed leaves, and these hold fewer rows:"
                f" {listing(rules.format_rule(top, leaf) for leaf in small)}"
            )
    for message in warnings:
        warn(message)
    return training._replace(warnings=(*training.warnings, *warnings)), settings


def _load_start(start: Model | XmlSource) -> Tree:
    if hasattr(start, "fit"):
        raise OptionError(
            f"{option('start')} takes a model; make one of a scikit-learn tree with"
            " treexml.import_tree, or pass the model_ of one of treexml's estimators"
        )
    return (start if isinstance(start, Model) else load(start)).tree


def _what_may_be_lost(start: Tree, training: Training, settings: Settings) -> Iterator[str]:
    """Yield a warning for each thing that the owner of a tree may wrongly expect to stay."""
    columns, old_target = [a.name for a in training.data.attributes], start.attributes[start.target]
    if not start.bare and old_target.name in set(columns) - {columns[training.target]}:
        yield (
            f"{option('start')} predicts {quoted(old_target.name)}, but the new tree predicts"
            f" {quoted(columns[training.target])}; to keep the target, pass"
            f" {option('target', old_target.name)}"
        )
    if noted := sorted(start.uncounted.intersection(start.notes) - start.fixed):
        where = listing(rules.format_rule(start, leaf) for leaf in noted)
        yield (
            f"{option('start')} has a note where {where}, but the rows will decide the answer"
            ' there; to keep yours, write fixed="true" on that leaf'
        )
    if start.about.monotone and settings.monotone is None:
        names = listing(quoted(start.attributes[index].name) for index in start.about.monotone)
        yield (
            f"{option('start')} is monotone in {names}, but the new tree need not be; to keep"
            f" that, pass {option('monotone')} again"
        )


def _with_codes_as_labels(training: Training, start: Tree) -> Training:
    """Make labels of the numbers, such as 0 and 1, that `start` tests as labels."""
    data = training.data
    for index in start.tested:
        in_tree = start.attributes[index]
        column = find_feature(training, in_tree.name, option("start"))
        if in_tree.values and data.attributes[column].kind == "numeric":
            data = data.with_columns({column: data.as_nominal(column)})
    return training._replace(data=data)


def _restate(tree: Tree, training: Training) -> tuple[Training, Tree]:
    """Rebuild a tree over the data's attributes. Of its answers, only the fixed ones stay."""
    splits, data = restate_splits(tree, training.data)
    target = data.attributes[training.target]
    builder = TreeBuilder(data.attributes, training.target)
    numbers = {ROOT: ROOT}  # The builder's number for each node of the tree.
    for node in range(len(tree)):
        if node in tree.notes:
            builder.note(numbers[node], tree.notes[node])
        if node in splits:
            children = builder.split(numbers[node], splits[node])
            numbers.update(zip(tree.children[node], children, strict=False))
            for added in children[len(tree.children[node]) :]:
                _add_open_leaf(builder, added, target)
        elif node in tree.fixed:
            _add_fixed_leaf(builder, numbers[node], target, _answer_of(tree, node))
        else:
            _add_open_leaf(builder, numbers[node], target)
    return training._replace(data=data), builder.build(tree.about)


def _single_leaf(training: Training) -> Tree:
    builder = TreeBuilder(training.data.attributes, training.target)
    _add_open_leaf(builder, ROOT, training.data.attributes[training.target])
    return builder.build()


def _add_open_leaf(builder: TreeBuilder, leaf: int, target: Attribute) -> None:
    builder.leaf(leaf, counts=np.zeros(len(target.values) or 1))


def _answer_of(tree: Tree, leaf: int) -> str:
    return tree.attributes[tree.target].format_value(tree.decisions[leaf])


def _add_fixed_leaf(builder: TreeBuilder, leaf: int, target: Attribute, answer: str) -> None:
    wanted_by = f"a fixed leaf of {option('start')}"
    if target.is_coded:
        builder.leaf(leaf, label=find_class(target, answer, wanted_by), fixed=True)
        return
    try:
        number = target.parse(answer)
    except ValueError:
        number = np.nan
    if not np.isfinite(number):
        raise OptionError(
            f"{wanted_by} answers {quoted(answer)}, but the target, {quoted(target.name)}, is a"
            f" number; correct the leaf, or name another column with {option('target')}"
        )
    builder.leaf(leaf, answer=[number], fixed=True)


def _node_weights(tree: Tree, training: Training) -> Array:
    weights = np.zeros(len(tree))
    for node, rows in walk(tree, training.data, select_rows(training.data.weights)):
        weights[node] = rows.weights.sum()
    return weights
