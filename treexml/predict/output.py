"""Predictions as a table to write: the input's columns as they were read, then the answers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array, encode
from treexml.data.notation import looks_like_scalar
from treexml.errors import OptionError, option, quoted
from treexml.formats.records import Records
from treexml.formats.registry import TableFormat
from treexml.formats.writing.columns import (
    CodedOutput,
    Keep,
    MeasureOutput,
    OutputBatch,
    OutputColumn,
    column_from_list,
    measure_column,
    select_columns,
    stored_column,
)
from treexml.predict.predictions import PROBABILITY_DECIMALS, Predictions

# A text with a leading zero, or with over 15 digits, would lose digits as a number.
_CODE = re.compile("0[0-9]+|[0-9]{16,}")

_Column = tuple[Attribute, OutputColumn]


class Extras(NamedTuple):
    """Which answers are wanted besides `predicted` and `note`."""

    proba: bool
    explain: bool
    reason: bool


def predictions_table(
    predictions: Predictions, keep: Keep, extras: Extras, table_format: TableFormat
) -> OutputBatch:
    """Make the batch that writes one batch of predictions."""
    records = predictions.records
    answers = _answer_columns(predictions, extras)
    positions = select_columns(records.attributes, keep, records.data.source)
    echo = _echo_typed if table_format.types_each_cell else _echo
    inputs = _rename_clashes([echo(records, position) for position in positions], answers)
    attributes, columns = zip(*inputs, *answers, strict=True)
    weights, lines, source = records.weights, records.lines, records.data.source
    return OutputBatch(attributes, columns, weights, lines, source, "predictions", is_verbatim=True)


def _echo(records: Records, position: int) -> _Column:
    """Return one column of the input, unchanged."""
    declared, column = records.attributes[position], records.input_column(position)
    if isinstance(column, tuple):
        return declared, stored_column(*column)
    if isinstance(column, list):
        kind, listed = column_from_list(column)
        return Attribute(declared.name, kind), listed

    from treexml.formats.writing.arrow import ArrowOutput

    cells = ArrowOutput(column)
    return Attribute(declared.name, cells.kind) if declared.kind == "string" else declared, cells


def _echo_typed(records: Records, position: int) -> _Column:
    """Return one column of the input, with a type for each text that is a number or a date.

    This is for workbooks, and only for columns that the model knows as dates or bare numbers.
    """
    attribute, cells = _echo(records, position)
    found = records.input_as_measure(position) if attribute.kind == "string" else None
    if found is None or found[0].measure == "time" or found[0].unit or found[0].bins:
        return attribute, cells
    model_attribute, numbers = found
    column = cells.slice(0, len(numbers)).to_coded()
    stored = np.full(len(column.values) + 1, np.nan)  # For each of the distinct cells.
    stored[column.codes] = numbers
    parsed = measure_column(model_attribute, stored[:-1])
    values = [
        parsed.value(number)
        if not np.isnan(number) and _is_number_or_date(cell, model_attribute)
        else cell
        for cell, number in zip(column.values, parsed.stored.tolist(), strict=True)
    ]
    kind = "date" if model_attribute.kind == "date" else attribute.kind
    return replace(attribute, kind=kind), CodedOutput(values, column.codes)


def _is_number_or_date(cell: object, model_attribute: Attribute) -> bool:
    if not isinstance(cell, str) or not looks_like_scalar(cell):
        return False
    return model_attribute.kind == "date" or not _CODE.fullmatch(cell)


def _answer_columns(predictions: Predictions, extras: Extras) -> list[_Column]:
    predicted = replace(predictions.target, name="predicted")
    columns = [(predicted, stored_column(predicted, predictions.decisions))]
    if extras.proba:
        columns += _probability_columns(predictions)
    if extras.explain:
        columns.append(_text_column("path", predictions.paths))
    if extras.reason:
        leaves = np.where(predictions.leaves, predictions.leaves, np.nan)
        columns.append((Attribute("leaf", "numeric"), MeasureOutput(leaves)))
        columns.append(_text_column("reason", predictions.reasons))
    if predictions.records.has_notes:
        return [*columns, _text_column("note", predictions.notes)]
    no_notes = CodedOutput([""], np.zeros(len(predictions.decisions), np.int8))
    return [*columns, (Attribute("note", "string"), no_notes)]


def _probability_columns(predictions: Predictions) -> list[_Column]:
    target = predictions.target
    if not predictions.classes:
        raise OptionError(
            f"{quoted(target.name)} is a number, so it has no classes to give probabilities for;"
            f" leave out {option('proba', True)}"
        )
    between = lru_cache(maxsize=1)(predictions.probabilities_between)
    return [
        (Attribute(f"p_{label}", "numeric"), MeasureOutput(_Probabilities(between, index)))
        for index, label in enumerate(target.values)
    ]


@dataclass(frozen=True)
class _Probabilities:
    """One class's probabilities, computed a slice at a time so that many classes fit in memory."""

    between: Callable[[int, int], Array]
    index: int

    def __getitem__(self, rows: slice) -> Array:
        return self.between(rows.start, rows.stop)[:, self.index].round(PROBABILITY_DECIMALS)


def _text_column(name: str, texts: Sequence[str]) -> _Column:
    attribute, codes = encode(Attribute(name, "string"), texts)
    return attribute, stored_column(attribute, codes)


def _rename_clashes(inputs: list[_Column], answers: list[_Column]) -> list[_Column]:
    """Prefix ``input_`` to each input column that has the name of an answer, until it is unique."""
    answer_names = {attribute.name for attribute, _ in answers}
    taken = answer_names | {attribute.name for attribute, _ in inputs}
    found = []
    for attribute, cells in inputs:
        if attribute.name in answer_names:
            while attribute.name in taken:
                attribute = replace(attribute, name=f"input_{attribute.name}")
        found.append((attribute, cells))
    return found
