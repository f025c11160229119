"""The error family, and the wording that messages share."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

_LONGEST_QUOTE = 60
_LONGEST_LISTING = 12

_names_flags = False
_warning_records: ContextVar[tuple[list[str], ...]] = ContextVar("warning_records", default=())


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


class TreeXMLWarning(UserWarning):
    """Something that did not stop the work but may change its meaning, such as an unseen label."""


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
        lister = phrased("this error's `faults`", "treexml validate --json")
        return "\n".join(first_lines(self.faults, _LONGEST_LISTING, lister))


def warn(message: str) -> None:
    """Raise a `TreeXMLWarning` at the line of the user's program that called treexml."""
    for record in _warning_records.get():
        if message not in record:
            record.append(message)
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "treexml":
        frame, level = frame.f_back, level + 1
    warnings.warn(printable(message), TreeXMLWarning, stacklevel=level)


@contextmanager
def record_warnings() -> Iterator[list[str]]:
    """Yield a list that gets each distinct warning of this block. They are still raised."""
    record: list[str] = []
    token = _warning_records.set((*_warning_records.get(), record))
    try:
        yield record
    finally:
        _warning_records.reset(token)


@contextmanager
def name_options_as_flags() -> Iterator[None]:
    """Have messages in this block, in any thread, name options as the command line spells them."""
    global _names_flags
    before, _names_flags = _names_flags, True
    try:
        yield
    finally:
        _names_flags = before


class Mention(NamedTuple):
    """An option that a message names, so that a page can offer it as a control."""

    name: str
    value: object  # The value that the message advises, or None.
    choices: tuple[str, ...]  # The values to choose from, if they are known.


_mentions: ContextVar[dict[str, Mention] | None] = ContextVar("mentions", default=None)


@contextmanager
def record_options() -> Iterator[dict[str, Mention]]:
    """Yield a dict that gets each option that is named in this block, by its spelling."""
    mentions: dict[str, Mention] = {}
    token = _mentions.set(mentions)
    try:
        yield mentions
    finally:
        _mentions.reset(token)


def option(name: str, value: object = None, *, choices: Iterable[str] = ()) -> str:
    """Spell an option as the reader of a message would type it.

    | Arguments | In Python | On the command line |
    | ``"max_depth"`` | ``max_depth=`` | ``--max-depth`` |
    | ``"header", False`` | ``header=False`` | ``--no-header`` |
    | ``"algorithm", "id3"`` | ``algorithm='id3'`` | ``--algorithm id3`` |

    `choices` are the values that it can take here, for `record_options`.
    """
    spelling = _spell_option(name, value)
    if (mentions := _mentions.get()) is not None:
        mentions[spelling] = Mention(name, value, tuple(choices))
    return spelling


def _spell_option(name: str, value: object) -> str:
    if not _names_flags:
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = name.replace("_", "-")
    if value is False:
        return f"--no-{flag}"
    if value is None or value is True:
        return f"--{flag}"
    import shlex

    return f"--{flag} {shlex.quote(str(value))}"


def phrased(python: str, command_line: str) -> str:
    """Choose the advice for a Python or a command-line user, where `option` is not enough."""
    return command_line if _names_flags else python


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


def visible(text: str) -> str:
    """Show a name or value on one line, in quotes if it is blank or has outer spaces."""
    return printable(text if text and text == text.strip() else f"'{text}'")


def _shortened(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def quoted(text: str) -> str:
    """Quote a user's text for a message, shortened if it is long."""
    return f"'{_shortened(text)}'"


def listing(texts: Iterable[str]) -> str:
    """List the first few names or values, and count the rest."""
    items = list(texts)
    shown = ", ".join(map(_shortened, items[:_LONGEST_LISTING])) or "none"
    rest = len(items) - _LONGEST_LISTING
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def first_lines(items: Sequence[object], most: int, lister: str = "") -> list[str]:
    """Give a line for each of the first `most` items, and one that counts the rest.

    `lister` names the command or attribute that lists them all.
    """
    lines = list(map(str, items[:most]))
    if len(items) > most:
        where = f"; {lister} lists them all" if lister else ""
        lines.append(f"and {len(items) - most:,} more{where}")
    return lines


def suggestion(text: str, candidates: Iterable[str]) -> str:
    """Return "; did you mean ...?" with the nearest candidate, or nothing if none is near."""
    import difflib

    by_folded = {c[:_LONGEST_QUOTE].casefold(): c for c in candidates}
    near = difflib.get_close_matches(text[:_LONGEST_QUOTE].casefold(), by_folded, n=1)
    return f"; did you mean {quoted(by_folded[near[0]])}?" if near else ""


def counted(number: float, noun: str, plural: str = "") -> str:
    """Write a number with its noun: ``1 row`` or ``1,200 rows``."""
    return f"{number:,.10g} {noun if number == 1 else plural or noun + 's'}"
