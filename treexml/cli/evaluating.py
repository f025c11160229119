"""The commands that measure how well trees predict: `evaluate`, `cv` and `sizes`."""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.learning import read_training
from treexml.cli.options import OUTPUT, Keywords

_CHART_FORMATS = {".svg": "svg", ".png": "png"}


@options.command("evaluate")
@options.model
@click.argument("data")
@options.true_target
@options.report_output
@options.as_json
@options.flag(OUTPUT, "--leaves", help="Also compare each leaf's prediction with its rows in DATA.")
@options.reading_weighted
def evaluate_command(
    model_file: str,
    data: str,
    target: str | None,
    output: str | None,
    as_json: bool,
    leaves: bool,
    reading: Keywords,
) -> None:
    """Compare a model's answers with the true ones in DATA."""
    console.check_outputs([output], [model_file, data])
    model = console.load_model(model_file)
    report = model.evaluate(console.source(data), target=target, leaves=leaves, **reading)
    console.emit_report(report, as_json, output)


@options.command("cv")
@click.argument("data")
@options.folds
@options.seed
@options.report_output
@options.as_json
@options.option(
    OUTPUT, "--predictions", metavar="FILE", help="Also write the answer that each row got."
)
@options.roles
@options.learning()
@options.reading_data
def cv_command(
    data: str,
    folds: int,
    seed: int,
    output: str | None,
    as_json: bool,
    predictions: str | None,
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


@options.command("sizes")
@click.argument("data")
@options.folds
@options.seed
@options.option(
    OUTPUT,
    "-o",
    "--output",
    metavar="FILE",
    help="Write to this file [standard output]. A .svg or .png file gets a chart.",
)
@options.as_json
@options.roles
@options.learning(default_algorithm="compact")
@options.reading_data
def sizes_command(
    data: str,
    folds: int,
    seed: int,
    output: str | None,
    as_json: bool,
    roles: Keywords,
    learning: Keywords,
    reading: Keywords,
) -> None:
    """Cross-validate trees of several sizes, and recommend one."""
    console.check_outputs([output], [data, learning.get("cost_matrix")])
    console.check_extension(output, "a chart or a report", [*_CHART_FORMATS, ".json"])
    training = read_training(data, roles, reading)
    report = treexml.sizes(training, folds=folds, seed=seed, **learning)
    if chart_format := _CHART_FORMATS.get(console.extension(output)):
        console.emit(report.chart(chart_format), output)
        output = None  # The chart took the file, so the table goes to standard output.
    console.emit_report(report, as_json, output)
