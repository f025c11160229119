"""Explaining the learner's choice at one node, or at every node of a build.

The candidate splits and the choice among them come from the learner itself, through a `Grower`.
This module adds the textbook's figures for each split, and puts the reasons into words.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.analyse.gains.report import AttributeGain, BranchSummary, Decision, Gains
from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Dataset, SparseColumn
from treexml.data.entropy import weighted_entropy
from treexml.data.labels import TextMatcher
from treexml.data.roles import Training
from treexml.errors import DataError, OptionError, listing, option, quoted
from treexml.learn.c45 import (
    KEPT,
    MADE_LEAF,
    RAISED,
    PruningStep,
    collapse,
    features_in_mean,
    mean_gain,
    min_side,
    prune,
    training_errors,
)
from treexml.learn.compact.pruning import fit_compact
from treexml.learn.draft import decode_split
from treexml.learn.engine.arrays import EQUAL
from treexml.learn.engine.nodes import Nodes, generations
from treexml.learn.engine.splitter import BELOW_MEAN_GAIN, NO_NET_GAIN, NO_SPLIT
from treexml.learn.engine.targets import SUM, WEIGHT, NumberTarget, squared_error
from treexml.learn.grower import Candidate, Grower, GrowingNode, sum_groups
from treexml.learn.settings import STEERING, Settings
from treexml.text_table import format_score, format_weight
from treexml.tree import NO_BRANCH, ROOT, KnownSplit, Split, ThresholdSplit, rules
from treexml.tree.routing import Rows, divide, divide_by_split

_TRACED_SPLITS = limits.Limit(1_000, "splits in a trace", "trace the top with {max_depth}")
_ACTIONS = {KEPT: "kept", MADE_LEAF: "made a leaf", RAISED: "replaced by its heaviest branch"}
_COMPARISONS = {
    "<=": np.less_equal,
    ">=": np.greater_equal,
    "<": np.less,
    ">": np.greater,
    "=": np.equal,
}
_NOT_WORTH_IT = "no split pays its price"
_LIMITED_SUM = -1  # A number's statistics end with the sum in which wild values are limited.


class _Position(NamedTuple):
    """A node's rows, and how they got there."""

    rows: Rows
    path: tuple[str, ...]  # The tests, in words.
    tested: frozenset[int]  # The attributes of those tests.


def explain(training: Training, settings: Settings, where: Sequence[str], trace: bool) -> Gains:
    """Explain the node that the conditions in `where` lead to or, with `trace`, every node."""
    for name in ("cost", "cost_matrix", "max_leaves", *STEERING):
        if getattr(settings, name):
            raise OptionError(f"gains explains a tree built without {option(name)}; leave it out")
    if where and trace:
        raise OptionError(f"a trace has every node, so leave out {option('where')}")
    grower = Grower(training, settings)
    position = _follow_conditions(grower.training.data, grower.root.rows, where)
    return _trace(grower, position) if trace else _explain_node(grower, position)


def _follow_conditions(data: Dataset, rows: Rows, conditions: Sequence[str]) -> _Position:
    """Treat each condition as a binary split, so that a row with a missing value counts in part."""
    tested = set()
    for condition in conditions:
        index, meets = _parse_condition(data, condition)
        if not meets[rows.indices].any():
            message = f"no row is left by {quoted(condition)}; loosen the conditions"
            raise DataError(message, data.source, data.attributes[index].line)
        branches = np.where(data.known(index), ~meets, NO_BRANCH)
        rows, _ = divide(rows, branches[rows.indices], 2)
        tested.add(index)
    return _Position(rows, tuple(conditions), frozenset(tested))


