"""Long jobs: sharing their work among the processor's cores, and reporting their progress.

No result depends on the number of cores. The threads are daemons, and the caller never waits for
one that it no longer needs, so Ctrl-C ends a command at once, whatever a thread is doing.

The library prints nothing. It reports progress to a `Listener`, which the command line supplies.
"""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")
_MAX_THREADS = 8  # Each thread holds memory, and the top of a tree gives work to few.
_TICK_SECONDS = 0.1
# For a process of our own. A large tree is many small objects with no reference cycles. At the
# default thresholds, the garbage collector spends a third of the run looking for cycles among them.
GARBAGE_THRESHOLDS = (100_000, 20, 20)

# Inside a worker thread, an event that is set once its caller has stopped waiting for it.
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


class _Abandoned(BaseException):
    """Unwinds a thread whose result nobody wants."""


def core_count() -> int:
    """Return the number of threads to use: the cores that this process may run on."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(_MAX_THREADS, len(allowed) or os.cpu_count() or 1)


def as_completed(
    function: Callable[[_T], _R], items: list[_T], tick: Callable[[], None] = lambda: None
) -> Generator[tuple[_T, _R], None, None]:
    """Call `function` on each item in threads, and yield the item and its result as each ends.

    This empties `items` from the end, and the caller may add to it meanwhile. `tick` is called
    several times a second.
    """
    ended: SimpleQueue[tuple[_T, Any, BaseException | None]] = SimpleQueue()
    abandoned, caller_abandoned = threading.Event(), _abandoned.get()

    def work(item: _T) -> None:
        _abandoned.set(abandoned)
        try:
            ended.put((item, function(item), None))
        except BaseException as error:
            ended.put((item, None, error))

    n_running, n_threads = 0, core_count()
    try:
        while items or n_running:
            if caller_abandoned and caller_abandoned.is_set():
                raise _Abandoned
            while items and n_running < n_threads:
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
        abandoned.set()


def map_in_order(function: Callable[[_T], _R], items: Iterable[_T], in_threads: bool) -> list[_R]:
    """Call `function` on each item, in threads or not, and return the results in order."""
    if not in_threads:
        return list(map(function, items))
    numbered = list(enumerate(items))[::-1]
    with closing(as_completed(lambda pair: function(pair[1]), numbered)) as ended:
        results = {number: result for (number, _), result in ended}
    return [results[number] for number in range(len(results))]


Update = Callable[[float], None]


class Listener:
    """Receives reports of progress. This base class ignores them."""

    def notice(self, message: str) -> None:
        """Receive a message that explains a wait."""

    def task(self, title: str) -> AbstractContextManager[Update]:
        """Follow a long job, which calls the function that it gets with the fraction done."""
        return nullcontext(lambda fraction: None)


_listener: ContextVar[Listener] = ContextVar("listener")


def current_listener() -> Listener:
    return _listener.get(Listener())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
