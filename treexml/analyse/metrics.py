"""The entry that `Model.evaluate` still calls."""

from collections.abc import Iterable

from treexml.analyse.evaluation import Evaluation, _evaluate_batches
from treexml.data.dataset import Dataset
from treexml.predict.batch import BatchPredictor
from treexml.tree import Tree


def evaluate(
    tree: Tree, predictor: BatchPredictor, batches: Iterable[Dataset], by_leaf: bool
) -> Evaluation:
    result = _evaluate_batches(tree, list(batches), None)
    if by_leaf:
        result.leaves = result.leaf_table
    return result
