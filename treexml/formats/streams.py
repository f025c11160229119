"""Wrappers around a stream that belongs to someone else."""

import io
from typing import IO, Any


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
