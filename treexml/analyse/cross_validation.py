"""Cross-validation: testing a learner on rows that it did not learn from.

The folds are those that Weka makes with the same seed, so the results can be compared. But Weka
parts the rows of one subject, and copies of one row, and a tree that recognises them scores too
well. So a subject's rows always share a fold, and copies do if Weka's folds prove to flatter.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treexml.analyse.evaluation import Evaluation, ScoredRows, Trial, compute_metrics, score_rows
from treexml.analyse.intervals import Sample
from treexml.analyse.periods import Timeline, add_periods, note_on_returning_groups
from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.data.roles import Training
from treexml.errors import DataError, OptionError, counted, option, quoted
from treexml.learn.cross_fit import answer_folds, fit_folds
from treexml.learn.fit import fit
from treexml.learn.folds import grouped_folds, weka_folds
from treexml.learn.settings import Settings
from treexml.predict.predictions import PROBABILITY_DECIMALS
from treexml.runtime import jobs
from treexml.tree import Tree
from treexml.tree.outcomes import most_probable

_N_SEEDS = 2**32
# Weka's figure stays unless copies raise it by this much accuracy or R2, beyond chance.
_LEAST_FLATTERY = 0.01
_MANY_ROWS = 5_000  # With this many, three folds show as much as ten.


class Folds(NamedTuple):
    """Training rows that have some weight, each assigned to one fold."""

    training: Training
    # For each row, its fold, from 0. By time, the rows of the first period have -1, since they are
    # never judged, and rows without a time have a number past the last fold's.
    fold_of: Array
    n_folds: int
    seed: int
    groups: Array | None  # For each row, a number that the rows which belong with it share.
    keeps_groups: bool = False
    timeline: Timeline | None = None

    @classmethod
    def assign(
        cls, training: Training, count: int, seed: int, groups: Array | None, keeps_groups: bool
    ) -> "Folds":
        """Divide the rows into `count` folds: by time if they have times, or else at random."""
        check_folds(count, seed)
        data, count, rows = training.data, int(count), np.flatnonzero(training.data.weights > 0)
        if count > len(rows):
            message = f"{counted(len(rows), 'row')} cannot fill {count} folds; ask for fewer folds"
            raise DataError(message, data.source, data.header_line)
        weighted = training if len(rows) == len(data) else training.take(rows)
        their_groups = None if groups is None else groups[rows]
        if timeline := Timeline.of(weighted):
            fold_of = timeline.cut(count + 1) - 1
            n_folds = int(fold_of[timeline.is_known].max()) + 1
            return cls(weighted, fold_of, n_folds, seed, their_groups, timeline=timeline)
        if keeps_groups and their_groups is not None:
            require_groups(weighted, their_groups)
            assigned = grouped_folds(weighted, their_groups, count, seed)
        else:
            # Weka assigns every row of the file, and only then drops those that have no target or
            # no weight. That may leave a fold empty, so the remaining folds are numbered afresh.
            assigned = weka_folds(_targets_as_read(training), count, seed)
            assigned = assigned[training.is_labelled][rows]
        folds, fold_of = np.unique(assigned, return_inverse=True)
        if len(folds) < 2:
            raise DataError("every row with a target is in one fold; add rows", data.source, 1)
        return cls(weighted, fold_of, len(folds), seed, their_groups, keeps_groups)

    def for_rows(self, training: Training) -> "Folds":
        """Return these folds for the same rows in another form, such as with further labels."""
        return self._replace(training=training.take(np.flatnonzero(training.data.weights > 0)))

    @property
    def target(self) -> Attribute:
        return self.training.data.attributes[self.training.target]

    @property
    def method(self) -> str:
        """The title of a report on these folds."""
        if self.timeline:
            periods, name = counted(self.n_folds, "period"), self.timeline.attribute.name
            return f"Later rows by {name}: {periods}, each judged by a tree of all before it"
        method = f"{self.n_folds}-fold cross-validation (seed {self.seed})"
        if self.target.is_coded:
            method = f"Stratified {method}"
        return f"{method}, {describe_grouping(self.training)}" if self.keeps_groups else method

    @property
    def judged_rows(self) -> Array:
        return np.flatnonzero((self.fold_of >= 0) & (self.fold_of < self.n_folds))

    def held_out(self, fold: int) -> Dataset:
        return self.training.data.take(np.flatnonzero(self.fold_of == fold))

    def rest(self, fold: int) -> Training:
        """Return the rows from which the tree for one fold learns."""
        is_learnt = self.fold_of < fold if self.timeline else self.fold_of != fold
        return self.training.take(np.flatnonzero(is_learnt))

    def fit(self, settings: Settings) -> list[Tree]:
        """Learn the tree for each fold."""
        learnt: Iterator[Tree] = (
            (fit(self.rest(fold), settings) for fold in range(self.n_folds))
            if self.timeline
            else fit_folds(self.training, settings, self.fold_of)
        )
        trees = []
        with jobs.current_listener().task("Cross-validating") as update:
            for tree in learnt:
                trees.append(tree)
                update(len(trees) / self.n_folds)
        return trees

    def score_each(self, trees: Sequence[Tree]) -> list[ScoredRows]:
        """Score each fold with its tree."""
        return [score_rows(tree, self.held_out(fold)) for fold, tree in enumerate(trees)]

    def fit_and_score_each(
        self, settings: Settings, ranks: bool
    ) -> tuple[list[ScoredRows], list[int]]:
        """Return what `score_each` does, but for the prior errors, and each tree's leaves.

        `ranks` says that the rows will be ranked. That needs finished trees, because even the last
        digit of a probability can break a tie.
        """
        if ranks or not (answered := answer_folds(self.training, settings, self.fold_of)):
            trees = self.fit(settings)
            return self.score_each(trees), [len(tree.leaves) for tree in trees]
        (probabilities, leaves), data = answered, self.training.data
        decisions, actual = most_probable(probabilities), data.array(self.training.target)
        by_fold = []
        for fold in range(self.n_folds):
            rows = np.flatnonzero(self.fold_of == fold)
            answers = probabilities[rows], np.arange(len(rows)), decisions[rows]
            unknown = np.full((len(rows), 2), np.nan)
            by_fold.append(ScoredRows(*answers, actual[rows], data.weights[rows], unknown))
        return by_fold, leaves

    def score(self, trees: Sequence[Tree]) -> ScoredRows:
        """Like `score_each`, with the judged rows of all folds in the data's order."""
        by_fold = self.score_each(trees)
        positions = np.argsort(np.argsort(self.fold_of[self.judged_rows], kind="stable"))
        return ScoredRows.concatenate(by_fold).take(positions)

    def evaluate(self, settings: Settings, trees: Sequence[Tree] | None = None) -> Evaluation:
        """Judge the trees that `settings` give, which are learnt unless they are at hand."""
        trees, training, judged = trees or self.fit(settings), self.training, self.judged_rows
        trial = Trial(
            trees, [training.data], self.groups, self.fold_of, training, settings, self.seed
        )
        groups = None if self.groups is None else self.groups[judged]
        result = compute_metrics(self.score(trees), self.method, self.target, trial, groups)
        if self.timeline:
            add_periods(result, self.timeline.take(judged), self.fold_of[judged])
            result.notes = (*self.timeline.notes(), *self._note_on_returning_groups(result))
        return result

    def _note_on_returning_groups(self, result: Evaluation) -> tuple[str, ...]:
        if (groups := self.training.groups) is None:
            return ()
        first_folds = np.full(groups.max() + 1, self.n_folds)
        np.minimum.at(first_folds, groups, self.fold_of)
        is_new = (first_folds[groups] == self.fold_of)[self.judged_rows]
        return note_on_returning_groups(result, self.training.group_name, is_new)


