"""The commands that learn a tree and explain how it is learnt: `build` and `gains`."""

import os
from urllib.parse import quote

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import OUTPUT, TESTING, Keywords
from treexml.errors import OptionError, printable, record_warnings

# These options describe the training data's columns, so they do not apply to the file of --test.
_TRAINING_ONLY = ("nominal", "numeric", "weight")
_EXPLAINING = "What to explain"
_DEFAULT_FOLDS = 10


by_time_option = options.text(
    TESTING,
    "--by-time",
    "NAME",
    "Learn from earlier rows and test on later ones, by this column of dates or numbers.",
)


def files_of(learning: Keywords) -> list[str | None]:
    """Return the files that the learner's options name, which no output may replace."""
    return [learning.get("cost_matrix"), learning.get("start")]


def preparing(roles: Keywords, grouping: Keywords, by_time: str | None = None) -> Keywords:
    """Return the keywords of `treexml.prepare` that give the columns their roles."""
    if len(grouping) > 1:
        raise OptionError("--group and --no-group contradict each other; leave one out")
    chosen = {"group": False} if "no_group" in grouping else grouping
    return roles | chosen | ({} if by_time is None else {"by_time": by_time})


def read_training(path: str, roles: Keywords, reading: Keywords) -> "treexml.Training":
    """Read the rows to learn from, and tell the user which columns will be used."""
    training = treexml.prepare(console.source(path), **roles, **reading)
    console.say(*training.report())
    return training


@options.command("build")
@click.argument("tables", metavar="DATA...", nargs=-1, required=True)
@options.option(
    OUTPUT,
    "-o",
    "--output",
    metavar="FILE|FOLDER/",
    help="Write to this file [standard output], or put a model for each table in this folder.",
)
@options.flag(OUTPUT, "--plain", help="Write the bare tree, with no header or counts.")
@options.option(
    OUTPUT, "--xsd", metavar="FILE", help="Also write the schema, and link the model to it."
)
@options.option(
    OUTPUT,
    "--report",
    metavar="FILE",
    help="Also write an HTML report on --test, --holdout or else a cross-validation.",
)
@options.roles
@options.grouping
@options.learning()
@options.option(
    TESTING, "--cv", "folds", type=int, metavar="N", help="Also cross-validate with N folds."
)
@options.option(TESTING, "--test", metavar="FILE", help="Also test on the rows of this file.")
@options.option(
    TESTING,
    "--holdout",
    type=float,
    metavar="PERCENT",
    help="Learn without this percentage of the rows, and test on them.",
)
@by_time_option
@options.flag(TESTING, "--leaves", help="Also test each leaf, on the rows of --holdout or --test.")
@options.seed
@options.reading_data
def build_command(
    tables: tuple[str, ...],
    output: str | None,
    plain: bool,
    xsd: str | None,
    report: str | None,
    roles: Keywords,
    grouping: Keywords,
    learning: Keywords,
    folds: int | None,
    test: str | None,
    holdout: float | None,
    by_time: str | None,
    leaves: bool,
    seed: int,
    reading: Keywords,
) -> None:
    """Learn a tree from DATA, and write it as XML.

    With -o FOLDER/, DATA may be several tables or a folder of them, and each gets its own tree.
    """
    if _is_for_many(tables, output):
        from treexml.cli.many import build_many

        for_one = {"xsd": xsd, "report": report, "test": test, "holdout": holdout}
        for name, value in (for_one | {"by-time": by_time, "leaves": leaves or None}).items():
            if value is not None:
                raise OptionError(f"--{name} is for one model; leave it out, or build one table")
        keywords = preparing(roles, grouping) | learning | reading
        build_many(tables, output, plain=plain, folds=folds, seed=seed, **keywords)
        return
    (data,) = tables
    console.check_extension(output, "a model", [".xml"])
    console.check_outputs([output, xsd, report], [data, test, *files_of(learning)])
    console.check_extension(report, "a report", [".html"])
    # Report a misspelt name now, and not after a long job.
    if test is not None and test != "-" and not os.path.exists(test):
        raise treexml.DataError("there is no such file; check its name", test)
    if report is not None and folds is None and holdout is None and test is None:
        folds = _DEFAULT_FOLDS
    if leaves and holdout is None and test is None:
        raise OptionError("--leaves needs rows that the tree has not seen; add --holdout 30")
    if by_time is not None and folds is None and holdout is None:
        raise OptionError("--by-time chooses the rows to test on; add --holdout 30 or --cv 10")
    roles = preparing(roles, grouping, by_time)

    results = []
    with record_warnings() as warnings:
        training, held_out = read_training(data, roles, reading), None
        if folds is not None:
            results.append(treexml.cross_validate(training, folds=folds, seed=seed, **learning))
        if holdout is not None:
            training, held_out = treexml.holdout(training, holdout, seed=seed)
        model = treexml.build(training, **learning)
        if held_out is not None:
            results.append(model.evaluate(held_out, leaves=leaves))
        if test is not None:
            results.append(_test(model, test, leaves, roles.get("group"), reading))
    on_training = model.evaluate(training.data)
    if report is None:
        _save(model, output, plain, xsd)
    else:
        result = results[-1]
        result.tree, result.warnings = model.tree, tuple(warnings)
        split = {} if holdout is None else {"holdout": holdout, "seed": seed}
        result.options = roles | reading | learning | split | result.options
        with console.open_output(report) as file:  # If either file fails, neither is replaced.
            file.write(result.report(training).encode())
            _save(model, output, plain, xsd)

    saved = f", saved as {output}" if output not in (None, "-") else ""
    console.say(f"Tree: {console.describe_size(model)} ({model.settings['algorithm']}){saved}")
    console.say(f"Fit on the training rows: {on_training.headline}")
    if not results:
        console.say("That flatters any tree; for an estimate on new rows, add --cv 10")
    for result in results:
        console.say("", *str(result).split("\n"))


