"""Writing a file so that a failure leaves the old one as it was."""

import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, BinaryIO

from treexml.errors import TreeXMLError

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

PathLike = str | os.PathLike[str]

_MOST_LINKS = 40  # As many as Linux follows.

_drafts: set[str] = set()
_scratch_folders: set["TemporaryDirectory[str]"] = set()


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
    for folder in list(_scratch_folders):
        folder.cleanup()


@contextmanager
def scratch_folder() -> Iterator[str]:
    """A private folder that is removed when the block ends, or by `discard_drafts`."""
    from tempfile import TemporaryDirectory

    folder = TemporaryDirectory(prefix="treexml-", ignore_cleanup_errors=True)
    _scratch_folders.add(folder)
    try:
        yield folder.name
    finally:
        folder.cleanup()
        _scratch_folders.discard(folder)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` when the block ends without an error.

    It gets the old file's owner and permissions. A pipe, a device or a name such as
    ``/dev/stdout`` is written to as it stands.
    """
    try:
        with _opened(os.fspath(path)) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"cannot write this file: {error.strerror}; choose another path"
        raise TreeXMLError(message, os.fspath(path)) from None


def _opened(path: str) -> AbstractContextManager[BinaryIO]:
    if (descriptor := _descriptor_named(path)) is not None:
        return open(os.dup(descriptor), "wb")  # Opening it by name would empty it.
    if os.path.exists(path) and not os.path.isfile(path):
        return open(path, "wb")
    return _draft_of(os.path.realpath(path))


def _descriptor_named(path: str) -> int | None:
    """Which of this process's open files `path` stands for: 1 for ``/dev/stdout``."""
    descriptors = os.path.realpath("/dev/fd")
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == descriptors:
            return int(name) if os.path.exists(path) else None
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextmanager
def _draft_of(path: str) -> Iterator[BinaryIO]:
    draft = os.path.join(os.path.dirname(path), f".treexml-{os.urandom(6).hex()}.tmp")
    _drafts.add(draft)
    try:
        with open(draft, "xb") as file:
            can_replace = not os.path.exists(path) or _take_after(draft, path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if can_replace:
            os.replace(draft, path)
        else:
            import shutil

            shutil.copyfile(draft, path)  # Not atomic, but the only way to keep the owner.
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        _drafts.discard(draft)


def _take_after(draft: str, path: str) -> bool:
    """Give `draft` the owner and permissions of `path`. False if we may not give it away."""
    open(path, "ab").close()  # Renaming would pass over a read-only file's mode.
    old, new = os.stat(path), os.stat(draft)
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):  # Never so on Windows.
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            os.chmod(draft, stat.S_IRUSR | stat.S_IWUSR)
            return False
    os.chmod(draft, stat.S_IMODE(old.st_mode))
    return True
