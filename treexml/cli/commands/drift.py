"""treexml drift"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords


@click.command()
@options.model
@click.argument("data")
@options.as_json
@options.report_output
@options.reading_labelled
def drift(model_file: str, data: str, as_json: bool, output: str | None, reading: Keywords) -> None:
    """Compare the records in DATA with those that the model learnt from."""
    console.check_outputs([output], [model_file, data])
    report = treexml.load(console.source(model_file)).drift(console.source(data), **reading)
    console.emit_report(report, as_json, output)
