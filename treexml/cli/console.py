"""The commands' input and output.

Results go to standard output or to the file of ``-o``. Summaries, warnings and progress bars go to
standard error. A path of ``-`` stands for standard input or standard output.
"""

import codecs
import errno
import io
import os
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any, BinaryIO, cast

import click

import treexml
from treexml.errors import OptionError, TreeXMLError, counted, printable
from treexml.runtime import jobs
from treexml.runtime.files import guarding_inputs, note_input, note_output, open_replacement

_SECONDS_BEFORE_A_BAR = 0.5
# The extensions that promise a certain format. An output may have any other, such as ".txt".
_FORMAT_EXTENSIONS = {
    *(".arff", ".csv", ".json", ".jsonl", ".parquet", ".tsv", ".xls", ".xlsx", ".xrff"),
    *(".gz", ".zip", ".docx", ".html", ".jpg", ".pdf", ".png", ".svg"),
    *(".java", ".js", ".pmml", ".py", ".sql", ".xml", ".xsd", ".xsl"),
}
_CLOSED_PIPE_ERRORS = (errno.EPIPE, errno.EINVAL)  # Windows reports EINVAL.


def say(*lines: str) -> None:
    """Print lines to standard error, with control characters escaped."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def warning_printer() -> Callable[..., None]:
    """Return a stand-in for `warnings.showwarning` that prints each text once, and no Python code.

    One command may learn twice, as ``build --cv`` does, and would then repeat its warnings.
    """
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            say(f"Warning: {message}")

    return show


def describe_size(model: "treexml.Model") -> str:
    return f"{counted(model.n_leaves, 'leaf', 'leaves')}, depth {model.depth}"


def source(path: str) -> str | IO[bytes]:
    """Return what the library should read for a path on the command line."""
    return sys.stdin.buffer if path == "-" else path


def load_model(path: str) -> "treexml.Model":
    return treexml.load(source(path))


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse to write one file twice, or to write over anything that this command reads.

    Naming the `inputs` brings the refusal forward. A table's reader adds any others that it opens.
    """
    paths = [path for path in outputs if path and path != "-"]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise TreeXMLError("two outputs would go to this one file; choose another path", paths[-1])
    click.get_current_context().with_resource(guarding_inputs())
    for path in filter(None, inputs):
        note_input(source(path))
    for path in paths:
        note_output(path)


def extension(path: str | None) -> str:
    return os.path.splitext(path or "")[1].lower()


def check_extension(path: str | None, content: str, allowed: Collection[str]) -> None:
    """Refuse an output whose extension promises a format other than the one that it will have.

    `content` says for the message what is written, such as "a model".
    """
    if extension(path) in _FORMAT_EXTENSIONS - set(allowed):
        fitting = " or ".join(allowed) or ".txt"
        message = f"this is {content}, not a {extension(path)} file; end the name in {fitting}"
        raise OptionError(message, path)


class _StandardOutput(io.RawIOBase):
    """Standard output as a binary file, with clear errors if it is closed or full.

    On a terminal it accepts only text, and escapes the control characters in it.
    """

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
            self._write_to_terminal(bytes(remaining))
            return length
        try:
            while remaining:  # Under python -u a write may be partial.
                remaining = remaining[sys.stdout.buffer.write(remaining) :]
            sys.stdout.buffer.flush()
        except OSError as error:
            # As Python exits it flushes the rest, which would fail again and print an error.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if error.errno in _CLOSED_PIPE_ERRORS:
                raise BrokenPipeError from None
            raise TreeXMLError(f"cannot write this: {error.strerror}", self.name) from None
        return length

    def _write_to_terminal(self, content: bytes) -> None:
        try:
            lines = self._decoder.decode(content).split("\n")
        except UnicodeDecodeError:
            raise TreeXMLError("this output is not text; write it to a file with -o") from None
        escaped = ("\t".join(map(printable, line.split("\t"))) for line in lines)
        print("\n".join(escaped), end="", flush=True)


def destination(path: str | None) -> str | BinaryIO:
    """Return what the library should write to for the value of ``-o``."""
    return path if path and path != "-" else cast(BinaryIO, _StandardOutput())


@contextmanager
def open_output(path: str | None) -> Iterator[BinaryIO]:
    """Open standard output, or a file that is replaced only if the block raises no error."""
    place = destination(path)
    with open_replacement(place) if isinstance(place, str) else place as file:
        yield file


def emit(content: str | bytes, path: str | None = None) -> None:
    """Write a result to the file at `path`, or to standard output."""
    with open_output(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def wants_json(as_json: bool, path: str | None) -> bool:
    return as_json or extension(path) == ".json"


def emit_report(report: Any, as_json: bool, path: str | None) -> None:
    """Write a report as its text, or as the JSON of its `to_dict()`."""
    emit(f"{to_json(report.to_dict()) if wants_json(as_json, path) else report}\n", path)


def to_json(value: object) -> str:
    import json

    text = json.dumps(value, ensure_ascii=False, indent=2)
    # A file name that is not UTF-8 holds lone surrogates, which could not be written.
    return text.encode(errors="replace").decode()


class TerminalListener(jobs.Listener):
    """Prints each notice once, and shows a progress bar if standard error is a terminal.

    Only the outermost task gets a bar, and only after it has run for a moment.
    """

    def __init__(self) -> None:
        self._is_busy = False
        self._notices_shown: set[str] = set()

    def notice(self, message: str) -> None:
        if message not in self._notices_shown:
            self._notices_shown.add(message)
            say(message)

    @contextmanager
    def task(self, title: str) -> Iterator[jobs.Update]:
        if self._is_busy or not sys.stderr.isatty():
            yield lambda fraction: None
            return
        bar_is_due = time.monotonic() + _SECONDS_BEFORE_A_BAR
        update_bar = None

        def update(fraction: float) -> None:
            nonlocal update_bar
            if update_bar is None and time.monotonic() > bar_is_due:
                update_bar = stack.enter_context(_progress_bar(title))
            if update_bar:
                update_bar(fraction)

        self._is_busy = True
        try:
            with ExitStack() as stack:
                yield update
        finally:
            self._is_busy = False


@contextmanager
def _progress_bar(title: str) -> Iterator[jobs.Update]:
    from rich.console import Console
    from rich.progress import Progress

    # Rows that stream to the same terminal are printed above the bar.
    redirect = sys.stdout.isatty()
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=redirect) as bar:
        task = bar.add_task(title, total=None)
        yield lambda fraction: bar.update(task, completed=fraction, total=1 if fraction else None)
