"""How long jobs report on themselves. The library stays silent; the command line listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Update = Callable[[float], None]


class Listener:
    """Receives reports of progress. This base class ignores them."""

    def notice(self, message: str) -> None:
        """Receive a message that explains a wait."""

    def task(self, title: str) -> AbstractContextManager[Update]:
        """Follow a long job, which calls the function that it gets with the fraction done."""
        return nullcontext(lambda fraction: None)


_listener: ContextVar[Listener] = ContextVar("listener")


def current() -> Listener:
    return _listener.get(Listener())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
