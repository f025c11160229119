"""Sharing work among the processor's cores. No result depends on their number.

The threads are daemons, and the caller never waits for one that it no longer needs. So Ctrl-C ends
a command at once, whatever a thread is doing.
"""

import os
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from contextvars import ContextVar, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")
_MOST = 8  # Each thread holds memory, and the top of a tree gives work to few.
_TICK_SECONDS = 0.1

# In one of these threads: set when whoever started it has stopped waiting.
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


class _Abandoned(BaseException):
    """Unwinds a thread whose result nobody wants."""


def count() -> int:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(_MOST, len(allowed) or os.cpu_count() or 1)


def as_completed(
    function: Callable[[_T], _R], items: list[_T], tick: Callable[[], None] = lambda: None
) -> Generator[tuple[_T, _R], None, None]:
    """Call `function` on each item in threads, and give the item and its result as each ends.

    This empties `items` from the end, and the caller may add to it meanwhile. `tick` is called
    several times a second.
    """
    ended: SimpleQueue[tuple[_T, Any, BaseException | None]] = SimpleQueue()
    own, callers = threading.Event(), _abandoned.get()

    def work(item: _T) -> None:
        _abandoned.set(own)
        try:
            ended.put((item, function(item), None))
        except BaseException as error:
            ended.put((item, None, error))

    n_running, most = 0, count()
    try:
        while items or n_running:
            if callers and callers.is_set():
                raise _Abandoned
            while items and n_running < most:
                target = partial(copy_context().run, work, items.pop())
                threading.Thread(target=target, daemon=True).start()
                n_running += 1
            tick()
            try:
                item, result, error = ended.get(timeout=_TICK_SECONDS)
            except Empty:
                continue
            if error:
                raise error
            n_running -= 1
            yield item, result
    finally:
        own.set()


def mapped(function: Callable[[_T], _R], items: Iterable[_T], in_threads: bool) -> list[_R]:
    """As `map`, with the results in the order of the items."""
    if not in_threads:
        return list(map(function, items))
    numbered = list(enumerate(items))[::-1]
    with closing(as_completed(lambda pair: function(pair[1]), numbered)) as ended:
        results = {number: result for (number, _), result in ended}
    return [results[number] for number in range(len(results))]
