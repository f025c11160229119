"""Cross-validation: scoring each row with a tree that did not learn from it.

Evaluating a tree on labelled records.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treexml.analyse.class_metrics import ClassEvaluation
from treexml.analyse.evaluation import Evaluation, Scored
from treexml.analyse.leaves import LeafTally
from treexml.analyse.number_metrics import NumberEvaluation
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.data.roles import Training
from treexml.errors import DataError, OptionError, counted, option
from treexml.learn.fit import fit_folds
from treexml.learn.folds import weka_folds, weka_holdout
from treexml.learn.settings import Settings
from treexml.predict.batch import BatchPredictor
from treexml.runtime import progress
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


_PROBABILITY_DECIMALS = 10


class Folds(NamedTuple):
    """Training rows, dealt into folds as Weka deals them."""

    training: Training
    fold_of: Array  # By row.
    n_folds: int
    seed: int

    @classmethod
    def of(cls, training: Training, count: int, seed: int) -> "Folds":
        if count < 2 or count % 1:
            raise OptionError("cross-validation needs a whole number of folds, 2 or more")
        _check_seed(seed)
        data, has_weight = training.data, training.data.weights > 0
        if count > (n_rows := int(has_weight.sum())):
            message = f"{counted(n_rows, 'row')} cannot fill {count} folds; ask for fewer folds"
            raise DataError(message, data.source, data.header_line)
        # Weka deals every row, and only then drops those that cannot count. That may empty a fold.
        dealt = weka_folds(_targets_as_read(training), int(count), seed)
        folds, fold_of = np.unique(dealt[training.is_labelled][has_weight], return_inverse=True)
        if len(folds) < 2:
            raise DataError("every row with a target is in one fold; add rows", data.source, 1)
        if not has_weight.all():
            training = training.take(np.flatnonzero(has_weight))
        return cls(training, fold_of, len(folds), seed)

    @property
    def target(self) -> Attribute:
        return self.training.data.attributes[self.training.target]

    @property
    def method(self) -> str:
        method = f"{self.n_folds}-fold cross-validation (seed {self.seed})"
        return f"Stratified {method}" if self.target.is_coded else method

    def held_out(self, fold: int) -> Dataset:
        return self.training.data.take(np.flatnonzero(self.fold_of == fold))


def _targets_as_read(training: Training) -> Training:
    """Just the target column, with the rows that lack a value back in their places."""
    target, n_rows = training.data.attributes[training.target], len(training.is_labelled)
    column = np.full(n_rows, target.missing, target.dtype)
    column[training.is_labelled] = training.data.array(training.target)
    data = Dataset((target,), (column,), np.ones(n_rows), np.arange(n_rows))
    return training._replace(data=data, target=0)


def score(tree: Tree, data: Dataset) -> Scored:
    return Scored.of(tree, data, BatchPredictor(tree).answers(data))


def score_folds(folds: Folds, settings: Settings, predictions: bool) -> Evaluation:
    trees, parts = [], []
    with progress.current().task("Cross-validating") as update:
        for fold, tree in enumerate(fit_folds(folds.training, settings, folds.fold_of)):
            trees.append(tree)
            parts.append(score(tree, folds.held_out(fold)))
            update((fold + 1) / folds.n_folds)
    scored = Scored.joined(parts)
    found = evaluation(scored, folds.method, folds.target, trees)
    if predictions:
        found.predictions = _predictions(folds, scored)
    return found


def _predictions(folds: Folds, scored: Scored) -> Dataset:
    """Each row's held-out answer, in the data's order. `scored` has them fold by fold."""
    data, target = folds.training.data, folds.target
    positions = np.argsort(np.argsort(folds.fold_of, kind="stable"))
    answer = Attribute("predicted", target.kind, target.values)
    columns = {
        Attribute("line", "numeric"): data.lines.astype(float),
        Attribute("fold", "numeric"): folds.fold_of + 1.0,
        Attribute("actual", target.kind, target.values): scored.actual[positions],
        answer: scored.decisions[positions].astype(answer.dtype),
    }
    for k, label in enumerate(target.values):
        chances = scored.answers[scored.groups[positions], k]
        columns[Attribute(f"p_{label}", "numeric")] = chances.round(_PROBABILITY_DECIMALS)
    return Dataset(tuple(columns), tuple(columns.values()), data.weights, data.lines, data.source)


def hold_out(training: Training, percent: float, seed: int) -> tuple[Training, Dataset]:
    """The rows to learn from, and the `percent` that are set aside, as Weka splits them."""
    if not 0 < percent < 100:
        raise OptionError("the part to hold out must be a percentage above 0 and below 100")
    _check_seed(seed)
    data = training.data
    is_held_out = weka_holdout(len(training.is_labelled), percent, seed)[training.is_labelled]
    if not (data.weights[is_held_out].any() and data.weights[~is_held_out].any()):
        message = f"holding out {percent:g}% of {counted(len(data), 'row')} leaves one part empty"
        raise DataError(f"{message}; choose another percentage", data.source, data.header_line)
    return training.take(np.flatnonzero(~is_held_out)), data.take(np.flatnonzero(is_held_out))


def _check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise OptionError(f"{option('seed')} must be a whole number from 0 to 2^32 - 1")
