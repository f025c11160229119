"""The JSON export: the whole tree as nested objects. docs/exports.md describes their shape.

`json.dumps` recurses, so it is given one node at a time. Each node starts a line, with no indent,
which keeps the size of a deep tree in proportion to its nodes.
"""

import json
from typing import Any

from treexml.data.attribute import Attribute
from treexml.export import captions
from treexml.tree import Classes, Condition, Known, Subset, Tree, rules

_SHAPE_VERSION = 1


def render(tree: Tree) -> str:
    pieces = [_open_object(_header(tree), "root")]
    for node, is_entering in tree.walk():
        if not is_entering:
            pieces.append("]}" if node in tree.splits else "")
            continue
        is_first_branch = tree.parents[node] == node - 1
        pieces.append("\n" if is_first_branch else ",\n")
        fields = _node_fields(tree, node)
        pieces.append(
            _open_object(fields, "branches") + "[" if node in tree.splits else _dump(fields)
        )
    return "".join(pieces) + "}\n"


def _dump(fields: dict[str, Any]) -> str:
    """Write an object, without the fields that are None."""
    return json.dumps(_present(fields), ensure_ascii=False, allow_nan=False)


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _open_object(fields: dict[str, Any], last_key: str) -> str:
    """Write an object up to where the value of its last key starts."""
    return f'{_dump(fields).removesuffix("}")}, "{last_key}": '


def _header(tree: Tree) -> dict[str, Any]:
    costs = tree.outcome.costs if isinstance(tree.outcome, Classes) else None
    return {
        "version": _SHAPE_VERSION,
        "target": _attribute_fields(tree.attributes[tree.target]),
        "attributes": [_attribute_fields(tree.attributes[index]) for index in tree.tested],
        "costs": None if costs is None else costs.tolist(),
        "note": tree.about.note or None,
    }


def _attribute_fields(attribute: Attribute) -> dict[str, Any]:
    return _present(
        {
            "name": attribute.name,
            "type": attribute.kind,
            "values": attribute.values or None,
            "unit": attribute.unit,
            "missing_marks": attribute.missing_marks or None,
        }
    )


def _node_fields(tree: Tree, node: int) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if node:
        fields["text"] = rules.format_branch(tree, node)
        fields["test"] = _test_fields(tree, tree.conditions[node])
        fields["share"] = float(tree.shares[node])
    is_counted, decision = captions.is_counted(tree, node), tree.decisions[node].item()
    fields["leaf"] = int(tree.leaf_numbers[node]) or None
    fields["answer"] = tree.classes[decision] if tree.classes else decision
    fields["fixed"] = node in tree.fixed or None
    fields["rows"] = _round_weight(tree.weights[node]) if is_counted else None
    if tree.classes:
        counts = list(map(_round_weight, tree.counts[node].tolist()))
        fields["counts"] = counts if is_counted else None
        fields["probabilities"] = tree.answers[node].tolist()
        fields["votes"] = tree.votes[node].tolist() if tree.fixed else None
    else:
        fields["mean"] = float(tree.means[node]) if captions.has_rows(tree, node) else None
        fields["sd"] = tree.leaf_deviations.get(node)
    fields["note"] = tree.notes.get(node)
    return fields


def _round_weight(weight: float) -> float:
    """Round a sum of weights to the ten digits that the model stores, so 99.99999999996 is 100."""
    return float(f"{weight:.10g}")


def _test_fields(tree: Tree, condition: Condition) -> dict[str, Any]:
    attribute = tree.attributes[condition.attribute]
    value: object
    if isinstance(condition, Known):
        operator, value = "known", condition.is_known
    elif isinstance(condition, Subset):
        operator, value = "in", [attribute.values[code] for code in condition.values]
    else:
        [(operator, threshold)] = condition.bounds
        value = attribute.format_value(threshold) if attribute.kind == "date" else threshold
    return {"attribute": attribute.name, "operator": operator, "value": value}
