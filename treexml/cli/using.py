"""The commands that put a saved model to use: `predict`, `ask`, `show` and `export`."""

import os
import sys
from itertools import count
from typing import Any, Literal

import click

import treexml
from treexml.cli import console, options
from treexml.cli.options import INPUT, OUTPUT, Keywords
from treexml.errors import printable, quoted, visible

_OUTPUT_COLUMNS = "Columns to write"
_PREDICTING = "Predicting"

_MAX_ANSWER_BYTES = 2**16
_UNKNOWN = "?"

_XML_EXPORTS = ("pmml", "svg", "xslt")  # These may also be written to a file named *.xml.
_RULE_TABLES = (".csv", ".tsv", ".xlsx")  # With these extensions, the rules are written as a table.
_FOR_PICTURES = "For pictures"
_FOR_SQL = "For SQL"


@options.command("predict")
@options.model
@click.argument("data", required=False)
@options.text(
    INPUT,
    "--record",
    "NAME=VALUE",
    "Predict for one record instead of DATA. Repeat this for each of its values.",
    multiple=True,
)
@options.output
@options.table_format()
@options.text(
    _OUTPUT_COLUMNS,
    "--keep",
    "all|none|NAME,...",
    "The input columns to copy to the output [all].",
    default="all",
)
@options.flag(_OUTPUT_COLUMNS, "--proba", help="Add each class's probability.")
@options.flag(_OUTPUT_COLUMNS, "--reason", help="Add the leaf's number, and its rule in words.")
@options.flag(_OUTPUT_COLUMNS, "--explain", help="Add the XPath that selects the record's leaves.")
@options.flag(
    _PREDICTING,
    "--strict",
    help="Stop at a value that the model does not know, instead of treating it as missing.",
)
@options.option(
    _PREDICTING,
    "--engine",
    type=click.Choice(["auto", "xpath", "batch"]),
    default="auto",
    help="Walk the XML, or use arrays, which is faster for many rows. The answers are the same"
    " [auto].",
)
@options.reading_records
def predict_command(
    model_file: str,
    data: str | None,
    record: tuple[str, ...],
    output: str | None,
    strict: bool,
    engine: Literal["auto", "xpath", "batch"],
    reading: Keywords,
    **writing: Any,
) -> None:
    """Give the model's answer for each record in DATA."""
    if (data is None) == (not record) or model_file == data == "-":
        raise click.UsageError("give either a DATA file (- for standard input) or --record options")
    console.check_outputs([output], [model_file, data])
    model = console.load_model(model_file)
    records = _parse_record(record, model) if data is None else console.source(data)
    batches = model.predict_batches(
        records, engine=engine, strict=strict, keep_input=writing["keep"] != "none", **reading
    )
    treexml.write(batches, console.destination(output), **writing)


def _parse_record(pairs: tuple[str, ...], model: "treexml.Model") -> dict[str, str]:
    """Turn the NAME=VALUE texts of ``--record`` into one record."""
    names = {attribute.name.casefold() for attribute in model.attributes}
    record: dict[str, str] = {}
    for pair in pairs:
        # A name or a value may itself hold "=", so split at the first that follows a known name.
        signs = [position for position, character in enumerate(pair) if character == "="]
        if not signs:
            raise click.UsageError(f"write --record {quoted(pair)} as NAME=VALUE")
        split_at = next((sign for sign in signs if pair[:sign].casefold() in names), signs[0])
        name, value = pair[:split_at], pair[split_at + 1 :]
        if name in record:
            raise click.UsageError(f"--record gives {quoted(name)} twice; it takes one record")
        record[name] = value
    return record


@options.command("ask")
@options.model
def ask_command(model_file: str) -> None:
    """Get one record's answer by answering the tree's questions."""
    if model_file == "-":
        raise click.UsageError("standard input is for the answers; give the model as a file")
    interview = console.load_model(model_file).interview()
    line_numbers = count(1)
    while attribute := interview.question:
        console.emit(f"{visible(attribute.name)} ({_hint(attribute)}, or ? if unknown): ")
        text = _read_answer(attribute, next(line_numbers))
        if not text:
            console.emit("Give an answer, or ? if it is unknown.\n")
            continue
        try:
            interview.answer(_parse_answer(text, attribute))
        except treexml.DataError as error:
            if attribute.kind == "nominal":
                console.emit(f"{quoted(text)} is not one of the allowed answers.\n")
            else:
                console.emit(f"{printable(error.message)}\n")
    console.emit(f"\n{interview.verdict}\n")


