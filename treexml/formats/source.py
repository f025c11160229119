"""Opening a data file, and reading it as bytes or as numbered lines of text.

A `Source` hides whether the file is a path, a gzip file or a stream that the caller opened. Its
`TextReader` gives single lines for a header and large blocks for the body, and `read_ahead` parses
such blocks in threads.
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
from treexml.runtime import jobs
from treexml.runtime.files import PathLike, name_of, note_input, remember_table

BLOCK_LENGTH = 2**22  # Characters.
CELLS_PER_BATCH = 2**19  # The batch size for readers that hold cells as Python objects.
_UNPACK_CHUNK_BYTES = 2**20
_GZIP_SIGNATURE = b"\x1f\x8b"
_BEST_COMPRESSION = 1032  # The highest ratio that deflate can reach.
# Most encodings decode any bytes without an error, so advice must say which is for what.
_USUAL_ENCODINGS = (
    "cp1252 for Western European languages, cp1250 for Central European, cp1251 for Cyrillic, gbk"
    " for Chinese, cp932 for Japanese, cp949 for Korean, or utf-16"
)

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
    """An open data file. A reader uses exactly one of `stream`, `text` and `chunks`."""

    def __init__(self, file: PathLike | IO[Any], encoding: str, stack: ExitStack) -> None:
        self.name = name_of(file)
        self.suffix = os.path.splitext(self.name.lower().removesuffix(".gz"))[1]
        self.path: str | None = None  # Set only for an uncompressed file on disk.
        self.was_text = False  # Whether the caller opened it in text mode.
        self._encoding, self._stack, self._size = encoding, stack, 0
        self.stream = self._open() if isinstance(file, str | os.PathLike) else self._borrow(file)
        # For format detection. `stream` still starts at the first byte.
        self.head = self.stream.read(START_BYTES)
        if self.path:
            self.stream.seek(0)
        else:
            self.stream = io.BufferedReader(_RewoundStream(self.head, self.stream))

    def _open(self) -> IO[bytes]:
        stream: IO[bytes] = self._stack.enter_context(open(self.name, "rb"))  # noqa: SIM115
        size = os.path.getsize(self.name) if os.path.isfile(self.name) else 0
        if not self.name.lower().endswith(".gz"):
            self.path = self.name if size else None
            self._size = size
            return stream
        return self._unpack(stream, size)

    def _borrow(self, file: IO[Any]) -> IO[bytes]:
        """Return a binary stream for a file that the caller opened, and will close."""
        if isinstance(file.read(0), str):
            self.was_text, self._encoding = True, "utf-8"
            return io.BytesIO(file.read().encode(errors="surrogatepass"))
        if not self.name.lower().endswith(".gz"):
            return file
        start = file.read(len(_GZIP_SIGNATURE))
        rewound = io.BufferedReader(_RewoundStream(start, file))
        if start != _GZIP_SIGNATURE:  # The caller has unpacked it, as `gzip.open` does.
            return rewound
        packed = rewound.read()
        return self._unpack(io.BytesIO(packed), len(packed))

    def _unpack(self, packed: IO[bytes], size: int) -> IO[bytes]:
        import gzip

        stream = cast(IO[bytes], self._stack.enter_context(gzip.GzipFile(fileobj=packed)))
        if size * _BEST_COMPRESSION > limits.DECOMPRESSED_BYTES.maximum:
            self._size = _unpacked_size(stream, self.name)
        return stream

    def make_seekable(self) -> None:
        """Make `stream` a file on disk, by copying it to a temporary file if necessary."""
        if self.path:
            return
        import shutil
        import tempfile

        copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with translate_read_errors(self.name):
            shutil.copyfileobj(self.stream, copy)
        copy.seek(0)
        self.stream = copy

    @cached_property
    def text(self) -> "TextReader":
        return TextReader(self.name, self._open_text(), self._encoding)

    def chunks(self) -> Iterator[str]:
        """Yield the text in pieces of bounded length, which may end in the middle of a line."""
        decoded, line = self._open_text(), 1
        with translate_read_errors(self.name):
            chunk = decoded.read(BLOCK_LENGTH).removeprefix("\ufeff")
            while chunk:
                _check_decoded(chunk, self._encoding, self.name, line)
                yield chunk
                line += chunk.count("\n")
                chunk = decoded.read(BLOCK_LENGTH)

    def fraction_read(self) -> float:
        return self.stream.tell() / self._size if self._size else 0.0

    def _open_text(self) -> IO[str]:
        try:
            return _BorrowedText(self.stream, self._encoding, errors="treexml-mark")
        except LookupError:
            name = quoted(self._encoding)
            message = f"{name} is not a text encoding; try {_USUAL_ENCODINGS}"
            raise OptionError(message) from None


@contextmanager
def open_source(file: PathLike | IO[Any], encoding: str = "utf-8") -> Iterator[Source]:
    """Open a path, or wrap an open file, as a `Source`. Only what is opened here is closed."""
    note_input(file)
    with ExitStack() as stack:
        with translate_read_errors(name_of(file)):
            source = Source(file, encoding, stack)
        yield source
        remember_table(file)


def _unpacked_size(stream: IO[bytes], name: str) -> int:
    """Measure a gzip stream without keeping its content, so that a refusal costs no memory."""
    size = 0
    while chunk := stream.read(_UNPACK_CHUNK_BYTES):
        size += len(chunk)
        limits.DECOMPRESSED_BYTES.check(size, name, 1)
    stream.seek(0)
    return size


@contextmanager
def translate_read_errors(name: str, line: int | None = None) -> Iterator[None]:
    """Turn an error of the operating system, of decoding or of gzip into a `DataError`."""
    try:
        yield
    except UnicodeError as error:
        message = f"{error}; name the file's encoding with {option('encoding')}"
        raise DataError(message, name, line) from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"cannot read this file: {reason}", name, line) from None


class TextReader:
    """Reads a source's text, first line by line for a header, and then block by block."""

    def __init__(self, name: str, stream: IO[str], encoding: str) -> None:
        self.name = name
        self.line = 0  # The number of the last line taken.
        self._encoding = encoding
        self._stream = stream
        self._buffer = self._read().removeprefix("\ufeff")
        self._position = 0

    def _read(self) -> str:
        """Read the next block up to the end of a line. Return "" at the end of the file."""
        with translate_read_errors(self.name, self.line + 1):
            text = self._stream.read(BLOCK_LENGTH)
            text += self._stream.readline(limits.LINE_LENGTH.maximum + 1)
        last_length = len(text) - text.rfind("\n", 0, -1) - 1 - text.endswith("\n")
        if last_length > limits.LINE_LENGTH.maximum:
            raise limits.LINE_LENGTH.error(self.name, self.line + text.count("\n", 0, -1) + 1)
        return text if not text or text.endswith("\n") else text + "\n"

    def peek(self) -> str:
        """Return the unread text of the current block, without consuming it."""
        return self._buffer[self._position :]

    def lines(self) -> Iterator[str]:
        while True:
            if self._position == len(self._buffer):
                self._buffer, self._position = self._read(), 0
                if not self._buffer:
                    return
            start, self._position = self._position, self._buffer.index("\n", self._position) + 1
            self.line += 1
            yield self._buffer[start : self._position - 1]

    def put_back(self, rest: str) -> None:
        """Replace the last line that was read with `rest`, which will be read next."""
        self._buffer, self._position = f"{rest}\n{self.peek()}", 0
        self.line -= 1

    def blocks(self) -> Iterator[Block]:
        text, self._buffer, self._position = self.peek() or self._read(), "", 0
        while text:
            block = Block(text, self.line + 1, text.count("\n"))
            self.line += block.n_lines
            yield block
            text = self._read()

    def check_decoded(self, text: str, first_line: int) -> None:
        """Raise `DataError` if `text` held bytes that are not valid in the file's encoding."""
        _check_decoded(text, self._encoding, self.name, first_line)


