"""treexml evaluate"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords


@click.command()
@options.model
@click.argument("data")
@options.truth
@click.option("--leaves", is_flag=True, help="Add each leaf's promised and observed rate.")
@options.as_json
@options.report_output
@options.reading_labelled
def evaluate(
    model_file: str,
    data: str,
    target: str | None,
    leaves: bool,
    as_json: bool,
    output: str | None,
    reading: Keywords,
) -> None:
    """Compare a model's answers with the true ones in DATA."""
    console.check_outputs([output], [model_file, data])
    model = treexml.load(console.source(model_file))
    report = model.evaluate(console.source(data), target=target, leaves=leaves, **reading)
    console.emit_report(report, as_json, output)
