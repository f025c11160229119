"""Evaluating a tree on labelled records."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from treexml.analyse.class_metrics import ClassEvaluation
from treexml.analyse.evaluation import Evaluation
from treexml.analyse.leaves import LeafTally
from treexml.analyse.number_metrics import NumberEvaluation
from treexml.analyse.scored import Scored
from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError
from treexml.predict.batch import BatchPredictor
from treexml.tree import Tree
from treexml.tree.outcomes import costs_over

_MOST_PROBABILITIES = 2**24  # At once. A record that is shared among leaves has one per class.


def evaluate(
    tree: Tree, predictor: BatchPredictor, parts: Iterable[Dataset], leaves: bool
) -> Evaluation:
    """`parts` have the tree's attributes, and their target may have further classes."""
    tally, scored = LeafTally(tree, predictor) if leaves else None, []
    for data in parts:
        for some in _runs(data, _MOST_PROBABILITIES // tree.outcome.n_outputs):
            scored.append(Scored.of(tree, some, predictor.answers(some)))
        if tally:
            tally.add(data)
    if not any(part.weights.any() for part in scored):
        raise DataError("no row has a known target to compare with", data.source, data.header_line)
    found = evaluation(Scored.joined(scored), "Evaluation", data.attributes[tree.target], [tree])
    if tally:
        found.leaves = tally.scores()
    return found


def _runs(data: Dataset, length: int) -> Iterator[Dataset]:
    if len(data) <= length:
        yield data
        return
    for start in range(0, len(data), length):
        yield data.take(np.arange(start, min(start + length, len(data))))


def evaluation(scored: Scored, method: str, target: Attribute, trees: Sequence[Tree]) -> Evaluation:
    """Balanced costs differ a little from fold to fold, so those of the `trees` are averaged."""
    if not target.is_coded:
        return NumberEvaluation(scored, method)
    of_trees = (costs_over(tree.outcome, len(target.values)) for tree in trees)
    costs = [matrix for matrix in of_trees if matrix is not None]
    return ClassEvaluation(scored, method, target, np.mean(costs, axis=0) if costs else None)