def _parse_condition(data: Dataset, condition: str) -> tuple[int, Array]:
    """Return the attribute that a condition such as ``age<=30`` tests, and which rows meet it."""
    # Names and values may hold these signs too, so take the first that follows a column's name.
    signs = list(re.finditer("<=|>=|<|>|=", condition))
    if not signs:
        raise OptionError(f"write {quoted(condition)} as NAME=VALUE, NAME<=NUMBER or NAME>NUMBER")
    sign = next((s for s in signs if data.find(condition[: s.start()]) is not None), signs[0])
    index, text = data.index(condition[: sign.start()]), condition[sign.end() :]
    attribute, array = data.attributes[index], data.array(index)
    if attribute.is_coded:
        if sign[0] == "=" and (code := TextMatcher(attribute.values).find(text)) is not None:
            return index, array == code
        values = listing(attribute.values)
        raise data.error(
            f"{quoted(condition)} must be {attribute.name}= and one of: {values}", index
        )
    try:
        value = attribute.parse(text)
    except ValueError as error:
        raise data.error(f"in {quoted(condition)}, {quoted(text)} {error}", index) from None
    return index, _COMPARISONS[sign[0]](array, value)


def _explain_node(
    grower: Grower, position: _Position, is_traced: bool = False, grown: Split | None = None
) -> Gains:
    """Rate each attribute on the node's own rows, and say what the learner does.

    In a trace, `grown` is the split that the tree has here, and a node that must stop is not rated.
    It can differ from the best split of the node's own rows, because compact also uses priors.
    """
    data, algorithm = grower.training.data, str(grower.settings.algorithm)
    figures = _NodeFigures(grower, position.rows)
    target = data.attributes[grower.training.target].name
    summary = figures.summarise(" and ".join(position.path), figures.statistics)
    stop = _reason_to_stop(grower, figures, len(position.path))
    if stop and is_traced:
        return Gains(
            target, algorithm, summary, (), None, None, f"{algorithm} makes a leaf: {stop}."
        )

    node = GrowingNode(position.rows)
    candidates = sorted(grower.candidates(node), key=lambda candidate: candidate.attribute)
    split = next((candidate.split for candidate in candidates if candidate.is_chosen), None)
    reason, mean = _reason_for_choice(grower, node, split is not None)
    rated = {c.attribute: _rate_candidate(grower.settings, figures, c, mean) for c in candidates}
    if stop:
        split, reason = None, stop
    elif is_traced and grown != split:
        split, reason = grown, "the evidence of the nodes above decides"
        if split:
            rated[split.attribute] = figures.rate(split.attribute, split)

    chosen, verdict = None, f"{algorithm} makes a leaf: {reason}."
    if split:
        winner = rated[split.attribute] = rated[split.attribute]._replace(remark="chosen")
        chosen, verdict = winner.name, f"{algorithm} splits on {winner.split}: {reason}."
    # A nominal attribute that the path has used up is not worth a line.
    shown = tuple(
        gain
        for index, gain in rated.items()
        if not (
            data.attributes[index].is_coded and index in position.tested and len(gain.branches) < 2
        )
    )
    return Gains(target, algorithm, summary, shown, mean, chosen, verdict)


def _reason_to_stop(grower: Grower, figures: "_NodeFigures", depth: int) -> str:
    if not figures.weight:
        return "no row comes here"
    if not grower.table.target.is_impure(figures.statistics):
        return "all rows agree"
    if figures.weight < grower.stopping.min_weight - EQUAL:
        return f"a split needs a weight of {format_weight(grower.stopping.min_weight)}"
    if depth >= grower.stopping.max_depth:
        return "the tree may be no deeper"
    return ""


def _reason_for_choice(
    grower: Grower, node: GrowingNode, has_winner: bool
) -> tuple[str, float | None]:
    """Return the reason in words, and c45's mean gain."""
    if grower.settings.algorithm == "id3":
        return "the highest gain" if has_winner else "no attribute parts the rows", None
    if grower.settings.algorithm == "compact":
        return "the best once each split has paid its price" if has_winner else _NOT_WORTH_IT, None
    (rated, _), in_mean = grower.rate(node), features_in_mean(grower.table)
    mean = float(mean_gain(rated.status, rated.gain, in_mean))
    competes = rated.status > NO_NET_GAIN
    if mean == math.inf:
        if competes.any():
            return "all candidates have very many values", None
        return "there is no candidate", None
    if not has_winner:
        return "no candidate gains anything", mean
    reason = (
        f"the highest gain ratio among the candidates of at least mean gain, {format_score(mean)}"
    )
    if competes[~in_mean].any():
        reason += " (without those of very many values)"
    return reason, mean


