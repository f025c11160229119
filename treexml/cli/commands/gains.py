"""treexml gains"""

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords
from treexml.cli.training import read_training


@click.command()
@click.argument("data")
@click.option(
    "--where",
    type=options.utf8,
    multiple=True,
    metavar="NAME=VALUE",
    help="Work below this condition; also NAME<=N and NAME>N. May be repeated.",
)
@options.as_json
@options.output
@options.roles
@options.reading_data
def gains(
    data: str,
    where: tuple[str, ...],
    as_json: bool,
    output: str | None,
    roles: Keywords,
    reading: Keywords,
) -> None:
    """Work out the entropy and each attribute's gain."""
    console.check_outputs([output], [data])
    training = read_training(data, roles, reading)
    console.emit_report(treexml.gains(training, where=where), as_json, output)
