"""Import a Spark MLlib tree, alone or in a pipeline of StringIndexer and VectorAssembler.

A live model and a saved folder are both read into a list of `_Stage`. The tree is then built over
the column names and labels that went into the pipeline, in place of Spark's vector positions and
label indexes.
"""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.errors import TreeXMLError, counted, quoted
from treexml.importers.common import (
    check_attribute_limits,
    feature_names,
    float32_threshold,
    keep_leaf_labels,
    other_label,
    unused_name,
)
from treexml.tree import ROOT, About, Split, SubsetSplit, ThresholdSplit, Tree, TreeBuilder
from treexml.tree.outcomes import default_costs

# The names of Spark's classes.
_PIPELINE = "PipelineModel"
_INDEXER = "StringIndexerModel"
_ASSEMBLER = "VectorAssembler"
_CLASSIFIER = "DecisionTreeClassificationModel"
_TREES = (_CLASSIFIER, "DecisionTreeRegressionModel")
_ALLOWED_STAGES = (*_TREES, _INDEXER, _ASSEMBLER, "IndexToString")  # The last changes no answer.
_ENSEMBLE_PREFIXES = ("RandomForest", "GBT")

# What reading a folder can raise if it is incomplete or has another layout, besides Arrow's errors.
_DAMAGE_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)

# The midpoint of two 32-bit floats has far fewer significant bits than the 53 of a double.
_FLOAT32_MIDPOINT_BITS = 40
_ROUND_STEP = 1 / 16  # A multiple of this has few bits in a column of any type.


class _SparkNode(NamedTuple):
    prediction: float
    impurity: float
    statistics: Sequence[float]  # The weight of each class; or the weight, sum and sum of squares.
    children: tuple[int, ...] = ()  # Left and right, as keys of `_Stage.nodes`.
    feature: int = -1
    threshold: float | None = None  # None for a split on categories.
    left_categories: Sequence[float] = ()
    n_categories: int = 0


class _Stage(NamedTuple):
    """One stage of a pipeline, whether it was live or saved."""

    kind: str  # The name of its class.
    parameters: Mapping[str, Any]
    labels: Sequence[Sequence[str]] = ()  # A StringIndexer's labels, for each of its columns.
    nodes: Mapping[int, _SparkNode] = {}  # A tree's nodes. The root is 0.
    n_features: int = 0


class _InputColumn(NamedTuple):
    """A column as it goes into the pipeline."""

    attribute: Attribute
    accepts_missing: bool  # Whether Spark takes a missing value, as NaN or as an extra last label.


def is_live_model(source: object) -> bool:
    return any(base.__module__.startswith("pyspark.") for base in type(source).__mro__)


def import_live(model: Any, data: Dataset | None, target: str | None) -> Tree:
    """Import a PySpark model from a running session.

    It is not saved and read back, because on a cluster Spark would write it to other machines.
    """
    model = getattr(model, "bestModel", model)  # From a CrossValidator or a TrainValidationSplit.
    stages = model.stages if type(model).__name__ == _PIPELINE else [model]
    return _build_tree(list(map(_read_live_stage, stages)), data, target, None)


def import_saved(folder: str, data: Dataset | None, target: str | None) -> Tree:
    """Import the folder of JSON and Parquet files that `model.save` writes. This needs no Spark."""
    from pyarrow import ArrowException

    damage_errors = (*_DAMAGE_ERRORS, ArrowException)
    try:
        return _build_tree(_read_saved_stages(Path(folder)), data, target, folder)
    except damage_errors as error:
        raise TreeXMLError(
            f"this is not a whole model as Spark's ml package saves it ({type(error).__name__}:"
            f" {error}); save it again, and copy all of its folder",
            folder,
        ) from None


# Reading a live model.


def _read_live_stage(model: Any) -> _Stage:
    kind = type(model).__name__
    parameters = model.extractParamMap() if hasattr(model, "extractParamMap") else {}
    stage = _Stage(kind, {parameter.name: value for parameter, value in parameters.items()})
    if kind == _INDEXER:
        return stage._replace(labels=model.labelsArray)
    if kind in _TREES:
        return stage._replace(nodes=_read_live_nodes(model), n_features=model.numFeatures)
    return stage


