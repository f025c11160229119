"""The commands about validity: validate and schema."""

import io
import sys
from dataclasses import replace
from typing import Any

import click

from treexml.api import functions as api
from treexml.cli import console, options
from treexml.data.dataset import Dataset
from treexml.document.load import load_schema
from treexml.document.xsd import VERSIONS
from treexml.errors import Fault, TreeXMLError, counted, printable
from treexml.formats.options import ReadOptions
from treexml.formats.whole import read_dataset


def _verdict(path: str, data: Dataset | None, xsd: Any, target: str | None) -> dict[str, Any]:
    try:
        faults, model = api.check_file(console.source(path), data, xsd, target)
    except TreeXMLError as error:  # The other files are still worth checking.
        faults, model = [Fault(error.file or path, error.line or 0, error.message)], None
    structure_only = model is not None and model.tree.bare and data is None and xsd is None
    return {"file": path, "valid": not faults, "structure_only": structure_only, "faults": faults}


def _lines(verdict: dict[str, Any]) -> list[str]:
    if not verdict["valid"]:
        return [str(fault) for fault in verdict["faults"]]
    caveat = (
        ", but only its structure was checked: a bare model declares no domains, so give --data"
        " or --xsd to check its names and values"
    )
    return [printable(f"{verdict['file']}: valid{caveat * verdict['structure_only']}")]


@click.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--data", metavar="FILE", help="Also check against this data set's domains.")
@click.option("--xsd", metavar="FILE", help="Also check against this XSD 1.0 schema.")
@options.target
@options.as_json
@options.output
@options.reading_data
def validate(
    models: tuple[str, ...],
    data: str | None,
    xsd: str | None,
    target: str | None,
    as_json: bool,
    output: str | None,
    reading: ReadOptions,
) -> None:
    """List every fault in model files."""
    console.check_output(output, [*models, data, xsd])
    dataset = None if data is None else read_dataset(console.source(data), reading)
    checker = None if xsd is None else load_schema(console.source(xsd))
    verdicts = [_verdict(path, dataset, checker, target) for path in models]
    if as_json:
        found = [v | {"faults": [fault._asdict() for fault in v["faults"]]} for v in verdicts]
        console.emit(console.to_json(found) + "\n", output)
    else:
        console.emit("".join(f"{line}\n" for v in verdicts for line in _lines(v)), output)
    if n_faults := sum(len(verdict["faults"]) for verdict in verdicts):
        sys.stdout.flush()
        console.say(f"{counted(n_faults, 'fault')} found")
        raise click.exceptions.Exit(1)


def _is_model(path: str) -> bool:
    """By its extension or, failing that, by its first sign."""
    if path.lower().endswith((".xml", ".arff", ".csv")):
        return path.lower().endswith(".xml")
    if path == "-":
        start = (
            sys.stdin.buffer.peek(64) if isinstance(sys.stdin.buffer, io.BufferedReader) else b""
        )
    else:
        with open(path, "rb") as file:
            start = file.read(64)
    return start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<")


@click.command()
@click.argument("file", metavar="DATA_OR_MODEL")
@click.option(
    "--xsd-version", type=click.Choice(VERSIONS), default="1.0", help="1.1 adds assertions [1.0]."
)
@options.output
@options.target
@options.ignore
@options.reading_data
def schema(
    file: str,
    xsd_version: str,
    output: str | None,
    target: str | None,
    ignore: tuple[str, ...],
    reading: ReadOptions,
) -> None:
    """Write the XSD for a data set's or a model's domains."""
    console.check_output(output, [file])
    source = console.source(file)
    domains = (
        api.load(source) if _is_model(file) else read_dataset(source, replace(reading, text=ignore))
    )
    console.emit(api.schema(domains, target, ignore=ignore, version=xsd_version), output)
