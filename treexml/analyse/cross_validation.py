"""Testing a learner on rows that it did not learn from: cross-validation, and a holdout.

The rows are divided as Weka divides them with the same seed, so the results can be compared.
"""

from typing import NamedTuple

import numpy as np

from treexml.analyse.evaluation import Evaluation, ScoredRows
from treexml.analyse.metrics import compute_metrics
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.data.roles import Training
from treexml.errors import DataError, OptionError, counted, option
from treexml.learn.fit import fit_folds
from treexml.learn.folds import weka_folds, weka_holdout
from treexml.learn.settings import Settings
from treexml.predict.batch import BatchPredictor
from treexml.predict.predictions import PROBABILITY_DECIMALS
from treexml.runtime import jobs
from treexml.tree import Tree


class Folds(NamedTuple):
    """Training rows, each assigned to one fold."""

    training: Training
    fold_of: Array  # For each row, its fold, from 0.
    n_folds: int
    seed: int

    @classmethod
    def assign(cls, training: Training, count: int, seed: int) -> "Folds":
        """Divide the rows into `count` folds, and drop the rows whose weight is 0."""
        if count < 2 or count % 1:
            raise OptionError("cross-validation needs a whole number of folds, 2 or more")
        _check_seed(seed)
        data, has_weight = training.data, training.data.weights > 0
        if count > (n_rows := int(has_weight.sum())):
            message = f"{counted(n_rows, 'row')} cannot fill {count} folds; ask for fewer folds"
            raise DataError(message, data.source, data.header_line)
        # Weka assigns every row of the file, and only then drops those that have no target or no
        # weight. That may leave a fold empty, so the remaining folds are numbered afresh.
        assigned = weka_folds(_targets_as_read(training), int(count), seed)
        folds, fold_of = np.unique(assigned[training.is_labelled][has_weight], return_inverse=True)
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
        """The title of a report on these folds."""
        method = f"{self.n_folds}-fold cross-validation (seed {self.seed})"
        return f"Stratified {method}" if self.target.is_coded else method

    def held_out(self, fold: int) -> Dataset:
        return self.training.data.take(np.flatnonzero(self.fold_of == fold))


def _targets_as_read(training: Training) -> Training:
    """Return just the target column, with the rows that lack a value back in their places."""
    target, n_rows = training.data.attributes[training.target], len(training.is_labelled)
    column = np.full(n_rows, target.missing, target.dtype)
    column[training.is_labelled] = training.data.array(training.target)
    data = Dataset((target,), (column,), np.ones(n_rows), np.arange(n_rows))
    return training._replace(data=data, target=0)


def score_rows(tree: Tree, data: Dataset) -> ScoredRows:
    return ScoredRows.from_answers(tree, data, BatchPredictor(tree).answers(data))


def evaluate_folds(folds: Folds, settings: Settings, predictions: bool) -> Evaluation:
    """Score each fold with a tree learnt from the others. `predictions` keeps each row's answer."""
    trees, by_fold = [], []
    with jobs.current_listener().task("Cross-validating") as update:
        for fold, tree in enumerate(fit_folds(folds.training, settings, folds.fold_of)):
            trees.append(tree)
            by_fold.append(score_rows(tree, folds.held_out(fold)))
            update((fold + 1) / folds.n_folds)
    scored = ScoredRows.concatenate(by_fold)
    result = compute_metrics(scored, folds.method, folds.target, trees)
    if predictions:
        result.predictions = _prediction_table(folds, scored)
    return result


def _prediction_table(folds: Folds, scored: ScoredRows) -> Dataset:
    """Return a table of each row's held-out answer, in the order of the data."""
    data, target = folds.training.data, folds.target
    # `scored` holds the rows fold by fold. This is the position of each row in it.
    positions = np.argsort(np.argsort(folds.fold_of, kind="stable"))
    answer = Attribute("predicted", target.kind, target.values)
    columns = {
        Attribute("line", "numeric"): data.lines.astype(float),
        Attribute("fold", "numeric"): folds.fold_of + 1.0,
        Attribute("actual", target.kind, target.values): scored.actual[positions],
        answer: scored.decisions[positions].astype(answer.dtype),
    }
    for code, label in enumerate(target.values):
        probabilities = scored.answers[scored.groups[positions], code]
        columns[Attribute(f"p_{label}", "numeric")] = probabilities.round(PROBABILITY_DECIMALS)
    return Dataset(tuple(columns), tuple(columns.values()), data.weights, data.lines, data.source)


def hold_out(training: Training, percent: float, seed: int) -> tuple[Training, Dataset]:
    """Return the rows to learn from, and the `percent` of them that are set aside."""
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