def _read_live_nodes(model: Any) -> dict[int, _SparkNode]:
    """Read a tree's nodes from the Java object behind it, since PySpark does not expose them."""
    if not hasattr(getattr(model, "_java_obj", None), "rootNode"):
        raise TreeXMLError(
            "this Spark session, perhaps over Spark Connect, does not give a tree's nodes; save"
            " the model, and import a copy of its folder"
        )
    nodes: dict[int, _SparkNode] = {}
    queue = [model._java_obj.rootNode()]
    for index, java_node in enumerate(queue):
        statistics = list(java_node.impurityStats().stats())
        node = _SparkNode(java_node.prediction(), java_node.impurity(), statistics)
        if java_node.getClass().getSimpleName() == "InternalNode":
            split = java_node.split()
            children = len(queue), len(queue) + 1
            queue += [java_node.leftChild(), java_node.rightChild()]
            node = node._replace(children=children, feature=split.featureIndex())
            if split.getClass().getSimpleName() == "ContinuousSplit":
                node = node._replace(threshold=split.threshold())
            else:
                categories = list(split.leftCategories())
                node = node._replace(left_categories=categories, n_categories=split.numCategories())
        nodes[index] = node
    return nodes


# Reading a saved folder.


def _read_saved_stages(folder: Path) -> list[_Stage]:
    if (folder / "bestModel").is_dir():  # From a CrossValidator or a TrainValidationSplit.
        folder /= "bestModel"
    model = _read_saved_stage(folder)
    if model.kind != _PIPELINE:
        return [model]
    # A stage's folder is named by its position and its uid, as in 0_StringIndexer_5a1f.
    folders = {int(path.name.partition("_")[0]): path for path in folder.glob("stages/[0-9]*_*")}
    n_stages = len(model.parameters["stageUids"])
    return [_read_saved_stage(folders[position]) for position in range(n_stages)]


def _read_saved_stage(folder: Path) -> _Stage:
    path = _find_part_files(folder / "metadata")[0]
    limits.MODEL_BYTES.check(path.stat().st_size, str(path), 1)
    metadata = json.loads(path.read_bytes())
    kind = metadata["class"].rpartition(".")[2]
    stage = _Stage(kind, metadata.get("defaultParamMap", {}) | metadata.get("paramMap", {}))
    if kind == _INDEXER:
        [row] = _read_parquet_rows(folder / "data")
        # Before Spark 3, an indexer had only one column, and saved it as "labels".
        return stage._replace(labels=row.get("labelsArray") or [row["labels"]])
    if kind in _TREES:
        nodes = {row["id"]: _read_saved_node(row) for row in _read_parquet_rows(folder / "data")}
        return stage._replace(nodes=nodes, n_features=metadata["numFeatures"])
    return stage


def _find_part_files(folder: Path) -> list[Path]:
    if paths := sorted(path for path in folder.glob("part-*") if path.is_file()):
        return paths
    raise FileNotFoundError(f"{folder.name} holds no part files")


def _read_parquet_rows(folder: Path) -> list[dict[str, Any]]:
    from pyarrow.parquet import ParquetFile

    rows: list[dict[str, Any]] = []
    for path in _find_part_files(folder):
        with ParquetFile(path) as file:
            metadata = file.metadata
            row_groups = map(metadata.row_group, range(metadata.num_row_groups))
            uncompressed_size = sum(group.total_byte_size for group in row_groups)
            limits.MODEL_BYTES.check(uncompressed_size, str(path), 1)
            limits.NODES.check(len(rows) + metadata.num_rows, str(path), 1)
            rows += file.read().to_pylist()
    return rows


def _read_saved_node(row: dict[str, Any]) -> _SparkNode:
    node = _SparkNode(row["prediction"], row["impurity"], row["impurityStats"])
    if row["leftChild"] < 0:  # A leaf.
        return node
    split = row["split"]
    children = row["leftChild"], row["rightChild"]
    node = node._replace(children=children, feature=split["featureIndex"])
    values, n_categories = split["leftCategoriesOrThreshold"], split["numCategories"]
    if n_categories < 0:  # A continuous split.
        return node._replace(threshold=values[0])
    return node._replace(left_categories=values, n_categories=n_categories)


