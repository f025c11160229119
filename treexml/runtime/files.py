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

_MAX_LINKS = 40  # As many as Linux follows.

_temporary_files: set[str] = set()
_scratch_folders: set["TemporaryDirectory[str]"] = set()


def name_of(file: PathLike | IO[Any]) -> str:
    """Return the name that messages use for a path or an open file."""
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    return str(getattr(file, "name", "<file>"))


def remove_temporary_files() -> None:
    """Remove all temporary files. A signal handler calls this just before the process ends."""
    for temporary in list(_temporary_files):
        with suppress(OSError):
            os.unlink(temporary)
    for folder in list(_scratch_folders):
        folder.cleanup()


@contextmanager
def scratch_folder() -> Iterator[str]:
    """A private folder that is removed when the block ends, or by `remove_temporary_files`."""
    from tempfile import TemporaryDirectory

    folder = TemporaryDirectory(prefix="treexml-", ignore_cleanup_errors=True)
    _scratch_folders.add(folder)
    try:
        yield folder.name
    finally:
        folder.cleanup()
        _scratch_folders.discard(folder)


@contextmanager
def open_replacement(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` when the block ends without an error.

    It gets the old file's owner and permissions. A pipe, a device or a name such as
    ``/dev/stdout`` is written to as it stands.
    """
    try:
        with _open_for_writing(os.fspath(path)) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"cannot write this file: {error.strerror}; choose another path"
        raise TreeXMLError(message, os.fspath(path)) from None


def _open_for_writing(path: str) -> AbstractContextManager[BinaryIO]:
    if (descriptor := _descriptor_named(path)) is not None:
        return open(os.dup(descriptor), "wb")  # Opening it by name would empty it.
    if os.path.exists(path) and not os.path.isfile(path):
        return open(path, "wb")
    return _temporary_file_for(os.path.realpath(path))


def _descriptor_named(path: str) -> int | None:
    """Return the file descriptor that `path` stands for, such as 1 for ``/dev/stdout``."""
    descriptors = os.path.realpath("/dev/fd")
    for _ in range(_MAX_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == descriptors:
            return int(name) if os.path.exists(path) else None
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextmanager
def _temporary_file_for(path: str) -> Iterator[BinaryIO]:
    temporary = os.path.join(os.path.dirname(path), f".treexml-{os.urandom(6).hex()}.tmp")
    _temporary_files.add(temporary)
    try:
        with open(temporary, "xb") as file:
            can_replace = not os.path.exists(path) or _copy_ownership(temporary, path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if can_replace:
            os.replace(temporary, path)
        else:
            import shutil

            shutil.copyfile(temporary, path)  # Not atomic, but the only way to keep the owner.
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
        _temporary_files.discard(temporary)


def _copy_ownership(temporary: str, path: str) -> bool:
    """Give `temporary` the owner and permissions of `path`. Return False if not allowed."""
    open(path, "ab").close()  # Renaming would pass over a read-only file's mode.
    old, new = os.stat(path), os.stat(temporary)
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):  # Never so on Windows.
        try:
            os.chown(temporary, old.st_uid, old.st_gid)
        except OSError:
            os.chmod(temporary, stat.S_IRUSR | stat.S_IWUSR)
            return False
    os.chmod(temporary, stat.S_IMODE(old.st_mode))
    return True