def _targets_as_read(training: Training) -> Training:
    """Return just the target column, with the rows that lack a value back in their places."""
    target, n_rows = training.data.attributes[training.target], len(training.is_labelled)
    column = np.full(n_rows, target.missing, target.dtype)
    column[training.is_labelled] = training.data.array(training.target)
    data = Dataset((target,), (column,), np.ones(n_rows), np.arange(n_rows))
    return training._replace(data=data, target=0)


def check_folds(count: int, seed: int) -> None:
    if count < 2 or count % 1:
        raise OptionError("cross-validation needs a whole number of folds, 2 or more")
    check_seed(seed)


def check_repeats(repeats: int) -> None:
    if repeats < 1 or repeats % 1:
        raise OptionError(f"{option('repeats')} must be a whole number, 1 or more")


def seed_of_repeat(seed: int, repeat: int) -> int:
    return (seed + repeat) % _N_SEEDS


def check_seed(seed: int) -> None:
    if not 0 <= seed < _N_SEEDS:
        raise OptionError(f"{option('seed')} must be a whole number from 0 to 2^32 - 1")


# Rows that belong together.


def require_groups(training: Training, groups: Array) -> None:
    if not np.ptp(groups):
        problem = f"every row has the same {quoted(training.group_name)}, so none can be held out"
        advice = f"give {option('group')} another column, or pass {option('group', False)}"
        raise DataError(f"{problem}; {advice}", training.data.source, training.data.header_line)


def describe_grouping(training: Training) -> str:
    return f"grouped by {training.group_name}" if training.group_name else "copies kept together"


def must_keep_groups(training: Training, groups: Array | None, seed: int) -> bool:
    """Whether folds or a holdout that are to serve any learner must keep the groups whole.

    Copies are tried on an unpruned tree, since no other gains more by recognising them.
    """
    if groups is None or training.times is not None:
        return False
    if training.groups is not None:
        return True
    count = 10 if len(groups) < _MANY_ROWS else 3
    plain, grouped = (
        Folds.assign(training, count, seed, groups, keeps).evaluate(Settings(prune=False))
        for keeps in (False, True)
    )
    return _flatters(plain, grouped)


