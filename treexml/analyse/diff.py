"""What changed between two trees, and which rows that affects.

`find_changes` walks the trees side by side, and ignores the order of branches and the counts.
`compare_answers` counts the rows whose answer differs. `Difference` is the report on both.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.labels import TextMatcher
from treexml.data.notation import format_number
from treexml.errors import counted, first_lines, listing, printable, visible
from treexml.tree import (
    NO_NODE,
    ROOT,
    TIE,
    Classes,
    Condition,
    KnownSplit,
    Split,
    Subset,
    SubsetSplit,
    ThresholdSplit,
    Tree,
    rules,
)
from treexml.tree.outcomes import default_costs
from treexml.tree.rules import Requirements, add_requirement

_WHOLE_TREE = "The whole tree"
_MAX_CHANGES_SHOWN, _MAX_FLOWS_SHOWN = 50, 20
_RELATIVE_TOLERANCE = 1e-14
_ABSENT_CLASS = -1


class Change(NamedTuple):
    """One difference between the trees, in words."""

    kind: Literal["target", "costs", "missing", "test", "threshold", "branch", "answer", "header"]
    where: str
    old: str
    new: str


# The changes at one pair of nodes, each as its kind, its old text and its new text.
_NodeChanges = list[tuple[Literal["missing", "test", "threshold", "branch", "answer"], str, str]]


class _NodePair(NamedTuple):
    """A node of each tree that the same records reach."""

    old: int
    new: int
    requirements: Requirements  # What a record needs to get here, over the new tree's attributes.


def match_spelling(tree: Tree, other: Tree) -> Tree:
    """Return `tree` with its names and labels spelt as `other` spells them.

    They are matched as loosely as a record's are, so that "Sunny" for "sunny" is not a change.
    """
    names, attributes = TextMatcher(a.name for a in other.attributes), list(tree.attributes)
    for index, attribute in enumerate(tree.attributes):
        other_index = other.target if index == tree.target else names.find(attribute.name)
        if other_index is not None:
            match = other.attributes[other_index]
            name = attribute.name if index == tree.target else match.name
            labels = _match_labels(attribute.values, match.values)
            attributes[index] = replace(attribute, name=name, values=labels)
    return replace(tree, attributes=tuple(attributes))


def _match_labels(labels: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    """Respell each label that matches one of `others`, unless two would then be the same."""
    codes = map(TextMatcher(others).find, labels)
    respelt = tuple(
        label if code is None else others[code] for label, code in zip(labels, codes, strict=True)
    )
    return respelt if len(set(respelt)) == len(labels) else labels


def find_changes(old: Tree, new: Tree) -> Iterator[Change]:
    """Yield the changes in the header, and then those at each node that a record can reach."""
    yield from _header_changes(old, new)
    waiting = [_NodePair(ROOT, ROOT, {})]
    while waiting:
        pair = waiting.pop()
        changes, below = _compare_nodes(old, new, pair)
        for kind, before, after in changes:
            where = "At the root"
            if pair.requirements:
                where = f"Where {rules.format_requirements(new, pair.requirements)}"
            yield Change(kind, where, before, after)
        waiting += [
            child
            for child in reversed(below)
            if not any(requirement.is_impossible for requirement in child.requirements.values())
        ]


def _header_changes(old: Tree, new: Tree) -> Iterator[Change]:
    targets = [tree.attributes[tree.target].name for tree in (old, new)]
    if targets[0] != targets[1] and not (old.bare or new.bare):  # A bare tree names no target.
        yield Change("target", _WHOLE_TREE, *(f"predicts {name}" for name in targets))
    if old.missing != new.missing:
        yield Change("missing", _WHOLE_TREE, *(f"missing values {t.missing}" for t in (old, new)))
    if _costs(old) != _costs(new):
        before, after = (f"costs: {listing(sorted(_costs(tree)))}" for tree in (old, new))
        yield Change("costs", _WHOLE_TREE, before, after)
    has_headers = not (old.bare or new.bare)
    common = set(old.classes) & set(new.classes)
    orders = [[label for label in tree.classes if label in common] for tree in (old, new)]
    if has_headers and orders[0] != orders[1]:
        before, after = (f"a tie goes to the first of {listing(order)}" for order in orders)
        yield Change("header", _WHOLE_TREE, before, after)
    old_tested = {old.attributes[index].name: index for index in old.tested}
    for index in (*new.tested, new.target):
        is_target, name = index == new.target, new.attributes[index].name
        if (old_index := old.target if is_target else old_tested.get(name)) is None:
            continue
        was = _reading_rules(old.attributes[old_index], is_target, has_headers)
        now = _reading_rules(new.attributes[index], is_target, has_headers)
        for before, after in zip(was, now, strict=True):
            if before != after:
                yield Change("header", f"The column {visible(name)}", before, after)


def _reading_rules(attribute: Attribute, is_target: bool, has_headers: bool) -> list[str]:
    """Describe what a header says about a column's cells, as far as it can change an answer."""
    phrases = [f"unit: {attribute.unit or 'none'}"]
    if not is_target:
        marks = ", ".join(map(visible, sorted(set(attribute.missing_marks))))
        phrases.append(f"missing marks: {marks or 'none'}")
    if has_headers and is_target:
        phrases.append(f"labels: {attribute.label_type or 'text'}")
    elif has_headers:
        phrases.append(f"notation: {attribute.notation or 'not stated'}")
        phrases.append(f"two-digit years: from {attribute.first_two_digit_year}")
    return phrases


