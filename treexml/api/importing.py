"""`import_tree`, the public front of `treexml.importers`."""

from dataclasses import replace
from typing import Any, Unpack

from treexml.api.reading import read
from treexml.data.dataset import Dataset, concatenate
from treexml.data.summary import summarise_all
from treexml.formats.batches import ReadKeywords, ReadOptions
from treexml.formats.records import RecordReader
from treexml.formats.registry import DataSource
from treexml.model import Model
from treexml.tree import Tree


def import_tree(
    source: Any,
    data: DataSource | None = None,
    *,
    target: str | None = None,
    drop_surrogates: bool = False,
    **reading: Unpack[ReadKeywords],
) -> Model:
    """Import a tree from Weka, PMML, scikit-learn or Spark. It answers as its source does.

        model = treexml.import_tree("j48.txt", data="weather.arff")

    Args:
        source: A PMML file; a J48, Id3 or REPTree tree as Weka printed it, in a file or a string;
            a fitted scikit-learn tree; or a Spark MLlib tree or pipeline, live or as a saved
            folder. A file is a path, an open file or its bytes.
        data: The rows that the tree was learnt from. They restore the counts and thresholds that
            Weka rounds, supply names and labels that a source leaves out, and let `Model.drift`
            compare columns.
        target: The name of the target column, where the source gives none or another.
        drop_surrogates: Import a PMML tree without its surrogate splits, rather than refuse it.
        reading: How to read `data`, as for `treexml.read`. `encoding` also applies to
            Weka's text.

    Raises:
        TreeXMLError: If the source is not a single tree, or holds what a model cannot carry.
    """
    from treexml.importers import read_tree

    rows = None if data is None else read(data, **reading)
    tree = read_tree(source, rows, target, drop_surrogates, ReadOptions(**reading).encoding)
    return Model(_add_summaries(tree, rows) if rows else tree)


def _add_summaries(tree: Tree, rows: Dataset) -> Tree:
    """Add the summary of each tested column that `Model.drift` compares new records with."""
    reader = RecordReader(
        tree.attributes, tree.target, tree.tested, tree.bare, tree.tested_for_presence
    )
    matched = concatenate([batch.data for batch in reader.read_batches(rows, ReadOptions())])
    summaries = summarise_all(matched, tree.tested)
    return replace(tree, about=replace(tree.about, summaries=summaries))
