"""treexml info"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords


@click.command()
@click.argument("data")
@options.text_output
@options.reading_data
def info(data: str, output: str | None, reading: Keywords) -> None:
    """Show what is read from DATA."""
    console.check_outputs([output], [data])
    console.emit(treexml.describe(treexml.read(console.source(data), **reading)) + "\n", output)
