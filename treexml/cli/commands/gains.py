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
@click.option("--trace", is_flag=True, help="Explain every node, and then the pruning.")
@options.as_json
@options.report_output
@options.roles
@options.learner
@options.reading_data
def gains(
    data: str,
    where: tuple[str, ...],
    trace: bool,
    as_json: bool,
    output: str | None,
    roles: Keywords,
    learning: Keywords,
    reading: Keywords,
) -> None:
    """Work out each attribute's gain, and the learner's choice."""
    console.check_outputs([output], [data, learning.get("cost_matrix")])
    training = read_training(data, roles, reading)
    report = treexml.gains(training, where=where, trace=trace, **learning)
    console.emit_report(report, as_json, output)
