"""Opening a data file, and taking its text in whole lines with their numbers."""

import codecs
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import IO, Any, NamedTuple, cast

from treexml import limits
from treexml.errors import DataError, OptionError, quoted
from treexml.runtime.files import PathLike, name_of

BLOCK_LENGTH = 2**22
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
    """An open file, path or stream."""

    def __init__(self, name: str, stream: IO[Any], size: int = 0, encoding: str = "utf-8") -> None:
        self._encoding = encoding
        self.name = name
        self.stream = stream
        self._size = size
        self.suffix = os.path.splitext(name.lower().removesuffix(".gz"))[1]

    @cached_property
    def text(self) -> "Text":
        """Its text. A reader takes either this or `stream`."""
        return Text(self, self._encoding)

    def fraction_read(self) -> float:
        return self.stream.tell() / self._size if self._size else 0.0


@contextmanager
def opened(file: PathLike | IO[Any], encoding: str = "utf-8") -> Iterator[Source]:
    is_path = isinstance(file, str | os.PathLike)
    name = name_of(file)
    with ExitStack() as stack:
        with reading(name):
            stream = stack.enter_context(open(name, "rb")) if is_path else cast(IO[Any], file)
            size = os.path.getsize(name) if is_path and os.path.isfile(name) else 0
            if is_path and name.lower().endswith(".gz"):
                import gzip

                stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
                size = _measure(stream, name) if _may_pass_limit(size) else 0
        yield Source(name, stream, size, encoding)


def _may_pass_limit(compressed: int) -> bool:
    return compressed * _BEST_COMPRESSION > limits.DECOMPRESSED_BYTES.most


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
        raise DataError(f"{error}; name the file's encoding with --encoding", name, line) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"cannot read this file: {reason}", name, line) from None


class Text:
    """The text of a source, to be taken line by line at first and then block by block."""

    def __init__(self, source: Source, encoding: str) -> None:
        self.name = source.name
        self.line = 0  # The number of the last line taken.
        self._encoding = encoding
        self._stream = _decoding(source, encoding)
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
        if not text.isascii() and (found := re.search("[\ud800-\udfff]", text)):
            raise DataError(
                f"this line is not {self._encoding.upper()} text; name the file's encoding with"
                " --encoding (such as gbk, latin-1 or utf-16)",
                self.name,
                first_line + text.count("\n", 0, found.start()),
            )


class _Borrowed(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the stream open: it may be the caller's."""


def _decoding(source: Source, encoding: str) -> IO[str]:
    with reading(source.name):
        if isinstance(source.stream.read(0), str):
            return io.StringIO(source.stream.read(), newline=None)
    try:
        return _Borrowed(source.stream, encoding, errors="treexml-mark")
    except LookupError:
        message = f"{quoted(encoding)} is not a text encoding; try utf-8, gbk, latin-1 or utf-16"
        raise OptionError(message) from None
