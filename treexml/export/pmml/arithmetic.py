"""The tree as PMML arithmetic, for the records that a TreeModel cannot score.

A derived field holds the weight that reaches each node, and the answer is the weighted sum of the
answers of the nodes at which the record ends.
"""

from collections.abc import Iterable, Mapping

from treexml.data.dataset import Array
from treexml.export.pmml.elements import (
    OPERATORS,
    DerivedFields,
    Element,
    apply,
    compare,
    make,
    model,
    output,
    total,
)
from treexml.export.pmml.inputs import InputField
from treexml.tree import ROOT, Classes, Condition, Known, KnownSplit, Subset, SubsetSplit, Tree

_LIFT = 1e-12  # Enough to break a tie, and too little to show in a probability.


def arithmetic_model(tree: Tree, inputs: Mapping[int, InputField]) -> Element:
    """Build the model. `inputs` has the parsed fields of each tested attribute."""
    fields = DerivedFields(tree, "LocalTransformations")
    ends = _end_weights(tree, inputs, fields)

    def blend(name: str, by_node: Array) -> list[str]:
        """Add a field for the weighted sum of each column of a nodes x outputs array."""
        columns = enumerate(by_node[list(ends)].T)
        return [fields.add(f"{name}{k}", _dot(ends.values(), column)) for k, column in columns]

    answer = blend("answer", tree.answers)
    if not isinstance(tree.outcome, Classes):
        return model(
            "RegressionModel", tree, output(tree), fields.element, _regression_table(answer[0])
        )
    votes = blend("votes", tree.votes) if tree.fixed else answer
    winner = _winner(tree, tree.outcome, ends, votes, fields)
    if tree.outcome.costs is None and not tree.fixed and len(tree.classes) > 1:
        return _most_probable_model(tree, answer, winner, fields)
    return _winner_model(tree, answer, winner, fields)


def _dot(names: Iterable[str], factors: Array) -> Element:
    """Build the sum of fields times factors, without the terms whose factor is 0."""
    return total(apply("*", name, float(f)) for name, f in zip(names, factors, strict=True) if f)


def _end_weights(
    tree: Tree, inputs: Mapping[int, InputField], fields: DerivedFields
) -> dict[int, str]:
    """Map each node at which a record can end to the field that holds its weight there."""
    reaching = {ROOT: fields.add(f"weight{ROOT}", 1)}
    ends = {}
    for node, children in enumerate(tree.children):
        if not children:
            ends[node] = reaching[node]
            continue
        split = tree.splits[node]
        value, is_known = inputs[split.attribute].value, inputs[split.attribute].is_known
        if isinstance(split, KnownSplit):
            passed = apply("*", reaching[node], is_known)
            known, missing = children
            reaching[known] = fields.add(f"weight{known}", passed)
            rest = apply("-", reaching[node], reaching[known])
            reaching[missing] = fields.add(f"weight{missing}", rest)
            continue
        has_branch = fields.add(f"placed{node}", apply("if", _has_branch(tree, node, value), 1, 0))
        if tree.stops_at(node):
            stopped = apply("*", reaching[node], apply("-", 1, has_branch))
            ends[node] = fields.add(f"stopped{node}", stopped)
        for child in children:
            if_placed = apply("if", _meets(tree.conditions[child], value), 1, 0)
            share = apply("if", apply("equal", has_branch, 1), if_placed, float(tree.shares[child]))
            reaching[child] = fields.add(f"weight{child}", apply("*", reaching[node], share))
    return ends


def _has_branch(tree: Tree, node: int, value: str) -> Element:
    """Build the test of whether a node has a branch for the record's value."""
    split = tree.splits[node]
    if not isinstance(split, SubsetSplit):
        return apply("isNotMissing", value)
    if tree.has_gaps:
        return _meets(Subset(split.attribute, tuple(split.routes)), value)
    return apply("greaterThan", value, 0)


def _meets(condition: Condition, value: str) -> Element:
    assert not isinstance(condition, Known)
    if isinstance(condition, Subset):
        return apply("isIn", value, *(code + 1 for code in condition.values))
    (bound,) = condition.bounds
    return apply(OPERATORS[bound.sign], value, bound.threshold)


def _winner(
    tree: Tree,
    outcome: Classes,
    ends: Mapping[int, str],
    votes: list[str],
    fields: DerivedFields,
) -> str:
    """Add a field that holds the index of the predicted class, and return its name."""
    merits = votes
    if outcome.costs is not None:
        merits = [
            fields.add(f"merit{k}", _dot(votes, gains)) for k, gains in enumerate(-outcome.costs.T)
        ]
    least = fields.add("least", apply("-", apply("max", merits[0], *merits), outcome.tie))
    # The first class that ties with the best wins. The others get an index past the last.
    past_last = len(merits)
    allowed = (
        apply("if", apply("greaterOrEqual", m, least), k, past_last) for k, m in enumerate(merits)
    )
    first = apply("min", past_last, *allowed)

    # A leaf may have chosen a later one of the tied classes. That choice holds for the records that
    # reach it with their full weight.
    by_rule = outcome.decide(tree.votes)
    corrections = (
        apply("if", apply("equal", weight, 1), int(tree.decisions[node] - by_rule[node]), 0)
        for node, weight in ends.items()
        if tree.decisions[node] != by_rule[node]
    )
    return fields.add("winner", total([first, *corrections]))


def _most_probable_model(
    tree: Tree, probabilities: list[str], winner: str, fields: DerivedFields
) -> Element:
    """Build a RegressionModel. It predicts its highest score, so the winner is lifted past ties."""
    lifted = fields.add("lifted", apply("+", apply("max", *probabilities), _LIFT))
    tables = []
    for k, label in enumerate(tree.classes):
        score = apply("if", apply("equal", winner, k), lifted, probabilities[k])
        tables.append(_regression_table(fields.add(f"score{k}", score), targetCategory=label))
    children = output(tree), fields.element, *tables
    return model("RegressionModel", tree, *children, normalizationMethod="simplemax")


def _winner_model(
    tree: Tree, probabilities: list[str], winner: str, fields: DerivedFields
) -> Element:
    """Build a one-level TreeModel that predicts the winner.

    A RegressionModel cannot predict a class that is not the most probable, or the only class.
    """
    nodes = (
        make("Node", compare(winner, "equal", str(k)), score=label)
        for k, label in enumerate(tree.classes)
    )
    stump = make("Node", make("True"), *nodes)
    return model("TreeModel", tree, output(tree, probabilities), fields.element, stump)


def _regression_table(field: str, **attributes: str) -> Element:
    predictor = make("NumericPredictor", name=field, coefficient="1")
    return make("RegressionTable", predictor, intercept="0", **attributes)
