"""Reading a PySpark model in a running session.

It is not saved and read back, because on a cluster Spark would write it to other machines.
"""

from typing import Any

from treexml.errors import TreeXMLError
from treexml.importers.spark.stages import INDEXER, PIPELINE, TREES, Node, Stage


def read_stages(model: Any) -> list[Stage]:
    model = getattr(model, "bestModel", model)  # From a CrossValidator or a TrainValidationSplit.
    return list(map(_stage, model.stages if type(model).__name__ == PIPELINE else [model]))


def _stage(model: Any) -> Stage:
    kind = type(model).__name__
    given = model.extractParamMap() if hasattr(model, "extractParamMap") else {}
    stage = Stage(kind, {parameter.name: value for parameter, value in given.items()})
    if kind == INDEXER:
        return stage._replace(labels=model.labelsArray)
    if kind in TREES:
        return stage._replace(nodes=_nodes(model), n_features=model.numFeatures)
    return stage


def _nodes(model: Any) -> dict[int, Node]:
    """PySpark does not show a tree's nodes, so they come from the Java object behind it."""
    if not hasattr(getattr(model, "_java_obj", None), "rootNode"):
        raise TreeXMLError(
            "this Spark session, perhaps over Spark Connect, does not give a tree's nodes; save"
            " the model, and import a copy of its folder"
        )
    nodes: dict[int, Node] = {}
    found = [model._java_obj.rootNode()]
    for index, theirs in enumerate(found):
        node = Node(theirs.prediction(), theirs.impurity(), list(theirs.impurityStats().stats()))
        if theirs.getClass().getSimpleName() == "InternalNode":
            node = _with_split(node._replace(children=(len(found), len(found) + 1)), theirs.split())
            found += [theirs.leftChild(), theirs.rightChild()]
        nodes[index] = node
    return nodes


def _with_split(node: Node, split: Any) -> Node:
    node = node._replace(feature=split.featureIndex())
    if split.getClass().getSimpleName() == "ContinuousSplit":
        return node._replace(threshold=split.threshold())
    return node._replace(
        left_categories=list(split.leftCategories()), n_categories=split.numCategories()
    )