def _rate_candidate(
    settings: Settings, figures: "_NodeFigures", candidate: Candidate, mean: float | None
) -> AttributeGain:
    """Return a candidate's figures, with the reason if the learner has ruled it out."""
    penalty = candidate.penalty if settings.algorithm == "c45" else 0.0
    remark = ""
    if candidate.status == NO_SPLIT:
        remark = _reason_for_no_split(settings, figures, candidate.attribute)
    elif candidate.status == NO_NET_GAIN:
        remark = "does not pay its price" if penalty else "no gain"
    elif candidate.status == BELOW_MEAN_GAIN and mean is not None:
        remark = "below the mean gain"
    return figures.rate(candidate.attribute, candidate.split, penalty)._replace(remark=remark)


def _reason_for_no_split(settings: Settings, figures: "_NodeFigures", index: int) -> str:
    if settings.algorithm == "compact":
        return _NOT_WORTH_IT
    values, counts = figures.by_value(index)
    if len(values) < 2:
        return "no split"
    least = settings.leaf_weight
    if settings.algorithm == "c45" and not figures.data.attributes[index].is_coded:
        least = min_side(least, counts.sum(), counts.shape[1])
    return f"no two branches of {format_weight(least)} rows"


class _NodeFigures:
    """The textbook's figures for any split of one node's rows."""

    def __init__(self, grower: Grower, rows: Rows) -> None:
        self.data, self._target = grower.training.data, grower.observed_target
        self._limited = grower.table.target
        self._classes = self.data.attributes[grower.training.target].values
        self._is_binary = grower.settings.algorithm == "compact" or grower.settings.c45.binary
        self._weights = np.zeros(len(self.data))  # By row of the data: how much of it is here.
        self._weights[rows.indices] = rows.weights
        self._rows = np.flatnonzero(self._weights)
        self.weight = float(self._weights.sum())
        self.statistics = self._sum_groups(self._rows, np.zeros_like(self._rows), 1)[0]

    def summarise(self, test: str, statistics: Array) -> BranchSummary:
        target, weight = self._target, float(self._weight_of(statistics))
        if isinstance(target, NumberTarget):
            mean = target.centre + target.scale * float(statistics[SUM]) / weight
            variance = target.scale * target.scale * max(squared_error(statistics), 0) / weight
            shift = float(statistics[_LIMITED_SUM] - statistics[SUM]) / weight
            answer = mean + target.scale * shift if abs(shift) > EQUAL else None
            return BranchSummary(test, weight, mean=mean, variance=variance, answer=answer)
        counts = dict(zip(self._classes, statistics.tolist(), strict=True))
        return BranchSummary(
            test, weight, counts, float(weighted_entropy(statistics)) / (weight or 1)
        )

    def by_value(self, index: int) -> tuple[Array, Array]:
        """Return an attribute's known values here, ascending, and the statistics of each."""
        column = self.data.columns[index]
        if isinstance(column, SparseColumn):
            is_here = self._weights[column.rows] > 0
            rows, cells = column.rows[is_here], column.values[is_here]
        else:
            rows, cells = self._rows, column[self._rows]
        # One more zero stands for the cells that a sparse column omits.
        values, groups = np.unique(np.append(cells, 0), return_inverse=True)
        statistics = self._sum_groups(rows, groups[:-1], len(values))
        omitted = self.statistics - statistics.sum(axis=0)
        if len(rows) < len(self._rows) and self._weight_of(omitted) > EQUAL:
            statistics[groups[-1]] += omitted
        is_known = values != MISSING if self.data.attributes[index].is_coded else ~np.isnan(values)
        is_held = is_known & (self._weight_of(statistics) > 0)
        return values[is_held], statistics[is_held]

    def rate(self, index: int, split: Split | None, penalty: float = 0.0) -> AttributeGain:
        """Work out the figures of a split. `penalty` is per unit of the node's weight.

        Without a split, a nominal attribute is shown with a branch per value, and a number uncut.
        """
        attribute = self.data.attributes[index]
        shown = split or (
            decode_split(index, len(attribute.values), 0, b"", NO_BRANCH)
            if attribute.is_coded
            else None
        )
        branches, statistics = self._by_branch(index, shown)
        sizes = self._weight_of(statistics)
        known = float(sizes.sum())

        conditional = split_information = ratio = None
        if isinstance(target := self._target, NumberTarget):
            removed = squared_error(statistics.sum(axis=0)) - sum(map(squared_error, statistics))
            gain = max(0.0, removed) * target.scale * target.scale
        else:
            remaining = float(weighted_entropy(statistics).sum())
            gain = max(0.0, float(weighted_entropy(statistics.sum(axis=0))) - remaining)
            bits = max(0.0, float(weighted_entropy(np.append(sizes, self.weight - known))))
            conditional, split_information = remaining / (known or 1), bits / self.weight
            ratio = max(0.0, gain - penalty * self.weight) / bits if bits > EQUAL else 0.0

        threshold, in_words = None, attribute.name
        if isinstance(split, ThresholdSplit):
            threshold = rules.format_threshold(attribute, split.threshold)
        if split and (threshold or self._is_binary or isinstance(split, KnownSplit)):
            in_words = _describe_branch(attribute, split, 0)
        summaries = (
            self.summarise(_describe_branch(attribute, shown, branch), branch_statistics)
            for branch, branch_statistics in zip(branches.tolist(), statistics, strict=True)
            if shown
        )
        return AttributeGain(
            name=attribute.name,
            conditional_entropy=conditional,
            gain=gain / self.weight,
            split_information=split_information,
            gain_ratio=ratio,
            threshold=threshold,
            known=1.0 if self.weight - known < EQUAL else known / self.weight,
            price=penalty,
            remark="",
            split=in_words,
            branches=tuple(summaries),
        )

    def _by_branch(self, index: int, split: Split | None) -> tuple[Array, Array]:
        """Return the branches that hold rows, and their statistics without the shared rows."""
        values, by_value = self.by_value(index)
        if isinstance(split, KnownSplit):
            known = by_value.sum(axis=0)
            return np.arange(2), np.array([known, self.statistics - known])
        branch_of_value = split.branches(values) if split else np.zeros(len(values), np.intp)
        branches, groups = np.unique(branch_of_value, return_inverse=True)
        statistics = np.zeros((len(branches), len(self.statistics)))
        np.add.at(statistics, groups, by_value)
        if split and split.default is not None:
            statistics[branches == split.default] += self.statistics - statistics.sum(axis=0)
        return branches, statistics

    def _sum_groups(self, rows: Array, groups: Array, n_groups: int) -> Array:
        """Return float64 [n_groups, n_statistics], where `groups` has the group of each row."""
        weights, target, limited = self._weights[rows], self._target, self._limited
        statistics = sum_groups(target, Rows(rows, weights), groups, n_groups)
        if not isinstance(target, NumberTarget) or not isinstance(limited, NumberTarget):
            return statistics
        offsets = limited.centre - target.centre + limited.scale * limited.values[rows]
        sums = np.bincount(groups, weights * offsets / target.scale, n_groups)
        return np.column_stack([statistics, sums])

    def _weight_of(self, statistics: Array) -> Array:
        is_number = isinstance(self._target, NumberTarget)
        return statistics[..., WEIGHT] if is_number else statistics.sum(axis=-1)


