"""The public functions that work on many tables at once, on all cores.

A bad table stops no other. The warnings come at the end, each with the name of its table, and then
one `TablesError` for all the tables that failed.
"""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from treexml.api.learning import (
    BuildOptions,
    build,
    cross_validate,
    divide_options,
    prepare_learning,
)
from treexml.api.reading import prepare
from treexml.data.roles import Training
from treexml.errors import (
    OptionError,
    TreeXMLError,
    TreeXMLWarning,
    listing,
    option,
    quoted,
    record_warnings,
    warn,
)
from treexml.formats.registry import FORMATS, DataSource
from treexml.learn.settings import Learning
from treexml.runtime import jobs
from treexml.runtime.files import PathLike, guarding_inputs, name_of, note_input, note_output
from treexml.runtime.processes import attempt, attempt_all

if TYPE_CHECKING:
    from treexml.analyse.comparison import Comparison, Contest, Run

_PARQUET = next(known.extensions for known in FORMATS if known.name == "parquet")
# In a folder, an .xml file is more likely a model, and C4.5's .names only describes its .data.
_NOT_ROWS = {".xml", ".names"}
_TABLE_EXTENSIONS = {".data", *(e for known in FORMATS for e in known.extensions)} - _NOT_ROWS
_HIDDEN = (".", "_", "~$")  # Spark's markers and Excel's locks start with the last two.
_LEARNER_KEYS = {"algorithm", "start", *Learning.__optional_keys__}


class TablesError(TreeXMLError):
    """Some of many tables failed. `errors` has each one's error, and `result` covers the others."""

    def __init__(self, errors: Sequence[TreeXMLError], result: Any) -> None:
        super().__init__(errors[0].message, errors[0].file, errors[0].line)
        self.errors, self.result = list(errors), result
        self.args = (self.errors, result)

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))


def find_tables(paths: PathLike | Iterable[PathLike]) -> list[str]:
    """Return the paths, with each folder of tables replaced by its tables in order of name.

    Those are the files directly in it that have a table's extension. If they are all Parquet, or
    there are none, the folder stands for one table.
    """
    found = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        tables = [file for file in _visible_files(path) if _split(file)[1] in _TABLE_EXTENSIONS]
        found += [path] if all(_split(table)[1] in _PARQUET for table in tables) else tables
    return found


def _visible_files(path: str) -> list[str]:
    names = sorted(os.listdir(path)) if os.path.isdir(path) else []
    return [os.path.join(path, name) for name in names if not name.startswith(_HIDDEN)]


def _split(path: str) -> tuple[str, str]:
    """Return a table's name and its extension in lower case, both without ``.gz``."""
    name = os.path.basename(os.path.abspath(path))
    stem, extension = os.path.splitext(name[:-3] if name.lower().endswith(".gz") else name)
    return stem, extension.lower()


def _list_sources(data: Any) -> list[Any]:
    """Return each table in `data`, and warn of the files in a folder that are passed over."""
    is_one = isinstance(data, str | Training) or not isinstance(data, Sequence | Iterator)
    sources = []
    for source in [data] if is_one or hasattr(data, "read") else data:
        if not isinstance(source, str | os.PathLike):
            sources.append(source)
            continue
        sources += (tables := find_tables(source))
        if tables == [folder := os.fspath(source)]:
            continue
        companions = {(_split(table)[0], extension) for table in tables for extension in _NOT_ROWS}
        others = sorted(set(_visible_files(folder)) - set(tables))
        if names := [os.path.basename(file) for file in others if _split(file) not in companions]:
            warn(f"{folder}: passed over {listing(map(quoted, names))}; name any table too")
    if not sources:
        raise OptionError("there is no table to work on; name at least one")
    return sources


def _largest_first(sources: Sequence[Any]) -> list[int]:
    """Return the positions in the order of work, so that no core is left with a long last job."""
    sizes = [os.path.getsize(s) if isinstance(s, str) and os.path.isfile(s) else 0 for s in sources]
    return sorted(range(len(sources)), key=lambda position: -sizes[position])


@contextmanager
def _holding_back_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TreeXMLWarning)
        yield


