"""The commands that learn a tree and explain how it is learnt: `build` and `gains`."""

import os
from urllib.parse import quote

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import OUTPUT, TESTING, Keywords
from treexml.errors import printable

# These options describe the training data's columns, so they do not apply to the file of --test.
_TRAINING_ONLY = ("nominal", "numeric", "weight")
_EXPLAINING = "What to explain"


def read_training(path: str, roles: Keywords, reading: Keywords) -> "treexml.Training":
    """Read the rows to learn from, and tell the user which columns will be used."""
    training = treexml.prepare(console.source(path), **roles, **reading)
    console.say(*training.report())
    return training


@options.command("build")
@click.argument("data")
@options.model_output
@options.flag(OUTPUT, "--plain", help="Write the bare tree, with no header or counts.")
@options.option(
    OUTPUT, "--xsd", metavar="FILE", help="Also write the schema, and link the model to it."
)
@options.roles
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
@options.seed
@options.reading_data
def build_command(
    data: str,
    output: str | None,
    plain: bool,
    xsd: str | None,
    roles: Keywords,
    learning: Keywords,
    folds: int | None,
    test: str | None,
    holdout: float | None,
    seed: int,
    reading: Keywords,
) -> None:
    """Learn a tree from DATA, and write it as XML."""
    console.check_outputs([output, xsd], [data, test, learning.get("cost_matrix")])
    # Report a misspelt name now, and not after a long job.
    if test is not None and test != "-" and not os.path.exists(test):
        raise treexml.DataError("there is no such file; check its name", test)
    training = read_training(data, roles, reading)

    reports, held_out = [], None
    if folds is not None:
        reports.append(treexml.cross_validate(training, folds=folds, seed=seed, **learning))
    if holdout is not None:
        training, held_out = treexml.holdout(training, holdout, seed=seed)
    model = treexml.build(training, **learning)
    if held_out is not None:
        reports.append(model.evaluate(held_out))
        reports[-1].method = f"Held out: {holdout:g}% (seed {seed})"
    if test is not None:
        test_reading = {key: value for key, value in reading.items() if key not in _TRAINING_ONLY}
        reports.append(model.evaluate(console.source(test), **test_reading))
        reports[-1].method = f"Test on {printable(test)}"
    on_training = model.evaluate(training.data)
    _save(model, output, plain, xsd)

    saved = f", saved as {output}" if output not in (None, "-") else ""
    console.say(f"Tree: {console.describe_size(model)} ({model.settings['algorithm']}){saved}")
    console.say(f"Fit on the training rows: {on_training.headline}")
    if not reports:
        console.say("That flatters any tree; for an estimate on new rows, add --cv 10")
    for report in reports:
        console.say("", *str(report).split("\n"))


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
@options.learning()
@options.reading_data
def gains_command(
    data: str,
    where: tuple[str, ...],
    trace: bool,
    output: str | None,
    as_json: bool,
    roles: Keywords,
    learning: Keywords,
    reading: Keywords,
) -> None:
    """Show each attribute's gain, and the learner's choice.

    It explains the tree as it is grown, so it refuses costs and --max-leaves.
    """
    console.check_outputs([output], [data, learning.get("cost_matrix")])
    training = read_training(data, roles, reading)
    report = treexml.gains(training, where=where, trace=trace, **learning)
    console.emit_report(report, as_json, output)