def _check_decoded(text: str, encoding: str, name: str, first_line: int) -> None:
    if not text.isascii() and (found := re.search("[\ud800-\udfff]", text)):
        raise DataError(
            f"this line is not {encoding.upper()} text; name the file's encoding with"
            f" {option('encoding')} ({_USUAL_ENCODINGS}), and check that its letters look right",
            name,
            first_line + text.count("\n", 0, found.start()),
        )


class _RewoundStream(io.RawIOBase):
    """Replays the first bytes of a stream that cannot seek. Closing leaves that stream open."""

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


class _BorrowedText(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the stream open, for whoever opened it to close."""


_T = TypeVar("_T")
_MOST_THREADS = 4


def read_ahead(
    blocks: Iterator[Block], read_fast: Callable[[Block], _T | None], pays_from: int
) -> Iterator[tuple[Block, _T | None]]:
    """Yield each block with the result of `read_fast`, which runs a few blocks ahead in threads.

    A result of None means that the caller must parse the block itself. `read_fast` is not called
    until some block has `pays_from` characters, so a small file never imports PyArrow. Threads help
    because PyArrow releases the GIL.
    """
    for block in blocks:
        if len(block.text) >= pays_from:
            break
        yield block, None
    else:
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[tuple[Block, Future[_T | None]]] = deque()
    n_threads = min(_MOST_THREADS, jobs.core_count())
    with ThreadPoolExecutor(n_threads) as pool:
        for later in chain([block], blocks):
            pending.append((later, pool.submit(read_fast, later)))
            if len(pending) > n_threads:
                block, result = pending.popleft()
                yield block, result.result()
        for block, result in pending:
            yield block, result.result()
