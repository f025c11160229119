"""Doing the page's jobs one at a time, with progress, cancelling, and messages."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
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


class Runner:
    """Runs jobs in their callers' threads, in turn. Any thread may watch or cancel `job`."""

    def __init__(self) -> None:
        self._turn, self.job = threading.Lock(), Job()

    def run(self, work: Callable[[], _T]) -> _T:
        with self._turn, name_options_as_flags():
            self.job = Job()
            with jobs.listening(self.job):
                return work()


class Job(jobs.Listener):
    """Follows one job. Once it is cancelled, its next report of progress ends it."""

    def __init__(self) -> None:
        self._is_cancelled, self._notice = False, ""
        self._tasks: list[dict[str, Any]] = [{"title": "Working", "fraction": 0}]  # Inmost last.

    def cancel(self) -> None:
        self._is_cancelled = True

    def progress(self) -> dict[str, Any]:
        return self._tasks[-1] | {"notice": self._notice}

    def notice(self, message: str) -> None:
        self._notice = message

    @contextmanager
    def task(self, title: str) -> Iterator[jobs.Update]:
        task: dict[str, Any] = {"title": title.replace(NOWHERE, "")}

        def update(fraction: float) -> None:
            if self._is_cancelled:
                raise Cancelled
            task["fraction"] = fraction

        update(0)
        self._tasks.append(task)
        try:
            yield update
        finally:
            self._tasks = [other for other in self._tasks if other is not task]


def uninterrupted(work: Callable[[], _T]) -> _T:
    """Do work to its end, even if the job is cancelled."""
    with jobs.listening(jobs.Listener()):
        return work()


def abandonable(title: str, work: Callable[[], _T]) -> _T:
    """Do work that changes nothing in another thread, so that cancelling need not wait for it."""
    with jobs.current_listener().task(title) as update:
        ((_, result),) = jobs.as_completed(lambda call: call(), [work], lambda: update(0))
    return result


def interruptible(work: Callable[[], _T]) -> _T:
    """Do work that may change something, so that cancelling also ends its wait for the compiler.

    Unlike `abandonable`, this waits until the work has stopped. If it ends anyway, it counts.
    """
    outcome: Future[_T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

    try:
        abandonable("Working", run)
    except Cancelled:
        if outcome.cancel() or outcome.exception():
            raise
    return outcome.result()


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
            except OSError as error:
                self.refusal = [f"{error.filename or 'treexml'}: {error.strerror}"]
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
