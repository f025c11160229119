"""The commands that measure how well trees predict: `evaluate`, `cv` and `sizes`."""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.learning import by_time_option, files_of, preparing, read_training
from treexml.cli.options import INPUT, OUTPUT, TESTING, Keywords

_CHART_FORMATS = {".svg": "svg", ".png": "png"}


@options.command("evaluate")
@options.model
@click.argument("data")
@options.true_target
@options.text(
    INPUT, "--group", "NAME", "Widen the intervals for rows that share this column's value."
)
@options.html_report_output
@options.as_json
@options.flag(OUTPUT, "--leaves", help="Also compare each leaf's prediction with its rows in DATA.")
@options.reading_weighted
def evaluate_command(
    model_file: str,
    data: str,
    target: str | None,
    group: str | None,
    output: str | None,
    as_json: bool,
    leaves: bool,
    reading: Keywords,
) -> None:
    """Compare a model's answers with the true ones in DATA."""
    console.check_outputs([output], [model_file, data])
    model = console.load_model(model_file)
    records = console.source(data)
    result = model.evaluate(records, target=target, group=group, leaves=leaves, **reading)
    result.model_file = model_file
    _emit_evaluation(result, as_json, output)


def _emit_evaluation(result: "treexml.Evaluation", as_json: bool, output: str | None) -> None:
    if console.extension(output) == ".html":
        console.emit(result.report(), output)
        output = None  # The report took the file, so the tables go to standard output.
    console.emit_report(result, as_json, output)


@options.command("cv")
@click.argument("data")
@options.folds
@options.option(
    TESTING,
    "--repeats",
    type=int,
    default=1,
    metavar="N",
    help="Cross-validate N times, on other folds each time [1].",
)
@by_time_option
@options.seed
@options.html_report_output
@options.as_json
@options.option(
    OUTPUT, "--predictions", metavar="FILE", help="Also write the answer that each row got."
)
@options.roles
@options.grouping
@options.learning()
@options.reading_data
def cv_command(
    data: str,
    folds: int,
    repeats: int,
    by_time: str | None,
    seed: int,
    output: str | None,
    as_json: bool,
    predictions: str | None,
    roles: Keywords,
    grouping: Keywords,
    learning: Keywords,
    reading: Keywords,
) -> None:
    """Estimate by cross-validation how a tree does on new rows."""
    console.check_outputs([output, predictions], [data, *files_of(learning)])
    roles = preparing(roles, grouping, by_time)
    result = treexml.cross_validate(
        read_training(data, roles, reading),
        folds=folds,
        seed=seed,
        repeats=repeats,
        predictions=predictions is not None,
        **learning,
    )
    result.options = roles | reading | result.options
    if result.predictions is not None:
        treexml.write(result.predictions, console.destination(predictions))
    _emit_evaluation(result, as_json, output)


@options.command("sizes")
@click.argument("data")
@options.folds
@by_time_option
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
@options.grouping
@options.learning(default_algorithm="compact")
@options.reading_data
def sizes_command(
    data: str,
    folds: int,
    by_time: str | None,
    seed: int,
    output: str | None,
    as_json: bool,
    roles: Keywords,
    grouping: Keywords,
    learning: Keywords,
    reading: Keywords,
) -> None:
    """Cross-validate trees of several sizes, and recommend one."""
    console.check_outputs([output], [data, *files_of(learning)])
    console.check_extension(output, "a chart or a report", [*_CHART_FORMATS, ".json"])
    training = read_training(data, preparing(roles, grouping, by_time), reading)
    report = treexml.sizes(training, folds=folds, seed=seed, **learning)
    if chart_format := _CHART_FORMATS.get(console.extension(output)):
        console.emit(report.chart(chart_format), output)
        output = None  # The chart took the file, so the table goes to standard output.
    console.emit_report(report, as_json, output)
