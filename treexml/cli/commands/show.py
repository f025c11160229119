"""treexml show"""

import click

import treexml
from treexml.cli import console, options


@click.command()
@options.model
@click.option("--max-depth", type=click.IntRange(0), help="Show only this many levels.")
@options.text_output
def show(model_file: str, max_depth: int | None, output: str | None) -> None:
    """Print the tree, and the importance of its attributes."""
    console.check_outputs([output], [model_file])
    console.emit(treexml.load(console.source(model_file)).outline(max_depth) + "\n", output)
