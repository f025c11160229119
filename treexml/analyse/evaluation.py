"""Scoring a tree on rows whose target is known, and what every such evaluation has.

`ScoredRows` holds a tree's answers beside the true values. `Evaluation` is the result that users
get. Its two subclasses, in `class_metrics` and `number_metrics`, work out their metrics from the
scored rows. Intervals and leaf tables are worked out only when they are read.
"""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, cast

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, Dataset
from treexml.data.roles import Training
from treexml.errors import DataError, counted, printable, record_warnings, warn
from treexml.formats.batches import ReadKeywords, ReadOptions
from treexml.formats.records import RecordReader
from treexml.formats.registry import RecordSource
from treexml.formats.tables import ColumnUse, read_dataset
from treexml.predict.batch import BatchPredictor
from treexml.predict.predictions import warn_if_out_of_range
from treexml.predict.walk import Answers
from treexml.text_table import format_score, format_table
from treexml.tree import NO_NODE, ROOT, Tree

if TYPE_CHECKING:
    from treexml.analyse.holdout import Split
    from treexml.analyse.intervals import Interval, Sample
    from treexml.analyse.leaves import LeafScores
    from treexml.analyse.report import Report
    from treexml.learn.settings import Settings

# A row that is shared among leaves needs a probability for each class. Rows are scored in batches
# small enough to need at most this many.
_MAX_PROBABILITIES = 2**24
_NOTE_WIDTH = 100


class ScoredRows(NamedTuple):
    """The rows whose target is known, each with the tree's answer and the true value.

    An answer that many rows got is stored once, so memory does not grow as rows x classes.
    """

    answers: Array  # Distinct answers x outputs: the probability of each class, or one number.
    answer_of: Array  # For each row, the index of its answer.
    decisions: Array  # For each row, the predicted class code or number.
    actual: Array  # For each row, the true class code or number.
    weights: Array  # For each row, its weight.
    # Rows x 2: the errors of answering the training rows' mean or class shares, as the sum of their
    # sizes over the outputs, and the root of the sum of their squares. NaN if those are not known.
    prior_errors: Array

    @classmethod
    def from_answers(cls, tree: Tree, data: Dataset, answers: Answers) -> "ScoredRows":
        # A row that ends at one node has that node's answer. A row that a missing value shares
        # among several leaves has a blend of their answers.
        is_shared = answers.ends == NO_NODE
        answer_of = np.empty(len(data), np.intp)
        nodes, answer_of[~is_shared] = np.unique(answers.ends[~is_shared], return_inverse=True)
        distinct_blends, blend_of_row = _unique_rows(answers.blends)
        answer_of[is_shared] = len(nodes) + blend_of_row
        known = data.known(tree.target)
        actual = data.array(tree.target)[known]
        return cls(
            np.concatenate([tree.answers[nodes], distinct_blends]),
            answer_of[known],
            answers.decisions(tree)[known],
            actual,
            data.weights[known],
            _prior_errors(tree, actual),
        )

    @classmethod
    def concatenate(cls, batches: Sequence["ScoredRows"]) -> "ScoredRows":
        """Join batches end to end. Each batch's answers are numbered on from the one before."""
        offsets = np.cumsum([0, *(len(batch.answers) for batch in batches[:-1])])
        renumbered = (
            batch._replace(answer_of=batch.answer_of + offset)
            for batch, offset in zip(batches, offsets, strict=True)
        )
        return cls(*map(np.concatenate, zip(*renumbered, strict=True)))

    def take(self, rows: Array) -> "ScoredRows":
        answers, *by_row = self
        return ScoredRows(answers, *(array[rows] for array in by_row))

    def mean(self, values: Array) -> float:
        """Return the weighted mean of one value for each row."""
        return float(np.average(values, weights=self.weights))

    def root_mean_square(self, values: Array) -> float:
        largest = float(abs(values).max()) or 1.0  # Scale by it, or the squares might overflow.
        return largest * math.sqrt(self.mean((values / largest) ** 2))


