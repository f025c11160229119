"""Writing a file so that a failure leaves the old one as it was, and no input is ever replaced.

A job that reads and writes runs inside `guarding_inputs`. Whatever opens an input calls
`note_input`, and `open_replacement` calls `note_output`. Whichever of the two comes second raises.

In Python, reading a table and saving its model are separate jobs. So the tables that were read are
also remembered, and only another table may replace one.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import IO, TYPE_CHECKING, Any, BinaryIO

from treexml.errors import TreeXMLError

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

PathLike = str | os.PathLike[str]
_Identity = tuple[int, int]  # The numbers of a file's device, and of the file on it.

_MAX_LINKS = 40  # As many as Linux follows.

_temporary_files: set[str] = set()
_scratch_folders: set["TemporaryDirectory[str]"] = set()
_tables_read: dict[_Identity, str] = {}  # With each one's full path.


def name_of(file: PathLike | IO[Any]) -> str:
    """Return the name that messages use for a path or an open file."""
    if isinstance(file, str | os.PathLike):
        return os.fspath(file)
    return str(getattr(file, "name", "<file>"))


class _Guard:
    """What one job reads and writes. Files are told apart by identity, whatever names they have."""

    def __init__(self) -> None:
        self.inputs: set[_Identity] = set()
        # Each output's path, under its own identity and those of the folders that it is in.
        self.outputs: dict[_Identity, str] = {}

    def check(self, identity: _Identity) -> None:
        if identity in self.inputs and identity in self.outputs:
            raise _input_error(self.outputs[identity], identity)


def _input_error(output: str, identity: _Identity) -> TreeXMLError:
    if _identify(output) == identity:
        problem = "this is also an input, and writing would destroy it"
    else:
        problem = "this is in a folder that is an input, and writing would change that"
    return TreeXMLError(f"{problem}; choose another path", output)


_guard: ContextVar[_Guard | None] = ContextVar("guard", default=None)


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """Refuse, in this block, to write over a file that it reads or into a folder that it reads."""
    token = _guard.set(_guard.get() or _Guard())
    try:
        yield
    finally:
        _guard.reset(token)


def note_input(file: PathLike | IO[Any]) -> None:
    """Say that a file or folder is read. Raise if the job writes to it too."""
    if (guard := _guard.get()) and (identity := _identify(file)):
        guard.inputs.add(identity)
        guard.check(identity)


def note_output(path: str) -> None:
    """Say that a file will be written. Raise if the job reads it, or a folder that it is in."""
    if guard := _guard.get():
        for identity in _identify_with_folders(path):
            guard.outputs[identity] = path
            guard.check(identity)


def remember_table(file: PathLike | IO[Any]) -> None:
    """Say that a file or folder has been read as a table, so that no model will replace it."""
    if identity := _identify(file):
        _tables_read[identity] = os.path.realpath(name_of(file))


def _spare_tables(path: str) -> None:
    for identity in _identify_with_folders(path):
        # The identity of a deleted file may have passed to another.
        if identity in _tables_read and _identify(_tables_read[identity]) == identity:
            raise _input_error(path, identity)


def _identify_with_folders(path: str) -> Iterator[_Identity]:
    """Identify a file, if it exists, and each folder that it is in."""
    place, inner = os.path.realpath(path), None
    while place != inner:
        if identity := _identify(place):
            yield identity
        place, inner = os.path.dirname(place), place


def _identify(file: PathLike | IO[Any]) -> _Identity | None:
    """Return None unless this is a regular file or a folder: a terminal may be read and written."""
    try:
        status = os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())
    except (OSError, ValueError, AttributeError):
        return None
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    # Some network drives give every file the number 0.
    return (status.st_dev, status.st_ino) if is_stored and status.st_ino else None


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
def open_replacement(path: PathLike, is_table: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` when the block ends without an error.

    It gets the old file's owner and permissions. A pipe, a device or a name such as
    ``/dev/stdout`` is written to as it stands.
    """
    note_output(os.fspath(path))
    if not is_table:
        _spare_tables(os.fspath(path))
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