def _is_for_many(tables: tuple[str, ...], output: str | None) -> bool:
    """Whether `build` is to fill a folder. A folder of Parquet parts is just one table."""
    if len(tables) > 1 or (output and (output.endswith(("/", os.sep)) or os.path.isdir(output))):
        return True
    return os.path.isdir(tables[0]) and treexml.find_tables(tables) != list(tables)


def _test(
    model: "treexml.Model", path: str, leaves: bool, group: str | None, reading: Keywords
) -> "treexml.Evaluation":
    keywords = {key: value for key, value in reading.items() if key not in _TRAINING_ONLY}
    result = model.evaluate(console.source(path), group=group or None, leaves=leaves, **keywords)
    result.method = f"Test on {printable(path)}"
    return result


def _save(model: "treexml.Model", output: str | None, plain: bool, xsd: str | None) -> None:
    """Write the model, and its schema if `xsd` names a file for it."""
    if xsd is None:
        console.emit(model.to_xml(plain=plain), output)
        return
    relative_path = os.path.relpath(xsd, os.path.dirname(output or "") or os.curdir)
    # The model is written inside this block, so the old schema stays if writing the model fails.
    with console.open_output(xsd) as file:
        file.write(treexml.schema(model))
        link = quote(relative_path.replace(os.sep, "/"))
        console.emit(model.to_xml(plain=plain, xsd=link), output)


@options.command("gains")
@click.argument("data")
@options.text(
    _EXPLAINING,
    "--where",
    "NAME=VALUE",
    "Explain the node that this condition leads to [the root]. NAME<=N and NAME>N work too. May be"
    " repeated.",
    multiple=True,
)
@options.flag(_EXPLAINING, "--trace", help="Explain every node, and then the pruning.")
@options.report_output
@options.as_json
@options.roles
@options.grouping
@options.learning()
@options.reading_data
def gains_command(
    data: str,
    where: tuple[str, ...],
    trace: bool,
    output: str | None,
    as_json: bool,
    roles: Keywords,
    grouping: Keywords,
    learning: Keywords,
    reading: Keywords,
) -> None:
    """Show each attribute's gain, and the learner's choice.

    It explains the tree as it is grown, so it refuses costs and --max-leaves.
    """
    console.check_outputs([output], [data, *files_of(learning)])
    training = read_training(data, preparing(roles, grouping), reading)
    report = treexml.gains(training, where=where, trace=trace, **learning)
    console.emit_report(report, as_json, output)
