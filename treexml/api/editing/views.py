"""What an editor shows of its tree: nodes, splits, and the target along a column.

All rates and means are observed ones.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treexml.api.editing.arguments import write_split
from treexml.data.dataset import Array
from treexml.errors import first_lines, visible
from treexml.formats.batches import ReadOptions
from treexml.formats.records import RecordReader
from treexml.formats.registry import RecordSource
from treexml.learn.engine.targets import NumberTarget
from treexml.learn.grower import Grower
from treexml.learn.losses import Moments, log_losses
from treexml.learn.steering.counting import Place, RowCounter
from treexml.text_table import format_quantity, format_table, format_weight
from treexml.tree import (
    NO_BRANCH,
    Bound,
    Condition,
    Interval,
    Known,
    Split,
    Subset,
    SubsetSplit,
    Tree,
    rules,
)

Path = tuple[int, ...]  # The positions of the branches that lead to a node, from 0.

_MOST_RANGES = 12
_MOST_LINES = 200
_MOST_RATES = 3  # With more classes, a table gives only the commonest one's rate.


@dataclass(frozen=True)
class Segment:
    """Some rows, and their target."""

    rule: str
    rows: float
    rates: dict[str, float]  # By class. Empty for a number, or if there are no rows.
    mean: float | None  # None for classes, or if there are no rows.

    @property
    def summary(self) -> str:
        """The rates or the mean, in words."""
        if self.mean is not None:
            return f"mean {format_quantity(self.mean)}"
        shown = list(self.rates)
        if len(shown) > _MOST_RATES:
            shown = [max(shown, key=self.rates.__getitem__)]
        return ", ".join(f"{self.rates[label]:.1%} {visible(label)}" for label in shown)


@dataclass(frozen=True)
class Bin(Segment):
    """The rows with one label, one range of values, or a missing value."""

    label: str | None = None
    # A range has the values above `low` and up to `high`. Dates are milliseconds since 1970.
    low: float | None = None
    high: float | None = None


class Profile(list[Bin]):
    """The target along a column. It prints as a table."""

    def __repr__(self) -> str:
        rows = [[part.rule, format_weight(part.rows), part.summary] for part in self]
        return _table([["", "rows", ""], *rows], left=(0, 2))


@dataclass(frozen=True, repr=False)
class CandidateSplit:
    """A split of a node. `Editor.split` makes it from `attribute`, `at` and `missing`."""

    attribute: str
    at: Any
    missing: int | None  # The branch that takes missing values, or None if all share them.
    gain: float  # The fraction of the node's entropy, or variance, that it removes.
    branches: tuple[Segment, ...]

    def __repr__(self) -> str:
        return repr(CandidateSplits([self]))


class CandidateSplits(list[CandidateSplit]):
    """A node's candidate splits, best first. It prints as a table."""

    def __repr__(self) -> str:
        rows = [["attribute", "gain", "branch", "rows", ""]]
        for candidate in self:
            titles = [visible(candidate.attribute), f"{candidate.gain:.1%}"]
            for branch in candidate.branches:
                rows.append([*titles, branch.rule, format_weight(branch.rows), branch.summary])
                titles = ["", ""]
        return _table(rows, left=(0, 2, 4)) if self else "no column divides these rows"


@dataclass(frozen=True)
class Node(Segment):
    """A node of the tree. Its `rule` is that of the whole path."""

    path: Path
    branch: str  # The test of the last branch on that path. Empty at the root.
    leaf: int | None  # The number by which pictures and predictions know a leaf.
    answer: Any  # Its class or number, as `Model.predict` gives it.
    is_fixed: bool
    note: str
    children: tuple[Path, ...]


def format_nodes(tree: Tree, nodes: Sequence[Node]) -> str:
    """Lay out all of a tree's nodes as a table, with the paths that name them."""
    rows = [["node", "", "rows", "", "answer", ""]]
    for number, node in enumerate(nodes):
        test = "  " * len(node.path) + (node.branch or visible(tree.attributes[tree.target].name))
        answer = rules.format_decision(tree, number) if node.leaf else ""
        answer += " (fixed)" if node.is_fixed else ""
        note = f"# {' '.join(node.note.split())}" if node.note else ""
        rows.append([str(node.path), test, format_weight(node.rows), node.summary, answer, note])
    return f"{_table(rows, left=(0, 1, 3, 4, 5))}\n\n{rules.format_size(tree)}"


def _table(rows: list[list[str]], left: tuple[int, ...]) -> str:
    return "\n".join(first_lines(format_table(rows, left).split("\n"), _MOST_LINES))


def view_node(tree: Tree, number: int, path: Path, classes: Sequence[Any]) -> Node:
    """Describe a node of a finished tree. `classes` are the model's."""
    rows, decision = float(tree.weights[number]), tree.decisions[number].item()
    rates = (tree.counts[number] / rows).tolist() if rows and classes else []
    return Node(
        rule=rules.format_rule(tree, number),
        rows=rows,
        rates=dict(zip(tree.classes, rates, strict=False)),
        mean=float(tree.means[number]) if rows and not classes else None,
        path=path,
        branch=rules.format_branch(tree, number) if path else "",
        leaf=int(tree.leaf_numbers[number]) or None,
        answer=classes[decision] if classes else decision,
        is_fixed=number in tree.fixed,
        note=tree.notes.get(number, "") if path else tree.about.note,
        children=tuple((*path, branch) for branch in range(len(tree.children[number]))),
    )


