"""The tree as a TreeModel. It answers only where it has a branch for each value on the path."""

from collections.abc import Mapping

from treexml.document.parse import Element
from treexml.export.pmml.elements import OPERATORS, make, model, number
from treexml.tree import Tree
from treexml.tree.old import Condition


def tree_model(tree: Tree, names: Mapping[int, str]) -> Element:
    """`names` gives the field that holds each tested attribute."""
    # Its own ways with a missing value are right on paper, but not in the engines.
    found = model("TreeModel", tree, missingValueStrategy="nullPrediction")
    elements = {-1: found}
    for node, parent in enumerate(tree.parents):
        # An engine may work the probabilities out from the counts, so an empty leaf needs some.
        counts = tree.counts[node] if tree.weights[node] else tree.answers[node]
        scores = (
            make("ScoreDistribution", value=name, recordCount=number(count), probability=number(p))
            for name, count, p in zip(tree.classes, counts, tree.answers[node], strict=True)
        )
        elements[node] = make(
            "Node",
            _predicate(tree, tree.old_conditions[node], names) if node else make("True"),
            *scores,
            id=str(node),
            score=tree.classes[tree.old_labels[node]],
            recordCount=number(tree.weights[node]),
        )
        elements[parent].append(elements[node])
    return found


def _predicate(tree: Tree, condition: Condition, names: Mapping[int, str]) -> Element:
    field, operator = names[condition.attribute], OPERATORS[condition.operator]
    values = [tree.attributes[condition.attribute].values[code] for code in condition.values]
    # The engines differ on quotes and backslashes in the Array of a SimpleSetPredicate.
    tests = [
        make("SimplePredicate", field=field, operator=operator, value=value)
        for value in values or [number(condition.threshold)]
    ]
    return make("CompoundPredicate", *tests, booleanOperator="or") if tests[1:] else tests[0]
