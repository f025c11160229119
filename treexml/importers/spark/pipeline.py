"""A pipeline's tree, over the columns and labels that went into the pipeline."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.errors import TreeXMLError, counted, quoted
from treexml.importers.common import (
    check_size,
    feature_names,
    other_label,
    unused_name,
    with_labels_kept,
)
from treexml.importers.spark.stages import ASSEMBLER, CLASSIFIER, INDEXER, TREES, Node, Stage
from treexml.tree import ROOT, About, Split, SubsetSplit, ThresholdSplit, Tree, TreeBuilder
from treexml.tree.outcomes import default_costs

_HARMLESS = ("IndexToString",)
_ENSEMBLES = ("RandomForest", "GBT")


class _Feature(NamedTuple):
    attribute: Attribute
    takes_missing: bool  # Whether Spark answers for a missing value: as NaN, or as the last label.


def as_tree(
    stages: Sequence[Stage], data: Dataset | None, target: str | None, file: str | None
) -> Tree:
    model = _the_tree(stages, file)
    limits.ATTRIBUTES.check(model.n_features, file, 1)
    indexed = _indexed_columns(stages)
    features = _features(stages, model, indexed, data, target, file)
    inputs = {feature.attribute.name: feature.attribute for feature in features}
    if len(inputs) < len(features):
        raise TreeXMLError("a column stands twice among the features; assemble it once", file)
    attributes = [*inputs.values(), _target(model, indexed, target, list(inputs))]
    check_size(attributes, len(features), file)

    builder = TreeBuilder(attributes, len(features), costs=_costs(model, file), source=file)
    unvisited, waiting = dict(model.nodes), [(ROOT, 0)]
    while waiting:
        ours, key = waiting.pop()
        node = unvisited.pop(key)
        if node.children:
            split = _split(node, features[node.feature])
            waiting += zip(builder.split(ours, split), node.children, strict=True)
        elif model.kind != CLASSIFIER:
            spread = math.sqrt(max(node.impurity, 0))
            weight = node.statistics[:1]
            builder.leaf(ours, counts=weight, answer=[node.prediction], deviation=spread)
        else:
            label = None if _thresholds(model) else int(node.prediction)
            builder.leaf(ours, counts=node.statistics[: len(attributes[-1].values)], label=label)
    return with_labels_kept(builder.build(About(settings={"imported-from": "Spark MLlib"})))


def _the_tree(stages: Sequence[Stage], file: str | None) -> Stage:
    for stage in stages:
        if stage.kind.startswith(_ENSEMBLES):
            message = f"{stage.kind} is an ensemble, and a model is one tree; fit a DecisionTree"
            raise TreeXMLError(message, file)
    trees = [stage for stage in stages if stage.kind in TREES]
    if len(trees) != 1:
        raise TreeXMLError(
            f"this holds {counted(len(trees), 'fitted decision tree')} of Spark's ml package; give"
            " one DecisionTreeClassifier or DecisionTreeRegressor, or its pipeline, after the fit",
            file,
        )
    for stage in stages:
        if stage.kind not in (*TREES, INDEXER, ASSEMBLER, *_HARMLESS):
            raise TreeXMLError(
                f"the pipeline derives columns with {quoted(stage.kind)}, which a model cannot"
                " carry; fit the tree with only StringIndexer and VectorAssembler before it",
                file,
            )
    return trees[0]


def _indexed_columns(stages: Sequence[Stage]) -> dict[str, _Feature]:
    """What each output of a StringIndexer was made from."""
    found = {}
    for stage in (stage for stage in stages if stage.kind == INDEXER):
        given = stage.parameters
        inputs = given.get("inputCols") or [given["inputCol"]]
        outputs = given.get("outputCols") or [given["outputCol"]]
        keeps = given.get("handleInvalid") == "keep"
        for name, output, labels in zip(inputs, outputs, stage.labels, strict=True):
            values = (*labels, other_label(labels)) if keeps else tuple(labels)
            found[output] = _Feature(Attribute(name, "nominal", values), keeps)
    return found


def _features(
    stages: Sequence[Stage],
    model: Stage,
    indexed: dict[str, _Feature],
    data: Dataset | None,
    target: str | None,
    file: str | None,
) -> list[_Feature]:
    assemblers = {s.parameters["outputCol"]: s.parameters for s in stages if s.kind == ASSEMBLER}
    if assembler := assemblers.get(model.parameters["featuresCol"]):
        names, keeps_nan = assembler["inputCols"], assembler.get("handleInvalid") == "keep"
    else:
        names, keeps_nan = feature_names(model.n_features, data, target), True
    if len(names) != model.n_features or assemblers.keys() & set(names):
        raise TreeXMLError(
            "an input of the VectorAssembler is itself a vector, whose parts have no names;"
            " assemble plain columns",
            file,
        )
    n_categories = {node.feature: node.n_categories for node in model.nodes.values()}
    features = []
    for position, name in enumerate(names):
        if name in indexed:
            features.append(indexed[name])
        elif count := n_categories.get(position):  # Indexed outside the pipeline.
            limits.COUNTS.check(count * len(model.nodes), file, 1)
            features.append(_Feature(Attribute(name, "nominal", _indexes(count)), False))
        else:
            features.append(_Feature(Attribute(name, "numeric"), keeps_nan))
    return features


def _indexes(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def _target(
    model: Stage, indexed: dict[str, _Feature], given: str | None, taken: Sequence[str]
) -> Attribute:
    column = model.parameters["labelCol"]
    labelled = indexed.get(column)
    name = unused_name(given or (labelled.attribute.name if labelled else column), taken)
    if model.kind != CLASSIFIER:
        return Attribute(name, "numeric")
    counts = model.nodes[0].statistics
    if labelled is None:
        return Attribute(name, "nominal", _indexes(len(counts)), label_type="integer")
    labels = labelled.attribute.values[: len(counts)]
    has_unused_other = labelled.takes_missing and not counts[-1] and not _thresholds(model)
    return Attribute(name, "nominal", labels[:-1] if has_unused_other else labels)


def _thresholds(model: Stage) -> Sequence[float]:
    return model.parameters.get("thresholds") or ()


def _costs(model: Stage, file: str | None) -> Array | None:
    """Spark answers the class of highest probability / threshold: missing it costs 1 / that."""
    if not (thresholds := _thresholds(model)):
        return None
    if min(thresholds) <= 0:
        raise TreeXMLError("a class's threshold of 0 cannot be carried; make it positive", file)
    costs: Array = default_costs(len(thresholds)) / np.array(thresholds)[:, None]
    return costs


def _split(node: Node, feature: _Feature) -> Split:
    if feature.attribute.kind == "numeric":
        if node.threshold is None:
            raise ValueError("a feature is split both as a number and by category")
        # NaN is not at most any threshold, so Spark sends it right.
        return ThresholdSplit(
            node.feature, node.threshold, default=1 if feature.takes_missing else None
        )
    codes = range(len(feature.attribute.values))
    if node.threshold is None:
        left = set(map(int, node.left_categories))
    else:
        left = {code for code in codes if code <= node.threshold}
    groups = tuple(sorted(left)), tuple(code for code in codes if code not in left)
    default = 0 if codes[-1] in left else 1
    return SubsetSplit(node.feature, groups, default if feature.takes_missing else None)