def _unique_rows(matrix: Array) -> tuple[Array, Array]:
    """Return the distinct rows of a matrix, and for each of its rows the index among those."""
    row_type = np.dtype((np.void, matrix.shape[1] * matrix.itemsize))
    rows_as_bytes = np.ascontiguousarray(matrix).view(row_type).ravel()
    _, first_rows, inverse = np.unique(rows_as_bytes, return_index=True, return_inverse=True)
    return matrix[first_rows], inverse


def _prior_errors(tree: Tree, actual: Array) -> Array:
    if not tree.has_counts:
        return np.broadcast_to(np.nan, (len(actual), 2))
    if not tree.classes:
        return np.broadcast_to(abs(actual - tree.means[ROOT])[:, None], (len(actual), 2))
    # Weka starts the count of each class at 1. The last share is for any class that the tree lacks.
    counts = np.append(tree.counts[ROOT] + 1, 0)
    shares = counts / counts.sum()
    squared = np.maximum(shares @ shares - 2 * shares + 1, 0)
    return np.column_stack([2 * (1 - shares), np.sqrt(squared)]).take(actual, axis=0, mode="clip")


def score_rows(tree: Tree, data: Dataset) -> ScoredRows:
    """Score rows that have the tree's attributes."""
    return _score_batches(tree, [data])


def _score_batches(tree: Tree, batches: Iterable[Dataset]) -> ScoredRows:
    predictor, max_rows = BatchPredictor(tree), _MAX_PROBABILITIES // tree.outcome.n_outputs
    parts = (part for data in batches for part in _split_rows(data, max_rows))
    return ScoredRows.concatenate(
        [ScoredRows.from_answers(tree, part, predictor.answers(part)) for part in parts]
    )


def _split_rows(data: Dataset, max_rows: int) -> Iterator[Dataset]:
    if len(data) <= max_rows:
        yield data
        return
    for start in range(0, len(data), max_rows):
        yield data.take(np.arange(start, min(start + max_rows, len(data))))


class Trial(NamedTuple):
    """Which trees were judged on which rows. A report needs these besides the scores."""

    trees: Sequence[Tree]  # One tree, or one for each fold of the first cross-validation.
    batches: Sequence[Dataset] = ()  # The rows. A cross-validation has them in one batch.
    groups: Array | None = None  # For each of those rows, its group.
    fold_of: Array | None = None  # For each row of a cross-validation, its fold.
    training: Training | None = None  # What the tree that is shown learns from, if that is known.
    settings: "Settings | None" = None  # How it learns, if that is known.
    seed: int = 1
    is_test_file: bool = False  # Whether the rows came apart from `training`, and so may repeat it.

    @property
    def is_held_out(self) -> bool:
        """Whether it is certain that no tree had seen the rows on which it was judged."""
        return self.training is not None and not self.is_test_file

    def parts(self) -> Iterator[tuple[Tree, Dataset]]:
        """Yield each fold or batch of rows, with the tree that was judged on it."""
        if self.fold_of is None:
            return ((self.trees[0], batch) for batch in self.batches)
        rows = (np.flatnonzero(self.fold_of == fold) for fold in range(len(self.trees)))
        return zip(self.trees, map(self.batches[0].take, rows), strict=True)


class Period(NamedTuple):
    """The scores of the rows from one stretch of time."""

    first: str
    last: str
    rows: int
    scores: dict[str, float | None]
    interval: "Interval | None"  # That of the first score, which is the accuracy or R2.