def _describe_branch(attribute: Attribute, split: Split, branch: int) -> str:
    if isinstance(split, KnownSplit):
        return f"{attribute.name} is {'missing' if branch else 'known'}"
    if isinstance(split, ThresholdSplit):
        sign = ">" if branch else "<="
        test = f"{attribute.name} {sign} {rules.format_threshold(attribute, split.threshold)}"
    else:
        codes = split.groups[branch]
        group = listing(attribute.values[code] for code in codes)
        test = (
            f"{attribute.name} = {group}" if len(codes) == 1 else f"{attribute.name} in {{{group}}}"
        )
    return f"{test} (or missing)" if branch == split.default else test


def _trace(grower: Grower, root: _Position) -> Gains:
    """Explain every node of the tree as grown, in document order, and then its pruning."""
    data, nodes = grower.training.data, grower.grow(grower.root)
    _TRACED_SPLITS.check(int(np.count_nonzero(nodes.n_children)), data.source)
    inner_nodes = grower.draft(nodes).inner_nodes
    explained: list[Gains] = []
    numbers: dict[int, int] = {}  # By node of `nodes`: the number that the reader sees.
    waiting = [(ROOT, root)]
    while waiting:
        node, position = waiting.pop()
        split, children = inner_nodes.get(node, (None, ()))
        explained.append(_explain_node(grower, position, is_traced=True, grown=split))
        numbers[node] = len(explained)
        if split:
            waiting += reversed(
                list(zip(children, _child_positions(data, position, split), strict=True))
            )
    pruning = tuple(d._replace(node=numbers[d.node]) for d in _explain_pruning(grower, nodes))
    return replace(explained[0], is_trace=True, below=tuple(explained[1:]), pruning=pruning)


