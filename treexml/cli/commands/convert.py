"""treexml convert"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords


@click.command()
@click.argument("data")
@options.output
@click.option(
    "--format", type=click.Choice(list(treexml.TABLE_FORMATS)), help="[as -o's name says, or csv]"
)
@options.reading_data
def convert(data: str, output: str | None, format: str | None, reading: Keywords) -> None:
    """Write the table in DATA in another format."""
    console.check_outputs([output], [data])
    treexml.convert(console.source(data), console.destination(output), format=format, **reading)
