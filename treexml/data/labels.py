"""Matching the names and labels that people type to those that are known."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property

from treexml.data.notation.canonical import parse_number
from treexml.errors import DataError, listing, quoted, suggestion


class Matcher:
    """Finds a name or label: exactly, or else loosely where that leaves one candidate."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = tuple(texts)
        self._exact = {text: index for index, text in enumerate(self.texts)}

    @cached_property
    def loose(self) -> dict[str | float, int | None]:
        """The text that each `loose_key` finds, or None where several share the key."""
        found: dict[str | float, int | None] = {}
        for index, text in enumerate(self.texts):
            key = loose_key(text)
            found[key] = None if key in found else index
        return found

    def find(self, text: str) -> int | None:
        exact = self._exact.get(text)
        return self.loose.get(loose_key(text)) if exact is None else exact

    def column(self, name: str, source: str | None, line: int | None) -> int:
        """As `find`, for the name of a column that must be there."""
        if (index := self.find(name)) is not None:
            return index
        rivals = [text for text in self.texts if loose_key(text) == loose_key(name)]
        if rivals:
            message = f"{quoted(name)} could be any of {listing(rivals)}; spell it exactly"
        else:
            message = f"there is no column {quoted(name)} (columns: {listing(self.texts)})"
            message += suggestion(name, self.texts)
        raise DataError(message, source, line, name)


def loose_key(text: str) -> str | float:
    """What is left of a text without its case, outer spaces, Unicode form or number style."""
    folded = unicodedata.normalize("NFKC", text).casefold().strip()
    try:
        number = parse_number(folded)
    except ValueError:
        return folded
    # Long codes that differ must not meet in one float.
    return number if abs(number) < 2**53 else folded
