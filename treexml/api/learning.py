"""Learning a tree, and judging a learner."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from treexml.analyse.usefulness import warn_if_of_little_use
from treexml.api.reading import prepare
from treexml.data.dataset import Dataset
from treexml.data.roles import Task, Training
from treexml.data.summary import summarise_all
from treexml.formats.batches import Reading
from treexml.formats.registry import DataSource
from treexml.learn.fit import fit
from treexml.learn.settings import Learning, Settings
from treexml.model import Model

if TYPE_CHECKING:
    from treexml.analyse.evaluation import Evaluation
    from treexml.analyse.sizes import Sizes


class Options(Learning, Reading, total=False):
    """The keyword arguments of `build`, which those that judge a learner take too."""

    ignore: Sequence[str]
    only: Sequence[str]
    task: Task | None


def build(
    data: DataSource | Training,
    target: str | None = None,
    algorithm: str | None = None,
    **options: Unpack[Options],
) -> Model:
    """Learn a tree.

        model = treexml.build("loans.csv", "default", "compact", max_leaves=8, cost="balanced")

    Args:
        data: A path, an open file, a frame, a list of dicts, or what `read` or `prepare` gave.
        target: The column to predict, if it is not the last.
        algorithm: "c45" (Weka's J48), "id3" or "compact". The default is c45 for classes, and
            compact for a number.

    Keyword Args:
        ignore, only: The columns to leave out, or the only ones to use.
        task: "classification" or "regression", where the target's values would suggest the other.
        max_depth: The most tests on a path.
        max_leaves: The most leaves.
        min_leaf: The weight that at least two branches of a split must hold.
        confidence: For c45; lower prunes more.
        prune: False keeps the tree as it was grown.
        cost: What it costs to miss each class, such as ``{"bad": 10}``; or "balanced".
        cost_matrix: The path of one of Weka's cost-matrix files.
        j48: Options as Weka prints them, such as "-C 0.1 -M 5 -B".
        encoding, delimiter, header, nominal, numeric, missing, weight, sheet, table: As for `read`.

    Warns:
        TreeXMLWarning: If a column is left out, or the tree does no better than a constant.
    """
    model = learn(*prepared(data, target, algorithm, options))
    warn_if_of_little_use(model.tree)
    return model


def learn(training: Training, settings: Settings) -> Model:
    tree = fit(training, settings)
    summaries = summarise_all(training.data, tree.tested)
    return Model(replace(tree, about=replace(tree.about, summaries=summaries)))


def cross_validate(
    data: DataSource | Training,
    target: str | None = None,
    algorithm: str | None = None,
    *,
    folds: int = 10,
    seed: int = 1,
    predictions: bool = False,
    **options: Unpack[Options],
) -> "Evaluation":
    """Estimate how `build` with these arguments does on new rows.

    Args:
        folds, seed: The rows are dealt into the folds that Weka makes with this seed.
        predictions: Keep each row's held-out answer, as the `Dataset` in the result's
            `predictions`.
    """
    from treexml.analyse.folds import Folds, score_folds

    training, settings = prepared(data, target, algorithm, options)
    return score_folds(Folds.of(training, folds, seed), settings, predictions)


def sizes(
    data: DataSource | Training,
    target: str | None = None,
    algorithm: str | None = None,
    *,
    folds: int = 10,
    seed: int = 1,
    **options: Unpack[Options],
) -> "Sizes":
    """Cross-validate trees of several sizes, and recommend a value for `max_leaves`.

    The arguments are those of `cross_validate`. `max_leaves` is the largest size to try, and the
    default algorithm is compact, unless an option of c45's is given.
    """
    from treexml.analyse.folds import Folds
    from treexml.analyse.sizes import compare_sizes

    if algorithm is None and options.get("confidence") is None and options.get("j48") is None:
        algorithm = "compact"
    training, settings = prepared(data, target, algorithm, options)
    return compare_sizes(Folds.of(training, folds, seed), settings)


def holdout(
    data: DataSource | Training, percent: float, *, seed: int = 1
) -> tuple[Training, Dataset]:
    """Set some rows aside, as Weka's percentage split does.

        rest, held_out = treexml.holdout("loans.csv", 25)
        print(treexml.build(rest).evaluate(held_out))

    Args:
        data: What `prepare` gave, or data whose last column is the target.
        percent: The part to set aside. Weka's ``-split-percentage`` names the rest.
        seed: Decides which rows those are.
    """
    from treexml.analyse.folds import hold_out

    return hold_out(prepare(data), percent, seed)


def prepared(
    data: DataSource | Training, target: str | None, algorithm: str | None, options: Options
) -> tuple[Training, Settings]:
    given: dict[str, Any] = dict(options)
    if unknown := sorted(given.keys() - Options.__optional_keys__):
        raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
    learning = {name: given.pop(name) for name in given.keys() & Learning.__optional_keys__}
    settings = Settings(algorithm, **learning)  # A bad setting is refused before a long read.
    return prepare(data, target, **given), settings
