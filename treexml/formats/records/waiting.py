"""Parts that must wait until more of the file has been read."""

from collections.abc import Iterator
from typing import IO, Generic, TypeVar

from treexml.errors import TreeXMLError

_T = TypeVar("_T")


class Waiting(Generic[_T]):
    """A queue that keeps its latest item in memory, and all the others in a temporary file."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._n_filed = 0
        self._latest: list[_T] = []

    def add(self, item: _T) -> None:
        if self._latest:
            import pickle
            import tempfile

            try:
                self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
                pickle.dump(self._latest[0], self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
            except (OSError, pickle.PicklingError, TypeError, AttributeError) as error:
                message = f"cannot keep records in a temporary file ({error})"
                raise TreeXMLError(f"{message}; set TMPDIR, or pass fewer at a time") from None
            self._n_filed += 1
        self._latest = [item]

    def drain(self) -> Iterator[_T]:
        if self._file:
            import pickle

            self._file.seek(0)
            for _ in range(self._n_filed):
                yield pickle.load(self._file)
            self.close()
        while self._latest:
            yield self._latest.pop()

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._n_filed = None, 0
