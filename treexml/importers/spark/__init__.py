"""A Spark MLlib tree, alone or in a pipeline of `StringIndexer` and `VectorAssembler`."""

from pathlib import Path
from typing import Any

from treexml.data.dataset import Dataset
from treexml.errors import TreeXMLError
from treexml.importers.spark.pipeline import as_tree
from treexml.tree import Tree


def is_live_model(source: object) -> bool:
    return any(kind.__module__.startswith("pyspark.") for kind in type(source).__mro__)


def import_live(model: Any, data: Dataset | None, target: str | None) -> Tree:
    from treexml.importers.spark.live import read_stages

    return as_tree(read_stages(model), data, target, None)


def import_saved(folder: str, data: Dataset | None, target: str | None) -> Tree:
    from treexml.importers.spark.saved import DAMAGE, read_stages

    try:
        return as_tree(read_stages(Path(folder)), data, target, folder)
    except DAMAGE as error:
        raise TreeXMLError(
            f"this is not a whole model as Spark's ml package saves it ({type(error).__name__}:"
            f" {error}); save it again, and copy all of its folder",
            folder,
        ) from None
