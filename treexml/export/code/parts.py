"""How much code may stand in one function."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")

# A character becomes at most 2 bytes in a Java method, which holds 64 KB.
MOST_CHARACTERS = 24_000
MOST_LEVELS = 24  # Python allows 100 levels of indentation, and a reader far fewer.


def runs(items: Iterable[Item], size: Callable[[Item], int]) -> list[list[Item]]:
    """The items in order, in groups that fit one function. A large item is a group by itself."""
    found: list[list[Item]] = []
    room = 0
    for item in items:
        if not found or size(item) > room:
            found.append([])
            room = MOST_CHARACTERS
        found[-1].append(item)
        room -= size(item)
    return found