# Building our tree from the stages.


def _build_tree(
    stages: Sequence[_Stage], data: Dataset | None, target: str | None, file: str | None
) -> Tree:
    model = _find_tree_stage(stages, file)
    limits.ATTRIBUTES.check(model.n_features, file, 1)
    indexed = _indexed_columns(stages)
    features = _feature_columns(stages, model, indexed, data, target, file)
    inputs = {feature.attribute.name: feature.attribute for feature in features}
    if len(inputs) < len(features):
        raise TreeXMLError("a column stands twice among the features; assemble it once", file)
    attributes = [*inputs.values(), _target_attribute(model, indexed, target, list(inputs))]
    check_attribute_limits(attributes, len(features), file)
    n_classes = len(attributes[-1].values)

    builder = TreeBuilder(attributes, len(features), costs=_cost_matrix(model, file), source=file)
    unvisited = _with_float32_thresholds(model.nodes)
    stack = [(ROOT, 0)]
    while stack:
        tree_node, key = stack.pop()
        node = unvisited.pop(key)  # Each is taken only once, so that a damaged file cannot loop.
        if node.children:
            split = _convert_split(node, features[node.feature])
            stack += zip(builder.split(tree_node, split), node.children, strict=True)
        elif model.kind == _CLASSIFIER:
            # Spark's stored prediction ignores the class thresholds, so then the costs decide.
            label = None if _class_thresholds(model) else int(node.prediction)
            builder.leaf(tree_node, counts=node.statistics[:n_classes], label=label)
        else:
            deviation = math.sqrt(max(node.impurity, 0))
            weight = node.statistics[:1]
            builder.leaf(tree_node, counts=weight, answer=[node.prediction], deviation=deviation)
    return keep_leaf_labels(builder.build(About(settings={"imported-from": "Spark MLlib"})))


def _with_float32_thresholds(nodes: Mapping[int, _SparkNode]) -> dict[int, _SparkNode]:
    """Adjust the thresholds of FloatType columns, whose values Spark has rounded to 32 bits.

    A model does not record a column's type. But its thresholds are midpoints of its values, so they
    show it: those of a FloatType column all have few significant bits.
    """
    is_float32: dict[int, bool] = {}
    for node in nodes.values():
        if node.threshold is not None and node.threshold % _ROUND_STEP:
            mantissa, _ = math.frexp(node.threshold)
            is_short = math.ldexp(mantissa, _FLOAT32_MIDPOINT_BITS).is_integer()
            is_float32[node.feature] = is_short and is_float32.get(node.feature, True)
    return {
        key: node._replace(threshold=float32_threshold(node.threshold))
        if node.threshold is not None and is_float32.get(node.feature)
        else node
        for key, node in nodes.items()
    }


def _find_tree_stage(stages: Sequence[_Stage], file: str | None) -> _Stage:
    """Return the pipeline's one tree, and refuse any stage that a model cannot carry."""
    for stage in stages:
        if stage.kind.startswith(_ENSEMBLE_PREFIXES):
            message = f"{stage.kind} is an ensemble, and a model is one tree; fit a DecisionTree"
            raise TreeXMLError(message, file)
    trees = [stage for stage in stages if stage.kind in _TREES]
    if len(trees) != 1:
        raise TreeXMLError(
            f"this holds {counted(len(trees), 'fitted decision tree')} of Spark's ml package; give"
            " one DecisionTreeClassifier or DecisionTreeRegressor, or its pipeline, after the fit",
            file,
        )
    for stage in stages:
        if stage.kind not in _ALLOWED_STAGES:
            raise TreeXMLError(
                f"the pipeline derives columns with {quoted(stage.kind)}, which a model cannot"
                " carry; fit the tree with only StringIndexer and VectorAssembler before it",
                file,
            )
    return trees[0]


