"""Where output goes: results to standard output or a file, and all else to standard error."""

import codecs
import errno
import io
import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from typing import IO, Any, BinaryIO, cast

from treexml.errors import OptionError, TreeXMLError, printable
from treexml.runtime import progress
from treexml.runtime.files import replacing

_SECONDS_BEFORE_A_BAR = 0.5
_TELLING_EXTENSIONS = {
    *(".arff", ".csv", ".json", ".jsonl", ".parquet", ".tsv", ".xls", ".xlsx", ".xrff"),
    *(".gz", ".zip", ".docx", ".html", ".jpg", ".pdf", ".png", ".svg"),
    *(".java", ".js", ".pmml", ".py", ".sql", ".xml", ".xsd", ".xsl"),
}
_CLOSED_PIPE_ERRORS = (errno.EPIPE, errno.EINVAL)  # Windows gives the second.


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    say(f"Warning: {message}")


def source(path: str) -> str | IO[bytes]:
    return sys.stdin.buffer if path == "-" else path


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse to write over an input, under whatever name, or to write one file twice."""
    paths = [path for path in outputs if path and path != "-"]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise TreeXMLError("two outputs would go to this one file; choose another path", paths[-1])
    for path, given in product(filter(os.path.isfile, paths), filter(None, inputs)):
        with suppress(OSError):
            if os.path.samestat(os.stat(0 if given == "-" else given), os.stat(path)):
                message = "this is also an input, and writing would destroy it; choose another path"
                raise TreeXMLError(message, path)


def extension(path: str | None) -> str:
    return os.path.splitext(path or "")[1].lower()


def check_name(path: str | None, content: str, own_extensions: Collection[str]) -> None:
    """Refuse an output whose name promises another format than that of its `content`."""
    if extension(path) in _TELLING_EXTENSIONS - set(own_extensions):
        fitting = " or ".join(own_extensions) or ".txt"
        message = f"this is {content}, not a {extension(path)} file; end the name in {fitting}"
        raise OptionError(message, path)


class _StandardOutput(io.RawIOBase):
    """On a terminal it takes only text, and spells out what the terminal would act on."""

    name = "standard output"

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")()

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return sys.stdout is not None and sys.stdout.isatty()

    def write(self, content: Any) -> int:
        remaining = memoryview(content).cast("B")
        length = len(remaining)
        if sys.stdout is None:
            raise TreeXMLError("this is closed; open it, or write to a file with -o", self.name)
        if self.isatty():
            self._show(bytes(remaining))
            return length
        try:
            while remaining:  # Under python -u a write may be partial.
                remaining = remaining[sys.stdout.buffer.write(remaining) :]
            sys.stdout.buffer.flush()
        except OSError as error:
            # Python would try once more to flush what is left as it exits, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if error.errno in _CLOSED_PIPE_ERRORS:
                raise BrokenPipeError from None
            raise TreeXMLError(f"cannot write this: {error.strerror}", self.name) from None
        return length

    def _show(self, content: bytes) -> None:
        try:
            lines = self._decoder.decode(content).split("\n")
        except UnicodeDecodeError:
            raise TreeXMLError("this output is not text; write it to a file with -o") from None
        harmless = ("\t".join(map(printable, line.split("\t"))) for line in lines)
        print("\n".join(harmless), end="", flush=True)


def destination(path: str | None) -> str | BinaryIO:
    """Where `treexml.write` should put what ``-o`` asks for."""
    return path if path and path != "-" else cast(BinaryIO, _StandardOutput())


@contextmanager
def output(path: str | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that changes only if the block ends well."""
    place = destination(path)
    with replacing(place) if isinstance(place, str) else place as file:
        yield file


def emit(content: str | bytes, path: str | None) -> None:
    with output(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def wants_json(as_json: bool, path: str | None) -> bool:
    return as_json or extension(path) == ".json"


def emit_report(report: Any, as_json: bool, path: str | None) -> None:
    """Write an object that prints well and has `to_dict`."""
    emit(f"{to_json(report.to_dict()) if wants_json(as_json, path) else report}\n", path)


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
