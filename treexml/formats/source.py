"""Opening a data file, and taking its bytes, or its text in whole lines with their numbers.

Wrappers around a stream that belongs to someone else.

Running a fast reader a few blocks ahead, in threads. PyArrow works without Python's lock.
"""

import codecs
import io
import os
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain
from typing import IO, Any, NamedTuple, TypeVar, cast

from treexml import limits
from treexml.errors import DataError, OptionError, option, quoted
from treexml.formats.foreign import START_BYTES
from treexml.runtime import cores
from treexml.runtime.files import PathLike, name_of


class Rejoined(io.RawIOBase):
    """A stream whose first bytes have been taken, as if they had not. Closing leaves it open."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest, self._position = io.BytesIO(head), rest, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        content = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)


class BorrowedText(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the stream open, for whoever opened it to close."""


BLOCK_LENGTH = 2**22
CELLS_PER_PART = 2**19  # For readers that hold each cell as a Python object.
_BEST_COMPRESSION = 1032  # The highest ratio that deflate can reach.

# Bytes that do not decode become this mark, so that a reader can pass over them in a comment
# and name their line elsewhere.
_UNDECODED = "\udcff"
codecs.register_error("treexml-mark", lambda e: (_UNDECODED, cast(UnicodeDecodeError, e).end))


class Block(NamedTuple):
    """Whole lines, each ended by a line feed."""

    text: str
    first_line: int
    n_lines: int


class Source:
    """An open file, path or stream. A reader takes one of `stream`, `text` and `chunks`."""

    def __init__(self, file: PathLike | IO[Any], encoding: str, stack: ExitStack) -> None:
        self.name = name_of(file)
        self.suffix = os.path.splitext(self.name.lower().removesuffix(".gz"))[1]
        self.path: str | None = None  # Only for a file on disk that is not compressed.
        self.was_text = False  # Whether the caller opened it in text mode.
        self._encoding, self._stack, self._size = encoding, stack, 0
        self.stream = self._open() if isinstance(file, str | os.PathLike) else self._borrow(file)
        self.head = self.stream.read(START_BYTES)  # The first bytes, which `stream` gives again.
        if self.path:
            self.stream.seek(0)
        else:
            self.stream = io.BufferedReader(Rejoined(self.head, self.stream))

    def _open(self) -> IO[bytes]:
        stream: IO[bytes] = self._stack.enter_context(open(self.name, "rb"))  # noqa: SIM115
        size = os.path.getsize(self.name) if os.path.isfile(self.name) else 0
        if not self.name.lower().endswith(".gz"):
            self.path, self._size = self.name if size else None, size
            return stream

        import gzip

        stream = cast(IO[bytes], self._stack.enter_context(gzip.GzipFile(fileobj=stream)))
        if size * _BEST_COMPRESSION > limits.DECOMPRESSED_BYTES.most:
            self._size = _measure(stream, self.name)
        return stream

    def _borrow(self, file: IO[Any]) -> IO[bytes]:
        if not isinstance(file.read(0), str):
            return file
        self.was_text, self._encoding = True, "utf-8"
        return io.BytesIO(file.read().encode(errors="surrogatepass"))

    def make_seekable(self) -> None:
        """Have `stream` be a file on disk, if need be a temporary copy."""
        if self.path:
            return
        import shutil
        import tempfile

        copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with reading(self.name):
            shutil.copyfileobj(self.stream, copy)
        copy.seek(0)
        self.stream = copy

    @cached_property
    def text(self) -> "Text":
        return Text(self.name, self._decoded(), self._encoding)

    def chunks(self) -> Iterator[str]:
        """Its text in pieces, however long its lines are."""
        decoded, line = self._decoded(), 1
        with reading(self.name):
            chunk = decoded.read(BLOCK_LENGTH).removeprefix("\ufeff")
            while chunk:
                _check_decoded(chunk, self._encoding, self.name, line)
                yield chunk
                line += chunk.count("\n")
                chunk = decoded.read(BLOCK_LENGTH)

    def fraction_read(self) -> float:
        return self.stream.tell() / self._size if self._size else 0.0

    def _decoded(self) -> IO[str]:
        try:
            return BorrowedText(self.stream, self._encoding, errors="treexml-mark")
        except LookupError:
            name = quoted(self._encoding)
            message = f"{name} is not a text encoding; try utf-8, gbk, latin-1 or utf-16"
            raise OptionError(message) from None