def _flatters(plain: Evaluation, grouped: Evaluation) -> bool:
    """Whether the rows that have copies lose clearly less on plain folds than on grouped ones.

    Classes are also tried at equal weight, because copies of a rare class barely move the accuracy.
    """
    scored, groups = grouped.scored, grouped.trial.groups
    assert groups is not None
    gains = (grouped.losses - plain.losses) * (np.bincount(groups)[groups] > 1)
    weightings = [scored.weights]
    if grouped.target.is_coded:
        class_weights = np.bincount(scored.actual, scored.weights)
        weightings.append(scored.weights / class_weights[scored.actual])
    intervals = (Sample(weights, groups).mean_interval(gains) for weights in weightings)
    return any(interval and interval[0] > _LEAST_FLATTERY for interval in intervals)


def set_beside(result: Evaluation, plain: float | None, training: Training, parts: str) -> None:
    """Put Weka's figure beside ours, with the reason. `parts` is "folds" or "split"."""
    rows = "copies of a row"
    if training.group_name:
        rows = f"rows with the same {training.group_name}"
    result.plain = plain
    result.notes += (
        f"On Weka's {parts} {result.describe_score(plain)}. But there, {rows} are both learnt"
        " from and judged, so a tree can score by recognising them. To divide the rows in that way"
        f" all the same, pass {option('group', False)}.",
    )


# The whole job.


def cross_validate(
    training: Training, settings: Settings, count: int, seed: int, repeats: int, predictions: bool
) -> Evaluation:
    """Cross-validate on `count` folds, `repeats` times. `predictions` keeps each row's answer."""
    check_repeats(repeats)
    if repeats > 1 and training.times is not None:
        problem = f"{option('by_time')} divides the rows in just one way"
        raise OptionError(f"{problem}; leave out {option('repeats')}")
    groups = training.find_groups()
    folds = Folds.assign(training, count, seed, groups, keeps_groups=False)
    in_groups = None
    if groups is not None and not folds.timeline:
        in_groups = Folds.assign(training, count, seed, groups, keeps_groups=True)
    result = plain = folds.evaluate(settings)
    if in_groups:
        grouped = in_groups.evaluate(settings)
        if training.groups is not None or _flatters(plain, grouped):
            folds, result = in_groups, grouped

    runs = [(folds.fold_of, result.scored)]
    if repeats > 1:
        with jobs.current_listener().task("Repeating") as update:
            for run in range(1, int(repeats)):
                run_seed = seed_of_repeat(seed, run)
                other = Folds.assign(training, count, run_seed, groups, folds.keeps_groups)
                runs.append((other.fold_of, other.score(other.fit(settings))))
                update(run / (repeats - 1))
        result = _pool_repeats(result, [scored for _, scored in runs])
    if folds.keeps_groups:
        set_beside(result, plain.main_score, training, "folds")
    if predictions:
        result.predictions = _prediction_table(folds, runs)
    return result


def _pool_repeats(first: Evaluation, runs: Sequence[ScoredRows]) -> Evaluation:
    """Evaluate the rows of all the runs together, such that each row still counts once in all."""
    scored, groups = ScoredRows.concatenate(runs), first.trial.groups
    result = compute_metrics(
        scored._replace(weights=scored.weights / len(runs)),
        f"{first.method}, {len(runs)} times",
        first.target,
        first.trial,
        None if groups is None else np.tile(groups, len(runs)),
        len(runs),
    )
    by_run = (compute_metrics(run, first.method, first.target, first.trial) for run in runs)
    result.repeats = tuple(run.main_score for run in by_run)
    if scores := [score for score in result.repeats if score is not None]:
        spread = result.format_interval(result.main_metric, (min(scores), max(scores)))
        result.notes += (
            f"The single runs gave {spread}. Repeats even out the luck of the folds, but add no"
            " rows, so they do not narrow the intervals.",
        )
    return result


def _prediction_table(folds: Folds, runs: Sequence[tuple[Array, ScoredRows]]) -> Dataset:
    """Return a table of each row's held-out answer in each run, given its folds and scored rows."""
    data, target, judged = folds.training.data, folds.target, folds.judged_rows
    scored = ScoredRows.concatenate([scored for _, scored in runs])
    lines = np.tile(data.lines[judged], len(runs))
    columns = {Attribute("line", "numeric"): lines.astype(float)}
    if len(runs) > 1:
        columns[Attribute("repeat", "numeric")] = np.arange(len(runs)).repeat(len(judged)) + 1.0
    answer = Attribute("predicted", target.kind, target.values)
    columns |= {
        Attribute("fold", "numeric"): np.concatenate([fold_of[judged] for fold_of, _ in runs])
        + 1.0,
        Attribute("actual", target.kind, target.values): scored.actual,
        answer: scored.decisions.astype(answer.dtype),
    }
    for code, label in enumerate(target.values):
        probabilities = scored.answers[scored.answer_of, code]
        columns[Attribute(f"p_{label}", "numeric")] = probabilities.round(PROBABILITY_DECIMALS)
    return Dataset(tuple(columns), tuple(columns.values()), scored.weights, lines, data.source)
