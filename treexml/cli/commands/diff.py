"""treexml diff"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--data", metavar="FILE", help="Also count the records whose answer changes.")
@options.as_json
@options.report_output
@options.reading_records
def diff(
    old: str, new: str, data: str | None, as_json: bool, output: str | None, reading: Keywords
) -> None:
    """Show what changed in meaning between two models."""
    if (old, new, data).count("-") > 1:
        raise click.UsageError("only one of the files can be standard input")
    console.check_outputs([output], [old, new, data])
    records = None if data is None else console.source(data)
    report = treexml.diff(console.source(old), console.source(new), records, **reading)
    console.emit_report(report, as_json, output)
