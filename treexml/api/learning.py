"""The public functions that learn a tree, test a learner, or explain its choices.

They all take the same data and options. The analyses are imported only when they are called, so
that a plain `build` starts quickly.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Unpack

from treexml.analyse.usefulness import warn_if_of_little_use
from treexml.api.reading import prepare
from treexml.data.dataset import Dataset
from treexml.data.labels import as_names
from treexml.data.roles import Task, Training
from treexml.data.summary import summarise_all
from treexml.formats.batches import ReadKeywords
from treexml.formats.registry import DataSource
from treexml.learn.fit import fit
from treexml.learn.settings import Learning, Settings
from treexml.model import Model
from treexml.tree import Tree
from treexml.tree.routing import mark_absent_members

if TYPE_CHECKING:
    from treexml.analyse.evaluation import Evaluation
    from treexml.analyse.gains import Gains
    from treexml.analyse.sizes import Sizes
    from treexml.document.parse import XmlSource


class BuildOptions(Learning, ReadKeywords, total=False):
    """The keyword arguments of `build`, which the other functions here take too."""

    ignore: Sequence[str]
    only: Sequence[str]
    task: Task | None
    start: "Model | XmlSource | None"
    group: str | Literal[False] | None


def build(
    data: DataSource | Training,
    target: str | None = None,
    algorithm: str | None = None,
    **options: Unpack[BuildOptions],
) -> Model:
    """Learn a tree.

        model = treexml.build("loans.csv", "default", "compact", max_leaves=8, cost="balanced")

    Args:
        data: A path, an open file, a frame, a list of dicts, or the result of `read` or `prepare`.
        target: The column to predict, if it is not the last.
        algorithm: "c45" (Weka's J48), "id3" or "compact". The default is c45 for classes, and
            compact for a number.

    Keyword Args:
        ignore, only: The columns to leave out, or the only ones to use.
        task: "classification" or "regression", where the target's values would suggest the other.
        group: The column whose rows belong together, such as a patient's visits. It is not tested,
            and no fold parts its rows. By default it is one that is named like an identifier.
            False asks for plain folds, even if rows are copies.
        max_depth: The largest number of tests on the way to a leaf.
        max_leaves: The largest number of leaves.
        min_leaf: The weight that at least two branches of a split must hold.
        confidence: c45's pruning confidence. A lower one prunes more.
        prune: False keeps the tree as it was grown.
        cost: What it costs to miss each class, such as ``{"bad": 10}``; or "balanced".
        cost_matrix: The path of one of Weka's cost-matrix files.
        j48: Options as Weka prints them, such as "-C 0.1 -M 5 -B".
        start: A model, or its file. Its splits, notes and fixed answers are the top of the tree.
        first: The column of the first split that the learner makes.
        min_rows: The rows that every leaf must hold: a number, or a percentage such as "5%".
        round_thresholds: Take the roundest cuts that the data support about as well.
        monotone: The only way that the answer may move as a column rises: ``{"age": "up"}``. For
            labels, a list of them from the lowest answer to the highest.
        positive: The class whose rate `monotone` speaks of. The default is the rarer of two.
        encoding, delimiter, header, nominal, numeric, missing, weight, sheet, table: As for `read`.

    Warns:
        TreeXMLWarning: If a column is left out, or the tree does no better than a constant.
    """
    model = fit_model(*prepare_learning(data, target, algorithm, options))
    warn_if_of_little_use(model.tree)
    return model


def fit_model(training: Training, settings: Settings) -> Model:
    return as_model(fit(training, settings), training, settings)


def as_model(tree: Tree, training: Training, settings: Settings | None = None) -> Model:
    """Add what a model says of its rows: which labels occur, and the summaries for `drift`."""
    tree = mark_absent_members(tree, training.data)
    summaries = summarise_all(training.data, tree.tested)
    return Model(
        replace(tree, about=replace(tree.about, summaries=summaries)), learnt_with=settings
    )


def cross_validate(
    data: DataSource | Training,
    target: str | None = None,
    algorithm: str | None = None,
    *,
    folds: int = 10,
    seed: int = 1,
    repeats: int = 1,
    by_time: str | None = None,
    predictions: bool = False,
    **options: Unpack[BuildOptions],
) -> "Evaluation":
    """Estimate how `build` with these arguments does on new rows.

    Args:
        folds, seed: The rows are divided into the folds that Weka makes with this seed, unless
            those flatter by parting groups or copies. Weka's figure is then the result's `plain`.
        repeats: Do it this many times, with the seeds that follow, and average the results.
        by_time: A column of dates or numbers. It cuts the rows into `folds` + 1 periods, and each
            but the first is judged by a tree of all before it.
        predictions: Keep each row's held-out answer, as the `Dataset` in the result's
            `predictions`.
    """
    from treexml.analyse import cross_validation

    training, settings = prepare_learning(data, target, algorithm, options, by_time)
    result = cross_validation.cross_validate(training, settings, folds, seed, repeats, predictions)
    result.warnings = training.warnings
    given = {"target": training.data.attributes[training.target].name, "algorithm": algorithm}
    given |= {"by_time": None if training.times is None else training.times.attributes[0].name}
    testing = {"folds": folds, "seed": seed, "repeats": repeats if repeats > 1 else None}
    result.options = {k: v for k, v in {**given, **options, **testing}.items() if v is not None}
    return result


def sizes(
    data: DataSource | Training,
    target: str | None = None,
    algorithm: str | None = None,
    *,
    folds: int = 10,
    seed: int = 1,
    by_time: str | None = None,
    **options: Unpack[BuildOptions],
) -> "Sizes":
    """Cross-validate trees of several sizes, and recommend a value for `max_leaves`.

    The arguments are those of `cross_validate`. `max_leaves` is the largest size to try, and the
    default algorithm is compact, unless an option of c45's is given.
    """
    from treexml.analyse.sizes import compare_sizes

    if algorithm is None and options.get("confidence") is None and options.get("j48") is None:
        algorithm = "compact"
    training, settings = prepare_learning(data, target, algorithm, options, by_time)
    return compare_sizes(training, settings, folds, seed)


def holdout(
    data: DataSource | Training,
    percent: float,
    *,
    seed: int = 1,
    group: str | Literal[False] | None = None,
    by_time: str | None = None,
) -> tuple[Training, Dataset]:
    """Set some rows aside, as Weka's percentage split does, unless that parts groups or copies.

        rest, held_out = treexml.holdout("loans.csv", 25)
        print(treexml.build(rest).evaluate(held_out))

    Args:
        data: The result of `prepare`, or data whose last column is the target.
        percent: The percentage to set aside. Weka's ``-split-percentage`` names the rest.
        seed: Decides which rows those are.
        group: As for `build`.
        by_time: A column of dates or numbers. The latest rows are then the ones set aside.
    """
    from treexml.analyse.holdout import hold_out

    return hold_out(_prepare(data, None, by_time, group=group), percent, seed)


def gains(
    data: DataSource | Training,
    target: str | None = None,
    algorithm: str | None = None,
    *,
    where: Sequence[str] = (),
    trace: bool = False,
    **options: Unpack[BuildOptions],
) -> "Gains":
    """Work out what each attribute gains at one node, and which of them the learner chooses.

        print(treexml.gains("weather.arff", where=["outlook=sunny"]))

    Args:
        data, target, algorithm, options: As for `build`, but without costs and `max_leaves`.
        where: The conditions that lead to the node, such as "outlook=sunny" or "humidity<=75".
        trace: Explain every node of the tree as grown, and then its pruning.
    """
    from treexml.analyse.gains.explain import explain

    training, settings = prepare_learning(data, target, algorithm, options)
    return explain(training, settings, as_names(where), trace)


def prepare_learning(
    data: DataSource | Training,
    target: str | None,
    algorithm: str | None,
    options: BuildOptions,
    by_time: str | None = None,
) -> tuple[Training, Settings]:
    """Divide the options between the learner and the reader, and read the data."""
    settings, keywords = divide_options(algorithm, options)
    start = keywords.pop("start", None)
    training = _prepare(data, target, by_time, **keywords)
    if start is None and not settings.is_steered:
        return training, settings
    from treexml.api.steering import match_steering

    return match_steering(training, settings, start)


def divide_options(algorithm: str | None, options: BuildOptions) -> tuple[Settings, dict[str, Any]]:
    """Return the learner's settings, which this checks before any long read, and the rest."""
    keywords: dict[str, Any] = dict(options)
    if unknown := sorted(keywords.keys() - BuildOptions.__optional_keys__):
        raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
    learning = {name: keywords.pop(name) for name in keywords.keys() & Learning.__optional_keys__}
    return Settings(algorithm, **learning), keywords


def _prepare(
    data: DataSource | Training, target: str | None, by_time: str | None, **keywords: Any
) -> Training:
    """Work as `prepare` does, but let prepared rows be divided by a column that they still have."""
    if isinstance(data, Training) and by_time is not None:
        index = data.data.index(by_time)
        if data.data.known(index).any():
            attribute, column = data.data.attributes[index], data.data.columns[index]
            times = replace(data.data, attributes=(attribute,), columns=(column,))
            return prepare(data._replace(times=times), target, **keywords)
    return prepare(data, target, by_time=by_time, **keywords)
