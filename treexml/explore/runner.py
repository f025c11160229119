"""Doing the page's jobs one at a time, with progress, cancelling, and messages."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from treexml.errors import (
    Mention,
    TreeXMLError,
    name_options_as_flags,
    record_options,
    record_warnings,
)
from treexml.runtime import jobs

_T = TypeVar("_T")

# Readers look for files beside the one that they read, such as C4.5's .names. So an upload is said
# to lie in this folder, which cannot exist, and its name can never lead to a file on disk.
NOWHERE = os.devnull + os.sep

# Texts, and between them the options that they name, each as a `Mention` with its spelling.
Message = list[str | dict[str, Any]]


class Cancelled(BaseException):
    """Unwinds a job that the user has cancelled."""


class Refusal(Exception):
    """Ends a job with a message that was collected earlier."""

    def __init__(self, message: Message | None) -> None:
        self.message = message


class Runner(jobs.Listener):
    """Runs jobs in their callers' threads, in turn. Any thread may watch or cancel them."""

    def __init__(self) -> None:
        self._turn, self._cancelled = threading.Lock(), threading.Event()
        self._title, self._notice = "", ""
        self._fraction: float | None = None

    def run(self, job: Callable[[], _T]) -> _T:
        with self._turn, jobs.listening(self), name_options_as_flags():
            self._cancelled.clear()
            try:
                return job()
            finally:
                self._notice = ""

    def cancel(self) -> None:
        """Stop the running job when it next reports its progress."""
        self._cancelled.set()

    def progress(self) -> dict[str, Any]:
        return {"title": self._title, "fraction": self._fraction, "notice": self._notice}

    def notice(self, message: str) -> None:
        self._notice = message

    @contextmanager
    def task(self, title: str) -> Iterator[jobs.Update]:
        outer = self._title, self._fraction
        self._title = title.replace(NOWHERE, "")
        try:
            self._update(None)
            yield self._update
            self._update(None)
        finally:
            self._title, self._fraction = outer

    def _update(self, fraction: float | None) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        self._fraction = fraction


class Messages:
    """What the library said during some work."""

    def __init__(self) -> None:
        self.warnings: list[Message] = []
        self.refusal: Message | None = None

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Keep the warnings of a block. A refusal ends the block, and is kept too."""
        with record_options() as mentions, record_warnings() as warnings:
            try:
                yield
            except TreeXMLError as error:
                self.refusal = _as_message(str(error), mentions)
            except Refusal as refusal:
                self.refusal = refusal.message
            except MemoryError:
                self.refusal = ["there is not enough memory for this; try fewer rows or columns"]
        self.warnings += (_as_message(text, mentions) for text in dict.fromkeys(warnings))


def _as_message(text: str, mentions: dict[str, Mention]) -> Message:
    text = text.replace(NOWHERE, "")
    if not mentions:
        return [text]
    longest_first = sorted(mentions, key=len, reverse=True)
    parts = re.split(f"({'|'.join(map(re.escape, longest_first))})(?![\\w-])", text)
    return [{"text": p, **mentions[p]._asdict()} if p in mentions else p for p in parts]
