"""How long jobs report on themselves. The library stays silent; the command line listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Update = Callable[[float], None]


class Listener:
    """Hears and ignores everything."""

    def notice(self, message: str) -> None:
        """Something that explains a wait."""

    def task(self, title: str) -> AbstractContextManager[Update]:
        """A job, which passes the fraction that it has done to the function that it is given."""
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
