"""The tree as arithmetic: a derived field for the weight that reaches each node, and their sum."""

from collections.abc import Mapping

from treexml.document.parse import Element
from treexml.export.pmml.elements import OPERATORS, make, model
from treexml.export.pmml.expressions import Fields, apply, total
from treexml.export.pmml.inputs import loose_code
from treexml.tree import TIE, Tree


def regression_model(tree: Tree, names: Mapping[int, str]) -> Element:
    """`names` gives the field that holds each tested attribute."""
    fields = Fields(tree, "LocalTransformations")
    coded = {index: a for index in names if (a := tree.attributes[index]).is_coded}
    names = {**names, **{index: loose_code(index, a, fields) for index, a in coded.items()}}
    weights = [fields.add("weight0", 1)]
    for node in range(1, len(tree)):
        factor = _factor(tree, node, names[tree.old_conditions[node].attribute])
        weights.append(fields.add(f"weight{node}", apply("*", weights[tree.parents[node]], factor)))
    sums = [
        fields.add(f"p{k}", total(apply("*", weights[n], p[n]) for n in tree.leaves if p[n]))
        for k, p in enumerate(tree.answers.T.tolist())
    ]
    tables = [
        make(
            "RegressionTable",
            make("NumericPredictor", name=score, coefficient="1"),
            intercept="0",
            targetCategory=label,
        )
        for score, label in zip(_scores(sums, fields), tree.classes, strict=True)
    ]
    return model("RegressionModel", tree, fields.element, *tables, normalizationMethod="simplemax")


def _factor(tree: Tree, node: int, field: str) -> Element:
    """The part of its parent's weight that goes to a node."""
    condition = tree.old_conditions[node]
    if condition.operator != "in":
        meets = apply(OPERATORS[condition.operator], field, condition.threshold)
        has_branch = apply("isNotMissing", field)
    else:
        meets = apply("isIn", field, *(code + 1 for code in condition.values))
        siblings = (tree.old_conditions[sibling] for sibling in tree.children[tree.parents[node]])
        has_branch = (
            apply("isIn", field, *(code + 1 for sibling in siblings for code in sibling.values))
            if tree.has_gaps
            else apply("greaterThan", field, 0)
        )
    return apply("if", has_branch, apply("if", meets, 1, 0), float(tree.shares[node]))


def _scores(sums: list[str], fields: Fields) -> list[str]:
    """An engine answers with the highest score, so the first class that ties is lifted past it."""
    highest = fields.add("highest", apply("max", *sums))
    ranks = (
        apply("if", apply("greaterOrEqual", p, apply("-", highest, TIE)), k, len(sums))
        for k, p in enumerate(sums)
    )
    winner = fields.add("winner", apply("min", *ranks))
    return [
        fields.add(
            f"score{k}", apply("if", apply("equal", winner, k), apply("+", highest, 1e-12), p)
        )
        for k, p in enumerate(sums)
    ]
