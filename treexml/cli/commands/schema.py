"""treexml schema"""

import codecs
import io
import os
import sys

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords

_TELLING_BYTES = 64


@click.command()
@click.argument("file", metavar="DATA_OR_MODEL")
@click.option(
    "--xsd-version",
    type=click.Choice(["1.0", "1.1"]),
    default="1.0",
    help="1.1 adds assertions [1.0].",
)
@options.schema_output
@options.roles
@options.reading_data
def schema(
    file: str, xsd_version: str, output: str | None, roles: Keywords, reading: Keywords
) -> None:
    """Write the XSD for a data set's or a model's domains."""
    console.check_outputs([output], [file])
    source = console.source(file)
    domains = treexml.load(source) if _is_model(file) else source
    console.emit(treexml.schema(domains, version=xsd_version, **roles, **reading), output)


def _is_model(path: str) -> bool:
    """By its extension or, failing that, by its first sign."""
    if path.lower().endswith((".xml", ".arff", ".xrff", ".csv")):
        return path.lower().endswith(".xml")
    start = b""
    if path == "-" and isinstance(sys.stdin.buffer, io.BufferedReader):
        start = sys.stdin.buffer.peek(_TELLING_BYTES)
    elif os.path.isfile(path):
        with open(path, "rb") as file:
            start = file.read(_TELLING_BYTES)
    return start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<")
