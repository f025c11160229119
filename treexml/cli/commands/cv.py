"""treexml cv"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords
from treexml.cli.training import read_training


@click.command()
@click.argument("data")
@options.folds
@options.seed
@click.option("--predictions", metavar="FILE", help="Also write each row's held-out answer.")
@options.as_json
@options.report_output
@options.roles
@options.learner
@options.reading_data
def cv(
    data: str,
    folds: int,
    seed: int,
    predictions: str | None,
    as_json: bool,
    output: str | None,
    roles: Keywords,
    learning: Keywords,
    reading: Keywords,
) -> None:
    """Estimate by cross-validation how a tree does on new rows."""
    console.check_outputs([output, predictions], [data, learning.get("cost_matrix")])
    training = read_training(data, roles, reading)
    report = treexml.cross_validate(
        training, folds=folds, seed=seed, predictions=predictions is not None, **learning
    )
    if report.predictions is not None:
        treexml.write(report.predictions, console.destination(predictions))
    console.emit_report(report, as_json, output)
