"""Keeping machine code on disk, in one file for each kernel and combination of argument types.

Numba's own cache is not used, because it notices changes to one source file only, and cannot be
consulted without importing the whole compiler and SciPy. Here a file starts with a checksum of all
the code and constants that its kernel can reach. A stale or damaged file counts as absent.
"""

import os
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from treexml.runtime import jobs, machine_code
from treexml.runtime.machine_code import Kernel

_CHECKSUM_BYTES = 4
_LONGEST_WAIT_SECONDS = 120  # For another process's compile. That process may have been suspended.


class Cache:
    """The cached machine code of one kernel, for arguments of certain `types`."""

    def __init__(self, kernel: Kernel, types: Any) -> None:
        self._kernel, self._types = kernel, types
        variant = zlib.crc32(repr((__file__, kernel.__module__, types)).encode())
        name = f"{kernel.__name__}-{variant:08x}.{sys.implementation.cache_tag}.kernel"
        self._paths = [folder / name for folder in _folders()]

    def load(self) -> Kernel | None:
        """Return the machine code, or None if there is none. Only a hit imports LLVM."""
        for path in self._paths:
            with suppress(Exception):  # Whatever is wrong with the file, compiling mends it.
                stored = path.read_bytes()
                if stored[:_CHECKSUM_BYTES] == self._checksum(stored[_CHECKSUM_BYTES:]):
                    return machine_code.load_kernel(stored[_CHECKSUM_BYTES:])
        return None

    def is_writable(self) -> bool:
        """Find out by trying: permissions do not tell on Windows, or on a read-only disk."""
        return self._write("ab", b"")

    def compile(self, arguments: tuple[Any, ...], allocates: Mapping[Kernel, bool]) -> Kernel:
        """Compile the kernel and store it, or wait for another process that is doing so."""

        def compile_once(kernel: Kernel) -> Kernel:
            with self._locked():
                if code := self.load():
                    return code
                code, content = machine_code.compile_kernel(kernel, arguments, allocates)
                self._write("wb", self._checksum(content) + content)
                return code

        # Both LLVM and the lock ignore Ctrl-C, so they get another thread.
        return jobs.map_in_order(compile_once, [self._kernel], in_threads=True)[0]

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Keep other processes out, where the folder allows it.

        The lock is an empty SQLite database. That works on every system, and ends with its process.
        """
        import sqlite3

        with ExitStack() as stack:
            for path in filter(os.path.exists, self._paths):  # `is_writable` has made one.
                with suppress(sqlite3.Error):
                    lock = sqlite3.connect(path.with_suffix(".lock"), timeout=_LONGEST_WAIT_SECONDS)
                    stack.enter_context(closing(lock)).execute("BEGIN EXCLUSIVE")
                    break
            yield

    def _write(self, mode: str, content: bytes) -> bool:
        """Write to the first folder that allows it, and say whether any did."""
        for path in self._paths:
            with suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open(mode) as file:
                    file.write(content)
                return True
        return False

    def _checksum(self, content: bytes) -> bytes:
        """Sum up the file's content and all the code and constants that it was compiled from."""
        checksum = zlib.crc32(content)
        for source in _reachable_code([self._kernel, self._types, machine_code.OPTIONS]):
            checksum = zlib.crc32(source, checksum)
        return checksum.to_bytes(_CHECKSUM_BYTES)


def _folders() -> list[Path]:
    """List the cache folders as Numba would: NUMBA_CACHE_DIR, or the package's and the user's."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "treexml")]
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    home = home or os.path.expanduser("~/.cache")
    return [Path(__file__).with_name("__pycache__"), Path(home, "treexml")]


def _reachable_code(waiting: list[Any]) -> Iterator[bytes]:
    """Yield the bytes of all code, constants and classes that these objects name, in any module."""
    seen: set[Any] = set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, FunctionType | type):
            if item not in seen and item.__module__.startswith("treexml."):
                seen.add(item)
                waiting += _references_of(item)
        elif isinstance(item, tuple):
            waiting += item
        elif isinstance(item, CodeType):
            waiting += (item.co_code, item.co_names, item.co_consts)
        elif isinstance(item, np.ndarray):
            yield item.tobytes()
        elif not isinstance(item, ModuleType):
            yield repr(item).encode()


def _references_of(item: FunctionType | type) -> list[Any]:
    """List a named tuple's fields and methods, or a function's code and the globals it uses."""
    if isinstance(item, type):
        methods = [value for value in vars(item).values() if isinstance(value, FunctionType)]
        return [getattr(item, "_fields", ()), getattr(item, "_field_defaults", {}), *methods]
    codes = [item.__code__]
    names: list[str] = []
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        names += code.co_names
    used = [item.__globals__.get(name) for name in names]
    modules = [m for m in used if isinstance(m, ModuleType) and m.__name__.startswith("treexml.")]
    return [item.__code__, *used, *(vars(m).get(name) for m in modules for name in names)]
