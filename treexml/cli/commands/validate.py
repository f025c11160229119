"""treexml validate"""

from typing import Any

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords
from treexml.errors import capped, counted, printable

_MOST_FAULTS_SHOWN = 50


@click.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@click.option("--data", metavar="FILE", help="Also check against this data set's domains.")
@click.option("--xsd", metavar="FILE", help="Also check against this XSD 1.0 schema.")
@options.truth
@options.as_json
@options.report_output
@options.reading_data
def validate(
    models: tuple[str, ...],
    data: str | None,
    xsd: str | None,
    target: str | None,
    as_json: bool,
    output: str | None,
    reading: Keywords,
) -> None:
    """List the faults in model files."""
    console.check_outputs([output], [*models, data, xsd])
    verdicts = treexml.validate_files(
        map(console.source, models),
        data=None if data is None else console.source(data),
        xsd=None if xsd is None else console.source(xsd),
        target=target,
        **reading,
    )
    if console.wants_json(as_json, output):
        console.emit(console.to_json(list(map(_as_dict, verdicts))) + "\n", output)
    else:
        console.emit("".join(f"{line}\n" for v in verdicts for line in _lines(v)), output)
    if n_faults := sum(len(verdict.faults) for verdict in verdicts):
        console.say(f"{counted(n_faults, 'fault')} found")
        raise click.exceptions.Exit(1)


def _as_dict(verdict: "treexml.Verdict") -> dict[str, Any]:
    return {
        "file": verdict.file,
        "valid": verdict.valid,
        "structure_only": verdict.structure_only,
        "faults": [fault._asdict() for fault in verdict.faults],
    }


def _lines(verdict: "treexml.Verdict") -> list[str]:
    name = printable(verdict.file)
    if verdict.structure_only:
        return [
            f"{name}: valid, but only its structure was checked: a bare model declares no domains,"
            " so give --data or --xsd to check its names and values"
        ]
    if verdict.valid:
        return [f"{name}: valid"]
    return capped(verdict.faults, _MOST_FAULTS_SHOWN, "--json")
