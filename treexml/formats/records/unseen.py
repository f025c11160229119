"""Cells that a model does not know. They count as missing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from treexml.data.attribute import Attribute
from treexml.data.dataset import Array
from treexml.data.notation.figures import MISFITS
from treexml.errors import DataError, counted, listing, quoted, suggestion, warn

_MOST_COLUMNS_NAMED = 5


class Unseen(NamedTuple):
    """Those of one column, in one part."""

    attribute: Attribute
    rows: Array
    codes: Array  # For each of those rows, an index into `texts`.
    texts: Sequence[str]

    def cells(self) -> Iterator[tuple[int, str]]:
        return zip(
            self.rows.tolist(), map(self.texts.__getitem__, self.codes.tolist()), strict=True
        )

    def first(self) -> tuple[int, str]:
        return int(self.rows[0]), self.texts[self.codes[0]]

    def problem(self, text: str) -> str:
        name = quoted(self.attribute.name)
        if self.attribute.is_coded:
            return f"{quoted(text)} is not a value of {name}"
        return f"{quoted(text)} in {name} {MISFITS[self.attribute.measure]}"


def refusal(all_unseen: Sequence[Unseen], source: str, lines: Array) -> DataError:
    """An error at the first unseen cell."""
    unseen = min(all_unseen, key=Unseen.first)
    row, text = unseen.first()
    values = unseen.attribute.values
    known = f" (known: {listing(values)})" if values else ""
    advice = suggestion(text, values) or "; correct it, or write ? for a missing value"
    message = unseen.problem(text) + known + advice
    return DataError(message, source, int(lines[row]), unseen.attribute.name)


class Tally:
    """Counts unseen cells over all the parts, so that one warning can tell of them."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, unseen: Unseen, lines: Array) -> None:
        row, text = unseen.first()
        self._counts[unseen.attribute.name] += len(unseen.rows)
        self._examples.setdefault(unseen.attribute.name, f"{quoted(text)} on line {lines[row]}")

    def warn(self) -> None:
        if self._counts:
            where = "; ".join(
                f"{count:,} in {name}, such as {self._examples[name]}"
                for name, count in self._counts.most_common(_MOST_COLUMNS_NAMED)
            )
            warn(f"{counted(self._counts.total(), 'unseen value')} counted as missing: {where}")
