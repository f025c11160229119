"""Read back a TreeModel that treexml exported.

Its Nodes are our splits and leaves, one for one, so nothing needs converting. What PMML has no
place for, such as costs, notes and the notation of a column, stands in Extension elements.
`treexml.export.pmml` writes these files.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np

from treexml.data.attribute import Attribute, LabelType, Notation
from treexml.data.dataset import Array
from treexml.importers.common import keep_leaf_labels
from treexml.importers.pmml.elements import (
    error_at,
    find_all,
    get_non_negative,
    get_number,
    get_required,
    parse_float,
)
from treexml.importers.pmml.fields import FieldRef, MiningSchema, PmmlField
from treexml.importers.pmml.nodes import (
    CompoundPredicate,
    PmmlNode,
    PredicateReader,
    SimplePredicate,
    read_nodes,
    simple_predicates_in,
)
from treexml.importers.pmml.scoring import add_node_classes, sum_by_class
from treexml.runtime.safe_xml import Element
from treexml.tree import (
    ROOT,
    TIE,
    About,
    Direction,
    KnownSplit,
    MissingRule,
    Split,
    SubsetSplit,
    ThresholdSplit,
    Tree,
    TreeBuilder,
)

_OLD_DATE_SUFFIX = " in ms since 1970"  # Version 0.1 marked a parsed date only by this in its name.
_THRESHOLD_OPERATORS = (["lessOrEqual", "greaterThan"], ["lessThan", "greaterOrEqual"])
_ROUNDING_ERROR = 1e-12  # How far a written probability may be from the one that the counts give.

_ParsedKind = Literal["numeric", "date"]


def read_treexml_export(schema: MiningSchema, root: Element, model: Element) -> Tree:
    parsed_kinds, known_flags = _resolve_parsed_fields(schema), _resolve_known_flags(schema)
    # The export cuts a deep tree into subtrees, each in an Extension that names the Node above it.
    subtrees = {
        extension.get("value"): extension
        for extension in find_all(model, "Extension")
        if extension.get("name") == "subtree"
    }
    nodes = read_nodes(model, PredicateReader(schema, drop_surrogates=False), subtrees)
    is_regression = model.get("functionName") == "regression"
    if not is_regression:
        add_node_classes(schema.target, nodes)
    attributes = [_read_attribute(field, parsed_kinds.get(field)) for field in schema.fields]
    is_bare = _get_extension(model, "bare") == "true"
    has_counts = _get_extension(model, "counts") != "none"
    stops = _get_extension(model, "missing") == "stop"
    builder = TreeBuilder(
        attributes,
        schema.target.index,
        costs=_read_costs(model, len(schema.target.labels)),
        missing=MissingRule.STOP if stops else MissingRule.SPREAD,
    )
    tree_nodes = {nodes[0]: ROOT}
    for node in nodes:
        tree_node = tree_nodes[node]
        if note := _get_extension(node.element, "note"):
            builder.note(tree_node, note)
        if node.children:
            children = builder.split(tree_node, _read_split(node, attributes, known_flags, is_bare))
            tree_nodes.update(zip(node.children, children, strict=True))
            continue
        builder.leaf(tree_node, fixed=_get_extension(node.element, "fixed") == "true")
        if is_regression:
            _add_number_leaf(builder, tree_node, node.element, has_counts)
        else:
            _add_class_leaf(builder, tree_node, node.element, has_counts, schema.target)
    note = "".join(annotation.text or "" for annotation in find_all(root, "Header/Annotation"))
    positive = _get_extension(model, "positive")
    about = About(
        model.get("modelName", ""),
        note=note,
        bare=is_bare,
        monotone={
            field.index: direction
            for field in schema.fields
            if (direction := _get_literal(field.data_field, "monotone", Direction))
        },
        positive=None if positive is None or is_regression else schema.target.code_of(positive),
    )
    tree = builder.build(about)
    return tree if is_regression else keep_leaf_labels(_clear_inherited_answers(tree))


def _get_extensions(element: Element, name: str) -> list[str]:
    """Return the values of an element's treexml Extensions with this name."""
    return [
        extension.get("value", "")
        for extension in find_all(element, "Extension")
        if extension.get("extender") == "treexml" and extension.get("name") == name
    ]


