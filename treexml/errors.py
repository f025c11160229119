"""The error family, and the wording that messages share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

_LONGEST_QUOTE = 60
_LONGEST_LISTING = 12


class TreeXMLError(Exception):
    """The base of every error. Its text starts with ``file:line:``, as far as those are known."""

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.file = file
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return _located(self.file, self.line, self.message)


class DataError(TreeXMLError):
    """Data that cannot be read, learnt from or matched to a model."""


class LimitError(TreeXMLError):
    """Input past one of the limits in `treexml.limits`."""


class OptionError(TreeXMLError, ValueError):
    """An option with a value that it cannot take."""


class Fault(NamedTuple):
    """One thing that is wrong with a model file."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return _located(self.file, self.line, self.message)


class ModelError(TreeXMLError):
    """An invalid model file. `faults` holds all that is wrong with it."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults[0].message, faults[0].file, faults[0].line)
        self.faults = list(faults)
        self.args = (self.faults,)

    def __str__(self) -> str:
        lines = [str(fault) for fault in self.faults[:_LONGEST_LISTING]]
        if unlisted := len(self.faults) - len(lines):
            lines.append(f"and {unlisted:,} more; treexml validate lists them all")
        return "\n".join(lines)


def _located(file: str | None, line: int | None, message: str) -> str:
    if file is None:
        return printable(message)
    return printable(f"{file}:{line}: {message}" if line else f"{file}: {message}")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in "\xa0\u3000\u200c\u200d" else ascii(c)[1:-1] for c in text
    )


def _shortened(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def quoted(text: str) -> str:
    """A user's text as it stands in a message."""
    return f"'{_shortened(text)}'"


def listing(texts: Iterable[str]) -> str:
    """The first few of some names or values, with a count of the rest."""
    items = list(texts)
    shown = ", ".join(map(_shortened, items[:_LONGEST_LISTING])) or "none"
    rest = len(items) - _LONGEST_LISTING
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def suggestion(text: str, candidates: Iterable[str]) -> str:
    """A closing clause that offers the nearest candidate, or nothing if none is near."""
    import difflib

    by_folded = {c[:_LONGEST_QUOTE].casefold(): c for c in candidates}
    near = difflib.get_close_matches(text[:_LONGEST_QUOTE].casefold(), by_folded, n=1)
    return f"; did you mean {quoted(by_folded[near[0]])}?" if near else ""


def counted(number: float, noun: str, plural: str = "") -> str:
    """``1 row`` or ``1,200 rows``."""
    return f"{number:,.10g} {noun if number == 1 else plural or noun + 's'}"