def _costs(tree: Tree) -> set[str]:
    """Describe each cost that differs from the default."""
    if not isinstance(tree.outcome, Classes) or (costs := tree.outcome.costs) is None:
        return set()
    return {
        f"{tree.classes[actual]} as {tree.classes[predicted]} {costs[actual, predicted]:.10g}"
        for actual, predicted in np.argwhere(costs != default_costs(len(costs)))
    }


def _compare_nodes(old: Tree, new: Tree, pair: _NodePair) -> tuple[_NodeChanges, list[_NodePair]]:
    """Return what differs between two nodes, and the pairs of their children to compare next."""
    if pair.old not in old.splits and pair.new not in new.splits:
        return _answer_change(old, new, pair), []
    if _tested_attribute(old, pair.old) != _tested_attribute(new, pair.new):
        return [("test", _describe_node(old, pair.old), _describe_node(new, pair.new))], []
    changes: _NodeChanges = []
    before, after = old.splits[pair.old], new.splits[pair.new]
    if isinstance(before, SubsetSplit) or isinstance(after, SubsetSplit):
        changes, matches = _pair_by_label(old, new, pair)
    else:
        children = zip(old.children[pair.old], new.children[pair.new], strict=True)
        matches = dict(zip(children, after.conditions, strict=True))
    if _threshold(before) != _threshold(after):
        tests = (
            rules.format_condition(old, before.conditions[0]),
            rules.format_condition(new, after.conditions[0]),
        )
        changes.append(("threshold", *tests))
    # The pairs of children to which both trees send a missing value.
    defaults = {(a, b) for a, b in matches if a in old.defaults and b in new.defaults}
    if not defaults and (before.default is not None or after.default is not None):
        changes.append(
            ("missing", _describe_default(old, pair.old), _describe_default(new, pair.new))
        )
    return changes, [
        _NodePair(*nodes, add_requirement(pair.requirements, condition, nodes in defaults))
        for nodes, condition in matches.items()
    ]


def _threshold(split: Split) -> float | None:
    return split.highest_low if isinstance(split, ThresholdSplit) else None


def _answer_change(old: Tree, new: Tree, pair: _NodePair) -> _NodeChanges:
    before, after = _describe_node(old, pair.old), _describe_node(new, pair.new)
    is_same = before == after
    if not old.classes:  # Compare the numbers themselves, whatever their unit and decimals.
        is_same = old.decisions[pair.old] == new.decisions[pair.new] or is_same
    if not is_same or (pair.old in old.fixed) != (pair.new in new.fixed):
        return [("answer", before, after)]
    # Probabilities that only follow from the counts are ignored, as the counts are. Those that a
    # leaf states are part of its answer.
    stated = np.concatenate([old.leaf_answers[pair.old], new.leaf_answers[pair.new]])
    if old.bare or new.bare or np.isnan(stated).all() or not (old.classes and new.classes):
        return []
    was, now = _probabilities(old, pair.old), _probabilities(new, pair.new)
    if all(abs(was.get(label, 0) - now.get(label, 0)) <= TIE for label in was.keys() | now.keys()):
        return []
    return [("answer", _describe_answer(before, was), _describe_answer(after, now))]


def _describe_answer(decision: str, probabilities: dict[str, float]) -> str:
    texts = (f"{label} {format_number(round(p, 6))}" for label, p in probabilities.items())
    return f"{decision} ({listing(texts)})"


def _probabilities(tree: Tree, node: int) -> dict[str, float]:
    return dict(zip(tree.classes, tree.answers[node].tolist(), strict=True))


def _tested_attribute(tree: Tree, node: int) -> tuple[str, str] | None:
    """Return the attribute that a node tests and the kind of test, or None for a leaf."""
    if node not in tree.splits:
        return None
    attribute = tree.attributes[tree.splits[node].attribute]
    return attribute.name, "known" if isinstance(tree.splits[node], KnownSplit) else attribute.kind


def _describe_node(tree: Tree, node: int) -> str:
    if node not in tree.splits:
        return rules.format_decision(tree, node) + (" (fixed)" if node in tree.fixed else "")
    first_test = rules.format_condition(tree, tree.splits[node].conditions[0])
    return f"asks whether {first_test} ({counted(tree.n_leaves_below[node], 'leaf', 'leaves')})"


def _describe_default(tree: Tree, node: int) -> str:
    split = tree.splits[node]
    if split.default is None:
        return f"missing values {tree.missing}"
    return f"missing values go with {rules.format_condition(tree, split.conditions[split.default])}"


