"""The classes that test records are known to have."""

from dataclasses import replace

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array
from treexml.errors import DataError, listing, option, quoted, suggestion, warn
from treexml.formats.records.unseen import Unseen


class Classes:
    """The model's classes, followed by any others in the order in which they turn up."""

    def __init__(self, target: Attribute) -> None:
        self._target = target
        self._others: dict[str, int] = {}
        self._first_line: int | None = None  # Of the first other class.
        self._has_known = False

    def column(
        self, codes: Array, unseen: Unseen | None, source: str, lines: Array
    ) -> tuple[Attribute, Array]:
        """A part's target, with codes for its `unseen` cells too."""
        self._has_known |= bool((codes != MISSING).any())
        others = []
        if unseen:
            self._first_line = self._first_line or int(lines[unseen.rows[0]])
            n_known = len(self._target.values)
            others = [
                self._others.setdefault(text, n_known + len(self._others))
                for _, text in unseen.cells()
            ]
            limits.CLASSES.check(n_known + len(self._others), source, self._first_line)
        target = replace(self._target, values=(*self._target.values, *self._others))
        codes = codes.astype(target.dtype)
        if unseen:
            codes[unseen.rows] = np.array(others)
        return target, codes

    def check(self, column: str, source: str, header_line: int) -> None:
        """Once all the parts are in: refuse records that have none of the model's classes."""
        classes = self._target.values
        found = next(iter(self._others), None)
        near = "" if found is None else suggestion(found, classes)
        if not self._has_known:
            message = (
                f"no row has one of the model's classes ({listing(classes)}) in {quoted(column)}"
            )
            if found is not None:
                message += f", which holds {quoted(found)}"
            advice = near or f"; name the class column with {option('target')}"
            raise DataError(message + advice, source, self._first_line or header_line, column)
        if found is not None:
            others = listing(map(quoted, self._others))
            warn(f"{quoted(column)} has classes that the model lacks: {others}{near}")