def _get_extension(element: Element, name: str) -> str | None:
    return next(iter(_get_extensions(element, name)), None)


def _get_literal(element: Element, name: str, literal_type: Any) -> Any:
    """Return an Extension's value if it is one that the type allows, and otherwise None."""
    value = _get_extension(element, name)
    return value if value in get_args(literal_type) else None


def _resolve_parsed_fields(schema: MiningSchema) -> dict[PmmlField, _ParsedKind]:
    """Find the numbers and dates that the export takes as text, and return the kind of each.

    Predicates test the DerivedField that parses such a text. Its name is added to the schema's
    inputs, as another name for the column.
    """
    kinds: dict[PmmlField, _ParsedKind] = {}
    for name, derived_field in schema.derived_fields.items():
        column = _get_extension(derived_field, "column")
        if column is None and name.endswith(_OLD_DATE_SUFFIX):
            column = name.removeprefix("treexml.").removesuffix(_OLD_DATE_SUFFIX)
        if column in schema.inputs:
            field = schema.inputs[column].field
            schema.inputs[name] = FieldRef(field)
            is_number = _get_extension(field.data_field, "type") == "numeric"
            kinds[field] = "numeric" if is_number else "date"
    return kinds


def _resolve_known_flags(schema: MiningSchema) -> set[str]:
    """Find the DerivedFields that known splits test, and add each as a name for its column."""
    flags = set()
    for name, derived_field in schema.derived_fields.items():
        if (column := _get_extension(derived_field, "known")) in schema.inputs:
            schema.inputs[name] = FieldRef(schema.inputs[column].field)
            flags.add(name)
    return flags


def _read_attribute(field: PmmlField, parsed_kind: _ParsedKind | None) -> Attribute:
    data_field, attribute = field.data_field, field.as_attribute()
    bins = (text.partition(" ") for text in _get_extensions(data_field, "bin"))
    return replace(
        attribute,
        # A column that only known splits test may have no labels, and is nominal all the same.
        kind=parsed_kind or ("nominal" if attribute.is_coded else attribute.kind),
        notation=_get_literal(data_field, "notation", Notation),
        unit=_get_extension(data_field, "unit"),
        label_type=_get_literal(data_field, "label-type", LabelType),
        is_past=_get_extension(data_field, "past") == "true",
        ordered=_get_extension(data_field, "ordered") == "true",
        bins=tuple((label, parse_float(number, data_field)) for number, _, label in bins),
    )


def _read_costs(model: Element, n_classes: int) -> Array | None:
    """Return the cost matrix, of shape (n_classes, n_classes), if the model has one."""
    if (text := _get_extension(model, "costs")) is None:
        return None
    costs = np.array([parse_float(cost, model) for cost in text.split()])
    if len(costs) != n_classes**2 or not (np.isfinite(costs) & (costs >= 0)).all():
        raise error_at(model, "the costs do not fit the classes; export the model again")
    return costs.reshape(n_classes, n_classes)


