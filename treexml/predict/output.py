"""Predictions as a table to write: the input's columns as they were given, then the answers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, encode
from treexml.data.notation import looks_like_figure
from treexml.errors import OptionError, option, quoted
from treexml.formats.records import Records
from treexml.formats.registry import Format
from treexml.formats.writing.columns import (
    CodedColumn,
    Keep,
    MeasureColumn,
    OutputColumn,
    Rows,
    kept_columns,
    listed_column,
    measure_column,
    stored_column,
)
from treexml.predict.predictions import Predictions

_PROBABILITY_DECIMALS = 10
_CODE = re.compile("0[0-9]+|[0-9]{16,}")  # As a number, it would lose digits.

_Column = tuple[Attribute, OutputColumn]


class Extras(NamedTuple):
    """Which answers are wanted besides `predicted` and `note`."""

    proba: bool
    explain: bool
    reason: bool


def predictions_table(predictions: Predictions, keep: Keep, extras: Extras, form: Format) -> Rows:
    records = predictions.records
    answers = _answers(predictions, extras)
    positions = kept_columns(records.attributes, keep, records.data.source)
    echo = _echo_with_figures if form.types_each_cell else _echo
    inputs = _renamed([echo(records, position) for position in positions], answers)
    attributes, columns = zip(*inputs, *answers, strict=True)
    weights, lines, source = records.weights, records.lines, records.data.source
    return Rows(attributes, columns, weights, lines, source, "predictions", is_as_typed=True)


def _echo(records: Records, position: int) -> _Column:
    declared, given = records.attributes[position], records.echo(position)
    if isinstance(given, tuple):
        return declared, stored_column(*given)
    if isinstance(given, list):
        kind, listed = listed_column(given)
        return Attribute(declared.name, kind), listed

    from treexml.formats.writing.arrow import ArrowColumn

    cells = ArrowColumn(given)
    return Attribute(declared.name, cells.kind), cells


def _echo_with_figures(records: Records, position: int) -> _Column:
    """As `_echo`, but text that the model reads as a number or a date becomes one."""
    attribute, cells = _echo(records, position)
    found = records.value_of(position) if attribute.kind == "string" else None
    if found is None or found[0].measure == "time" or found[0].bins:
        return attribute, cells
    known, numbers = found
    given = cells.slice(0, len(numbers)).distinct()
    stored = np.full(len(given.values) + 1, np.nan)  # For each of the distinct cells.
    stored[given.codes] = numbers
    figures = measure_column(known, stored[:-1])
    values = [
        figures.value(number) if not np.isnan(number) and _is_figure(cell, known) else cell
        for cell, number in zip(given.values, figures.stored.tolist(), strict=True)
    ]
    kind = "date" if known.kind == "date" else attribute.kind
    return replace(attribute, kind=kind), CodedColumn(values, given.codes)


def _is_figure(cell: object, known: Attribute) -> bool:
    if not isinstance(cell, str) or not looks_like_figure(cell):
        return False
    return known.kind == "date" or not _CODE.fullmatch(cell)


def _answers(predictions: Predictions, extras: Extras) -> list[_Column]:
    predicted = replace(predictions.target, name="predicted")
    columns = [(predicted, stored_column(predicted, predictions.decisions))]
    if extras.proba:
        columns += _probabilities(predictions)
    if extras.explain:
        columns.append(_texts("path", predictions.paths))
    if extras.reason:
        leaves = np.where(predictions.leaves, predictions.leaves, np.nan)
        columns.append((Attribute("leaf", "numeric"), MeasureColumn(leaves)))
        columns.append(_texts("reason", predictions.reasons))
    if predictions.records.has_notes:
        return [*columns, _texts("note", predictions.notes)]
    no_notes = CodedColumn([""], np.zeros(len(predictions.decisions), np.int8))
    return [*columns, (Attribute("note", "string"), no_notes)]


def _probabilities(predictions: Predictions) -> list[_Column]:
    target = predictions.target
    if not predictions.classes:
        raise OptionError(
            f"{quoted(target.name)} is a number, so it has no classes to give probabilities for;"
            f" leave out {option('proba', True)}"
        )
    between = lru_cache(maxsize=1)(predictions.probabilities_between)
    return [
        (Attribute(f"p_{label}", "numeric"), MeasureColumn(_Probabilities(between, index)))
        for index, label in enumerate(target.values)
    ]


@dataclass(frozen=True)
class _Probabilities:
    """Those of one class, worked out a slice at a time: with many classes, all would not fit."""

    between: Callable[[int, int], Array]
    index: int

    def __getitem__(self, rows: slice) -> Array:
        return self.between(rows.start, rows.stop)[:, self.index].round(_PROBABILITY_DECIMALS)


def _texts(name: str, texts: Sequence[str]) -> _Column:
    attribute, codes = encode(Attribute(name, "string"), texts)
    return attribute, stored_column(attribute, codes)


def _renamed(inputs: list[_Column], answers: list[_Column]) -> list[_Column]:
    """An input column that is named as an answer keeps its data under a longer name."""
    ours = {attribute.name for attribute, _ in answers}
    taken = ours | {attribute.name for attribute, _ in inputs}
    found = []
    for attribute, cells in inputs:
        if attribute.name in ours:
            while attribute.name in taken:
                attribute = replace(attribute, name=f"input_{attribute.name}")
        found.append((attribute, cells))
    return found
