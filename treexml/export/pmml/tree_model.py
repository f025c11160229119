"""The tree as a TreeModel. It answers only where it has a branch for each value on the path."""

from collections.abc import Iterator, Mapping

from treexml.document.parse import Element
from treexml.export.pmml.elements import (
    OPERATORS,
    compare,
    extension,
    make,
    model,
    number,
    output,
    remark,
)
from treexml.tree import NO_NODE, ROOT, Classes, Interval, Tree

MOST_LEVELS = 200  # pypmml reads nodes by recursion, and libxml2 stops at 256 levels.


def tree_model(tree: Tree, names: Mapping[int, str], in_one_piece: bool = False) -> Element:
    """`names` gives the field that holds each tested attribute.

    Unless `in_one_piece`, the children of a node at every `MOST_LEVELS` levels stand in an
    Extension, whose value is that node's id.
    """
    # Its own ways with a missing value are right on paper, but not in the engines.
    found = model("TreeModel", tree, output(tree), missingValueStrategy="nullPrediction")
    if tree.about.relation:
        found.set("modelName", remark(tree.about.relation))
    extensions = list(_tree_extensions(tree))
    holders = {NO_NODE: found}  # By node: the element that its children go into.
    for node, parent in enumerate(tree.parents):
        holders[node] = _node(tree, node, names)
        holders[parent].append(holders[node])
        is_cut = node != ROOT and node in tree.splits and tree.depths[node] % MOST_LEVELS == 0
        if is_cut and not in_one_piece:
            holders[node] = extension("subtree", str(node))
            extensions.append(holders[node])
    for element in reversed(extensions):
        found.insert(0, element)
    return found


def _tree_extensions(tree: Tree) -> Iterator[Element]:
    yield extension("missing", tree.missing.value)
    if isinstance(tree.outcome, Classes) and tree.outcome.costs is not None:
        yield extension("costs", " ".join(map(number, tree.outcome.costs.flat)))
    if tree.bare:
        yield extension("bare", "true")
    if not tree.has_counts:
        yield extension("counts", "none")


def _node(tree: Tree, node: int, names: Mapping[int, str]) -> Element:
    decision = tree.decisions[node]
    element = make(
        "Node",
        id=str(node),
        score=tree.classes[decision] if tree.classes else number(decision),
        recordCount=number(tree.weights[node]),
    )
    for child in tree.defaults.intersection(tree.children[node]):
        element.set("defaultChild", str(child))
    if node in tree.notes:
        element.append(extension("note", remark(tree.notes[node])))
    if node in tree.leaf_deviations:
        element.append(extension("sd", number(tree.leaf_deviations[node])))
    element.append(make("True") if node == ROOT else _predicate(tree, node, names))
    if tree.classes:
        element.extend(_scores(tree, node))
    return element


def _scores(tree: Tree, node: int) -> Iterator[Element]:
    # An engine may work the probabilities out from the counts, so an empty leaf needs some.
    counts = tree.counts[node] if tree.weights[node] else tree.answers[node]
    for label, count, p in zip(tree.classes, counts, tree.answers[node], strict=True):
        yield make(
            "ScoreDistribution", value=label, recordCount=number(count), probability=number(p)
        )


def _predicate(tree: Tree, node: int, names: Mapping[int, str]) -> Element:
    condition = tree.conditions[node]
    field = names[condition.attribute]
    if isinstance(condition, Interval):
        (bound,) = condition.bounds
        return compare(field, OPERATORS[bound.sign], number(bound.threshold))
    # The engines differ on quotes and backslashes in the Array of a SimpleSetPredicate.
    values = tree.attributes[condition.attribute].values
    tests = [compare(field, "equal", values[code]) for code in condition.values]
    return tests[0] if len(tests) == 1 else make("CompoundPredicate", *tests, booleanOperator="or")
