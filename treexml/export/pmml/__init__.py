"""The PMML 4.4 export: the document, its data dictionary and its TreeModel.

The TreeModel scores complete records. The others go to the same tree written as `arithmetic`,
because the engines mishandle missing values in a TreeModel. `inputs` parses the cells for both. The
TreeModel always holds the whole tree, so that `treexml import` can read it back.
"""

from collections.abc import Container, Iterator, Mapping
from itertools import chain

from treexml.data.attribute import Attribute
from treexml.export.parsing import find_inputs
from treexml.export.pmml.arithmetic import arithmetic_model
from treexml.export.pmml.elements import (
    NAMESPACE,
    NUMBER,
    OPERATORS,
    TEXT,
    DerivedFields,
    Element,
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
    write_document,
)
from treexml.export.pmml.inputs import InputField, parse_input
from treexml.tree import ROOT, Classes, Interval, Known, SubsetSplit, Tree

_MOST_LEVELS = 200  # pypmml reads nodes by recursion, and libxml2 stops at 256 levels.
_MOST_CLASSES_IN_FULL = 20  # With more, a node lists only the classes that it has.


def render(tree: Tree, tree_only: bool = False) -> str:
    """Return the PMML document. With `tree_only`, its one model is the TreeModel."""
    # pypmml treats whatever it cannot read in a numeric field as missing. A TreeModel alone then
    # gives no answer, but the arithmetic model would guess. So unless `tree_only`, numbers arrive
    # as text and derived fields parse them. Dates, and the columns of known splits, always do.
    transformations = DerivedFields(tree, "TransformationDictionary")
    inputs = {
        index: parse_input(index, column, transformations)
        for index, column in find_inputs(tree).items()
        if not tree_only or column.attribute.kind == "date" or column.is_asked_if_known
    }
    as_text = {index for index in inputs if not tree.attributes[index].is_coded}
    children = [_header(tree), _data_dictionary(tree, as_text)]
    if inputs:
        children.append(transformations.element)
    if tree_only or not tree.tested:
        children.append(_tree_model(tree, inputs, in_one_piece=True))
    else:
        children.append(_mining_model(tree, inputs))
    return write_document(make("PMML", *children, xmlns=NAMESPACE, version="4.4"))


def _header(tree: Tree) -> Element:
    notes = [with_text("Annotation", tree.about.note)] if tree.about.note else []
    return make("Header", make("Application", name="treexml"), *notes)


def _data_dictionary(tree: Tree, as_text: Container[int]) -> Element:
    """Declare the columns. `as_text` holds the numbers and dates that must arrive as text."""
    fields = [_data_field(tree, index, index in as_text) for index in (*tree.tested, tree.target)]
    return make("DataDictionary", *fields, numberOfFields=str(len(fields)))