@contextmanager
def opened(file: PathLike | IO[Any], encoding: str = "utf-8") -> Iterator[Source]:
    with ExitStack() as stack:
        with reading(name_of(file)):
            source = Source(file, encoding, stack)
        yield source


def _measure(stream: IO[bytes], name: str) -> int:
    """Unpack once without keeping anything, so that a refusal costs no memory."""
    size = 0
    while chunk := stream.read(2**20):
        size += len(chunk)
        limits.DECOMPRESSED_BYTES.check(size, name, 1)
    stream.seek(0)
    return size


@contextmanager
def reading(name: str, line: int | None = None) -> Iterator[None]:
    """Turn what the system says about a file into our error."""
    try:
        yield
    except UnicodeError as error:
        message = f"{error}; name the file's encoding with {option('encoding')}"
        raise DataError(message, name, line) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"cannot read this file: {reason}", name, line) from None


class Text:
    """The text of a source, to be taken line by line at first and then block by block."""

    def __init__(self, name: str, stream: IO[str], encoding: str) -> None:
        self.name = name
        self.line = 0  # The number of the last line taken.
        self._encoding = encoding
        self._stream = stream
        self._held = self._read().removeprefix("\ufeff")
        self._position = 0

    def _read(self) -> str:
        with reading(self.name, self.line + 1):
            text = self._stream.read(BLOCK_LENGTH)
            text += self._stream.readline(limits.LINE_LENGTH.most + 1)
        last_length = len(text) - text.rfind("\n", 0, -1) - 1 - text.endswith("\n")
        if last_length > limits.LINE_LENGTH.most:
            raise limits.LINE_LENGTH.error(self.name, self.line + text.count("\n", 0, -1) + 1)
        return text if not text or text.endswith("\n") else text + "\n"

    def peek(self) -> str:
        """The next block, without taking it."""
        return self._held[self._position :]

    def lines(self) -> Iterator[str]:
        while True:
            if self._position == len(self._held):
                self._held, self._position = self._read(), 0
                if not self._held:
                    return
            start, self._position = self._position, self._held.index("\n", self._position) + 1
            self.line += 1
            yield self._held[start : self._position - 1]

    def put_back(self, rest: str) -> None:
        """Have `rest` read again in place of the last line taken."""
        self._held, self._position = f"{rest}\n{self.peek()}", 0
        self.line -= 1

    def blocks(self) -> Iterator[Block]:
        text, self._held, self._position = self.peek() or self._read(), "", 0
        while text:
            block = Block(text, self.line + 1, text.count("\n"))
            self.line += block.n_lines
            yield block
            text = self._read()

    def check_decoded(self, text: str, first_line: int) -> None:
        _check_decoded(text, self._encoding, self.name, first_line)


def _check_decoded(text: str, encoding: str, name: str, first_line: int) -> None:
    if not text.isascii() and (found := re.search("[\ud800-\udfff]", text)):
        raise DataError(
            f"this line is not {encoding.upper()} text; name the file's encoding with"
            f" {option('encoding')} (such as gbk, latin-1 or utf-16)",
            name,
            first_line + text.count("\n", 0, found.start()),
        )


_T = TypeVar("_T")
_MOST_THREADS = 4


def read_ahead(
    blocks: Iterator[Block], read_fast: Callable[[Block], _T | None], pays_from: int
) -> Iterator[tuple[Block, _T | None]]:
    """Each block, with what `read_fast` made of it, or None if that is left to the caller.

    `read_fast` is not called at all until some block has `pays_from` characters.
    """
    for block in blocks:
        if len(block.text) >= pays_from:
            break
        yield block, None
    else:
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    ahead: deque[tuple[Block, Future[_T | None]]] = deque()
    n_threads = min(_MOST_THREADS, cores.count())
    with ThreadPoolExecutor(n_threads) as pool:
        for later in chain([block], blocks):
            ahead.append((later, pool.submit(read_fast, later)))
            if len(ahead) > n_threads:
                block, result = ahead.popleft()
                yield block, result.result()
        for block, result in ahead:
            yield block, result.result()
