"""What the user has said about a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from treexml.data.attribute import Kind
from treexml.data.labels import Matcher
from treexml.errors import OptionError, quoted

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Reading(TypedDict, total=False):
    """The keyword arguments that every function which takes data accepts."""

    encoding: str
    delimiter: str | None
    header: bool
    nominal: Sequence[str]
    numeric: Sequence[str]
    missing: Sequence[str]
    weight: str | None
    sheet: str | None
    table: str | None


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool = True
    nominal: Sequence[str] = ()
    numeric: Sequence[str] = ()
    missing: Sequence[str] = ()
    weight: str | None = None
    sheet: str | None = None
    table: str | None = None
    text: Sequence[str] = ()  # Columns that will be ignored, so their cells need no meaning.

    def __post_init__(self) -> None:
        if self.delimiter is None:
            return
        delimiter = _DELIMITER_NAMES.get(self.delimiter, self.delimiter)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            raise OptionError(
                f"the delimiter {quoted(delimiter)} must be one ASCII character, tab or space"
            )
        object.__setattr__(self, "delimiter", delimiter)

    def kinds(self, names: Matcher, file: str, line: int) -> dict[int, Kind]:
        """The kinds that the user has set, by column."""
        nominal, numeric, text = (
            {names.column(name, file, line) for name in as_names(group)}
            for group in (self.nominal, self.numeric, self.text)
        )
        if both := nominal & numeric:
            name = quoted(names.texts[min(both)])
            raise OptionError(f"{name} cannot be both nominal and numeric; choose one")
        chosen: dict[Kind, set[int]] = {"string": text, "nominal": nominal, "numeric": numeric}
        return {index: kind for kind, indexes in chosen.items() for index in indexes}


def as_names(names: Sequence[str]) -> Sequence[str]:
    """A lone name stands for a list of one, not for its letters."""
    return [names] if isinstance(names, str) else names
