"""Convert the Nodes of any TreeModel into splits that each test one attribute.

Take the first field in the pending predicate, and group its values by the `State` that the scoring
procedure reaches with each. The groups are the branches of a split. A branch whose state is again
a pending predicate is converted in the same way, and any other is a leaf. For example:

    Node                            x < 5
    ├─ x < 5 and y = a: A           ├─ y = a: A
    └─ True: B                      └─ y = b: B
                                    x >= 5: B

Where several branches reach the same Node, as B here, all that follows it is repeated.

The module has three sections: the conversion, the grouping of one field's values, and the making
of our splits from those groups.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from treexml.importers.common import ABOVE_FLOAT32, float32_threshold
from treexml.importers.pmml.elements import error_at
from treexml.importers.pmml.fields import Key, PmmlField, SpecialValue, Value
from treexml.importers.pmml.nodes import (
    MEMBERSHIP_OPERATORS,
    PmmlNode,
    Predicate,
    SimplePredicate,
    Truth,
    simple_predicates_in,
    substitute,
)
from treexml.importers.pmml.scoring import (
    NodePrediction,
    NullPrediction,
    PendingPredicate,
    Scorer,
    State,
    WeightedConfidence,
)
from treexml.tree import (
    Condition,
    Interval,
    MissingRule,
    Split,
    Subset,
    SubsetSplit,
    ThresholdSplit,
)
from treexml.tree.rules import Requirements, add_requirement

# Repeats can grow exponentially. The result may have this many times the nodes of the source, or
# the fixed number if that is more.
_MAX_GROWTH_FACTOR = 20
_NODES_ALWAYS_ALLOWED = 50_000


class ConvertedNode(NamedTuple):
    """One node of our tree: a split, or a leaf with its prediction."""

    content: Split | NodePrediction | NullPrediction
    # Set on a split where missing values stop. They get the mean of the leaves below, and the
    # caller must check that this is the score of `stop.node`.
    stop: PendingPredicate | None = None


class _PlannedSplit(NamedTuple):
    """A split, and what each branch leads to: a further split on the same field, or a state."""

    split: Split
    branches: tuple["_PlannedSplit | State", ...]


class TreeConverter:
    """Converts a TreeModel once.

    At the predicates in `needs_missing_leaf`, missing values get a leaf and do not stop.
    """

    def __init__(self, scorer: Scorer, needs_missing_leaf: Collection[PendingPredicate]) -> None:
        self._scorer, self._needs_missing_leaf = scorer, needs_missing_leaf
        # The names, as an ordered set, of the fields whose missing values and unseen labels the
        # TreeModel scores differently. Our tree cannot tell the two apart.
        self.conflicting_fields: dict[str, None] = {}

    def convert(self, root: PmmlNode, n_nodes: int) -> list[ConvertedNode]:
        """Return the nodes of our tree in document order. The source has `n_nodes` Nodes."""
        max_nodes = max(_MAX_GROWTH_FACTOR * n_nodes, _NODES_ALWAYS_ALLOWED)
        converted: list[ConvertedNode] = []
        stack: list[tuple[_PlannedSplit | State, Requirements]] = [(self._scorer.enter(root), {})]
        while stack:
            item, path = stack.pop()
            stop = None
            while isinstance(item, PendingPredicate):  # The path may decide it without a split.
                item, stop = self._split_on_next_field(item, path)
            assert not isinstance(item, WeightedConfidence)
            if isinstance(item, _PlannedSplit):
                converted.append(ConvertedNode(item.split, stop))
                for branch in reversed(range(len(item.branches))):
                    branch_path = self._extend_path(path, item.split, branch)
                    stack.append((item.branches[branch], branch_path))
            else:
                converted.append(ConvertedNode(item, stop))
            if len(converted) > max_nodes:
                raise error_at(
                    root.element,
                    "predicates that combine several fields would repeat too many branches here;"
                    " export a tree whose nodes each test one field",
                )
        return converted

    def _extend_path(self, path: Requirements, split: Split, branch: int) -> Requirements:
        """Add a branch's condition to what is known about the records that get this far."""
        spreads_missing = split.default is None and self._scorer.is_weighted_confidence
        return add_requirement(
            path, split.conditions[branch], spreads_missing or split.default == branch
        )

    def _split_on_next_field(
        self, pending: PendingPredicate, path: Requirements
    ) -> tuple[_PlannedSplit | State, PendingPredicate | None]:
        """Plan the split on the first field of a pending predicate, and give its `stop`.

        If all the values that `path` allows reach one state, that state replaces the split.
        """
        first = next(simple_predicates_in(pending.predicate), None)
        if first is None:
            state = self._scorer.advance(pending, None, SpecialValue.MISSING)
            return _null_if_weighted(state, pending), None
        field = first.field
        allowed, may_be_missing = path.get(field.index, (None, True))
        if field.is_nominal:
            state_by_code = _group_labels(self._scorer, pending, field, allowed)
            states = list(dict.fromkeys(state_by_code.values()))
        else:
            thresholds, states = _group_numbers(self._scorer, pending, field, allowed)
        if_missing = self._state_if_missing(pending, field, may_be_missing)
        all_children = WeightedConfidence.ALL_CHILDREN
        if all_children in states or (may_be_missing and if_missing is all_children):
            self._check_weighted_confidence(pending.node, field, states)
        if not states:  # Only missing values get here.
            return _null_if_weighted(if_missing, pending), None

        # Missing values stop at the split, take a default branch, or are left to our general rule.
        stops = may_be_missing and self._can_stop(pending, if_missing, states)
        has_default = (
            not stops
            and self._has_prediction(if_missing)
            and if_missing is not all_children
            and (may_be_missing or if_missing in states)
        )
        default = if_missing if has_default else None
        if field.is_nominal:
            plan = _plan_subset_split(field.index, len(field.labels), state_by_code, default)
        else:
            plan = _plan_threshold_splits(field.index, thresholds, states, default)
        return plan, pending if stops else None

    def _can_stop(self, pending: PendingPredicate, if_missing: State, states: list[State]) -> bool:
        """Whether missing values end at this Node, and `MissingRule.STOP` can stand for that."""
        return (
            if_missing == NodePrediction(pending.node)
            and if_missing not in states
            and len(states) > 1
            and self._scorer.missing_rule is MissingRule.STOP
            and pending not in self._needs_missing_leaf
        )

    def _has_prediction(self, state: State) -> bool:
        return self._scorer.default_score is not None or not isinstance(state, NullPrediction)

    def _state_if_missing(
        self, pending: PendingPredicate, field: PmmlField, may_be_missing: bool
    ) -> State:
        """Choose one state for both missing values and unseen labels, which we treat alike."""
        missing = _state_for_value(self._scorer, pending, field, SpecialValue.MISSING)
        if not field.is_nominal or field.treat(SpecialValue.UNSEEN) is SpecialValue.INVALID:
            return missing
        unseen = _state_for_value(self._scorer, pending, field, SpecialValue.UNSEEN)
        # If the domain is incomplete, unseen labels are ordinary values, and so matter more.
        by_priority = [missing, unseen] if field.has_complete_domain else [unseen, missing]
        predicting = [state for state in by_priority if self._has_prediction(state)]
        if may_be_missing and len(set(predicting)) > 1:
            self.conflicting_fields[field.name] = None
        return predicting[0] if predicting else missing

    def _check_weighted_confidence(
        self, node: PmmlNode, field: PmmlField, states: list[State]
    ) -> None:
        """Refuse a Node unless the branches of our split are exactly its children.

        Only then does spreading a record over the branches do what weightedConfidence does.
        """
        ends_here = (NodePrediction(node), NullPrediction(node))
        entered = [state for state in states if state not in ends_here]
        truths_if_missing = {
            substitute(child.predicate, field, SpecialValue.MISSING) for child in node.children
        }
        if (
            len(entered) != len(node.children)
            or set(entered) != set(map(self._scorer.enter, node.children))
            or not truths_if_missing <= {Truth.UNKNOWN, Truth.TRUE}
        ):
            raise error_at(
                node.element,
                "weightedConfidence cannot be carried where a Node's children do not simply divide"
                " one field; change it to nullPrediction, which differs only for missing values",
            )