def _hint(attribute: "treexml.Attribute") -> str:
    """Say which answers a question allows."""
    if attribute.kind == "nominal":
        return ", ".join(map(visible, attribute.values)) or "any value"
    if attribute.kind == "date":
        return "a date like 2024-01-31"
    if attribute.measure == "time":
        return "a time like 09:30" if attribute.notation == "clock" else "a duration like 1h 30m"
    if attribute.unit:
        return f"a number like {visible(attribute.display_value(0.25))}"
    return "a number"


def _read_answer(attribute: "treexml.Attribute", line_number: int) -> str:
    """Read a line of standard input, and echo it unless a terminal has shown it already."""
    line = sys.stdin.buffer.readline(_MAX_ANSWER_BYTES).decode("utf-8-sig", "replace")
    if not (line and sys.stdin.isatty()):
        console.emit(printable(line.strip()) + "\n")
    if not line:
        message = f"the answers ended before {quoted(attribute.name)}; give one per line"
        raise treexml.DataError(message, "<stdin>", line_number)
    return line.strip()


def _parse_answer(text: str, attribute: "treexml.Attribute") -> str | None:
    """Return the value that an answer stands for, or None for "unknown".

    A label that is hard to type, such as a blank one, may be typed as the question shows it. A
    label that is itself a question mark is typed in quotes.
    """
    if text == _UNKNOWN:
        return None
    if text in attribute.values:
        return text
    labels_by_text = {
        quoted(label) if label == _UNKNOWN else visible(label): label for label in attribute.values
    }
    return labels_by_text.get(text, text)


@options.command("show")
@options.model
@options.text_output
@options.option(
    OUTPUT, "--max-depth", type=click.IntRange(0), metavar="N", help="Show only the top N levels."
)
def show_command(model_file: str, output: str | None, max_depth: int | None) -> None:
    """Print the tree, and the importance of its attributes."""
    console.check_outputs([output], [model_file])
    console.emit(console.load_model(model_file).outline(max_depth) + "\n", output)


@options.command("export")
@options.model
@options.output
@options.option(
    OUTPUT,
    "--to",
    type=click.Choice(list(treexml.EXPORT_FORMATS)),
    help="The format to write [from the extension of -o].",
)
@options.option(
    _FOR_PICTURES,
    "--max-depth",
    type=click.IntRange(0),
    metavar="N",
    help="Draw only the top N levels.",
)
@options.option(_FOR_PICTURES, "--title", metavar="TEXT", help="The title of a picture or page.")
@options.option(
    _FOR_SQL,
    "--dialect",
    type=click.Choice(["sqlite", "duckdb", "postgres", "mysql", "spark"]),
    help="The database that will run the query [sqlite].",
)
@options.text(_FOR_SQL, "--table", "NAME", "The table that holds the records [records].")
@options.flag(_FOR_SQL, "--leaf", help="Also select the leaf's number.")
@options.option(
    "For Java", "--class-name", metavar="NAME", help="The name of the class [from the name of -o]."
)
@options.flag("For PMML", "--tree-only", help="Write only a TreeModel, for tools that draw it.")
def export_command(model_file: str, output: str | None, to: str | None, **settings: Any) -> None:
    """Write the model as rules, a picture, a page, JSON, SQL or code."""
    stem, extension = os.path.splitext(os.path.basename(output or ""))
    extensions = {**treexml.EXPORT_FORMATS}
    extensions["rules"] += _RULE_TABLES
    formats_of_extension = [name for name in extensions if extension.lower() in extensions[name]]
    if to is None and not formats_of_extension:
        raise click.UsageError("name the form with --to, or with an extension such as -o tree.html")
    console.check_outputs([output], [model_file])
    to = to or formats_of_extension[0]
    as_xml = [".xml"] if to in _XML_EXPORTS else []
    console.check_extension(output, f"the {to} export", [*extensions[to], *as_xml])
    # Pass on only the options that the user set. A depth of 0 is one of them.
    keywords = {
        key: value for key, value in settings.items() if value is not None and value is not False
    }
    if to == "java" and to in formats_of_extension:
        keywords.setdefault("class_name", stem)  # A public Java class must be named as its file.
    model = console.load_model(model_file)
    # The rules take no options, and `export` refuses any that are given.
    if extension.lower() in _RULE_TABLES and not keywords:
        treexml.write(model.rules(), console.destination(output))
    else:
        console.emit(model.export(to, **keywords), output)
