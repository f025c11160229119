"""The commands that look after model files: `validate`, `import`, `recount`, `diff` and `drift`."""

from typing import Any

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import INPUT, Keywords
from treexml.errors import counted, first_lines, printable

_MAX_FAULTS_SHOWN = 50


@options.command("validate")
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@options.option(
    INPUT, "--data", metavar="FILE", help="Also check names, values and counts against this data."
)
@options.true_target
@options.option(INPUT, "--xsd", metavar="FILE", help="Also check against this XSD 1.0 schema.")
@options.report_output
@options.as_json
@options.reading_data
def validate_command(
    models: tuple[str, ...],
    data: str | None,
    target: str | None,
    xsd: str | None,
    output: str | None,
    as_json: bool,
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
        text = console.to_json(list(map(_verdict_to_dict, verdicts)))
    else:
        text = "\n".join(line for verdict in verdicts for line in _verdict_to_lines(verdict))
    console.emit(f"{text}\n", output)
    if n_faults := sum(len(verdict.faults) for verdict in verdicts):
        console.say(f"{counted(n_faults, 'fault')} found")
        raise click.exceptions.Exit(1)


def _verdict_to_dict(verdict: "treexml.Verdict") -> dict[str, Any]:
    return {
        "file": verdict.file,
        "valid": verdict.valid,
        "structure_only": verdict.structure_only,
        "faults": [fault._asdict() for fault in verdict.faults],
    }


def _verdict_to_lines(verdict: "treexml.Verdict") -> list[str]:
    name = printable(verdict.file)
    if verdict.structure_only:
        return [
            f"{name}: valid, but only its structure was checked: a bare model declares no domains,"
            " so give --data or --xsd to check its names and values"
        ]
    if verdict.valid:
        return [f"{name}: valid"]
    return first_lines(verdict.faults, _MAX_FAULTS_SHOWN, "--json")


@options.command("import")
@click.argument("file")
@options.option(
    INPUT,
    "--data",
    metavar="FILE",
    help="The rows that the tree was learnt from. They restore what Weka's printout leaves out.",
)
@options.text(INPUT, "--target", "NAME", "The name of the target column [as the tree names it].")
@options.flag(INPUT, "--drop-surrogates", help="Import a PMML tree without its surrogate splits.")
@options.model_output
@options.reading_data
def import_command(
    file: str,
    data: str | None,
    target: str | None,
    drop_surrogates: bool,
    output: str | None,
    reading: Keywords,
) -> None:
    """Make a model of a tree from Weka, PMML or Spark.

    FILE is a tree that Weka printed, a PMML file, or the folder of a saved Spark model.
    """
    if file == data == "-":
        raise click.UsageError("only one of FILE and --data can be standard input")
    console.check_outputs([output], [file, data])
    model = treexml.import_tree(
        console.source(file),
        None if data is None else console.source(data),
        target=target,
        drop_surrogates=drop_surrogates,
        **reading,
    )
    console.emit(model.to_xml(), output)
    saved = f", saved as {output}" if output not in (None, "-") else ""
    console.say(f"Tree: {console.describe_size(model)}, predicting {model.target}{saved}")


@options.command("recount")
@options.model
@click.argument("data")
@options.true_target
@options.model_output
@options.reading_weighted
def recount_command(
    model_file: str, data: str, target: str | None, output: str | None, reading: Keywords
) -> None:
    """Refresh a model's counts and answers from DATA.

    The splits and the fixed answers stay as they are.
    """
    console.check_outputs([output], [model_file, data])
    model = console.load_model(model_file).recount(console.source(data), target=target, **reading)
    console.emit(model.to_xml(), output)
    console.say(*str(model.changes).split("\n"))


@options.command("diff")
@click.argument("old")
@click.argument("new")
@options.option(
    INPUT, "--data", metavar="FILE", help="Also count the records here whose answer changes."
)
@options.report_output
@options.as_json
@options.reading_records
def diff_command(
    old: str, new: str, data: str | None, output: str | None, as_json: bool, reading: Keywords
) -> None:
    """Show how two models differ in their tests and answers."""
    if (old, new, data).count("-") > 1:
        raise click.UsageError("only one of the files can be standard input")
    console.check_outputs([output], [old, new, data])
    records = None if data is None else console.source(data)
    report = treexml.diff(console.source(old), console.source(new), records, **reading)
    console.emit_report(report, as_json, output)


@options.command("drift")
@options.model
@click.argument("data")
@options.report_output
@options.as_json
@options.reading_weighted
def drift_command(
    model_file: str, data: str, output: str | None, as_json: bool, reading: Keywords
) -> None:
    """Compare DATA with the rows that the model learnt from."""
    console.check_outputs([output], [model_file, data])
    report = console.load_model(model_file).drift(console.source(data), **reading)
    console.emit_report(report, as_json, output)
