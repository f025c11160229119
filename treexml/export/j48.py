"""The J48 export: the tree as Weka 3.9 prints it.

A test that J48 cannot make, such as a group of values, is written as in our own outline, and a
fixed answer is followed by ``[fixed]``.
"""

import math
from decimal import ROUND_HALF_UP, Context, Decimal

from treexml.data.notation import format_number
from treexml.errors import TreeXMLError, printable
from treexml.tree import Interval, Known, Number, SubsetSplit, Tree, rules

_THRESHOLD_PLACES = 6
_LEAST_ERRORS = 1e-6  # A leaf with no more errors than this is printed as pure.
# Java writes a number outside this range with an exponent.
_FIXED_POINT_FROM, _FIXED_POINT_BELOW = 1e-3, 1e7


def render(tree: Tree) -> str:
    if isinstance(tree.outcome, Number):
        raise TreeXMLError("J48 predicts classes, and this tree a number; export it as rules")
    settings = tree.about.settings
    is_pruned = settings.get("prune") != "false" and settings.get("algorithm") != "id3"
    is_binary = settings.get("binary") == "true"
    lines = [f"J48 {'pruned' if is_pruned else 'unpruned'} tree", "-" * 18]
    lines.append("" if tree.splits else _format_leaf(tree, 0))
    for node in range(1, len(tree)):
        indent = "|   " * (tree.depths[node] - 1)
        leaf = "" if node in tree.splits else _format_leaf(tree, node)
        lines.append(printable(indent + _format_test(tree, node, is_binary)) + leaf)
    lines += ["", f"Number of Leaves  : \t{len(tree.leaves)}"]
    lines += ["", f"Size of the tree : \t{len(tree)}", ""]
    return "\n".join(lines)


def _format_test(tree: Tree, node: int, is_binary: bool) -> str:
    """Format the test on the branch to a node. `is_binary` stands for J48's option -B."""
    condition = tree.conditions[node]
    if node in tree.defaults or isinstance(condition, Known):
        return rules.format_branch(tree, node)
    attribute = tree.attributes[condition.attribute]
    if isinstance(condition, Interval):
        [(sign, threshold)] = condition.bounds
        number = _format_double(threshold) if is_binary else _format_threshold(threshold)
        return f"{attribute.name} {sign} {number}"

    parent = tree.parents[node]
    split = tree.splits[parent]
    assert isinstance(split, SubsetSplit)
    first, *others = split.groups
    is_one_against_rest = len(first) == len(others) == 1 and not tree.has_gaps
    is_rest = is_one_against_rest and node == tree.children[parent][1]
    if is_rest and (is_binary or len(condition.values) > 1):
        return f"{attribute.name} != {attribute.values[first[0]]}"
    if len(condition.values) == 1:
        return f"{attribute.name} = {attribute.values[condition.values[0]]}"
    return rules.format_branch(tree, node)


def _format_leaf(tree: Tree, node: int) -> str:
    """Format a leaf's class, weight and errors, as in ``: yes (14.0/5.0)``."""
    label = tree.decisions[node]
    text = f": {printable(tree.classes[label])}"
    if node not in tree.uncounted:
        errors = tree.weights[node] - tree.counts[node, label]
        weights = [tree.weights[node], *([errors] if errors > _LEAST_ERRORS else [])]
        text += f" ({'/'.join(map(_format_weight, weights))})"
    return f"{text} [fixed]" if node in tree.fixed else text


def _format_weight(weight: float) -> str:
    """Round a weight half up to two decimals, and format it as Java does."""
    return _format_double(math.floor(weight * 100 + 0.5) / 100)


def _format_double(number: float) -> str:
    """Format a number as Java's `Double.toString` does: ``2.0``, ``1.25E7`` or ``1.0E-4``."""
    if number == 0 or _FIXED_POINT_FROM <= abs(number) < _FIXED_POINT_BELOW:
        return repr(float(number))
    mantissa, exponent = f"{Decimal(repr(float(number))).normalize():E}".split("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"


def _format_threshold(number: float) -> str:
    """Round a threshold half up to `_THRESHOLD_PLACES`, and drop trailing zeros."""
    shortest = format_number(number)
    if len(shortest.partition(".")[2]) <= _THRESHOLD_PLACES:
        return shortest
    step = Decimal(10) ** -_THRESHOLD_PLACES
    rounded = Decimal(number).quantize(step, context=Context(rounding=ROUND_HALF_UP))
    return f"{rounded:f}".rstrip("0").removesuffix(".")
