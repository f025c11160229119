"""Keeping machine code on disk, in one file for each variant of a kernel.

Numba's own cache notices changes to one source file only, can be asked nothing without importing
Numba, and first imports the whole compiler, and SciPy. A file that cannot be used counts as absent.
"""

import os
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from treexml.runtime import cores, machine_code
from treexml.runtime.machine_code import Kernel

_CHECKSUM_BYTES = 4


class Cache:
    """The cache of a kernel for arguments of certain `types`.

    `missed_seconds` is how long earlier processes ran it in plain Python for want of machine code.
    """

    def __init__(self, kernel: Kernel, types: Any) -> None:
        self._kernel, self._types = kernel, types
        variant = zlib.crc32(repr((__file__, kernel.__module__, types)).encode())
        name = f"{kernel.__name__}-{variant:08x}.{sys.implementation.cache_tag}.kernel"
        self._paths = [folder / name for folder in _folders()]
        self.missed_seconds = 0.0
        for path in self._paths:
            with suppress(OSError, ValueError):
                self.missed_seconds += sum(map(float, _log_of(path).read_bytes().split()))

    def load(self) -> Kernel | None:
        """The machine code, if there is any. If not, Numba is not imported."""
        for path in self._paths:
            with suppress(Exception):  # Whatever is wrong with the file, compiling mends it.
                stored = path.read_bytes()
                if stored[:_CHECKSUM_BYTES] == self._checksum(stored[_CHECKSUM_BYTES:]):
                    return machine_code.revived(stored[_CHECKSUM_BYTES:])
        return None

    def build(self, arguments: tuple[Any, ...], allocates: Mapping[Kernel, bool]) -> Kernel:
        """Compile, and store. That is done in another thread, since LLVM takes no signals."""
        ((code, content),) = cores.mapped(
            lambda kernel: machine_code.compiled(kernel, arguments, allocates),
            [self._kernel],
            in_threads=True,
        )
        for path in self._paths:
            with suppress(OSError):
                _log_of(path).unlink()
        _write_to_first(self._paths, "wb", self._checksum(content) + content)
        return code

    def note_missed(self, seconds: float) -> None:
        _write_to_first(list(map(_log_of, self._paths)), "ab", f"{seconds:.4f}\n".encode())

    def _checksum(self, content: bytes) -> bytes:
        """It fails if the file is damaged, or any code or constant in it has changed."""
        checksum = zlib.crc32(content)
        for ingredient in _ingredients([self._kernel, self._types, machine_code.OPTIONS]):
            checksum = zlib.crc32(ingredient, checksum)
        return checksum.to_bytes(_CHECKSUM_BYTES)


def _folders() -> list[Path]:
    """As Numba does: the folder that its variable names, or the package's and then the user's."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "treexml")]
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    home = home or os.path.expanduser("~/.cache")
    return [Path(__file__).with_name("__pycache__"), Path(home, "treexml")]


def _log_of(path: Path) -> Path:
    return path.with_suffix(".missed")


def _write_to_first(paths: list[Path], mode: str, content: bytes) -> None:
    """If none can be written, the next process does without."""
    for path in paths:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode) as file:
                file.write(content)
            return


def _ingredients(waiting: list[Any]) -> Iterator[bytes]:
    """All that can be reached from these by name, in any module: code, constants and classes."""
    seen: set[Any] = set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, FunctionType | type):
            if item not in seen and item.__module__.startswith("treexml."):
                seen.add(item)
                waiting += _parts_of(item)
        elif isinstance(item, tuple):
            waiting += item
        elif isinstance(item, CodeType):
            waiting += (item.co_code, item.co_names, item.co_consts)
        elif isinstance(item, np.ndarray):
            yield item.tobytes()
        elif not isinstance(item, ModuleType):
            yield repr(item).encode()


def _parts_of(item: FunctionType | type) -> list[Any]:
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
