"""Import trees that other programs learnt.

`read_tree` recognises the source, and hands it to `weka`, `pmml`, `scikit` or `spark`. Each of
these builds a `Tree` that answers as the source does, or refuses what a `Tree` cannot hold.
`common` has what they share.
"""

import io
import os
from collections.abc import Iterator
from typing import Any

from treexml import limits
from treexml.data.dataset import Dataset
from treexml.errors import TreeXMLError
from treexml.formats.foreign import is_spark_folder, is_xml, unreadable_model_advice
from treexml.formats.source import Source, open_source, translate_read_errors
from treexml.importers import scikit, spark, weka
from treexml.runtime.files import name_of
from treexml.tree import Tree


def read_tree(
    source: Any, data: Dataset | None, target: str | None, drop_surrogates: bool, encoding: str
) -> Tree:
    """Import the tree in a file, folder or object. `treexml.import_tree` explains the arguments."""
    if spark.is_live_model(source):
        return spark.import_live(source, data, target)
    if scikit.is_estimator(source):
        return scikit.import_estimator(source, data, target)
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        return _import_folder(name_of(source), data, target)
    with open_source(_as_file(source), encoding) as file:
        if advice := unreadable_model_advice(file.name, file.head):
            raise TreeXMLError(advice, file.name)
        if not is_xml(file.head):
            return weka.import_printout(_read_lines(file), file.name, data, target)
        if file.was_text:
            raise TreeXMLError("XML declares its own encoding; give a path or bytes", file.name)
        with translate_read_errors(file.name):
            content = file.stream.read(limits.MODEL_BYTES.maximum + 1)
    limits.MODEL_BYTES.check(len(content), file.name, 1)

    from treexml.importers.pmml import import_pmml

    return import_pmml(content, file.name, data, target, drop_surrogates)


def _import_folder(folder: str, data: Dataset | None, target: str | None) -> Tree:
    if not is_spark_folder(folder):
        message = "this folder is not a Spark model; give the one that has 'metadata' in it"
        raise TreeXMLError(message, folder)
    return spark.import_saved(folder, data, target)


def _as_file(source: Any) -> Any:
    """Return a path or an open file. Bytes, or a string of several lines, are a file's content."""
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if isinstance(source, str) and "\n" in source:
        return io.StringIO(source)
    if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
        return source
    raise TreeXMLError(
        f"a {type(source).__name__} is not a tree to import; give a file, a fitted scikit-learn"
        " tree or a Spark model"
    )


def _read_lines(file: Source) -> Iterator[str]:
    size = 0
    for block in file.text.blocks():
        size += len(block.text)
        limits.MODEL_BYTES.check(size, file.name, block.first_line)
        file.text.check_decoded(block.text, block.first_line)
        yield from block.text.split("\n")[:-1]