def _null_if_weighted(state: State, pending: PendingPredicate) -> State:
    """Where we make no split, there are no branches to spread a record over."""
    return NullPrediction(pending.node) if isinstance(state, WeightedConfidence) else state


# Grouping one field's values by the state that they reach. In this section, `allowed` is the
# condition that the path so far puts on the field, or None if it has not tested the field.


def _state_for_value(
    scorer: Scorer, pending: PendingPredicate, field: PmmlField, value: Value
) -> State:
    treated = field.treat(value)
    if treated is SpecialValue.INVALID:
        return NullPrediction(pending.node)
    return scorer.advance(pending, field, treated)


def _upcoming_predicates(pending: PendingPredicate, field: PmmlField) -> Iterator[Predicate]:
    """Yield the pending predicate and its later siblings', until one tests only other fields."""
    yield pending.predicate
    for child in islice(pending.node.children, pending.position + 1, None):
        tests_field = any(simple.field is field for simple in simple_predicates_in(child.predicate))
        if not tests_field and not isinstance(child.predicate, Truth):
            return
        yield child.predicate


def _group_labels(
    scorer: Scorer, pending: PendingPredicate, field: PmmlField, allowed: Condition | None
) -> dict[int, State]:
    """Return the state that each allowed label reaches, by the label's code."""
    # A Node may have a child for each of many labels, and trying them all for each label would
    # take quadratic time. So index the leading children that only list labels.
    first_match: dict[Value, int] = {}
    after_indexed = pending.position
    for predicate in _upcoming_predicates(pending, field):
        if not isinstance(predicate, SimplePredicate):
            break
        if predicate.operator not in MEMBERSHIP_OPERATORS or predicate.is_float32:
            break
        for constant in predicate.constants:
            first_match.setdefault(constant, after_indexed)
        after_indexed += 1

    keys = list(field.labels)
    state_by_code = {}
    for code in allowed.values if isinstance(allowed, Subset) else range(len(keys)):
        value = field.treat(keys[code])
        start = first_match.get(value, after_indexed)
        if value is SpecialValue.MISSING or start == pending.position:
            state: State = pending
        else:
            state = scorer.try_child(pending.node, start)
        state_by_code[code] = scorer.advance(state, field, value)
    return state_by_code


