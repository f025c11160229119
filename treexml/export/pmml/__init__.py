"""PMML 4.4. Complete records go to a TreeModel, and the others to the same tree as arithmetic.

The TreeModel always holds the whole tree, so that `treexml import` can take it back.
"""

from collections.abc import Mapping

from lxml import etree

from treexml.document.parse import Element
from treexml.document.write import DECLARATION
from treexml.export.pmml.arithmetic import arithmetic_model
from treexml.export.pmml.dictionary import data_dictionary
from treexml.export.pmml.elements import compare, make, model, with_text
from treexml.export.pmml.expressions import Fields, apply, total
from treexml.export.pmml.inputs import Reading, read
from treexml.export.pmml.tree_model import MOST_LEVELS, tree_model
from treexml.tree import Tree


def render(tree: Tree, tree_only: bool = False) -> str:
    # pypmml takes whatever it cannot read in a numeric field for a missing value. A TreeModel
    # alone then gives no answer, but the arithmetic would guess, so it reads numbers from text.
    transformations = Fields(tree, "TransformationDictionary")
    readings = {
        index: read(index, tree.attributes[index], transformations)
        for index in tree.tested
        if not tree_only or tree.attributes[index].kind == "date"
    }
    parsed = {i: r.value for i, r in readings.items() if not tree.attributes[i].is_coded}
    names = {index: tree.attributes[index].name for index in tree.tested} | parsed

    root = make("PMML", _header(tree), data_dictionary(tree, as_text=parsed), version="4.4")
    if readings:
        root.append(transformations.element)
    if tree_only or not tree.tested:
        root.append(tree_model(tree, names, in_one_piece=True))
    else:
        root.append(_mining_model(tree, names, readings))
    etree.indent(root, " ")
    return DECLARATION.decode() + etree.tostring(root, encoding="unicode") + "\n"


def _header(tree: Tree) -> Element:
    header = make("Header", make("Application", name="treexml"))
    if tree.about.note:
        header.append(with_text(make("Annotation"), tree.about.note))
    return header


def _mining_model(tree: Tree, names: Mapping[int, str], readings: Mapping[int, Reading]) -> Element:
    """A record with an unreadable value meets neither segment's predicate, so has no answer."""
    fields = Fields(tree, "LocalTransformations")
    if tree.has_gaps or tree.depth > MOST_LEVELS:
        is_complete = make("False")
    else:
        complete = fields.add("complete", apply("min", 1, *(r.is_exact for r in readings.values())))
        is_complete = compare(complete, "equal", "1")
    n_unreadable = fields.add("unreadable", total(r.is_unreadable for r in readings.values()))
    is_readable = compare(n_unreadable, "equal", "0")
    values = {index: reading.value for index, reading in readings.items()}
    segments = make(
        "Segmentation",
        make("Segment", is_complete, tree_model(tree, names), id="complete"),
        make("Segment", is_readable, arithmetic_model(tree, values), id="incomplete"),
        multipleModelMethod="selectFirst",
    )
    return model("MiningModel", tree, fields.element, segments)
