"""A PMML TreeModel, of version 3.0 to 4.4."""

from dataclasses import replace

from treexml import limits
from treexml.data.dataset import Dataset
from treexml.errors import TreeXMLError, counted, listing, quoted
from treexml.importers.common import unused_name
from treexml.importers.pmml import own, standard
from treexml.importers.pmml.elements import children, name_of, refusal
from treexml.importers.pmml.schema import Schema
from treexml.runtime.safe_xml import Element, parse
from treexml.tree import About, Tree

_TAGS_PER_NODE = 10  # Of a generous file, beside its counts.


def import_pmml(
    content: bytes, file: str, data: Dataset | None, target: str | None, drop_surrogates: bool
) -> Tree:
    """The tree in a PMML file. `data` supplies the labels that the file does not declare."""
    limits.NODES.check(content.count(b"<") / _TAGS_PER_NODE, file, 1)
    root = parse(content, file, "give a PMML file")
    try:
        tree = _read(root, data, drop_surrogates)
    except TreeXMLError as error:
        error.file = error.file or file
        raise
    return tree if target is None else _with_target_named(tree, target)


def _with_target_named(tree: Tree, name: str) -> Tree:
    attributes = list(tree.attributes)
    old = attributes.pop(tree.target)
    attributes.insert(
        tree.target, replace(old, name=unused_name(name, [a.name for a in attributes]))
    )
    return replace(tree, attributes=tuple(attributes))


def _read(root: Element, data: Dataset | None, drop_surrogates: bool) -> Tree:
    if name_of(root) != "PMML":
        raise refusal(
            root,
            f"this is XML with the root {quoted(name_of(root))}, not PMML; a tree in treexml's own"
            " form, with or without a header, needs no import",
        )
    producer = "".join(a.get("name", "") for a in children(root, "Header/Application")[:1])
    is_own = producer == "treexml"
    model = _tree_model(root, is_own)
    if model.get("functionName") not in ("classification", "regression"):
        raise refusal(model, "this tree predicts neither classes nor numbers; export one that does")
    schema = Schema(root, model)
    if is_own:
        return own.read_tree(schema, root, model)
    settings = {"imported-from": f"PMML by {producer}" if producer else "PMML"}
    about = About(model.get("modelName", ""), settings)
    return standard.read_tree(schema, model, about, data, drop_surrogates)


def _tree_model(root: Element, is_own: bool) -> Element:
    segments = children(root, "MiningModel/Segmentation/Segment")
    holders = [s for s in segments if s.get("id") == "complete"] if is_own and segments else [root]
    models = [part for holder in holders for part in holder if part.get("functionName")]
    if len(models) == 1 and name_of(models[0]) == "TreeModel":
        return models[0]
    if segments:
        what = f"an ensemble or chain of {counted(len(segments), 'model')}"
    else:
        what = listing(map(name_of, models)) if models else "no model"
    message = f"this holds {what}, and only a single TreeModel can be imported; export one tree"
    raise refusal(models[0] if models else root, message)
