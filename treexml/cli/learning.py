"""The commands that take a data set: build, cv, gains and info."""

from collections.abc import Iterator
from itertools import islice

import click
import numpy as np

from treexml.analyse.evaluate import cross_validate
from treexml.analyse.gains import gains_below
from treexml.api.functions import training_rows
from treexml.cli import console, options
from treexml.data.dataset import Dataset
from treexml.data.labels import loose_key
from treexml.data.roles import Training
from treexml.errors import counted, listing, printable, quoted
from treexml.export import words
from treexml.formats.options import ReadOptions
from treexml.formats.whole import read_dataset
from treexml.grid import grid
from treexml.learn.fit import fit
from treexml.learn.settings import Settings
from treexml.model import Model
from treexml.tree import most_probable


def read_training(
    path: str, target: str | None, ignore: tuple[str, ...], reading: ReadOptions, output: str | None
) -> Training:
    """Read the rows to learn from, and tell the user what will be used."""
    console.check_output(output, [path])
    training = training_rows(console.source(path), target, ignore, reading)
    data = training.data
    attribute = data.attributes[training.target]
    console.say(
        f"Read {counted(len(data), 'row')} from {data.source}",
        *(f"Note: {remark}" for remark in data.remarks),
        *islice(_lookalikes(data), 5),
        f"Target: {attribute.name} ({listing(attribute.values)})",
    )
    if training.n_unlabelled:
        console.say(f"Left out {counted(training.n_unlabelled, 'more row')} with no class")
    for reason in dict.fromkeys(training.left_out.values()):
        names = (name for name, why in training.left_out.items() if why == reason)
        console.say(f"Left out: {listing(names)} ({reason})")
    return training


def _lookalikes(data: Dataset) -> Iterator[str]:
    """They may be a slip, or differ on purpose, as the genotypes AA and Aa do."""
    for attribute in data.attributes:
        firsts: dict[object, str] = {}
        for value in attribute.values:
            if (first := firsts.setdefault(loose_key(value), value)) != value:
                pair = f"{quoted(first)} and {quoted(value)} in {quoted(attribute.name)}"
                yield f"Note: {pair} count as two values; if they are one, spell them alike"
                break


@click.command()
@click.argument("data")
@options.output
@options.target
@options.ignore
@options.learner
@click.option("--plain", is_flag=True, help="Write the bare tree, with no header or counts.")
@click.option("--cv", "folds", type=int, metavar="FOLDS", help="Also report a cross-validation.")
@options.seed
@options.reading_data
def build(
    data: str,
    output: str | None,
    target: str | None,
    ignore: tuple[str, ...],
    settings: Settings,
    plain: bool,
    folds: int | None,
    seed: int,
    reading: ReadOptions,
) -> None:
    """Learn a tree from DATA, and write it as XML."""
    training = read_training(data, target, ignore, reading, output)
    report = None if folds is None else cross_validate(training, settings, folds, seed)
    model, rows = Model(fit(training, settings)), training.data
    right = most_probable(model._probabilities(rows, "batch")) == rows.array(training.target)
    console.emit(model.to_xml(plain=plain), output)
    size = words.size(model.tree)
    console.say(
        f"Tree: {size} ({settings.algorithm}){f', saved as {output}' if output else ''}",
        f"Accuracy on the training rows: {np.average(right, weights=rows.weights):.2%}"
        + ("" if report else " (for an estimate on new rows, add --cv 10)"),
    )
    if report:
        console.say("", *str(report).split("\n"))


@click.command()
@click.argument("data")
@click.option("--folds", type=int, default=10, help="How many folds [10].")
@options.seed
@options.as_json
@options.output
@options.target
@options.ignore
@options.learner
@options.reading_data
def cv(
    data: str,
    folds: int,
    seed: int,
    as_json: bool,
    output: str | None,
    target: str | None,
    ignore: tuple[str, ...],
    settings: Settings,
    reading: ReadOptions,
) -> None:
    """Estimate accuracy on new rows by cross-validation."""
    training = read_training(data, target, ignore, reading, output)
    console.emit_report(cross_validate(training, settings, folds, seed), as_json, output)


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
@options.target
@options.ignore
@options.reading_data
def gains(
    data: str,
    where: tuple[str, ...],
    as_json: bool,
    output: str | None,
    target: str | None,
    ignore: tuple[str, ...],
    reading: ReadOptions,
) -> None:
    """Work out the entropy and each attribute's gain."""
    training = read_training(data, target, ignore, reading, output)
    console.emit_report(gains_below(training, where), as_json, output)


@click.command()
@click.argument("data")
@options.output
@options.reading_data
def info(data: str, output: str | None, reading: ReadOptions) -> None:
    """Show what is read from DATA."""
    console.check_output(output, [data])
    read = read_dataset(console.source(data), reading)
    title = f"{counted(len(read), 'row')}, {counted(len(read.attributes), 'column')}"
    rows = [_described(read, index) for index in range(len(read.attributes))]
    table = grid([["column", "kind", "missing", "values"], *rows], left=(0, 1, 3))
    console.say(*(f"Note: {remark}" for remark in read.remarks))
    relation = printable(f"{read.relation}: ") if read.relation else ""
    console.emit(f"{relation}{title}\n\n{table}\n", output)


def _described(data: Dataset, index: int) -> list[str]:
    attribute, known = data.attributes[index], data.array(index)[data.known(index)]
    if attribute.kind == "nominal":
        values = listing(attribute.values)
    elif attribute.kind == "string":
        values = counted(len(attribute.values), "distinct text")
    else:
        values = " to ".join(map(attribute.spell, (known.min(), known.max()) if len(known) else ()))
    return [attribute.name, attribute.kind, f"{len(data) - len(known):,}", values]
