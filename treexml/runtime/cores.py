"""Sharing work among the processor's cores. No result depends on their number."""

import os
from collections.abc import Callable, Iterable
from typing import TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")
_MOST = 8  # Each thread holds memory, and the top of a tree gives work to few.


def count() -> int:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(_MOST, len(allowed) or os.cpu_count() or 1)


def mapped(function: Callable[[_T], _R], items: Iterable[_T], in_threads: bool) -> list[_R]:
    if not in_threads:
        return list(map(function, items))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(count()) as pool:
        return list(pool.map(function, items))
