"""The classes that test records are known to have."""

from collections.abc import Sequence

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING
from treexml.data.dataset import Array, Dataset
from treexml.data.notation.canonical import NO_NUMBER, format_number, parse_number
from treexml.errors import DataError, listing, quoted
from treexml.formats.matching import find_labels


class Truth:
    """Gathers the class column part by part. A class that the model lacks is added at the end."""

    def __init__(self, classes: Sequence[str], column: str | None) -> None:
        """Without a `column`, it is the last one."""
        self.classes, self._n_known, self._column = list(classes), len(classes), column
        self._codes: list[Array] = []
        self._weights: list[Array] = []
        self._place: tuple[str, int] = ("", 1)

    def add(self, data: Dataset) -> Array:
        """Take in some records, and say which have a class."""
        if not data.attributes:
            raise DataError("there are no records to compare with; add some", data.source, 1)
        name = self._column = data.attributes[-1].name if self._column is None else self._column
        attribute, codes = data.as_nominal(data.index(name))
        self._place = data.source, attribute.line
        found = find_labels(attribute.values, self.classes)
        for index in np.unique(codes[codes != MISSING]).tolist():
            if found[index] is None and not self._is_blank(attribute.values[index]):
                found[index] = len(self.classes)
                self.classes.append(attribute.values[index])
        limits.CLASSES.check(len(self.classes), *self._place)
        actual = np.array([MISSING if code is None else code for code in (*found, None)])[codes]
        labelled: Array = actual != MISSING
        self._codes.append(actual[labelled])
        self._weights.append(data.weights[labelled])
        return labelled

    def _is_blank(self, text: str) -> bool:
        """NA is missing among classes that are numbers, as it was when they were learnt."""
        if text.lower() not in NO_NUMBER:
            return False
        try:
            return all(format_number(parse_number(c)) == c for c in self.classes[: self._n_known])
        except ValueError:
            return False

    def all(self) -> tuple[Array, Array]:
        """The class and weight of every record that has a class."""
        codes, weights = np.concatenate(self._codes), np.concatenate(self._weights)
        if not weights[codes < self._n_known].sum():
            raise DataError(
                f"no row has one of the model's classes ({listing(self.classes[: self._n_known])})"
                f" in {quoted(self._column or '')}; name the class column with --target",
                *self._place,
            )
        return codes, weights
