"""Writing a file so that a failure leaves the old one as it was."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, BinaryIO

from treexml.errors import TreeXMLError

PathLike = str | os.PathLike[str]

_drafts: set[str] = set()


def name_of(file: PathLike | IO[Any]) -> str:
    """What messages call a path or an open file."""
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    return str(getattr(file, "name", "<file>"))


def discard_drafts() -> None:
    """Remove what is half written, for a process that is about to end at once."""
    for draft in list(_drafts):
        with suppress(OSError):
            os.unlink(draft)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` when the block ends without an error."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:  # A pipe or a device must not be renamed over.
                yield device
        else:
            with _draft_of(os.path.realpath(path)) as draft:
                yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"cannot write this file: {error.strerror}; choose another path"
        raise TreeXMLError(message, os.fspath(path)) from None


@contextmanager
def _draft_of(path: str) -> Iterator[BinaryIO]:
    draft = os.path.join(os.path.dirname(path), f".treexml-{os.urandom(6).hex()}.tmp")
    _drafts.add(draft)
    try:
        with open(draft, "xb") as file:
            if os.path.exists(path):
                open(path, "ab").close()  # Renaming would pass over a read-only file's mode.
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        _drafts.discard(draft)
