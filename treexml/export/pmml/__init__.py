"""The PMML 4.4 export: the document, its data dictionary and its TreeModel.

The TreeModel scores complete records. The others go to the same tree written as `arithmetic`,
because the engines mishandle missing values in a TreeModel. `inputs` parses the cells for both. The
TreeModel always holds the whole tree, so that `treexml import` can read it back.
"""

from collections.abc import Container, Iterator, Mapping

from lxml import etree

from treexml.data.attribute import Attribute
from treexml.document.parse import Element
from treexml.document.write import DECLARATION
from treexml.export.pmml.arithmetic import arithmetic_model
from treexml.export.pmml.elements import (
    NUMBER,
    OPERATORS,
    TEXT,
    DerivedFields,
    apply,
    compare,
    escape_remark,
    extension,
    format_double,
    make,
    model,
    output,
    total,
    with_text,
)
from treexml.export.pmml.inputs import InputField, parse_input
from treexml.tree import NO_NODE, ROOT, Classes, Interval, Tree

_MOST_LEVELS = 200  # pypmml reads nodes by recursion, and libxml2 stops at 256 levels.


def render(tree: Tree, tree_only: bool = False) -> str:
    """Return the PMML document. With `tree_only`, its one model is the TreeModel."""
    # pypmml treats whatever it cannot read in a numeric field as missing. A TreeModel alone then
    # gives no answer, but the arithmetic model would guess. So unless `tree_only`, numbers arrive
    # as text and derived fields parse them. Dates always do.
    transformations = DerivedFields(tree, "TransformationDictionary")
    inputs = {
        index: parse_input(index, tree.attributes[index], transformations)
        for index in tree.tested
        if not tree_only or tree.attributes[index].kind == "date"
    }
    parsed = {i: field.value for i, field in inputs.items() if not tree.attributes[i].is_coded}
    names = {index: tree.attributes[index].name for index in tree.tested} | parsed

    root = make("PMML", _header(tree), _data_dictionary(tree, as_text=parsed), version="4.4")
    if inputs:
        root.append(transformations.element)
    if tree_only or not tree.tested:
        root.append(_tree_model(tree, names, in_one_piece=True))
    else:
        root.append(_mining_model(tree, names, inputs))
    etree.indent(root, " ")
    return DECLARATION.decode() + etree.tostring(root, encoding="unicode") + "\n"


def _header(tree: Tree) -> Element:
    header = make("Header", make("Application", name="treexml"))
    if tree.about.note:
        header.append(with_text(make("Annotation"), tree.about.note))
    return header


def _data_dictionary(tree: Tree, as_text: Container[int]) -> Element:
    """Declare the columns. `as_text` holds the numbers and dates that must arrive as text."""
    fields = [
        _data_field(tree.attributes[index], index in as_text)
        for index in (*tree.tested, tree.target)
    ]
    return make("DataDictionary", *fields, numberOfFields=str(len(fields)))


def _data_field(attribute: Attribute, as_text: bool) -> Element:
    marks = [mark for mark in attribute.missing_marks if mark not in attribute.values]
    return make(
        "DataField",
        *([extension("type", attribute.kind)] if as_text else []),
        *_attribute_extensions(attribute),
        *(make("Value", value=value) for value in attribute.values),
        *(make("Value", value=mark, property="missing") for mark in marks),
        name=attribute.name,
        **(TEXT if as_text or attribute.is_coded else NUMBER),
    )


def _attribute_extensions(attribute: Attribute) -> Iterator[Element]:
    """Yield what `treexml import` needs to restore an attribute, and PMML has no place for."""
    if attribute.notation:
        yield extension("notation", attribute.notation)
    if attribute.unit:
        yield extension("unit", attribute.unit)
    if attribute.ordered:
        yield extension("ordered", "true")
    if attribute.label_type:
        yield extension("label-type", attribute.label_type)
    for label, value in attribute.bins:
        yield extension("bin", f"{format_double(value)} {label}")