def _indexed_columns(stages: Sequence[_Stage]) -> dict[str, _InputColumn]:
    """Map the name of each output of a StringIndexer to the column that it was made from."""
    columns = {}
    for indexer in (stage for stage in stages if stage.kind == _INDEXER):
        parameters = indexer.parameters
        inputs = parameters.get("inputCols") or [parameters["inputCol"]]
        outputs = parameters.get("outputCols") or [parameters["outputCol"]]
        # With "keep", missing and unseen values get one more index, after those of the labels.
        keeps_invalid = parameters.get("handleInvalid") == "keep"
        for name, output, labels in zip(inputs, outputs, indexer.labels, strict=True):
            values = (*labels, other_label(labels)) if keeps_invalid else tuple(labels)
            columns[output] = _InputColumn(Attribute(name, "nominal", values), keeps_invalid)
    return columns


def _feature_columns(
    stages: Sequence[_Stage],
    model: _Stage,
    indexed: dict[str, _InputColumn],
    data: Dataset | None,
    target: str | None,
    file: str | None,
) -> list[_InputColumn]:
    """Return the column behind each position of the tree's feature vector."""
    assemblers = {s.parameters["outputCol"]: s.parameters for s in stages if s.kind == _ASSEMBLER}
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
        elif count := n_categories.get(position):  # It was indexed outside the pipeline.
            limits.COUNTS.check(count * len(model.nodes), file, 1)
            features.append(_InputColumn(Attribute(name, "nominal", _index_labels(count)), False))
        else:
            features.append(_InputColumn(Attribute(name, "numeric"), keeps_nan))
    return features


def _index_labels(count: int) -> tuple[str, ...]:
    """Return "0", "1"... as the labels of categories whose names are not known."""
    return tuple(map(str, range(count)))


def _target_attribute(
    model: _Stage, indexed: dict[str, _InputColumn], name: str | None, taken: Sequence[str]
) -> Attribute:
    label_column = model.parameters["labelCol"]
    original = indexed.get(label_column)
    name = unused_name(name or (original.attribute.name if original else label_column), taken)
    if model.kind != _CLASSIFIER:
        return Attribute(name, "numeric")
    counts = model.nodes[0].statistics
    if original is None:
        return Attribute(name, "nominal", _index_labels(len(counts)), label_type="integer")
    labels = original.attribute.values[: len(counts)]
    # Spark counts the indexer's extra label as a class. Drop it if no row or threshold needs it.
    has_unused_class = original.accepts_missing and not counts[-1] and not _class_thresholds(model)
    return Attribute(name, "nominal", labels[:-1] if has_unused_class else labels)


def _class_thresholds(model: _Stage) -> Sequence[float]:
    return model.parameters.get("thresholds") or ()


def _cost_matrix(model: _Stage, file: str | None) -> Array | None:
    """Turn a classifier's thresholds, if it has any, into costs of shape (actual, predicted).

    Spark predicts the class with the highest probability / threshold. The class of least expected
    cost is the same one if missing a class costs 1 / its threshold.
    """
    if not (thresholds := _class_thresholds(model)):
        return None
    if min(thresholds) <= 0:
        raise TreeXMLError("a class's threshold of 0 cannot be carried; make it positive", file)
    costs: Array = default_costs(len(thresholds)) / np.array(thresholds)[:, None]
    return costs


def _convert_split(node: _SparkNode, feature: _InputColumn) -> Split:
    if feature.attribute.kind == "numeric":
        if node.threshold is None:
            raise ValueError("a feature is split both as a number and by category")
        # NaN is not at most any threshold, so Spark sends it right.
        default = 1 if feature.accepts_missing else None
        return ThresholdSplit(node.feature, node.threshold, default=default)
    codes = range(len(feature.attribute.values))
    if node.threshold is None:
        left = set(map(int, node.left_categories))
    else:  # Spark took the label indexes for numbers.
        left = {code for code in codes if code <= node.threshold}
    groups = tuple(sorted(left)), tuple(code for code in codes if code not in left)
    default = 0 if codes[-1] in left else 1  # Missing values have the last index.
    return SubsetSplit(node.feature, groups, default if feature.accepts_missing else None)
