"""treexml predict"""

from typing import Any, Literal

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import Keywords
from treexml.errors import quoted


@click.command()
@options.model
@click.argument("data", required=False)
@click.option(
    "--record",
    type=options.utf8,
    multiple=True,
    metavar="NAME=VALUE",
    help="One value of a single record, in place of DATA. Repeat it for the others.",
)
@options.output
@click.option(
    "--format", type=click.Choice(list(treexml.TABLE_FORMATS)), help="[as -o's name says, or csv]"
)
@click.option(
    "--keep",
    type=options.utf8,
    default="all",
    metavar="all|none|NAME,...",
    help="Input columns to repeat [all].",
)
@click.option("--proba", is_flag=True, help="Add each class's probability.")
@click.option("--reason", is_flag=True, help="Add the leaf's number, and its rule in words.")
@click.option("--explain", is_flag=True, help="Add the XPath of the record's leaves.")
@click.option("--strict", is_flag=True, help="Make a value that the model does not know an error.")
@click.option(
    "--engine", type=click.Choice(["auto", "xpath", "batch"]), default="auto", help="[auto]"
)
@options.reading_records
def predict(
    model_file: str,
    data: str | None,
    record: tuple[str, ...],
    output: str | None,
    strict: bool,
    engine: Literal["auto", "xpath", "batch"],
    reading: Keywords,
    **columns: Any,
) -> None:
    """Give the model's answer for each record in DATA."""
    if (data is None) == (not record) or model_file == data == "-":
        raise click.UsageError("give either a DATA file (- for standard input) or --record options")
    console.check_outputs([output], [model_file, data])
    model = treexml.load(console.source(model_file))
    records = _one_record(record, model) if data is None else console.source(data)
    batches = model.predict_batches(
        records, engine=engine, strict=strict, keep_input=columns["keep"] != "none", **reading
    )
    treexml.write(batches, console.destination(output), **columns)


def _one_record(pairs: tuple[str, ...], model: "treexml.Model") -> dict[str, str]:
    names = {attribute.name.casefold() for attribute in model.attributes}
    record: dict[str, str] = {}
    for pair in pairs:
        # Both sides may hold a =, so take the first that follows a known name.
        signs = [position for position, character in enumerate(pair) if character == "="]
        if not signs:
            raise click.UsageError(f"write --record {quoted(pair)} as NAME=VALUE")
        sign = next((s for s in signs if pair[:s].casefold() in names), signs[0])
        name, value = pair[:sign], pair[sign + 1 :]
        if name in record:
            raise click.UsageError(f"--record gives {quoted(name)} twice; it takes one record")
        record[name] = value
    return record
