"""A TreeModel that treexml exported. Its Extensions state what the standard cannot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from treexml.data.attribute import Attribute, LabelType, Notation, Unit
from treexml.data.dataset import Array
from treexml.importers.common import with_labels_kept
from treexml.importers.pmml.elements import (
    amount,
    as_number,
    children,
    extension,
    extensions,
    number,
    refusal,
    required,
)
from treexml.importers.pmml.fields import Field
from treexml.importers.pmml.nodes import Node, add_classes, by_class, read_nodes
from treexml.importers.pmml.predicates import Compound, PredicateReader, Test, tests_in
from treexml.importers.pmml.schema import Reference, Schema
from treexml.runtime.safe_xml import Element
from treexml.tree import (
    ROOT,
    TIE,
    About,
    Missing,
    Split,
    SubsetSplit,
    ThresholdSplit,
    Tree,
    TreeBuilder,
)

_TIME_SUFFIX = " in ms since 1970"
_PAIRS = (["lessOrEqual", "greaterThan"], ["lessThan", "greaterOrEqual"])
_ROUNDING = 1e-12  # Between a probability as written and as the counts give it.


def read_tree(schema: Schema, root: Element, model: Element) -> Tree:
    kinds = _resolve_parsed_fields(schema)
    # A deep tree is cut into parts, each in an Extension that names the Node above it.
    parts = (part for part in children(model, "Extension") if part.get("name") == "subtree")
    continued = {part.get("value"): part for part in parts}
    nodes = read_nodes(model, PredicateReader(schema, drop_surrogates=False), continued)
    is_number = model.get("functionName") == "regression"
    if not is_number:
        add_classes(schema.target, nodes)
    attributes = [_attribute(field, kinds.get(field)) for field in schema.fields]
    is_bare, has_counts = extension(model, "bare") == "true", extension(model, "counts") != "none"
    builder = TreeBuilder(
        attributes,
        schema.target.index,
        costs=_costs(model, len(schema.target.labels)),
        missing=Missing.STOP if extension(model, "missing") == "stop" else Missing.SPREAD,
    )
    places = {nodes[0]: ROOT}
    for node in nodes:
        if note := extension(node.element, "note"):
            builder.note(places[node], note)
        if node.children:
            branches = builder.split(places[node], _split(node, attributes, is_bare))
            places.update(zip(node.children, branches, strict=True))
        elif is_number:
            _add_number(builder, places[node], node.element, has_counts)
        else:
            _add_class(builder, places[node], node.element, has_counts, schema.target)
    note = "".join(annotation.text or "" for annotation in children(root, "Header/Annotation"))
    tree = builder.build(About(model.get("modelName", ""), note=note, bare=is_bare))
    return tree if is_number else with_labels_kept(_with_empty_leaves_following(tree))


def _with_empty_leaves_following(tree: Tree) -> Tree:
    """PMML states every answer, also where an empty leaf only follows its parent."""
    inherited = tree.answers[list(tree.parents)]
    follows = (tree.weights == 0) & np.isclose(tree.answers, inherited, 0, _ROUNDING).all(axis=1)
    return replace(tree, leaf_answers=np.where(follows[:, None], np.nan, tree.leaf_answers))


def _resolve_parsed_fields(schema: Schema) -> dict[Field, Any]:
    """Numbers and dates come as text, which a derived field parses. Give the kind of each."""
    kinds = {}
    for name, derived in schema.derived.items():
        column = extension(derived, "column")
        if column is None and name.endswith(_TIME_SUFFIX):  # As version 0.1 wrote it.
            column = name.removeprefix("treexml.").removesuffix(_TIME_SUFFIX)
        if column in schema.references:
            field = schema.references[column].field
            schema.references[name] = Reference(field)
            kinds[field] = (
                "numeric" if extension(field.declaration, "type") == "numeric" else "date"
            )
    return kinds


def _attribute(field: Field, kind: Any) -> Attribute:
    declaration, attribute = field.declaration, field.attribute()

    def one_of(name: str, choices: Any) -> Any:
        stated = extension(declaration, name)
        return stated if stated in get_args(choices) else None

    bins = (text.partition(" ") for text in extensions(declaration, "bin"))
    return replace(
        attribute,
        kind=kind or attribute.kind,
        notation=one_of("notation", Notation),
        unit=one_of("unit", Unit),
        label_type=one_of("label-type", LabelType),
        ordered=extension(declaration, "ordered") == "true",
        bins=tuple((label, as_number(covered, declaration)) for covered, _, label in bins),
    )


def _costs(model: Element, n_classes: int) -> Array | None:
    if (stated := extension(model, "costs")) is None:
        return None
    costs = np.array([as_number(text, model) for text in stated.split()])
    if len(costs) != n_classes**2 or not (np.isfinite(costs) & (costs >= 0)).all():
        raise refusal(model, "the costs do not fit the classes; export the model again")
    return costs.reshape(n_classes, n_classes)


def _split(node: Node, attributes: Sequence[Attribute], is_bare: bool) -> Split:
    predicates = [child.predicate for child in node.children]
    tests = [list(tests_in(predicate)) for predicate in predicates]
    fields = {test.field for own in tests for test in own}
    ids = [child.element.get("id", "") for child in node.children]
    stated = node.element.get("defaultChild")
    default = ids.index(stated) if stated in ids else None
    if len(fields) == 1 and all(tests):
        [field] = fields
        operators = [test.operator for own in tests for test in own]
        if attributes[field.index].is_coded:
            is_union = all(not isinstance(p, Compound) or p.operator == "or" for p in predicates)
            if is_union and set(operators) == {"equal"} and (groups := _groups(tests, is_bare)):
                return SubsetSplit(field.index, groups, default)
        elif operators in _PAIRS and len(tests) == 2 and tests[0][0].texts == tests[1][0].texts:
            threshold = number(tests[0][0].element, "value") or 0.0
            return ThresholdSplit(field.index, threshold, operators[0] == "lessThan", default)
    raise refusal(
        node.element,
        "this Node's children are not as treexml wrote them; to have the file read by the standard"
        " alone, export it as a tree only and delete its Application element",
    )


def _groups(tests: Sequence[Sequence[Test]], is_bare: bool) -> tuple[tuple[int, ...], ...]:
    """Empty unless they divide the domain, of which a bare tree may leave some values out."""
    codes = tests[0][0].field.codes
    groups = tuple(tuple(codes.get(test.texts[0], -1) for test in own) for own in tests)
    every = [code for group in groups for code in group]
    is_disjoint = min(every) >= 0 and len(set(every)) == len(every)
    return groups if is_disjoint and (is_bare or len(every) == len(codes)) else ()


def _add_number(builder: TreeBuilder, place: int, leaf: Element, has_counts: bool) -> None:
    required(leaf, "score")
    deviation = extension(leaf, "sd")
    builder.leaf(
        place,
        counts=[amount(leaf, "recordCount") or 0] if has_counts else None,
        answer=[number(leaf, "score") or 0],
        deviation=None if deviation is None else as_number(deviation, leaf),
    )


def _add_class(
    builder: TreeBuilder, place: int, leaf: Element, has_counts: bool, target: Field
) -> None:
    rows = children(leaf, "ScoreDistribution")
    counts, answer = by_class(rows, "recordCount", target), by_class(rows, "probability", target)
    if not amount(leaf, "recordCount"):  # The figures of an empty leaf are there for the engines.
        counts[:] = 0
    if abs(answer.sum() - 1) > TIE:
        raise refusal(leaf, "this leaf's probabilities do not add up to 1; correct them")
    is_implied = counts.any() and np.allclose(counts / counts.sum(), answer, 0, _ROUNDING)
    builder.leaf(
        place,
        counts=counts if has_counts else None,
        answer=None if is_implied else answer,
        label=target.codes[target.label_key(required(leaf, "score"))],
    )