def observe(tree: Tree, node: int, records: RecordSource) -> Segment:
    """Describe the labelled records that reach a node, in whole or part, when predicted."""
    splits = {child: tree.splits[tree.parents[child]] for child in tree.path(node)}
    tested = sorted({split.attribute for split in splits.values()})
    reader = RecordReader(tree.attributes, tree.target, tested, False, tree.tested_for_presence)
    classes, targets, weights = tree.classes, [np.empty(0)], [np.empty(0)]
    for data in (batch.data for batch in reader.read_labelled(records, ReadOptions(), None)):
        here = data.weights * data.known(tree.target)
        for child, split in splits.items():
            branches = split.branches(data.array(split.attribute))
            is_taken = branches == tree.children[tree.parents[child]].index(child)
            here = here * np.where(branches == NO_BRANCH, tree.shares[child], is_taken)
        classes = data.attributes[tree.target].values  # Records may bring further ones.
        targets.append(data.array(tree.target)[here > 0])
        weights.append(here[here > 0])
    target, weight = np.concatenate(targets), np.concatenate(weights)
    rule = rules.format_rule(tree, node)
    if not (rows := float(weight.sum())):
        return Segment(rule, 0.0, {}, None)
    if not classes:
        return Segment(rule, rows, {}, float(np.average(target, weights=weight)))
    rates = np.bincount(target.astype(np.intp), weight, len(classes)) / rows
    return Segment(rule, rows, dict(zip(classes, rates.tolist(), strict=True)), None)


class SplitViewer:
    """Describes splits that the tree need not have."""

    def __init__(self, grower: Grower, any_tree: Tree) -> None:
        data, self._target = grower.training.data, grower.observed_target
        self._attributes, self._classes = data.attributes, any_tree.classes
        self._counter = RowCounter(data, self._target)
        # Conditions are worded for a tree, and a finished one has dropped its untested labels.
        self._wording = replace(any_tree, attributes=data.attributes)

    def candidate(self, place: Place, split: Split) -> CandidateSplit:
        attribute = self._attributes[split.attribute]
        branches = self._counter.by_branch(place, split)
        nodes = np.vstack([branches.sum(axis=0), branches])
        losses = (
            log_losses(nodes) if self._classes else Moments.of(self._target, nodes).squared_errors
        )
        before, *after = losses.tolist()
        segments = []
        for branch, condition in enumerate(self._conditions(place, split)):
            rule = rules.format_condition(self._wording, condition)
            if branch == split.default and not isinstance(condition, Known):
                rule += " (or missing)"
            segments.append(Segment(rule, *self._figures(branches[branch])))
        gain = max(0.0, 1 - sum(after) / before) if before else 0.0
        at = write_split(attribute, split)
        return CandidateSplit(attribute.name, at, split.default, gain, tuple(segments))

    def _conditions(self, place: Place, split: Split) -> Iterator[Condition]:
        """Yield the condition of each branch, naming only the labels that occur here."""
        if isinstance(split, SubsetSplit) and not self._attributes[split.attribute].ordered:
            by_label, _ = self._counter.by_bin(place, split.attribute)
            split = split.with_occurring(set(np.flatnonzero(by_label.any(axis=1)).tolist()))
        yield from split.conditions

    def profile(self, place: Place, index: int) -> Profile:
        """Return the bins of a column that hold rows, in order, and the missing values last."""
        labels, ends = self._attributes[index].values, np.empty(0)
        if not labels:
            ends = self._counter.edges(place, index, _MOST_RANGES - 1)
        by_bin, missing = self._counter.by_bin(place, index, ends)
        bins, limits = Profile(), [None, *ends.tolist(), None]
        for position in np.flatnonzero(by_bin.any(axis=1)).tolist():
            figures = self._figures(by_bin[position])
            if labels:
                rule = rules.format_condition(self._wording, Subset(index, (position,)))
                bins.append(Bin(rule, *figures, label=labels[position]))
            else:
                low, high = limits[position : position + 2]
                bins.append(Bin(self._word_range(index, low, high), *figures, low=low, high=high))
        if missing.any():
            rule = rules.format_condition(self._wording, Known(index, False))
            bins.append(Bin(rule, *self._figures(missing)))
        return bins

    def _word_range(self, index: int, low: float | None, high: float | None) -> str:
        lower = None if low is None else Bound(">", low)
        upper = None if high is None else Bound("<=", high)
        condition = Interval(index, lower, upper) if lower or upper else Known(index, True)
        return rules.format_condition(self._wording, condition)

    def _figures(self, statistics: Array) -> tuple[float, dict[str, float], float | None]:
        """Return the `rows`, `rates` and `mean` of a `Segment`."""
        moments, target = Moments.of(self._target, statistics[None]), self._target
        rows, means = float(moments.weights[0]), moments.means[0].tolist()
        if not rows:
            return rows, {}, None
        if isinstance(target, NumberTarget):
            return rows, {}, target.centre + target.scale * means[0]
        return rows, dict(zip(self._classes, means, strict=True)), None
