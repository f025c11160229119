"""Predictions as a table to write: the input's columns as they were given, then the answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import Attribute
from treexml.data.dataset import encode
from treexml.errors import OptionError, option, quoted
from treexml.formats.records import Records
from treexml.formats.writers.cells import Cells, Coded, Measures, listed_cells, stored_cells
from treexml.formats.writers.rows import Keep, Rows, kept_columns
from treexml.predict.predictions import Predictions

_PROBABILITY_DECIMALS = 10

_Column = tuple[Attribute, Cells]


class Extras(NamedTuple):
    """Which answers are wanted besides `predicted` and `note`."""

    proba: bool
    explain: bool
    reason: bool


def predictions_table(predictions: Predictions, keep: Keep, extras: Extras) -> Rows:
    records = predictions.records
    answers = _answers(predictions, extras)
    positions = kept_columns(records.attributes, keep, records.data.source)
    inputs = _renamed([_echo(records, position) for position in positions], answers)
    attributes, columns = zip(*inputs, *answers, strict=True)
    weights, lines, source = records.weights, records.lines, records.data.source
    return Rows(attributes, columns, weights, lines, source, "predictions", is_as_typed=True)


def _echo(records: Records, position: int) -> _Column:
    declared, given = records.attributes[position], records.echo(position)
    if isinstance(given, tuple):
        return declared, stored_cells(*given)
    if isinstance(given, list):
        kind, listed = listed_cells(given)
        return Attribute(declared.name, kind), listed

    from treexml.formats.writers.arrow import ArrowCells

    cells = ArrowCells(given)
    return Attribute(declared.name, cells.kind), cells


def _answers(predictions: Predictions, extras: Extras) -> list[_Column]:
    predicted = replace(predictions.target, name="predicted")
    columns = [(predicted, stored_cells(predicted, predictions.decisions))]
    if extras.proba:
        columns += _probabilities(predictions)
    if extras.explain:
        columns.append(_texts("path", predictions.paths))
    if extras.reason:
        leaves = np.where(predictions.leaves, predictions.leaves, np.nan)
        columns.append((Attribute("leaf", "numeric"), Measures(leaves)))
        columns.append(_texts("reason", predictions.reasons))
    if predictions.records.has_notes:
        return [*columns, _texts("note", predictions.notes)]
    no_notes = Coded([""], np.zeros(len(predictions.decisions), np.int8))
    return [*columns, (Attribute("note", "string"), no_notes)]


def _probabilities(predictions: Predictions) -> list[_Column]:
    target = predictions.target
    if not predictions.classes:
        raise OptionError(
            f"{quoted(target.name)} is a number, so it has no classes to give probabilities for;"
            f" leave out {option('proba', True)}"
        )
    shares = predictions.probabilities.round(_PROBABILITY_DECIMALS).T
    return [
        (Attribute(f"p_{label}", "numeric"), Measures(column))
        for label, column in zip(target.values, shares, strict=True)
    ]


def _texts(name: str, texts: Sequence[str]) -> _Column:
    attribute, codes = encode(Attribute(name, "string"), texts)
    return attribute, stored_cells(attribute, codes)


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