class Evaluation(ABC):
    """How well a tree does on some rows, each counted by its weight.

    It prints as tables. The metrics are attributes of its subclasses: `ClassEvaluation` has
    `accuracy`, `kappa` and so on, and `NumberEvaluation` has `r2`, `rmse` and so on.

    Attributes:
        method: How the rows were chosen, such as "10-fold cross-validation (seed 1)".
        n_rows: The number of rows whose target is known.
        notes: Sentences on how to read the scores, such as what was done about copies of rows.
        warnings: Those that were given on the way.
        options: The keyword arguments that would repeat the run.
        model_file: The path of the model that was judged. If it is set, a report names it.
        leaves: The scores of each leaf, if they were asked for.
        periods: The scores of each period, if the rows were divided by time.
        repeats: The main metric of each cross-validation, if there were several.
        plain: The main metric on Weka's folds or split, if groups or copies make that flatter.
        predictions: Each row's held-out answer, if a cross-validation was asked for them.
    """

    main_metric: ClassVar[str]  # "accuracy" or "r2".
    _PERIOD_METRICS: ClassVar[dict[str, str]]  # The titles of a period's scores, by their names.

    def __init__(
        self,
        scored: ScoredRows,
        method: str,
        target: Attribute,
        trial: Trial,
        groups: Array | None,
        n_repeats: int,
    ) -> None:
        self.scored, self.method, self.target, self.trial = scored, method, target, trial
        self._groups, self._n_repeats = groups, n_repeats
        self.n_rows = len(scored.actual) // n_repeats
        self.notes: tuple[str, ...] = ()
        self.warnings: tuple[str, ...] = ()
        self.options: dict[str, Any] = {}
        self.model_file: str | None = None
        self.leaves: tuple[LeafScores, ...] = ()
        self.periods: tuple[Period, ...] = ()
        self.repeats: tuple[float | None, ...] = ()
        self.plain: float | None = None
        self.predictions: Dataset | None = None

    # A type checker cannot know which subclass a call returns, so it has to allow any metric.
    if TYPE_CHECKING:

        def __getattr__(self, metric: str) -> Any: ...

    @property
    @abstractmethod
    def headline(self) -> str:
        """The main metric beside its baseline, in one line."""

    @property
    @abstractmethod
    def intervals(self) -> "dict[str, Interval | None]":
        """The 95% intervals, by the names of their metrics."""

    @property
    @abstractmethod
    def losses(self) -> Array:
        """For each row, a loss whose mean is 1 less the main metric."""

    @abstractmethod
    def format_metric(self, name: str, value: float | None) -> str:
        """Write a value of the metric with this name."""

    @abstractmethod
    def _metrics(self) -> dict[str, Any]:
        """Return the metrics by their names in JSON."""

    @abstractmethod
    def _tables(self) -> list[str]:
        """Return the metrics as tables of text."""

    @property
    def main_score(self) -> float | None:
        """The accuracy, or R2."""
        score: float | None = getattr(self, self.main_metric)
        return score

    def describe_score(self, value: float | None) -> str:
        """Put a value of the main metric in words, such as "the accuracy is 71.20%"."""
        name = self.main_metric
        return f"the {self._PERIOD_METRICS[name]} is {self.format_metric(name, value)}"

    @property
    def is_cross_validation(self) -> bool:
        return self.trial.fold_of is not None

    @cached_property
    def tree(self) -> Tree:
        """The tree that was judged or, after a cross-validation, the tree of all the rows."""
        training, settings = self.trial.training, self.trial.settings
        if not (self.is_cross_validation and training and settings):
            return self.trial.trees[0]
        from treexml.learn.fit import fit
        from treexml.tree.routing import mark_absent_members

        return mark_absent_members(fit(training, settings), training.data)

    @cached_property
    def leaf_table(self) -> "tuple[LeafScores, ...]":
        """The scores of the leaves of `tree`: after a cross-validation, on its training rows."""
        from treexml.analyse.leaves import score_leaves

        return score_leaves(self.tree, self.trial.batches, self.trial.groups)

    @cached_property
    def sample(self) -> "Sample":
        from treexml.analyse.intervals import Sample

        are_folds = self.is_cross_validation and not self.periods
        return Sample(self.scored.weights, self._groups, self._n_repeats, are_folds)

    @property
    def interval_method(self) -> str:
        """What the intervals allow for, and what they do not."""
        units = "rows" if self._groups is None else "groups of rows"
        text = f"The 95% intervals allow for the chance in which {units} were sampled"
        if np.ptp(self.scored.weights):
            text += ", and for their weights"
        if self.periods:
            return f"{text}. They do not allow for change with time, which the periods show."
        if not self.is_cross_validation:
            return f"{text}."
        return (
            f"{text}. They are widened, since the folds' trees share training rows, and describe"
            " the typical tree from this much data."
        )

    def among(self, rows: Array) -> "Evaluation":
        """Return the evaluation of some of the scored rows."""
        groups = None if self._groups is None else self._groups[rows]
        scored = self.scored.take(rows)
        return compute_metrics(scored, self.method, self.target, Trial(self.trial.trees), groups)

    def period(self, rows: Array, first: str, last: str) -> Period:
        """Return the scores of some of the scored rows, whose times run from `first` to `last`."""
        part = self.among(rows)
        scores = {name: getattr(part, name) for name in self._PERIOD_METRICS}
        return Period(first, last, part.n_rows, scores, part.intervals[self.main_metric])

    def format_interval(self, name: str, interval: "Interval | None") -> str:
        return " to ".join(self.format_metric(name, end) for end in interval or ())

    def report(self, training: Training | None = None) -> "Report":
        """Return the HTML report, as text that a notebook shows and that has `save(path)`.

        Args:
            training: After `Model.evaluate`, the result of `prepare` from which the model was
                built. The report then has its checksum, and says how stable the tree is.
        """
        from treexml.analyse.report import render_report

        if training is None or self.trial.training is not None:
            return render_report(self)
        informed = copy(self)
        informed.trial = self.trial._replace(training=training, is_test_file=True)
        return render_report(informed)

    def to_dict(self) -> dict[str, Any]:
        """Return the metrics, ready for JSON. One that would divide by zero is None."""
        result = {"method": self.method, "rows": self.n_rows, **self._metrics()}
        result["intervals"] = {name: ends and list(ends) for name, ends in self.intervals.items()}
        result["interval_method"] = self.interval_method
        if self.plain is not None:
            result[f"plain_{self.main_metric}"] = self.plain
        lists = {
            "repeats": self.repeats,
            "periods": [period._asdict() for period in self.periods],
            "leaves": [leaf._asdict() for leaf in self.leaves],
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return result | {name: list(items) for name, items in lists.items() if items}

    def __repr__(self) -> str:
        main, *others = self._tables()
        blocks = [printable(f"{self.method}, {counted(self.n_rows, 'row')}"), main]
        blocks += map(format_note, self.notes)
        if self.periods:
            blocks.append(self.period_table())
        blocks += others
        if self.leaves:
            from treexml.analyse.leaves import format_leaf_table

            blocks.append(format_leaf_table(self.leaves))
        return "\n\n".join([*blocks, format_note(self.interval_method)])

    def period_table(self) -> str:
        """Return `periods` as a table of text."""
        main, *others = self._PERIOD_METRICS.values()
        rows = [["from", "to", "rows", main, "95% interval", *others]]
        for first, last, n_rows, scores, interval in self.periods:
            cells = [self.format_metric(name, score) for name, score in scores.items()]
            cells.insert(1, self.format_interval(self.main_metric, interval))
            rows.append([first, last, f"{n_rows:,}", *cells])
        return format_table(rows, left=(0, 1))

    def _relative_errors(self, absolute: float, root: float) -> tuple[float | None, float | None]:
        """Divide a mean absolute error and a root mean squared one by those of the prior."""
        sizes, roots = self.scored.prior_errors.T
        prior_absolute, prior_root = self.scored.mean(sizes), self.scored.root_mean_square(roots)
        if not (prior_absolute > 0 and prior_root > 0):
            return None, None
        return absolute / prior_absolute, root / prior_root


def format_note(note: str) -> str:
    from textwrap import fill

    return fill(printable(note), _NOTE_WIDTH, break_long_words=False, break_on_hyphens=False)


def format_percentage(value: float | None) -> str:
    return format_score(None) if value is None else f"{value:.2%}"


def compute_metrics(
    scored: ScoredRows,
    method: str,
    target: Attribute,
    trial: Trial,
    groups: Array | None = None,
    n_repeats: int = 1,
) -> Evaluation:
    """Make the evaluation of scored rows, of which `groups` has the group numbers."""
    if target.is_coded:
        from treexml.analyse.class_metrics import ClassEvaluation

        return ClassEvaluation(scored, method, target, trial, groups, n_repeats)
    from treexml.analyse.number_metrics import NumberEvaluation

    return NumberEvaluation(scored, method, target, trial, groups, n_repeats)


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut(Dataset):
    """Rows that `treexml.holdout` has set aside. They tell `evaluate` how that was done."""

    split: "Split | None" = None

    def take(self, rows: Sequence[int] | Array) -> Self:
        return replace(super().take(rows), split=None)


def evaluate(
    tree: Tree,
    reader: RecordReader,
    records: RecordSource,
    reading: ReadKeywords,
    *,
    target: str | None,
    group: str | None,
    leaves: bool,
    learnt_with: "Settings | None",
) -> Evaluation:
    """Do the work of `Model.evaluate`. `learnt_with` is how the tree was made, if that is known."""
    split = records.split if isinstance(records, HeldOut) else None
    groups, options = split.held_out_groups if split else None, ReadOptions(**reading)
    with record_warnings() as warnings:
        if split and math.isclose(
            tree.weights[ROOT], split.training.data.weights.sum(), rel_tol=1e-6
        ):
            warn("the tree seems to have learnt from these rows too; build it from the other part")
            split = None
        if group:
            from treexml.analyse.label_column import duplicate_source

            records, duplicate = duplicate_source(records)
            groups = _read_groups(duplicate, options, group)
        read = partial(reader.read_labelled, records, options, target)
        can_reread = isinstance(records, str | os.PathLike) and os.path.isfile(records)
        kept: list[Dataset] = []
        has_target = []

        def batches() -> Iterator[Dataset]:
            for batch in warn_if_out_of_range(tree, read()):
                if can_reread and not leaves:
                    kept.clear()
                kept.append(batch.data)
                has_target.append(batch.data.known(tree.target))
                yield batch.data

        scored = _score_batches(tree, batches())
    last = kept[-1]  # It knows every class that was met.
    if not scored.weights.any():
        raise DataError("no row has a known target to compare with", last.source, last.header_line)
    trial = Trial([tree], kept, groups, settings=learnt_with)
    if len(kept) < len(has_target):
        from treexml.analyse.provenance import FileBatches

        trial = trial._replace(batches=FileBatches(cast(str, records), read))
    if groups is not None:
        groups = groups[np.concatenate(has_target)]
    result = compute_metrics(scored, "Evaluation", last.attributes[tree.target], trial, groups)
    result.warnings = tuple(warnings)
    result.options = {**reading, **{k: v for k, v in (("target", target), ("group", group)) if v}}
    if split:
        split.describe(result, learnt_with)
    if leaves:
        result.leaves = result.leaf_table
    return result


def _read_groups(records: RecordSource, options: ReadOptions, name: str) -> Array:
    """Number the records by their value in one column, which the model's own reader skips."""
    from treexml.data.groups import group_numbers

    def find_use(header: Dataset) -> ColumnUse:
        index = header.index(name)
        return ColumnUse(set(range(len(header.attributes))) - {index}, as_text=[index])

    data = read_dataset(records, replace(options, weight=None), find_use)
    return group_numbers(data, data.index(name))
