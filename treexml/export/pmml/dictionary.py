"""The declarations of the columns."""

from collections.abc import Container, Iterator

from treexml.data.attribute import Attribute
from treexml.document.parse import Element
from treexml.export.pmml.elements import NUMBER, TEXT, extension, make, number
from treexml.tree import Tree


def data_dictionary(tree: Tree, as_text: Container[int]) -> Element:
    """`as_text` are the numbers and dates that the engine is to hand over as text."""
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
        *_extensions(attribute),
        *(make("Value", value=value) for value in attribute.values),
        *(make("Value", value=mark, property="missing") for mark in marks),
        name=attribute.name,
        **(TEXT if as_text or attribute.is_coded else NUMBER),
    )


def _extensions(attribute: Attribute) -> Iterator[Element]:
    if attribute.notation:
        yield extension("notation", attribute.notation)
    if attribute.unit:
        yield extension("unit", attribute.unit)
    if attribute.ordered:
        yield extension("ordered", "true")
    if attribute.label_type:
        yield extension("label-type", attribute.label_type)
    for label, value in attribute.bins:
        yield extension("bin", f"{number(value)} {label}")
