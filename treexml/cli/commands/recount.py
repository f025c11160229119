"""treexml recount"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords


@click.command()
@options.model
@click.argument("data")
@options.model_output
@options.truth
@options.reading_labelled
def recount(
    model_file: str, data: str, output: str | None, target: str | None, reading: Keywords
) -> None:
    """Refresh a model's counts and answers from DATA, and keep its splits."""
    console.check_outputs([output], [model_file, data])
    old = treexml.load(console.source(model_file))
    new = old.recount(console.source(data), target=target, **reading)
    console.emit(new.to_xml(), output)
    console.say(*str(new.changes).split("\n"))