def _group_numbers(
    scorer: Scorer, pending: PendingPredicate, field: PmmlField, allowed: Condition | None
) -> tuple[list[ThresholdSplit], list[State]]:
    """Divide the allowed numbers into ranges, so that neighbouring ranges reach different states.

    Returns the ascending thresholds between the ranges, and the state of each range. Both lists
    are empty if no number is allowed.
    """
    candidates = _candidate_thresholds(pending, field)
    bounds = allowed if isinstance(allowed, Interval) else Interval(field.index)
    thresholds: list[ThresholdSplit] = []
    states: list[State] = []
    start, lower_threshold = -math.inf, None
    for upper_threshold in (*candidates, None):
        # All numbers from `start` to `end` reach the same state, so one finite sample will do.
        if upper_threshold:
            end = sample = upper_threshold.highest_low
        else:
            end, sample = math.inf, start if candidates else 0.0
        low, high = max(start, bounds.lowest), min(end, bounds.highest)
        start = math.nextafter(end, math.inf)
        if low > high:
            continue
        state = _state_for_value(scorer, pending, field, sample)
        is_gap = isinstance(state, NodePrediction | NullPrediction) and state.node is pending.node
        if is_gap and field.data_type == "integer" and not _contains_integer(low, high):
            continue  # No value falls in a gap such as that between "at most 3" and "at least 4".
        if not states or state != states[-1]:
            if lower_threshold:
                thresholds.append(lower_threshold)
            states.append(state)
        lower_threshold = upper_threshold
    return thresholds, states


