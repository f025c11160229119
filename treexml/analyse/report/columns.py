"""A report's sections on the columns: their held-out importance, and how stable their use is."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from treexml.analyse.evaluation import Evaluation, ScoredRows, Trial, compute_metrics
from treexml.analyse.report import wording
from treexml.data.dataset import Dataset
from treexml.data.roles import Training
from treexml.errors import OptionError, counted
from treexml.export.report import Block, Cell, ReportTable, Section
from treexml.learn.fit import fit
from treexml.learn.folds import grouped_folds
from treexml.learn.settings import Settings
from treexml.predict.batch import BatchPredictor
from treexml.runtime import jit, jobs
from treexml.tree import ROOT, ThresholdSplit, Tree, rules
from treexml.tree.tree import importance

_MOST_COLUMNS = 20
# Each column is shuffled in about this many rows. A smaller table is shuffled several times.
_SHUFFLED_ROWS, _MOST_SHUFFLES = 20_000, 20
_HALVINGS = 10  # Each gives two trees.
# Learning from the halves takes as long as a cross-validation. A table with more cells than this
# makes do with the trees of its folds.
_MOST_CELLS_TO_HALVE = 200_000


def held_out_importance(evaluation: Evaluation) -> dict[int, float]:
    """Return by column how much worse the score gets when it is shuffled, the largest first.

    The score is the Brier score, or R2. Each row is scored by the tree that was judged on it, and
    may get its value from a row of any fold.
    """
    random = np.random.default_rng(evaluation.trial.seed)
    samples = _sample_parts(evaluation, random)
    predictors = {tree: BatchPredictor(tree) for tree in evaluation.trial.trees}

    def score(tree: Tree, rows: Dataset) -> ScoredRows:
        return ScoredRows.from_answers(tree, rows, predictors[tree].answers(rows))

    def loss(parts: Sequence[ScoredRows]) -> float:
        scored, trial = ScoredRows.concatenate(parts), Trial(evaluation.trial.trees)
        result = compute_metrics(scored, "", evaluation.target, trial)
        return float(result.brier_score if evaluation.target.is_coded else -(result.r2 or 0))

    intact = [score(tree, rows) for tree, rows in samples]
    starts = np.cumsum([len(rows) for _, rows in samples])[:-1]
    rises, usual = {}, loss(intact)
    for column in _leading_columns(evaluation.trial.trees):
        values = random.permutation(np.concatenate([rows.array(column) for _, rows in samples]))
        parts = list(intact)
        for i, shuffled in enumerate(np.split(values, starts)):
            tree, rows = samples[i]
            if column in tree.tested:
                changed = rows.with_columns({column: (rows.attributes[column], shuffled)})
                parts[i] = score(tree, changed)
        rises[column] = loss(parts) - usual
    return dict(sorted(rises.items(), key=lambda item: -item[1]))


def _sample_parts(
    evaluation: Evaluation, random: np.random.Generator
) -> list[tuple[Tree, Dataset]]:
    """Return each tree with a sample of its judged rows, or with several copies of them all."""
    copies = _SHUFFLED_ROWS / evaluation.n_rows
    if copies > 1:
        copies = min(int(copies), _MOST_SHUFFLES)
    samples = []
    for tree, data in evaluation.trial.parts():
        usable = np.flatnonzero(data.known(tree.target) & (data.weights > 0))
        if len(usable):
            rows = np.resize(random.permutation(usable), int(np.ceil(copies * len(usable))))
            samples.append((tree, data.take(rows)))
    return samples


def _leading_columns(trees: Sequence[Tree]) -> list[int]:
    """Return the tested columns, or of very many, those that did most for the trees in training."""
    totals: dict[int, float] = defaultdict(float)
    for tree in trees:
        shares = importance(tree)
        for column in tree.tested:
            totals[column] += shares[tree.attributes[column].name]
    return sorted(totals, key=lambda column: -totals[column])[:_MOST_COLUMNS]


def importance_section(evaluation: Evaluation) -> Section:
    title, rows = "Which columns matter", wording.judged_rows(evaluation)
    if not (rises := held_out_importance(evaluation)):
        return Section(title, rows, ["No column is tested: the tree is a single leaf."])
    trees, largest = evaluation.trial.trees, max(rises.values())
    cells: list[list[str | Cell]] = [
        [
            wording.name(trees[0].attributes[column].name),
            Cell(wording.score(rise, 4), bar=rise / largest if rise > 0 else 0),
        ]
        for column, rise in rises.items()
    ]
    measure = "Rise in Brier score" if evaluation.target.is_coded else "Fall in R²"
    caption = (
        "How much worse the score gets when one column's values are shuffled among the rows. Near"
        " 0 or below, the column does not help. This shows what the tree relies on, and not what"
        " causes the outcome; columns that say the same thing share the credit."
    )
    if evaluation.n_rows > _SHUFFLED_ROWS:
        caption += f" It is measured on a sample of {_SHUFFLED_ROWS:,} rows."
    caption += _unlisted(trees, len(rises))
    return Section(title, rows, [ReportTable("", caption, ["Column", measure], cells)])


def _unlisted(trees: Sequence[Tree], n_listed: int) -> str:
    if n_others := len({column for tree in trees for column in tree.tested}) - n_listed:
        return f" The table leaves out {counted(n_others, 'lesser column')}."
    return ""


def trees_of_halves(training: Training, settings: Settings, seed: int) -> list[Tree]:
    """Learn a tree from each half of the rows, for several random halvings that keep groups whole.

    Two halves share no row, so their trees differ as those of two samples would. A half that
    cannot meet the settings, as when it has no split on the `first` column, gives no tree.
    """
    training = training.take(np.flatnonzero(training.data.weights > 0))
    groups = np.arange(len(training.data)) if training.groups is None else training.groups
    if len(np.unique(groups)) < 2:
        return []
    trees = []
    with jobs.current_listener().task("Resampling") as update, jit.repeated(2 * _HALVINGS):
        for halving_seed in np.random.default_rng(seed).integers(2**32, size=_HALVINGS).tolist():
            half_of = grouped_folds(training, groups, 2, halving_seed)
            for half in (0, 1):
                with suppress(OptionError):
                    trees.append(fit(training.take(np.flatnonzero(half_of == half)), settings))
            update(len(trees) / (2 * _HALVINGS))
    return trees


def _resample(trial: Trial) -> tuple[Sequence[Tree], str]:
    """Return trees that have learnt from different rows, if that can be done, and which rows."""
    if trial.training is None or trial.settings is None:
        return [], ""
    data = trial.training.data
    if len(trial.trees) > 1 and len(data) * len(data.attributes) > _MOST_CELLS_TO_HALVE:
        return trial.trees, (
            "once for each fold. The folds' trees share many of their rows, so on wholly new data"
            " the tree would vary more than it does here"
        )
    return trees_of_halves(trial.training, trial.settings, trial.seed), (
        "each time from a random half of the rows. Half the rows tend to give a smaller tree, so a"
        " weak column recurs less often than it would in new data of the full size"
    )


def stability_section(evaluation: Evaluation) -> Section:
    title = "How stable the tree is"
    trees, method = _resample(evaluation.trial)
    if not trees:
        text = (
            "This was not measured, since the tree would have to be learnt again from parts of its"
            " training rows. The report of a cross-validation or a holdout has it."
        )
        return Section(title, "", [text])
    sizes = sorted(len(tree.leaves) for tree in trees)
    fewest = f"{sizes[0]:,} to " if sizes[0] < sizes[-1] else ""
    blocks: list[Block] = [
        f"The tree was learnt {len(trees):,} times, {method}. These trees have"
        f" {fewest}{counted(sizes[-1], 'leaf', 'leaves')}.",
    ]
    if (settings := evaluation.trial.settings) and (settings.first or settings.start):
        blocks.append("The options chose how each tree starts, so that part is bound to recur.")
    blocks.append(_first_splits(trees))
    uses = Counter(column for tree in trees for column in tree.tested)
    if columns := sorted(_leading_columns(trees), key=lambda column: -uses[column]):
        rows: list[list[str | Cell]] = [
            [wording.name(trees[0].attributes[column].name), _recurrence(uses[column], trees)]
            for column in columns
        ]
        caption = f"How many of the trees test each column anywhere.{_unlisted(trees, len(rows))}"
        blocks.append(ReportTable("Columns in use", caption, ["Column", "Trees"], rows))
    return Section(title, "training rows", blocks)


def _first_splits(trees: Sequence[Tree]) -> ReportTable:
    roots = [tree.splits.get(ROOT) for tree in trees]
    rows: list[list[str | Cell]] = []
    counts = Counter(root.attribute if root else None for root in roots)
    for column, count in counts.most_common():
        if column is None:
            rows.append(["none: a single leaf", _recurrence(count, trees)])
            continue
        attribute = trees[0].attributes[column]
        splits = (root for root in roots if root and root.attribute == column)
        thresholds = [split.threshold for split in splits if isinstance(split, ThresholdSplit)]
        text = wording.name(attribute.name)
        if thresholds:
            ends = sorted({min(thresholds), max(thresholds)})
            text += ", at " + " to ".join(rules.format_threshold(attribute, end) for end in ends)
        rows.append([text, _recurrence(count, trees)])
    caption = "The column that each tree tests first, and for a number, where it is cut."
    return ReportTable("The first split", caption, ["Column", "Trees"], rows[:_MOST_COLUMNS])


def _recurrence(count: int, trees: Sequence[Tree]) -> Cell:
    return Cell(f"{count:,} of {len(trees):,}", bar=count / len(trees))
