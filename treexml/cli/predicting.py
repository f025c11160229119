"""The commands that classify records: predict and evaluate."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import click

from treexml.api.functions import load
from treexml.cli import console, options
from treexml.data.attribute import Attribute
from treexml.data.dataset import Column, Dataset, encode
from treexml.data.labels import Matcher
from treexml.errors import counted, quoted
from treexml.formats.dicts import from_dicts
from treexml.formats.matching import Matched
from treexml.formats.options import ReadOptions
from treexml.formats.records import Records
from treexml.formats.writers import WRITERS
from treexml.model import Engine, Model
from treexml.tree import most_probable

Parts = Iterable[tuple[Records, Matched]]


class _Wanted(NamedTuple):
    keep: str
    proba: bool
    explain: bool
    engine: Engine


def _summarised(parts: Parts) -> Iterator[tuple[Records, Matched]]:
    """Pass the parts on, and then say once which unseen values they held."""
    cells: Counter[str] = Counter()
    examples: dict[str, str] = {}
    remarks: tuple[str, ...] = ()
    for records, matched in parts:
        remarks = records.data.remarks
        for unseen in matched.unseen:
            row, text = next(unseen.cells())
            cells[unseen.attribute.name] += len(unseen.rows)
            examples.setdefault(
                unseen.attribute.name, f"{quoted(text)} on line {matched.data.lines[row]}"
            )
        yield records, matched
    console.say(*(f"Note: {remark}" for remark in remarks))
    if cells:
        where = "; ".join(
            f"{n:,} in {name}, such as {examples[name]}" for name, n in cells.most_common(5)
        )
        console.say(f"{counted(cells.total(), 'unseen value')} counted as missing: {where}")


def _one_record(pairs: tuple[str, ...], model: Model) -> Dataset:
    names, record = Matcher(a.name for a in model.attributes), {}
    for pair in pairs:
        # Both sides may hold a =, so take the first that follows a known name.
        signs = [position for position, character in enumerate(pair) if character == "="]
        if not signs:
            raise click.UsageError(f"write --record {quoted(pair)} as NAME=VALUE")
        sign = next((s for s in signs if names.find(pair[:s]) is not None), signs[0])
        if pair[:sign] in record:
            raise click.UsageError(
                f"--record gives {quoted(pair[:sign])} twice; it takes one record"
            )
        record[pair[:sign]] = pair[sign + 1 :]
    return from_dicts([record], "--record")


def _kept(data: Dataset, keep: str) -> list[int]:
    if keep in ("all", "none"):
        return list(range(len(data.attributes) * (keep == "all")))
    names = [keep] if data.find(keep) is not None else keep.split(",")
    return list(dict.fromkeys(map(data.index, names)))


def _answers(model: Model, matched: Matched, wanted: _Wanted) -> list[tuple[Attribute, Column]]:
    probabilities = model._probabilities(matched.data, wanted.engine)
    found: list[tuple[Attribute, Column]] = [
        (Attribute("predicted", "nominal", model.classes), most_probable(probabilities))
    ]
    if wanted.proba:
        for name, column in zip(model.classes, probabilities.round(10).T, strict=True):
            found.append((Attribute(f"p_{name}", "numeric"), column))
    if wanted.explain:
        found.append(encode(Attribute("path", "string"), model._xpath.paths(matched.data)))
    return [*found, encode(Attribute("note", "string"), matched.notes())]


def _renamed(inputs: list[Attribute], answers: Iterable[Attribute]) -> list[Attribute]:
    """An input column that is named as an answer keeps its data under a longer name."""
    ours = {attribute.name for attribute in answers}
    taken = ours | {attribute.name for attribute in inputs}
    found = []
    for attribute in inputs:
        name = attribute.name
        while attribute.name in ours and name in taken:
            name = f"input_{name}"
        found.append(replace(attribute, name=name))
    return found


def _write(model: Model, parts: Parts, wanted: _Wanted, form: str, output: str | None) -> None:
    writer = WRITERS[form]
    with console.output(output) as write:
        for number, (records, matched) in enumerate(parts):
            kept, typed = _kept(records.data, wanted.keep), records.typed
            added, columns = zip(*_answers(model, matched, wanted), strict=True)
            declared = [*_renamed([records.data.attributes[i] for i in kept], added), *added]
            table = replace(
                typed,
                attributes=(*(typed.attributes[i] for i in kept), *added),
                columns=(*(typed.columns[i] for i in kept), *columns),
            )
            if number == 0:
                write(writer.header(declared).encode())
            for text in writer.rows(declared, table):
                write(text.encode(errors="replace"))


@click.command()
@click.argument("model_file", metavar="MODEL")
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
    "--format", "form", type=click.Choice(list(WRITERS)), help="[as -o's extension, or csv]"
)
@click.option(
    "--keep",
    type=options.utf8,
    default="all",
    metavar="all|none|NAME,...",
    help="Input columns to repeat [all].",
)
@click.option("--proba", is_flag=True, help="Add each class's probability.")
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
    form: str | None,
    keep: str,
    proba: bool,
    explain: bool,
    strict: bool,
    engine: Engine,
    reading: ReadOptions,
) -> None:
    """Classify the records in DATA."""
    if (data is None) == (not record) or model_file == data == "-":
        raise click.UsageError("give either a DATA file (- for standard input) or --record options")
    console.check_output(output, [model_file, data])
    model = load(console.source(model_file))
    source = _one_record(record, model) if data is None else console.source(data)
    extension = os.path.splitext(output or "")[1][1:].lower()
    parts = _summarised(model._matched(source, reading, strict, echo=keep != "none"))
    wanted = _Wanted(keep, proba, explain, engine)
    _write(model, parts, wanted, form or (extension if extension in WRITERS else "csv"), output)


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("data")
@click.option("--target", type=options.utf8, metavar="NAME", help="The class column [the model's].")
@options.as_json
@options.output
@options.reading_records
def evaluate(
    model_file: str,
    data: str,
    target: str | None,
    as_json: bool,
    output: str | None,
    reading: ReadOptions,
) -> None:
    """Compare a model's answers with the classes in DATA."""
    console.check_output(output, [model_file, data])
    model = load(console.source(model_file))
    parts = _summarised(model._matched(console.source(data), reading))
    console.emit_report(model._evaluate(parts, target), as_json, output)