def _warn_about(name: str, messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        warn(message if message.startswith(f"{name}:") else f"{name}: {message}")


def _tie_to_table(error: TreeXMLError, name: str) -> TreeXMLError:
    """Make sure that an error's text starts with the name of the table that failed."""
    if error.file is None:
        error.file = name
    return error if error.file == name else TreeXMLError(str(error), name)


# Building.


class BuiltModel(NamedTuple):
    """What `build_many` made of one table."""

    file: str
    model_file: str
    rows: int
    leaves: int
    depth: int
    measure: str  # "accuracy" or "r2", which the next two are.
    on_training: float | None
    cross_validated: float | None
    warnings: tuple[str, ...]


def build_many(
    data: PathLike | Iterable[PathLike],
    folder: PathLike,
    target: str | None = None,
    algorithm: str | None = None,
    *,
    plain: bool = False,
    folds: int | None = None,
    seed: int = 1,
    **options: Unpack[BuildOptions],
) -> list[BuiltModel]:
    """Learn a tree from each table, and save it in `folder` under the table's name.

        treexml.build_many("datasets/", "models/", max_leaves=20)

    Args:
        data: Paths of tables, or of folders of them, as for `find_tables`.
        target, algorithm, options: As for `build`.
        plain: As for `Model.save`.
        folds, seed: Also cross-validate, as `cross_validate` does.

    Raises:
        TablesError: If some tables fail. The models of the others have been saved by then.
    """
    divide_options(algorithm, options)
    if folds is not None:
        from treexml.analyse.cross_validation import check_folds

        check_folds(folds, seed)
    files = _list_sources(data if isinstance(data, str | os.PathLike) else list(data))
    if not all(isinstance(file, str) for file in files):
        raise TypeError("build_many names each model after its file, so it takes only paths")
    model_files = _name_models(files, os.fspath(folder))
    with guarding_inputs():
        for file in (*files, options.get("start"), options.get("cost_matrix")):
            if isinstance(file, str | os.PathLike):
                note_input(file)
        for model_file in model_files:
            note_output(model_file)
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        message = f"cannot make this folder: {error.strerror}; choose another path"
        raise TreeXMLError(message, os.fspath(folder)) from None

    keywords = {"target": target, "algorithm": algorithm, **options}
    work, order = partial(_build_one, keywords, plain, folds, seed), _largest_first(files)
    pairs = [(files[position], model_files[position]) for position in order]
    with _holding_back_warnings():
        outcomes = dict(zip(order, attempt_all("Building", work, pairs, len(pairs)), strict=True))
    built, errors = [], []
    for position, file in enumerate(files):
        if isinstance(outcome := outcomes[position], TreeXMLError):
            errors.append(_tie_to_table(outcome, file))
        else:
            _warn_about(file, outcome.warnings)
            built.append(outcome)
    if errors:
        raise TablesError(errors, built)
    return built


def _name_models(files: Sequence[str], folder: str) -> list[str]:
    """Names that differ only in case clash too, since on Windows and macOS they are one file."""
    model_files = [os.path.join(folder, f"{_split(file)[0]}.xml") for file in files]
    first_with: dict[str, int] = {}
    for position, model_file in enumerate(model_files):
        if (first := first_with.setdefault(model_file.casefold(), position)) != position:
            problem = f"its model and that of {files[first]} would both be {model_file}"
            raise TreeXMLError(f"{problem}; rename one, or build them apart", files[position])
    return model_files


def _build_one(
    keywords: Mapping[str, Any], plain: bool, folds: int | None, seed: int, paths: tuple[str, str]
) -> BuiltModel:
    (file, model_file), (learner, reading) = paths, _part_learner(keywords)
    with guarding_inputs(), record_warnings() as given:
        training, cross_validated = prepare(file, **reading), None
        if folds is not None:
            cross_validated = cross_validate(training, folds=folds, seed=seed, **learner).main_score
        model = build(training, **learner)
        fit = model.evaluate(training.data)
        model.save(model_file, plain=plain)
    size = len(training.data), model.n_leaves, model.depth
    scores = fit.main_metric, fit.main_score, cross_validated
    return BuiltModel(file, model_file, *size, *scores, tuple(dict.fromkeys(given)))


def _part_learner(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the keywords that are for the learner, and those that are for `prepare`."""
    learner = {key: value for key, value in keywords.items() if key in _LEARNER_KEYS}
    return learner, {key: value for key, value in keywords.items() if key not in learner}


# Comparing.


def compare(
    data: DataSource | Training | Sequence[DataSource | Training],
    learners: Sequence[Mapping[str, Any]] | Mapping[str, Mapping[str, Any]] = ({},),
    *,
    target: str | None = None,
    measure: str | None = None,
    folds: int = 10,
    repeats: int = 10,
    seed: int = 1,
    **options: Unpack[BuildOptions],
) -> "Comparison":
    """Cross-validate each learner on each table, on the same folds, and test it against the first.

        print(treexml.compare("datasets/", [{"algorithm": "c45"}, {"algorithm": "compact"}]))

    Args:
        data: A table as `build` takes it, a folder of tables, or a list of either.
        learners: For each, the keywords of `build` that shape a tree. A dict of them names them.
        measure: The metric to compare, such as "auc" or "rmse". The default is accuracy, or R2.
        folds, repeats, seed: As for `cross_validate`.
        target, options: As for `build`. They hold for every learner that does not set them itself.

    Raises:
        TablesError: If some tables fail. Its `result` is the comparison on the others.
    """
    from treexml.analyse.comparison import Comparison, Design, score_run

    design = Design.checked(measure, folds, repeats, seed)
    divide_options(None, options)
    shared, reading = _part_learner({"target": target, **options})
    names, keywords = _name_learners(learners, shared)
    sources = _list_sources(data)
    tables = [_name_table(source, position) for position, source in enumerate(sources)]
    # These are by a table's position. `drawn` has the position of each run's table.
    errors: dict[int, TreeXMLError] = {}
    given: dict[int, list[str]] = {}
    drawn: list[int] = []

    def read(position: int) -> "Contest":
        with record_warnings() as given[position]:
            training = prepare(sources[position], **reading)
            return design.contest([_prepare_learner(training, learner) for learner in keywords])

    def runs() -> Iterator[tuple["Contest", int]]:
        """Read just a few tables ahead, so that no core waits and few tables are in memory."""
        waiting = _largest_first(sources)[::-1]
        for position, contest in jobs.as_completed(partial(attempt, read), waiting):
            if isinstance(contest, TreeXMLError):
                errors[position] = contest
                continue
            for repeat in range(design.repeats):
                drawn.append(position)
                yield contest, repeat

    with _holding_back_warnings():
        outcomes = attempt_all("Comparing", score_run, runs(), len(sources) * design.repeats)
    by_table: dict[int, list[Run]] = {position: [] for position in range(len(sources))}
    for position, outcome in zip(drawn, outcomes, strict=True):
        if isinstance(outcome, TreeXMLError):
            errors.setdefault(position, outcome)
        else:
            by_table[position].append(outcome)
            given[position] += outcome.warnings
    for position, table in enumerate(tables):
        _warn_about(table, given[position])
    scored = [(tables[p], by_table[p]) for p in by_table if p not in errors]
    comparison = Comparison(design, names, scored)
    if errors:
        raise TablesError([_tie_to_table(errors[p], tables[p]) for p in sorted(errors)], comparison)
    return comparison


def _name_learners(
    learners: Sequence[Mapping[str, Any]] | Mapping[str, Mapping[str, Any]],
    shared: Mapping[str, Any],
) -> tuple[list[str], list[dict[str, Any]]]:
    """Check the learners, and return the name and the full keywords of each."""
    own = list(learners.values() if isinstance(learners, Mapping) else learners)
    if not own or not all(isinstance(learner, Mapping) for learner in own):
        raise OptionError("give the learners as a list of dicts, such as [{'max_leaves': 8}]")
    for learner in own:
        if others := sorted(learner.keys() - _LEARNER_KEYS):
            problem = f"{option(others[0])} is not one of a learner's options"
            raise OptionError(f"{problem}, which are: {', '.join(sorted(_LEARNER_KEYS))}")
        full: Any = {**shared, **learner}
        divide_options(full.pop("algorithm", None), full)
    spelt = (", ".join(f"{key}={value!r}" for key, value in learner.items()) for learner in own)
    names = list(learners if isinstance(learners, Mapping) else spelt)
    return names, [{**shared, **learner} for learner in own]


def _prepare_learner(training: Training, learner: Mapping[str, Any]) -> Any:
    options: Any = dict(learner)
    return prepare_learning(training, None, options.pop("algorithm", None), options)


def _name_table(source: Any, position: int) -> str:
    if isinstance(source, str) or hasattr(source, "readinto"):
        return name_of(source)
    data = source.data if isinstance(source, Training) else source
    name = getattr(data, "source", None)
    return name if isinstance(name, str) and name[:1] != "<" else f"<table {position + 1}>"