def _data_field(tree: Tree, index: int, as_text: bool) -> Element:
    attribute, direction = tree.attributes[index], tree.about.monotone.get(index)
    marks = [mark for mark in attribute.missing_marks if mark not in attribute.values]
    return make(
        "DataField",
        *([extension("type", attribute.kind)] if as_text else []),
        *([extension("monotone", direction)] if direction else []),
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
    if attribute.is_past:
        yield extension("past", "true")
    if attribute.ordered:
        yield extension("ordered", "true")
    if attribute.label_type:
        yield extension("label-type", attribute.label_type)
    for label, value in attribute.bins:
        yield extension("bin", f"{format_double(value)} {label}")


def _mining_model(tree: Tree, inputs: Mapping[int, InputField]) -> Element:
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
    segments = make(
        "Segmentation",
        make("Segment", is_complete, _tree_model(tree, inputs), id="complete"),
        make("Segment", is_readable, arithmetic_model(tree, inputs), id="incomplete"),
        multipleModelMethod="selectFirst",
    )
    return model("MiningModel", tree, fields.element, segments)


def _tree_model(
    tree: Tree, inputs: Mapping[int, InputField], in_one_piece: bool = False
) -> Element:
    """Build the TreeModel. It answers only if it has a branch for each value on a record's path.

    Unless `in_one_piece`, the tree is cut at every `_MOST_LEVELS` levels: the children of a node at
    such a depth move into an Extension whose value is that node's id.
    """
    is_sparse = len(tree.classes) > _MOST_CLASSES_IN_FULL and not tree.answers.all()
    cuts = (
        [] if in_one_piece else [n for n in tree.splits if n and not tree.depths[n] % _MOST_LEVELS]
    )
    is_cut = set(cuts).__contains__

    def node_element(node: int) -> Element:
        below = () if is_cut(node) else map(node_element, tree.children[node])
        scores = _scores(tree, node, is_sparse)
        children = chain(
            _node_extensions(tree, node), [_predicate(tree, node, inputs)], scores, below
        )
        return Element("Node", _node_attributes(tree, node), children)

    subtrees = (
        extension("subtree", str(node))._replace(children=map(node_element, tree.children[node]))
        for node in cuts
    )
    # PMML's other strategies for missing values are right on paper, but not in the engines.
    settings = {"missingValueStrategy": "nullPrediction"}
    if tree.about.relation:
        settings["modelName"] = escape_remark(tree.about.relation)
    root = model(
        "TreeModel", tree, output(tree, is_sparse=is_sparse), node_element(ROOT), **settings
    )
    return root._replace(children=chain(_tree_extensions(tree), subtrees, root.children))


def _tree_extensions(tree: Tree) -> Iterator[Element]:
    yield extension("missing", tree.missing.value)
    if isinstance(tree.outcome, Classes) and tree.outcome.costs is not None:
        yield extension("costs", " ".join(map(format_double, tree.outcome.costs.flat)))
    if tree.about.positive is not None:
        yield extension("positive", tree.classes[tree.about.positive])
    if tree.bare:
        yield extension("bare", "true")
    if not tree.has_counts:
        yield extension("counts", "none")


def _node_attributes(tree: Tree, node: int) -> dict[str, str]:
    decision = tree.decisions[node]
    attributes = {
        "id": str(node),
        "score": tree.classes[decision] if tree.classes else format_double(decision),
        "recordCount": format_double(tree.weights[node]),
    }
    for child in tree.defaults.intersection(tree.children[node]):
        attributes["defaultChild"] = str(child)
    return attributes


def _node_extensions(tree: Tree, node: int) -> Iterator[Element]:
    if node in tree.notes:
        yield extension("note", escape_remark(tree.notes[node]))
    if node in tree.fixed:
        yield extension("fixed", "true")
    if node in tree.leaf_deviations:
        yield extension("sd", format_double(tree.leaf_deviations[node]))
    if node in tree.leaf_means:
        yield extension("mean", format_double(tree.leaf_means[node]))
    if isinstance(split := tree.splits.get(node), SubsetSplit) and split.absent:
        yield extension("absent", " ".join(map(str, sorted(split.absent))))


def _scores(tree: Tree, node: int, is_sparse: bool) -> Iterator[Element]:
    # An engine may work the probabilities out from the counts, so an empty leaf needs some.
    counts = tree.counts[node] if tree.weights[node] else tree.answers[node]
    for label, count, p in zip(
        tree.classes, counts.tolist(), tree.answers[node].tolist(), strict=False
    ):
        if count or p or not is_sparse:
            yield make(
                "ScoreDistribution",
                value=label,
                recordCount=format_double(count),
                probability=format_double(p),
            )


def _predicate(tree: Tree, node: int, inputs: Mapping[int, InputField]) -> Element:
    if node == ROOT:
        return make("True")
    condition = tree.conditions[node]
    field, parsed = tree.attributes[condition.attribute].name, inputs.get(condition.attribute)
    if isinstance(condition, Known):
        return compare(inputs[condition.attribute].is_known, "equal", f"{condition.is_known:d}")
    if isinstance(condition, Interval):
        (bound,) = condition.bounds
        return compare(
            parsed.value if parsed else field, OPERATORS[bound.sign], format_double(bound.threshold)
        )
    # The engines differ on quotes and backslashes in the Array of a SimpleSetPredicate.
    values = tree.attributes[condition.attribute].values
    tests = [compare(field, "equal", values[code]) for code in condition.values]
    return tests[0] if len(tests) == 1 else make("CompoundPredicate", *tests, booleanOperator="or")
