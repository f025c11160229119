"""PMML 4.4. Complete records go to a TreeModel, and the others to the same tree as arithmetic."""

from collections.abc import Mapping
from dataclasses import replace

from lxml import etree

from treexml.data.attribute import Attribute
from treexml.document.parse import Element
from treexml.document.write import DECLARATION
from treexml.export.pmml.elements import make, model
from treexml.export.pmml.expressions import Fields, apply
from treexml.export.pmml.inputs import exact_code, milliseconds
from treexml.export.pmml.tree_model import tree_model
from treexml.export.pmml.weights import regression_model
from treexml.tree import Tree

_DEEPEST_TREE_MODEL = 200  # pypmml reads one by recursion, and libxml2 stops at 256 levels.


def render(tree: Tree, tree_only: bool = False) -> str:
    if len(tree.classes) == 1:  # No test matters, and a RegressionModel needs two classes.
        tree = replace(
            tree,
            parents=(-1,),
            splits={},
            leaf_counts=tree.counts[:1],
            leaf_answers=tree.answers[:1],
            leaf_labels={},
        )
    times, tested = (
        Fields(tree, "TransformationDictionary"),
        {i: tree.attributes[i] for i in tree.tested},
    )
    names = {
        i: milliseconds(i, a, times) if a.kind == "date" else a.name for i, a in tested.items()
    }
    if tree_only or not tested:
        scorer = tree_model(tree, names)
    elif tree.has_gaps or tree.depth > _DEEPEST_TREE_MODEL:
        scorer = regression_model(tree, names)
    else:
        scorer = _mining_model(tree, names)
    declared = [_declared(a) for a in (*tested.values(), tree.attributes[tree.target])]
    root = make(
        "PMML",
        make("Header", make("Application", name="treexml")),
        make("DataDictionary", *declared, numberOfFields=str(len(declared))),
        *([times.element] if len(times.element) else []),
        scorer,
        version="4.4",
    )
    etree.indent(root, " ")
    return DECLARATION.decode() + etree.tostring(root, encoding="unicode") + "\n"


def _declared(attribute: Attribute) -> Element:
    is_number = attribute.kind == "numeric"
    return make(
        "DataField",
        *(make("Value", value=value) for value in attribute.values),
        name=attribute.name,
        optype="continuous" if is_number else "categorical",
        dataType="double" if is_number else "string",
    )


def _mining_model(tree: Tree, names: Mapping[int, str]) -> Element:
    fields = Fields(tree, "LocalTransformations")
    known = (
        exact_code(a)
        if (a := tree.attributes[i]).is_coded
        else apply("if", apply("isMissing", name), 0, 1)
        for i, name in names.items()
    )
    complete = fields.add("complete", apply("min", 1, *known))
    is_complete = make("SimplePredicate", field=complete, operator="equal", value="1")
    segments = make(
        "Segmentation",
        make("Segment", is_complete, tree_model(tree, names), id="complete"),
        make("Segment", make("True"), regression_model(tree, names), id="incomplete"),
        multipleModelMethod="selectFirst",
    )
    return model("MiningModel", tree, fields.element, segments)
