"""Choosing one notation for a column whose cells, such as ``1.500`` and ``01/02/2024``, have two.

The first of these that says anything decides:

1. a cell of the column that fits only one notation;
2. the user's `notation` option;
3. the notation that the model saved, and that of the file's other cells, which must agree;
4. the file's habit (see `NotationInference._habit`).

Otherwise the column is refused.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from treexml.data.notation import (
    RIVAL_NOTATIONS,
    Measure,
    Notation,
    read_date,
    read_number,
    split_unit,
)
from treexml.errors import option, quoted
from treexml.formats.batches import CellFault, Remedy
from treexml.formats.cells import NotationClue

_POINT: Notation = "decimal-point"
_COMMA: Notation = "decimal-comma"
_PHRASES: dict[Notation | None, str] = {
    "decimal-point": "a decimal point",
    "decimal-comma": "a decimal comma",
    "day-first": "its day first",
    "month-first": "its month first",
}
_AMBIGUITIES: dict[Measure, str] = {
    "number": "could hold a decimal mark or a thousands separator",
    "date": "does not show which part is the day and which the month",
}


class NotationContext(NamedTuple):
    """What is known about a column's notation from outside it."""

    stated: Collection[str] = ()  # By the user.
    delimiter: str | None = None
    sample: frozenset[str] = frozenset()  # The cells of the first rows, if it is delimited text.

    def stated_for(self, measure: Measure) -> Notation | None:
        return next((n for n in RIVAL_NOTATIONS.get(measure, ()) if n in self.stated), None)


@lru_cache(maxsize=1)
def _shown_notations(sample: frozenset[str], delimiter: str | None) -> set[Notation | None]:
    """Return the notations of the cells that fit only one."""
    marked = (text for text in sample if not {*".,/-"}.isdisjoint(text))
    all_readings = (read_number(split_unit(text)[0]) or read_date(text) for text in marked)
    shown = {next(iter(readings)) for readings in all_readings if len(readings) == 1}
    # Where commas separate the cells, a quoted "1,2" is more likely a list than a number.
    return shown - {_COMMA} if delimiter == "," else shown


class NotationInference:
    """Infers the notation of one column from its cells, batch by batch, in constant memory."""

    def __init__(self, measure: Measure, name: str, source: str, context: NotationContext) -> None:
        self._measure, self._name, self._source, self._context = measure, name, source, context
        self._rivals = RIVAL_NOTATIONS.get(measure, ())
        self._stated = context.stated_for(measure)
        self._decisive: NotationClue | None = None
        self._ambiguous: NotationClue | None = None
        self._has_commas = False

    def add(self, clues: Iterable[NotationClue]) -> None:
        """Take in more cells, in file order. Raise `CellFault` if two show different notations."""
        for clue in clues:
            if clue.notation is None:
                if self._ambiguous is None or (clue.has_comma and not self._ambiguous.has_comma):
                    self._ambiguous = clue
            elif self._decisive is None:
                self._decisive = clue
            elif clue.notation != self._decisive.notation:
                first = self._decisive
                raise self._fault(
                    clue,
                    f"has {_PHRASES[clue.notation]}, but {quoted(first.text)} on line"
                    f" {first.line} has {_PHRASES[first.notation]}; write them alike",
                )
            self._has_commas |= clue.has_comma

    @property
    def is_undecided(self) -> bool:
        """Whether a later cell could still change the value of an earlier one, or refuse it."""
        return self._ambiguous is not None and self._decisive is None

    def notation(self, saved: Notation | None, seem_grouped: bool = False) -> Notation | None:
        """Return the notation to read the column in, or None if it makes no difference.

        `saved` is the model's. `seem_grouped` says that the numbers look as if their marks separate
        thousands. Raise `CellFault` if nothing decides.
        """
        decisive, ambiguous = self._decisive, self._ambiguous
        if decisive and ambiguous and self._stated not in (None, decisive.notation):
            against = option("notation", self._stated)
            problem = f"has {_PHRASES[decisive.notation]}; correct it, or leave out {against}"
            raise self._fault(decisive, problem)
        if decisive or self._stated:
            return decisive.notation if decisive else self._stated
        if ambiguous is None:
            # Records for a model of this file may well have decimal commas, if it has any.
            may_have_commas = self._measure == "number" and self._context.delimiter != ","
            return _COMMA if may_have_commas and _COMMA in self._shown() else None
        candidates = {saved, *self._shown()} - {None} or {self._habit(ambiguous, seem_grouped)}
        # Beside decimal commas, 1.500 may still be a latitude or a version.
        if candidates == {_COMMA} and not (saved or ambiguous.has_comma or seem_grouped):
            candidates.add(_POINT)
        if len(candidates) > 1 or None in candidates:
            raise self._ambiguity(ambiguous)
        return candidates.pop()

    def notation_to_save(self, notation: Notation | None) -> Notation | None:
        """Return the notation that a model should store.

        A decimal point is stored only if the user stated it or the column also had commas, because
        otherwise nothing says what a comma would mean.
        """
        return None if notation == _POINT and not (self._has_commas or self._stated) else notation

    def _shown(self) -> set[Notation | None]:
        shown = _shown_notations(self._context.sample, self._context.delimiter)
        return shown.intersection(self._rivals)

    def _habit(self, clue: NotationClue, seem_grouped: bool) -> Notation | None:
        """Return the notation that is usual for such a file, if the numbers bear it out.

        Files with semicolons usually have decimal commas, and all others decimal points. Plenty of
        the first have points too, so there only numbers that seem grouped bear it out.
        """
        if self._measure != "number":
            return None
        usual = _COMMA if self._context.delimiter == ";" else _POINT
        is_decimal_mark = clue.has_comma == (usual == _COMMA)
        if is_decimal_mark:
            return usual if usual == _POINT and not seem_grouped else None
        return usual if seem_grouped else None

    def _ambiguity(self, clue: NotationClue) -> CellFault:
        """Make the fault for an undecided column. It names the likelier notation first."""
        if self._measure == "date":  # Such dates are mostly the first of each month.
            is_first_likelier = clue.text.lstrip("0")[:2].rstrip("/- ") == "1"
        else:  # Three digits after the mark are mostly thousands.
            is_first_likelier = clue.has_comma
        likelier, other = self._rivals if is_first_likelier else self._rivals[::-1]
        advice = f"pass {option('notation', likelier)} or {option('notation', other)}"
        problem = f"{_AMBIGUITIES[self._measure]}; {advice}"
        return self._fault(clue, problem, [Remedy("notation", likelier)])

    def _fault(
        self, clue: NotationClue, problem: str, remedies: Iterable[Remedy] = ()
    ) -> CellFault:
        message = f"{quoted(clue.text)} in {quoted(self._name)} {problem}"
        return CellFault(message, self._source, clue.line, self._name, remedies)
