"""Reading the folder that `model.save` writes, without Spark: JSON metadata, and Parquet data."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from treexml import limits
from treexml.importers.spark.stages import INDEXER, PIPELINE, TREES, Node, Stage

# What a folder that is cut short, or of another layout, raises on the way to a tree.
DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
    pa.ArrowException,
)


def read_stages(folder: Path) -> list[Stage]:
    if (folder / "bestModel").is_dir():  # From a CrossValidator or a TrainValidationSplit.
        folder /= "bestModel"
    first = _stage(folder)
    if first.kind != PIPELINE:
        return [first]
    # Each is named by its position and its uid, as in 0_StringIndexer_5a1f.
    stages = {int(path.name.partition("_")[0]): path for path in folder.glob("stages/[0-9]*_*")}
    return [_stage(stages[position]) for position in range(len(first.parameters["stageUids"]))]


def _stage(folder: Path) -> Stage:
    path = _parts(folder / "metadata")[0]
    limits.MODEL_BYTES.check(path.stat().st_size, str(path), 1)
    metadata = json.loads(path.read_bytes())
    kind = metadata["class"].rpartition(".")[2]
    stage = Stage(kind, metadata.get("defaultParamMap", {}) | metadata.get("paramMap", {}))
    if kind == INDEXER:
        [row] = _rows(folder)
        return stage._replace(labels=row.get("labelsArray") or [row["labels"]])  # Before Spark 3.
    if kind in TREES:
        nodes = {row["id"]: _node(row) for row in _rows(folder)}
        return stage._replace(nodes=nodes, n_features=metadata["numFeatures"])
    return stage


def _parts(folder: Path) -> list[Path]:
    if parts := sorted(path for path in folder.glob("part-*") if path.is_file()):
        return parts
    raise FileNotFoundError(f"{folder.name} holds no part files")


def _rows(folder: Path) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for path in _parts(folder / "data"):
        with pq.ParquetFile(path) as file:
            about = file.metadata
            size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            limits.MODEL_BYTES.check(size, str(path), 1)
            limits.NODES.check(len(rows) + about.num_rows, str(path), 1)
            rows += file.read().to_pylist()
    return rows


def _node(row: dict[str, Any]) -> Node:
    node = Node(row["prediction"], row["impurity"], row["impurityStats"])
    if row["leftChild"] < 0:
        return node
    split = row["split"]
    node = node._replace(
        children=(row["leftChild"], row["rightChild"]), feature=split["featureIndex"]
    )
    values, n_categories = split["leftCategoriesOrThreshold"], split["numCategories"]
    if n_categories < 0:
        return node._replace(threshold=values[0])
    return node._replace(left_categories=values, n_categories=n_categories)