def _candidate_thresholds(pending: PendingPredicate, field: PmmlField) -> list[ThresholdSplit]:
    """Return a threshold on each side of every number that the field is compared with, in order."""
    constants: list[tuple[Key, bool]] = [(number, False) for number in field.treatment_boundaries]
    for predicate in _upcoming_predicates(pending, field):
        for simple in simple_predicates_in(predicate):
            if simple.field is field:
                constants += [(constant, simple.is_float32) for constant in simple.constants]
    splits = []
    for constant, is_float32 in constants:
        assert isinstance(constant, float)
        if math.isinf(constant):
            continue
        if is_float32:
            sides = math.nextafter(constant, -math.inf), constant
            splits += [ThresholdSplit(field.index, float32_threshold(side)) for side in sides]
        else:
            splits += [ThresholdSplit(field.index, constant, strict) for strict in (True, False)]
    distinct = {split.highest_low: split for split in splits}
    return [distinct[highest_low] for highest_low in sorted(distinct)]


def _contains_integer(low: float, high: float) -> bool:
    return high - low >= 1 or (math.isfinite(low) and math.ceil(low) <= high)


# Making our splits from the groups. In this section, `default` is the state that missing values
# must reach by default branches, or None if they need none. Every branch of ours must have a
# condition, so a state that only missing values reach gets a condition that no value can meet.


def _plan_threshold_splits(
    attribute: int,
    thresholds: Sequence[ThresholdSplit],
    states: Sequence[State],
    default: State | None,
) -> _PlannedSplit | State:
    """Plan a chain of two-way splits, each of which splits off the lowest remaining range."""
    thresholds, states = list(thresholds), list(states)
    if default is not None and default not in states:
        if thresholds:  # No number lies between a threshold and its copy.
            states.insert(len(thresholds), default)
            thresholds.append(thresholds[-1])
        else:
            states.append(default)
            thresholds.append(ThresholdSplit(attribute, ABOVE_FLOAT32))
    default_range = -1 if default is None else states.index(default)
    chain: _PlannedSplit | State = states[-1]
    for position in reversed(range(len(thresholds))):
        split = thresholds[position]
        if position <= default_range:  # Missing values go high until they get to their range.
            split = replace(split, default=0 if position == default_range else 1)
        chain = _PlannedSplit(split, (states[position], chain))
    return chain


def _plan_subset_split(
    attribute: int, n_labels: int, state_by_code: Mapping[int, State], default: State | None
) -> _PlannedSplit | State:
    """Plan a split with a branch for each state.

    `state_by_code` has only the labels that can get here, but the split must place all `n_labels`,
    of which there are at least two.
    """
    states = sorted(state_by_code.values(), key=_document_position)
    codes_by_state: dict[State, list[int]] = {state: [] for state in states}
    for code, state in state_by_code.items():
        codes_by_state[state].append(code)
    branches: list[_PlannedSplit | State] = list(codes_by_state)
    groups = list(codes_by_state.values())
    unreachable = [code for code in range(n_labels) if code not in state_by_code]

    if default is None or default in codes_by_state:
        if len(branches) == 1:
            return branches[0]
        default_branch = None if default is None else branches.index(default)
        max(groups, key=len).extend(unreachable)
    elif unreachable:  # These labels make the condition of a branch for missing values.
        default_branch = len(groups)
        groups.append(unreachable)
        branches.append(default)
    else:  # Split the last group again. The other groups' labels are unreachable there.
        if len(groups) == 1:
            groups, branches = [groups[0][:1], groups[0][1:]], branches * 2
        default_branch = len(groups) - 1
        last_group = {code: state_by_code[code] for code in groups[-1]}
        branches[-1] = _plan_subset_split(attribute, n_labels, last_group, default)
    split = SubsetSplit(attribute, tuple(tuple(sorted(group)) for group in groups), default_branch)
    return _PlannedSplit(split, tuple(branches))


def _document_position(state: State) -> float:
    """The sort key that puts branches in the order of their Nodes, and those with none last."""
    if isinstance(state, PendingPredicate):
        return state.node.children[state.position].index
    if isinstance(state, NodePrediction) and not state.node.children:
        return state.node.index
    return math.inf
