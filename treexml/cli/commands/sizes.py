"""treexml sizes"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords
from treexml.cli.training import read_training

_CHARTS = {".svg": "svg", ".png": "png"}


@click.command()
@click.argument("data")
@options.folds
@options.seed
@options.as_json
@click.option("-o", "--output", metavar="FILE", help="Write here. A .svg or .png gets a chart.")
@options.roles
@options.learner
@options.reading_data
def sizes(
    data: str,
    folds: int,
    seed: int,
    as_json: bool,
    output: str | None,
    roles: Keywords,
    learning: Keywords,
    reading: Keywords,
) -> None:
    """Compare trees of several sizes, by default compact's, on held-out rows."""
    console.check_outputs([output], [data, learning.get("cost_matrix")])
    console.check_name(output, "a chart or a report", [*_CHARTS, ".json"])
    training = read_training(data, roles, reading)
    report = treexml.sizes(training, folds=folds, seed=seed, **learning)
    if form := _CHARTS.get(console.extension(output)):
        console.emit(report.chart(form), output)
        output = None
    console.emit_report(report, as_json, output)
