"""The commands that present a model: show, ask and export."""

import os
from typing import Any

import click

from treexml.api.functions import load
from treexml.cli import console, options
from treexml.export import FORMATS
from treexml.export.text import outline


@click.command()
@click.argument("model_file", metavar="MODEL")
@options.max_depth
@options.output
def show(model_file: str, max_depth: int | None, output: str | None) -> None:
    """Print the tree, and the importance of its attributes."""
    console.check_output(output, [model_file])
    console.emit(outline(load(console.source(model_file)).tree, max_depth) + "\n", output)


@click.command()
@click.argument("model_file", metavar="MODEL")
def ask(model_file: str) -> None:
    """Classify one record by answering the tree's questions."""
    from treexml.cli.interview import interview

    if model_file == "-":
        raise click.UsageError("standard input is for the answers; give the model as a file")
    interview(load(model_file))


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.option("--to", type=click.Choice(list(FORMATS)), help="The form [as -o's extension].")
@options.output
@click.option(
    "--dialect",
    type=click.Choice(["sqlite", "duckdb", "postgres", "spark"]),
    help="sql: the engine [sqlite].",
)
@click.option("--table", type=options.utf8, metavar="NAME", help="sql: the table [records].")
@click.option("--tree-only", is_flag=True, help="pmml: a bare TreeModel, for tools that draw it.")
@click.option("--max-depth", type=click.IntRange(0), help="dot, svg: draw only this many levels.")
def export(model_file: str, to: str | None, output: str | None, **given: Any) -> None:
    """Write the model as rules, a picture, HTML, SQL, XSLT or PMML."""
    extension = os.path.splitext(output or "")[1].lower()
    to = to or next((name for name, form in FORMATS.items() if extension in form.extensions), None)
    if to is None:
        raise click.UsageError("name the form with --to, or with an extension such as -o tree.html")
    console.check_output(output, [model_file])
    chosen = {
        key: value for key, value in given.items() if value is not None and value is not False
    }
    console.emit(load(console.source(model_file)).export(to, **chosen), output)
