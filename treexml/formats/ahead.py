"""Running a fast reader a few blocks ahead, in threads. PyArrow works without Python's lock."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

from treexml.formats.source import Block
from treexml.runtime import cores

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