def _child_positions(data: Dataset, parent: _Position, split: Split) -> Iterator[_Position]:
    attribute, tested = data.attributes[split.attribute], parent.tested | {split.attribute}
    for branch, rows in enumerate(divide_by_split(parent.rows, split, data.array(split.attribute))):
        yield _Position(rows, (*parent.path, _describe_branch(attribute, split, branch)), tested)


def _explain_pruning(grower: Grower, nodes: Nodes) -> Iterator[Decision]:
    """Yield the decisions in the order in which they are made. This may prune `nodes`."""
    settings = grower.settings
    if settings.algorithm == "compact" and settings.prune:
        yield from _compare_with_pruned(nodes, fit_compact(grower)[0])
    if settings.algorithm == "c45" and settings.c45.collapse:
        yield from _explain_collapse(nodes)
    if settings.algorithm == "c45" and settings.c45.prune:
        steps = prune(grower.table, nodes, grower.root.rows, settings.c45, explains=True)
        yield from map(_explain_step, steps)


def _explain_collapse(nodes: Nodes) -> Iterator[Decision]:
    was_split = nodes.n_children > 0
    as_leaf, as_grown = training_errors(nodes)
    collapse(nodes)
    below_root = [child for children, _ in generations(nodes) for child in children.tolist()]
    for node in [ROOT, *below_root]:
        if was_split[node] and not nodes.n_children[node]:
            errors = {"subtree": float(as_grown[node]), "leaf": float(as_leaf[node])}
            yield Decision(
                node, _ACTIONS[MADE_LEAF], f"training errors are {_list_errors(errors)}", errors
            )


def _explain_step(step: PruningStep) -> Decision:
    errors = {"subtree": step.as_subtree, "leaf": step.as_leaf}
    if step.as_branch < math.inf:
        errors["branch"] = step.as_branch
    reason = f"estimated errors are {_list_errors(errors)}"
    return Decision(step.node, _ACTIONS[step.action], reason, errors)


def _list_errors(errors: Mapping[str, float]) -> str:
    return ", ".join(f"{format_score(value, 2)} as a {form}" for form, value in errors.items())


def _compare_with_pruned(grown: Nodes, pruned: Nodes) -> Iterator[Decision]:
    """Yield what pruning did. The trees have the same splits, but may number nodes differently."""
    waiting = [(ROOT, ROOT)]
    while waiting:
        node, twin = waiting.pop()
        if pruned.n_children[twin]:
            yield Decision(
                node, _ACTIONS[KEPT], "its subtree saves more loss than its leaves cost", {}
            )
            first, first_twin = int(grown.first_child[node]), int(pruned.first_child[twin])
            waiting += [
                (first + b, first_twin + b) for b in reversed(range(grown.n_children[node]))
            ]
        elif grown.n_children[node]:
            yield Decision(
                node, _ACTIONS[MADE_LEAF], "its subtree saves less loss than its leaves cost", {}
            )