def _pair_by_label(
    old: Tree, new: Tree, pair: _NodePair
) -> tuple[_NodeChanges, dict[tuple[int, int], Condition]]:
    """Pair the children of two nominal splits label by label, so that regrouping is no change.

    Return the changes, and for each pair of children the condition that leads to both.
    """
    before, after = _children_by_label(old, pair.old), _children_by_label(new, pair.new)
    index = new.splits[pair.new].attribute
    values, groups = new.attributes[index].values, defaultdict(list)
    for code, label in enumerate(values):
        if label in before and label in after:
            groups[before[label], after[label]].append(code)
    changes: _NodeChanges = []
    if before.keys() != after.keys():
        name = visible(new.attributes[index].name)
        lost, gained = sorted(before.keys() - after.keys()), sorted(after.keys() - before.keys())
        was, now = (f"values of {name} that only it has: {listing(v)}" for v in (lost, gained))
        changes.append(("branch", was, now))
    return changes, {children: Subset(index, tuple(codes)) for children, codes in groups.items()}


def _children_by_label(tree: Tree, node: int) -> dict[str, int]:
    split = tree.splits[node]
    assert isinstance(split, SubsetSplit)
    values = tree.attributes[split.attribute].values
    return {values[code]: tree.children[node][branch] for code, branch in split.routes.items()}


class TreeAnswers(NamedTuple):
    """One tree's answers for some records."""

    tree: Tree
    ends: Array  # For each record, the node at which it ends, or NO_NODE if it is shared.
    decisions: Array  # For each record, the predicted class code or number.

    def format_decision(self, decision: Any) -> str:
        if self.tree.classes:
            return visible(self.tree.classes[decision])
        return rules.format_prediction(self.tree, decision)

    def rule(self, end: int) -> str:
        if end == NO_NODE:
            return "several leaves, as a value is missing"
        return rules.format_rule(self.tree, end)


class Flow(NamedTuple):
    """The rows that moved from one old rule and answer to one new rule and answer."""

    rows: int
    old_answer: str
    new_answer: str
    old_rule: str
    new_rule: str


@dataclass(frozen=True, repr=False)
class Difference:
    """What changed between two trees. It prints as a list of the changes.

    `rows`, `changed_rows` and `flows` are set only if the trees were compared on data.
    """

    changes: tuple[Change, ...]
    rows: int | None = None
    changed_rows: int | None = None
    flows: tuple[Flow, ...] = ()  # The largest first.

    @property
    def same(self) -> bool:
        return not self.changes

    def to_dict(self) -> dict[str, Any]:
        return {
            "same": self.same,
            "changes": [change._asdict() for change in self.changes],
            "rows": self.rows,
            "changed_rows": self.changed_rows,
            "flows": [flow._asdict() for flow in self.flows],
        }

    def __repr__(self) -> str:
        blocks = [counted(len(self.changes), "change")]
        if self.same:
            blocks = ["The trees have the same tests and answers"]
        changes = [_format_change(change.where, change.old, change.new) for change in self.changes]
        blocks += first_lines(changes, _MAX_CHANGES_SHOWN, "the JSON form")
        if self.rows is not None:
            total = f"The answer changes for {self.changed_rows:,} of {counted(self.rows, 'row')}"
            if self.same and self.changed_rows:
                total += ", as the counts weigh the branches otherwise where a value is missing"
            blocks += [
                total,
                *first_lines(
                    list(map(_format_flow, self.flows)), _MAX_FLOWS_SHOWN, "the JSON form"
                ),
            ]
        return "\n\n".join(blocks)


def _format_flow(flow: Flow) -> str:
    title = f"{counted(flow.rows, 'row')}: {flow.old_answer} -> {flow.new_answer}"
    return _format_change(title, flow.old_rule, flow.new_rule)


def _format_change(title: str, old: str, new: str) -> str:
    return "\n".join(map(printable, [title, f"  - {old}", f"  + {new}"]))


def compare_answers(changes: tuple[Change, ...], old: TreeAnswers, new: TreeAnswers) -> Difference:
    """Return the report on `changes`, with the rows whose answer differs between the trees."""
    before, after = old.decisions, new.decisions
    if old.tree.classes:
        # Translate the old tree's class codes into the new tree's.
        codes = {label: code for code, label in enumerate(new.tree.classes)}
        before = np.array([codes.get(label, _ABSENT_CLASS) for label in old.tree.classes])[before]
    # Allow for rounding, since the same leaves' numbers may have been blended in another order.
    is_changed = np.abs(before - after) > _RELATIVE_TOLERANCE * np.abs(after)
    rows = np.flatnonzero(is_changed)
    columns = [side[rows].tolist() for side in (old.decisions, new.decisions, old.ends, new.ends)]
    row_counts = Counter(
        (old.format_decision(was), new.format_decision(now), old_end, new_end)
        for was, now, old_end, new_end in zip(*columns, strict=True)
    )
    flows = (
        Flow(n_rows, was, now, old.rule(old_end), new.rule(new_end))
        for (was, now, old_end, new_end), n_rows in row_counts.most_common()
    )
    return Difference(changes, len(after), len(rows), tuple(flows))
