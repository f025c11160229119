"""treexml build"""

import os
from urllib.parse import quote

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords
from treexml.cli.training import read_training
from treexml.errors import counted, printable

_OF_TRAINING_DATA = ("nominal", "numeric", "weight")


@click.command()
@click.argument("data")
@options.model_output
@options.roles
@options.learner
@click.option("--plain", is_flag=True, help="Write the bare tree, with no header or counts.")
@click.option("--xsd", metavar="FILE", help="Also write the schema, and link the model to it.")
@click.option("--cv", "folds", type=int, metavar="FOLDS", help="Also report a cross-validation.")
@click.option("--test", metavar="FILE", help="Also report on the rows of this file.")
@click.option(
    "--holdout", type=float, metavar="PERCENT", help="Learn without these rows, and report on them."
)
@options.seed
@options.reading_data
def build(
    data: str,
    output: str | None,
    roles: Keywords,
    learning: Keywords,
    plain: bool,
    xsd: str | None,
    folds: int | None,
    test: str | None,
    holdout: float | None,
    seed: int,
    reading: Keywords,
) -> None:
    """Learn a tree from DATA, and write it as XML."""
    console.check_outputs([output, xsd], [data, test, learning.get("cost_matrix")])
    if test not in (None, "-") and not os.path.exists(str(test)):  # Say so before a long job.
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
        of_file = {key: value for key, value in reading.items() if key not in _OF_TRAINING_DATA}
        reports.append(model.evaluate(console.source(test), **of_file))
        reports[-1].method = f"Test on {printable(test)}"
    on_training = model.evaluate(training.data)
    _save(model, output, plain, xsd)

    size = f"{counted(model.n_leaves, 'leaf', 'leaves')}, depth {model.depth}"
    saved = f", saved as {output}" if output not in (None, "-") else ""
    console.say(f"Tree: {size} ({model.settings['algorithm']}){saved}")
    console.say(f"Fit on the training rows: {on_training.headline}")
    if not reports:
        console.say("That flatters any tree; for an estimate on new rows, add --cv 10")
    for report in reports:
        console.say("", *str(report).split("\n"))


def _save(model: "treexml.Model", output: str | None, plain: bool, xsd: str | None) -> None:
    if xsd is None:
        console.emit(model.to_xml(plain=plain), output)
        return
    link = os.path.relpath(xsd, os.path.dirname(output or "") or os.curdir)
    with console.output(xsd) as file:  # It stays as it was unless the model is written too.
        file.write(treexml.schema(model))
        console.emit(model.to_xml(plain=plain, xsd=quote(link.replace(os.sep, "/"))), output)
