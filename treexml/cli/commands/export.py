"""treexml export"""

import os
from typing import Any

import click

import treexml
from treexml.cli import console, options

_XML_FORMS = ("pmml", "svg", "xslt")


@click.command()
@options.model
@click.option(
    "--to", type=click.Choice(list(treexml.EXPORT_FORMATS)), help="The form [as -o's extension]."
)
@options.output
@click.option(
    "--dialect",
    type=click.Choice(["sqlite", "duckdb", "postgres", "mysql", "spark"]),
    help="sql: the engine [sqlite].",
)
@click.option("--table", type=options.utf8, metavar="NAME", help="sql: the table [records].")
@click.option("--leaf", is_flag=True, help="sql: also give the leaf's number.")
@click.option("--class-name", metavar="NAME", help="java: the class [as -o's name].")
@click.option("--tree-only", is_flag=True, help="pmml: a bare TreeModel, for tools that draw it.")
@click.option("--max-depth", type=click.IntRange(0), help="Pictures: draw only this many levels.")
def export(model_file: str, to: str | None, output: str | None, **given: Any) -> None:
    """Write the model as rules, a picture, a page, SQL or code."""
    stem, extension = os.path.splitext(os.path.basename(output or ""))
    named = [form for form, ends in treexml.EXPORT_FORMATS.items() if extension.lower() in ends]
    if to is None and not named:
        raise click.UsageError("name the form with --to, or with an extension such as -o tree.html")
    console.check_outputs([output], [model_file])
    to = to or named[0]
    as_xml = [".xml"] if to in _XML_FORMS else []
    console.check_name(output, f"the {to} export", [*treexml.EXPORT_FORMATS[to], *as_xml])
    chosen = {key: v for key, v in given.items() if v is not None and v is not False}
    if to == "java" and to in named:  # Java wants a public class in a file of its name.
        chosen.setdefault("class_name", stem)
    console.emit(treexml.load(console.source(model_file)).export(to, **chosen), output)