def _read_split(
    node: PmmlNode, attributes: Sequence[Attribute], known_flags: Collection[str], is_bare: bool
) -> Split:
    """Read the split that a Node's children make, and refuse any that we would not have written."""
    by_child = [list(simple_predicates_in(child.predicate)) for child in node.children]
    simples = [simple for predicates in by_child for simple in predicates]
    fields = {simple.field for simple in simples}
    operators = [simple.operator for simple in simples]
    ids = [child.element.get("id", "") for child in node.children]
    default_id = node.element.get("defaultChild")
    default = ids.index(default_id) if default_id in ids else None
    if len(fields) == 1 and all(by_child):
        [field] = fields
        if any(simple.element.get("field") in known_flags for simple in simples):
            texts = [[simple.texts for simple in predicates] for predicates in by_child]
            if operators == ["equal", "equal"] and texts == [[("1",)], [("0",)]]:
                return KnownSplit(field.index)
        elif attributes[field.index].is_coded:
            lists_labels = set(operators) == {"equal"} and all(
                child.predicate.operator == "or"
                for child in node.children
                if isinstance(child.predicate, CompoundPredicate)
            )
            if lists_labels and (groups := _read_groups(by_child, field, is_bare)):
                listed = (_get_extension(node.element, "absent") or "").split()
                absent = frozenset(c for group in groups for c in group if str(c) in listed)
                return SubsetSplit(field.index, groups, default, absent)
        elif operators in _THRESHOLD_OPERATORS and len(by_child) == 2:
            [low], [high] = by_child
            if low.texts == high.texts:
                threshold = get_number(low.element, "value") or 0.0
                return ThresholdSplit(field.index, threshold, low.operator == "lessThan", default)
    raise error_at(
        node.element,
        "this Node's children are not as treexml wrote them; to have the file read by the standard"
        " alone, export it as a tree only and delete its Application element",
    )


def _read_groups(
    by_child: Sequence[Sequence[SimplePredicate]], field: PmmlField, is_bare: bool
) -> tuple[tuple[int, ...], ...] | None:
    """Return the codes of each child's labels, or None unless they partition the field's labels.

    A bare tree may leave some labels out.
    """
    groups = tuple(
        tuple(field.codes.get(simple.texts[0], -1) for simple in predicates)
        for predicates in by_child
    )
    codes = [code for group in groups for code in group]
    if min(codes) < 0 or len(set(codes)) < len(codes):
        return None
    return groups if is_bare or len(codes) == len(field.codes) else None


def _add_number_leaf(builder: TreeBuilder, leaf: int, node: Element, has_counts: bool) -> None:
    get_required(node, "score")
    deviation, mean = _get_extension(node, "sd"), _get_extension(node, "mean")
    builder.leaf(
        leaf,
        counts=[get_non_negative(node, "recordCount") or 0] if has_counts else None,
        answer=[get_number(node, "score") or 0],
        deviation=None if deviation is None else parse_float(deviation, node),
        mean=None if mean is None else parse_float(mean, node),
    )


def _add_class_leaf(
    builder: TreeBuilder, leaf: int, node: Element, has_counts: bool, target: PmmlField
) -> None:
    distributions = find_all(node, "ScoreDistribution")
    counts = sum_by_class(distributions, "recordCount", target)
    probabilities = sum_by_class(distributions, "probability", target)
    if not get_non_negative(node, "recordCount"):
        counts[:] = 0  # The leaf is empty. Its class counts were written only for PMML engines.
    if abs(probabilities.sum() - 1) > TIE:
        raise error_at(node, "this leaf's probabilities do not add up to 1; correct them")
    follows_from_counts = counts.any() and np.allclose(
        counts / counts.sum(), probabilities, rtol=0, atol=_ROUNDING_ERROR
    )
    builder.leaf(
        leaf,
        counts=counts if has_counts else None,
        answer=None if follows_from_counts else probabilities,
        label=target.code_of(get_required(node, "score")),
    )


def _clear_inherited_answers(tree: Tree) -> Tree:
    """Let an empty leaf inherit its parent's answer again, where the export wrote out a copy."""
    parent_answers = tree.answers[list(tree.parents)]
    is_copy = np.isclose(tree.answers, parent_answers, rtol=0, atol=_ROUNDING_ERROR).all(axis=1)
    inherits = (tree.weights == 0) & is_copy
    return replace(tree, leaf_answers=np.where(inherits[:, None], np.nan, tree.leaf_answers))
