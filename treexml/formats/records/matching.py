"""Finding a model's attributes among the columns of records."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from treexml.data.labels import Matcher, first_repeat, is_in_quotes, loose_key
from treexml.data.roles import index_at
from treexml.errors import DataError, counted, listing, option, quoted, suggestion
from treexml.formats.batches import Part, Table

_ANSWER, _ECHO_PREFIX = "predicted", "input_"  # As `predict` names the columns of its output.


class Columns:
    """The columns of records, and which of them belong to each of the model's names."""

    def __init__(self, part: Part, expected: Sequence[str], target: int, has_header: bool) -> None:
        self._expected, self._known = expected, set(expected)
        self._named_by = part.named_by if isinstance(part, Table) else "schema"
        self._source, self._line = part.source, part.header_line
        if not isinstance(part, Table):
            self.names: Sequence[str] = [attribute.name for attribute in part.attributes]
        elif part.named_by == "row" and not has_header:
            self.names = self._by_position(len(part.names), target)
        else:
            self.names = part.column_names()
        self._positions = {name: position for position, name in enumerate(self.names)}

    def find(self, name: str) -> list[int]:
        """The position of the column that has this name, or else of the one that loosely has it.

        Records that carry their own keys may each spell a name differently. There the result has
        all the spellings, the exact one first.
        """
        echoed = _ECHO_PREFIX + name
        if {_ANSWER, name, echoed} <= self._positions.keys() and echoed not in self._known:
            return [self._positions[echoed]]
        exact = [self._positions[name]] if name in self._positions else []
        if self._named_by == "keys":
            return exact + self._loose(name)
        if exact:
            return exact
        loose = self._loose(name)
        return loose if len(loose) == 1 else []

    def require(self, name: str | None) -> list[int]:
        """As `find`, for a column that the user names, perhaps by position. None is the last."""
        if not self.names:
            raise DataError("there are no records to compare with; add some", self._source, 1)
        if name is None:
            return [len(self.names) - 1]
        if found := self.find(name := str(name)):
            return found
        names = Matcher(self.names)
        place = None if name in self._known else index_at(name, len(self.names))
        if place is None or names.find(name) is not None:
            place = names.column(name, self._source, self._line)
        return [place]

    def repeated(self, among: Collection[int]) -> str | None:
        """A name that one of some columns shares with any other."""
        if len(self._positions) == len(self.names):
            return None
        names = {self.names[position] for position in among}
        return first_repeat(name for name in self.names if name in names)

    def absent(self, names: Sequence[str]) -> DataError:
        spare = [name for name in self.names if name not in self._known]
        advice = suggestion(names[0], spare) or "; add what is absent, with ? where unknown"
        if rivals := [name for name in spare if loose_key(name) == loose_key(names[0])]:
            advice = f"; spell the one that you mean exactly ({listing(rivals)})"
        elif self._named_by == "row" and not any(map(self.find, self._expected)):
            advice = f"; if the file has no header row, pass {option('header', False)}"
        message = (
            f"the tree tests {listing(map(quoted, names))}, but the input has no such column"
            f" (it has: {listing(self.names)}){advice}"
        )
        return DataError(message, self._source, self._line, names[0])

    def _loose(self, name: str) -> list[int]:
        """A column named exactly as one attribute is no other's, and none is two attributes'."""
        if not self._spare:
            return []
        key = _key(name)
        n_others = self._unmatched[key] - (name in self._known and name not in self._positions)
        return [] if n_others else self._spare.get(key, [])

    @cached_property
    def _spare(self) -> dict[str | float, list[int]]:
        found = defaultdict(list)
        for position, name in enumerate(self.names):
            if name not in self._known:
                found[_key(name)].append(position)
        return found

    @cached_property
    def _unmatched(self) -> Counter[str | float]:
        return Counter(_key(name) for name in self._expected if name not in self._positions)

    def _by_position(self, width: int, target: int) -> Sequence[str]:
        names = self._expected
        if width == len(names):
            return names
        if width == len(names) - 1:
            return [*names[:target], *names[target + 1 :]]
        raise DataError(
            f"this row has {counted(width, 'value')}, but without a header it needs the model's"
            f" {counted(len(names), 'column')} in order, with or without the target"
            f" ({listing(names)})",
            self._source,
            self._line,
        )


def _key(name: str) -> str | float:
    """Format 1 kept the single quotes that Weka's CSV files put around a name."""
    return loose_key(name[1:-1] if is_in_quotes(name) else name)
