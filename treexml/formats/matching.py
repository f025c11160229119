"""Matching records to a model's attributes: columns by name, and values by text."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, Dataset, recode
from treexml.data.labels import Matcher, loose_key
from treexml.errors import DataError, listing, quoted, suggestion
from treexml.formats.old import Records

_DECIMAL_COMMA = re.compile(r"[+-]?[0-9.]*,[0-9]+")
_FIGURE = re.compile(r"\s*[-−+－(]?[$€£¥]?\s?[.,]?\d|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}")


class Unseen(NamedTuple):
    """The cells of one column that are outside the model's domain."""

    attribute: Attribute
    rows: Array
    codes: Array  # For each of those rows, an index into `texts`.
    texts: tuple[str, ...]

    def cells(self) -> Iterator[tuple[int, str]]:
        return zip(self.rows.tolist(), (self.texts[c] for c in self.codes.tolist()), strict=True)

    def problem(self, text: str) -> str:
        name, kind = quoted(self.attribute.name), self.attribute.kind
        if kind == "nominal":
            return f"{quoted(text)} is not a value of {name}"
        return f"{quoted(text)} in {name} is not {'an ISO date' if kind == 'date' else 'a number'}"


class Matched(NamedTuple):
    data: Dataset  # With the model's attributes. Unseen values and absent columns are missing.
    unseen: list[Unseen]

    def notes(self) -> list[str]:
        """For each row, what was unseen in it."""
        notes = [""] * len(self.data)
        for unseen in self.unseen:
            problem = cache(unseen.problem)
            for row, text in unseen.cells():
                notes[row] += f"{'; ' * bool(notes[row])}{problem(text)}, so it counts as missing"
        return notes

    def refuse_unseen(self) -> None:
        if not self.unseen:
            return
        first = min(self.unseen, key=lambda unseen: int(unseen.rows[0]))
        row, text = next(first.cells())
        values = first.attribute.values
        known = f" (known: {listing(values)})" if values else ""
        advice = suggestion(text, values) or "; correct it, or write ? for a missing value"
        line = int(self.data.lines[row])
        raise DataError(first.problem(text) + known + advice, self.data.source, line)


def match(
    records: Records, attributes: Sequence[Attribute], target: int, needed: Collection[int]
) -> Matched:
    """`needed` are the attributes that the tree tests."""
    data = records.data
    positions = _positions(data, attributes)
    absent = [attributes[index].name for index in needed if index not in positions]
    if absent and (len(data) or data.attributes):
        raise _absent(data, absent, [a.name for a in attributes])
    columns: list[Column] = []
    decimal_comma = records.has_semicolons and any(
        _DECIMAL_COMMA.fullmatch(text) for a in data.attributes for text in a.values
    )
    unseen, tested = [], set(needed)
    for index, attribute in enumerate(attributes):
        position = positions.get(index)
        if position is None or index == target or attribute.kind == "string":
            columns.append(np.broadcast_to(np.array(attribute.missing, attribute.dtype), len(data)))
        elif replace(data.attributes[position], name=attribute.name) == attribute:
            columns.append(data.columns[position])
        else:
            column, outside = _translate(data, position, attribute, index in tested, decimal_comma)
            columns.append(column)
            unseen += [outside] if outside else []
    return Matched(replace(data, attributes=tuple(attributes), columns=tuple(columns)), unseen)


def _positions(data: Dataset, attributes: Sequence[Attribute]) -> dict[int, int]:
    """The input column of each attribute. A column named exactly as one is no other's."""
    given = {attribute.name: position for position, attribute in enumerate(data.attributes)}
    exact = {index: given.pop(a.name) for index, a in enumerate(attributes) if a.name in given}
    others = [index for index in range(len(attributes)) if index not in exact]
    columns, wanted = Matcher(given), Matcher(attributes[index].name for index in others)
    for index in others:
        found = columns.find(attributes[index].name)
        if found is not None and wanted.find(columns.texts[found]) is not None:
            exact[index] = given[columns.texts[found]]
    return exact


def _absent(data: Dataset, absent: list[str], known: list[str]) -> DataError:
    given = [attribute.name for attribute in data.attributes]
    spare = [name for name in given if name not in known]
    if rivals := [name for name in spare if loose_key(name) == loose_key(absent[0])]:
        advice = f"; spell the one that you mean exactly ({listing(rivals)})"
    elif len(spare) == len(given) > 1:
        advice = "; if the file has no header row, pass --no-header"
    else:
        advice = suggestion(absent[0], spare) or "; add what is absent, with ? where unknown"
    message = (
        f"the tree tests {listing(map(quoted, absent))}, but the input has no such column"
        f" (it has: {listing(given)}){advice}"
    )
    return DataError(message, data.source, data.header_line, absent[0])


def _translate(
    data: Dataset, position: int, attribute: Attribute, is_tested: bool, decimal_comma: bool
) -> tuple[Array, Unseen | None]:
    given, codes = data.as_nominal(position)
    if attribute.kind == "nominal":
        values: Sequence[float | None] = find_labels(given.values, attribute.values)
    else:
        values = _measures(given.values, codes, attribute, data, is_tested, decimal_comma)
    column = recode(attribute, (attribute.missing if v is None else v for v in values), codes)
    if None not in values:
        return column, None
    rows = np.flatnonzero(np.array([*(value is None for value in values), False])[codes])
    return column, Unseen(attribute, rows, codes[rows], given.values) if len(rows) else None


def find_labels(texts: Sequence[str], domain: Sequence[str]) -> list[int | None]:
    """Each text's code in a domain: MISSING for a blank or ``?``, and None if it is unseen."""
    codes = zip(texts, map(Matcher(domain).find, texts), strict=True)
    return [MISSING if code is None and t.strip() in ("", "?") else code for t, code in codes]


def _measures(
    texts: Sequence[str],
    codes: Array,
    attribute: Attribute,
    data: Dataset,
    is_tested: bool,
    decimal_comma: bool,
) -> list[float | None]:
    """The number or date of each text, or None for a word.

    One in another notation is no unknown value, so it is read, or refused, as in a training table.
    """
    values: list[float | None] = []
    for text in texts:
        try:
            values.append(None if "," in text else attribute.parse(text))
        except ValueError:
            values.append(None)
    others = (text for text, value in zip(texts, values, strict=True) if value is None)
    if not (decimal_comma or any(map(_FIGURE.match, others))):
        return values

    from treexml.formats.table.kinds import read_measures

    is_figure = np.array([*(bool(_FIGURE.match(text)) for text in texts), False])
    rows = np.sort(np.unique(codes, return_index=True)[1])
    rows = rows[is_figure[codes[rows]]]
    chosen = codes[rows].tolist()
    try:
        cells = [texts[code].strip() for code in chosen]
        found = read_measures(attribute, cells, data.source, data.lines[rows], decimal_comma)
    except DataError:
        if is_tested:
            raise
        return values
    for code, value in zip(chosen, found.tolist(), strict=True):
        values[code] = value
    return values
