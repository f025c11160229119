"""The commands that describe or convert a table: `info`, `convert` and `schema`."""

import codecs
import io
import os
import sys

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import OUTPUT, Keywords

_PEEK_BYTES = 64


@options.command("info")
@click.argument("data")
@options.text_output
@options.reading_data
def info_command(data: str, output: str | None, reading: Keywords) -> None:
    """Show the columns of DATA as treexml reads them."""
    console.check_outputs([output], [data])
    console.emit(treexml.describe(treexml.read(console.source(data), **reading)) + "\n", output)


@options.command("convert")
@click.argument("data")
@options.output
@options.table_format()
@options.reading_data
def convert_command(data: str, output: str | None, format: str | None, reading: Keywords) -> None:
    """Write the table in DATA in another format."""
    console.check_outputs([output], [data])
    treexml.convert(console.source(data), console.destination(output), format=format, **reading)


@options.command("schema")
@click.argument("file", metavar="DATA_OR_MODEL")
@options.schema_output
@options.option(
    OUTPUT,
    "--xsd-version",
    type=click.Choice(["1.0", "1.1"]),
    default="1.0",
    help="The version of XSD. 1.1 adds assertions [1.0].",
)
@options.roles
@options.reading_data
def schema_command(
    file: str, output: str | None, xsd_version: str, roles: Keywords, reading: Keywords
) -> None:
    """Write the XSD for trees over a table's or a model's columns."""
    console.check_outputs([output], [file])
    source = console.load_model(file) if _is_model(file) else console.source(file)
    console.emit(treexml.schema(source, version=xsd_version, **roles, **reading), output)


def _is_model(path: str) -> bool:
    """Tell a model from data by its extension or, failing that, by whether it starts with "<"."""
    if path.lower().endswith((".xml", ".arff", ".xrff", ".csv")):
        return path.lower().endswith(".xml")
    start = b""
    if path == "-" and isinstance(sys.stdin.buffer, io.BufferedReader):
        start = sys.stdin.buffer.peek(_PEEK_BYTES)
    elif os.path.isfile(path):
        with open(path, "rb") as file:
            start = file.read(_PEEK_BYTES)
    return start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
