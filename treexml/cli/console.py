"""Where output goes: results to standard output or a file, and all else to standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

from treexml.errors import TreeXMLError, printable
from treexml.runtime import progress
from treexml.runtime.files import replacing

_SECONDS_BEFORE_A_BAR = 0.5


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def source(path: str) -> str | IO[bytes]:
    return sys.stdin.buffer if path == "-" else path


def check_output(path: str | None, inputs: Iterable[str | None]) -> None:
    """Refuse to write over an input, under whatever name."""
    for given in inputs if path and path != "-" and os.path.isfile(path) else ():
        with suppress(OSError):
            if given and os.path.samestat(
                os.stat(0 if given == "-" else given), os.stat(str(path))
            ):
                message = "this is also an input, and writing would destroy it; choose another path"
                raise TreeXMLError(message, path)


@contextmanager
def output(path: str | None) -> Iterator[Callable[[bytes], object]]:
    """A function that writes to `path`, which changes only if the block ends well."""
    if path and path != "-":
        with replacing(path) as file:
            yield file.write
    elif sys.stdout.isatty():
        yield lambda content: print(_harmless(content.decode()), end="", flush=True)
    else:
        yield _write_all


def _write_all(content: bytes) -> None:
    remaining = memoryview(content)
    while remaining:  # Under python -u a write may be partial.
        remaining = remaining[sys.stdout.buffer.write(remaining) :]


def _harmless(text: str) -> str:
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))


def emit(content: str | bytes, path: str | None) -> None:
    with output(path) as write:
        write(content.encode() if isinstance(content, str) else content)


def emit_report(report: Any, as_json: bool, path: str | None) -> None:
    """Write an object that prints well and has `to_dict`."""
    emit(f"{to_json(report.to_dict()) if as_json else report}\n", path)


def to_json(value: object) -> str:
    import json

    return json.dumps(value, ensure_ascii=False, indent=2).encode(errors="replace").decode()


class TerminalListener(progress.Listener):
    """Shows a bar for the outermost job, once that has run a while, and only on a terminal."""

    def __init__(self) -> None:
        self._is_busy = False
        self._said: set[str] = set()

    def notice(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message)

    @contextmanager
    def task(self, title: str) -> Iterator[progress.Update]:
        if self._is_busy or not sys.stderr.isatty():
            yield lambda fraction: None
            return
        due, show = time.monotonic() + _SECONDS_BEFORE_A_BAR, None

        def update(fraction: float) -> None:
            nonlocal show
            if show is None and time.monotonic() > due:
                show = stack.enter_context(_bar(title))
            if show:
                show(fraction)

        self._is_busy = True
        try:
            with ExitStack() as stack:
                yield update
        finally:
            self._is_busy = False


@contextmanager
def _bar(title: str) -> Iterator[progress.Update]:
    from rich.console import Console
    from rich.progress import Progress

    # Rows that stream to the same terminal are printed above the bar.
    redirect = sys.stdout.isatty()
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=redirect) as bar:
        task = bar.add_task(title, total=None)
        yield lambda fraction: bar.update(task, completed=fraction, total=1 if fraction else None)