def _mining_model(
    tree: Tree, names: Mapping[int, str], inputs: Mapping[int, InputField]
) -> Element:
    """Choose per record: the TreeModel if it can test every value, and else the arithmetic.

    A record with an unreadable value meets neither segment's predicate, so it gets no answer.
    """
    fields = DerivedFields(tree, "LocalTransformations")
    if tree.has_gaps or tree.depth > _MOST_LEVELS:
        is_complete = make("False")
    else:
        complete = fields.add(
            "complete", apply("min", 1, *(field.is_exact for field in inputs.values()))
        )
        is_complete = compare(complete, "equal", "1")
    n_unreadable = fields.add("unreadable", total(field.is_unreadable for field in inputs.values()))
    is_readable = compare(n_unreadable, "equal", "0")
    values = {index: field.value for index, field in inputs.items()}
    segments = make(
        "Segmentation",
        make("Segment", is_complete, _tree_model(tree, names), id="complete"),
        make("Segment", is_readable, arithmetic_model(tree, values), id="incomplete"),
        multipleModelMethod="selectFirst",
    )
    return model("MiningModel", tree, fields.element, segments)


def _tree_model(tree: Tree, names: Mapping[int, str], in_one_piece: bool = False) -> Element:
    """Build the TreeModel. It answers only if it has a branch for each value on a record's path.

    `names` maps each tested attribute to the field that holds it. Unless `in_one_piece`, the tree
    is cut at every `_MOST_LEVELS` levels: the children of a node at such a depth move into an
    Extension whose value is that node's id.
    """
    # PMML's other strategies for missing values are right on paper, but not in the engines.
    root = model("TreeModel", tree, output(tree), missingValueStrategy="nullPrediction")
    if tree.about.relation:
        root.set("modelName", escape_remark(tree.about.relation))
    extensions = list(_tree_extensions(tree))
    containers = {NO_NODE: root}  # For each node, the element that its children go into.
    for node, parent in enumerate(tree.parents):
        containers[node] = _node(tree, node, names)
        containers[parent].append(containers[node])
        is_cut = node != ROOT and node in tree.splits and tree.depths[node] % _MOST_LEVELS == 0
        if is_cut and not in_one_piece:
            containers[node] = extension("subtree", str(node))
            extensions.append(containers[node])
    for element in reversed(extensions):
        root.insert(0, element)
    return root


def _tree_extensions(tree: Tree) -> Iterator[Element]:
    yield extension("missing", tree.missing.value)
    if isinstance(tree.outcome, Classes) and tree.outcome.costs is not None:
        yield extension("costs", " ".join(map(format_double, tree.outcome.costs.flat)))
    if tree.bare:
        yield extension("bare", "true")
    if not tree.has_counts:
        yield extension("counts", "none")


def _node(tree: Tree, node: int, names: Mapping[int, str]) -> Element:
    decision = tree.decisions[node]
    element = make(
        "Node",
        id=str(node),
        score=tree.classes[decision] if tree.classes else format_double(decision),
        recordCount=format_double(tree.weights[node]),
    )
    for child in tree.defaults.intersection(tree.children[node]):
        element.set("defaultChild", str(child))
    if node in tree.notes:
        element.append(extension("note", escape_remark(tree.notes[node])))
    if node in tree.leaf_deviations:
        element.append(extension("sd", format_double(tree.leaf_deviations[node])))
    element.append(make("True") if node == ROOT else _predicate(tree, node, names))
    if tree.classes:
        element.extend(_scores(tree, node))
    return element


def _scores(tree: Tree, node: int) -> Iterator[Element]:
    # An engine may work the probabilities out from the counts, so an empty leaf needs some.
    counts = tree.counts[node] if tree.weights[node] else tree.answers[node]
    for label, count, p in zip(tree.classes, counts, tree.answers[node], strict=True):
        yield make(
            "ScoreDistribution",
            value=label,
            recordCount=format_double(count),
            probability=format_double(p),
        )


def _predicate(tree: Tree, node: int, names: Mapping[int, str]) -> Element:
    condition = tree.conditions[node]
    field = names[condition.attribute]
    if isinstance(condition, Interval):
        (bound,) = condition.bounds
        return compare(field, OPERATORS[bound.sign], format_double(bound.threshold))
    # The engines differ on quotes and backslashes in the Array of a SimpleSetPredicate.
    values = tree.attributes[condition.attribute].values
    tests = [compare(field, "equal", values[code]) for code in condition.values]
    return tests[0] if len(tests) == 1 else make("CompoundPredicate", *tests, booleanOperator="or")
