"""The tree as arithmetic: a derived field for the weight that reaches each node, and their sum."""

from collections.abc import Mapping

from treexml.document.parse import Element
from treexml.export.pmml.elements import OPERATORS, compare, make, model, output
from treexml.export.pmml.expressions import Fields, apply, total, weighted_sum
from treexml.tree import ROOT, Classes, Interval, Subset, SubsetSplit, Tree

_LIFT = 1e-12  # Enough to break a tie, and too little to show in a probability.


def arithmetic_model(tree: Tree, values: Mapping[int, str]) -> Element:
    """`values` gives the field that holds each tested attribute's `Reading.value`."""
    fields = Fields(tree, "LocalTransformations")
    ends = _end_weights(tree, values, fields)
    answer = [
        fields.add(f"answer{k}", weighted_sum(*((ends[n], of[n]) for n in ends if of[n])))
        for k, of in enumerate(tree.answers.T.tolist())
    ]
    if not isinstance(tree.outcome, Classes):
        return model("RegressionModel", tree, output(tree), fields.element, _table(answer[0]))
    winner = _winner(tree, tree.outcome, ends, answer, fields)
    if tree.outcome.costs is None and len(tree.classes) > 1:
        return _most_probable_model(tree, answer, winner, fields)
    return _winner_model(tree, answer, winner, fields)


def _end_weights(tree: Tree, values: Mapping[int, str], fields: Fields) -> dict[int, str]:
    """For each node where a record can end, the field that holds how much of it does."""
    reaching = {ROOT: fields.add(f"weight{ROOT}", 1)}
    ends = {}
    for node, children in enumerate(tree.children):
        if not children:
            ends[node] = reaching[node]
            continue
        value = values[tree.splits[node].attribute]
        is_placed = fields.add(f"placed{node}", apply("if", _is_placed(tree, node, value), 1, 0))
        if tree.stops_at(node):
            stopped = apply("*", reaching[node], apply("-", 1, is_placed))
            ends[node] = fields.add(f"stopped{node}", stopped)
        for child in children:
            if_placed = apply("if", _meets(tree.conditions[child], value), 1, 0)
            part = apply("if", apply("equal", is_placed, 1), if_placed, float(tree.shares[child]))
            reaching[child] = fields.add(f"weight{child}", apply("*", reaching[node], part))
    return ends


def _is_placed(tree: Tree, node: int, value: str) -> Element:
    split = tree.splits[node]
    if not isinstance(split, SubsetSplit):
        return apply("isNotMissing", value)
    if tree.has_gaps:
        return _meets(Subset(split.attribute, tuple(split.routes)), value)
    return apply("greaterThan", value, 0)


def _meets(condition: Interval | Subset, value: str) -> Element:
    if isinstance(condition, Subset):
        return apply("isIn", value, *(code + 1 for code in condition.values))
    (bound,) = condition.bounds
    return apply(OPERATORS[bound.sign], value, bound.threshold)


def _winner(
    tree: Tree, outcome: Classes, ends: Mapping[int, str], probabilities: list[str], fields: Fields
) -> str:
    """The field that holds the index of the class to answer."""
    merits = probabilities
    if outcome.costs is not None:
        merits = [
            fields.add(f"merit{k}", weighted_sum(*zip(probabilities, gains, strict=True)))
            for k, gains in enumerate((-outcome.costs).T.tolist())
        ]
    least = fields.add("least", apply("-", apply("max", merits[0], *merits), outcome.tie))
    none = len(merits)
    allowed = (
        apply("if", apply("greaterOrEqual", m, least), k, none) for k, m in enumerate(merits)
    )
    first = apply("min", none, *allowed)

    # A leaf may have chosen another of the classes that tie, for the records that it gets whole.
    by_rule = outcome.decide(tree.answers)
    corrections = (
        apply("if", apply("equal", weight, 1), int(tree.decisions[node] - by_rule[node]), 0)
        for node, weight in ends.items()
        if tree.decisions[node] != by_rule[node]
    )
    return fields.add("winner", total([first, *corrections]))


def _most_probable_model(
    tree: Tree, probabilities: list[str], winner: str, fields: Fields
) -> Element:
    """A RegressionModel answers with its highest score, so the winner is lifted past any tie."""
    lifted = fields.add("lifted", apply("+", apply("max", *probabilities), _LIFT))
    tables = []
    for k, label in enumerate(tree.classes):
        score = apply("if", apply("equal", winner, k), lifted, probabilities[k])
        tables.append(_table(fields.add(f"score{k}", score), targetCategory=label))
    parts = output(tree), fields.element, *tables
    return model("RegressionModel", tree, *parts, normalizationMethod="simplemax")


def _winner_model(tree: Tree, probabilities: list[str], winner: str, fields: Fields) -> Element:
    """A RegressionModel cannot answer an improbable class, or a lone one. A stump can."""
    nodes = (
        make("Node", compare(winner, "equal", str(k)), score=label)
        for k, label in enumerate(tree.classes)
    )
    stump = make("Node", make("True"), *nodes)
    return model("TreeModel", tree, output(tree, probabilities), fields.element, stump)


def _table(field: str, **fields: str) -> Element:
    predictor = make("NumericPredictor", name=field, coefficient="1")
    return make("RegressionTable", predictor, intercept="0", **fields)
