"""Compiling kernels with Numba, and keeping the result on disk.

Numba's own cache notices changes to one source file only, can be asked nothing without importing
Numba, and first imports the whole compiler, and SciPy. So this module stores what Numba's cache
would, in one file for each variant of a kernel. A file that cannot be used counts as absent.
"""

import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from treexml.runtime import cores

Kernel = Callable[..., Any]

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_CHECKSUM_BYTES = 4
_registered: set[Kernel | str] = set()
_in_use: list[Any] = []  # Machine code lives as long as its compile result.


def load(kernel: Kernel, types: Any) -> Kernel | None:
    """The cached machine code, if there is any. If not, Numba is not imported."""
    for path in _paths(kernel, types):
        with suppress(Exception):  # Whatever is wrong with the file, compiling mends it.
            stored = path.read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(content, kernel, types):
                return _revived(content)
    return None


def build(
    kernel: Kernel, types: Any, arguments: tuple[Any, ...], allocates: Mapping[Kernel, bool]
) -> Kernel:
    """Compile a kernel for `arguments`, and cache it in the first folder that can be written.

    `allocates` holds every kernel that it may call. The work is done in another thread, since LLVM
    would keep this one from taking signals.
    """
    (result,) = cores.mapped(lambda _: _compiled(kernel, arguments, allocates), [0], True)
    from numba.core.serialize import dumps

    content = pickle.dumps((_platform(), dumps(result._reduce())))
    for path in _paths(kernel, types):
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_checksum(content, kernel, types) + content)
            break
    return _entry_point(result)


def _compiled(kernel: Kernel, arguments: tuple[Any, ...], allocates: Mapping[Kernel, bool]) -> Any:
    import numba

    for helper in list(allocates):
        _register(helper, {**_OPTIONS, "_nrt": allocates[helper], "forceinline": not allocates[helper]})
    signature = tuple(map(numba.typeof, arguments))
    dispatcher = numba.njit(kernel, nogil=True, **_OPTIONS)
    dispatcher.compile(signature)
    return dispatcher.overloads[signature]


def _register(helper: Kernel, options: dict[str, Any]) -> None:
    """Let compiled code call a function, or a method of that name on any named tuple."""
    from numba import types
    from numba.extending import overload_method, register_jitable

    name, is_method = helper.__name__, "." in helper.__qualname__
    key = name if is_method else helper
    if key in _registered:
        return
    _registered.add(key)
    if not is_method:
        register_jitable(**options)(helper)
        return

    @wraps(helper)
    def method(receiver: Any, *arguments: Any) -> Any:
        return getattr(receiver.instance_class, name, None)

    overload_method(types.BaseNamedTuple, name, jit_options=options, strict=False)(method)


def _revived(content: bytes) -> Kernel:
    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.registry import cpu_target
    from numba.core.runtime import rtsys

    platform, payload = pickle.loads(content)
    if platform != _platform():
        raise ValueError("compiled by another Numba, or for another processor")
    with global_compiler_lock:
        rtsys.initialize(cpu_target.target_context)
        result = CompileResult._rebuild(cpu_target.target_context, *pickle.loads(payload))
    return _entry_point(result)


def _entry_point(result: Any) -> Kernel:
    _in_use.append(result)
    entry_point: Kernel = result.entry_point
    return entry_point


def _platform() -> tuple[Any, ...]:
    import numba
    from numba.core.registry import cpu_target

    return numba.__version__, np.__version__, cpu_target.target_context.codegen().magic_tuple()


def _paths(kernel: Kernel, types: Any) -> Iterator[Path]:
    """Where Numba would cache: in its own variable's folder, or the package, or the user's home."""
    variant = zlib.crc32(repr((__file__, kernel.__module__, types)).encode())
    name = f"{kernel.__name__}-{variant:08x}.{sys.implementation.cache_tag}.kernel"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "treexml", name)
        return
    yield Path(__file__).with_name("__pycache__") / name
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    yield Path(home or os.path.expanduser("~/.cache"), "treexml", name)


def _checksum(content: bytes, kernel: Kernel, types: Any) -> bytes:
    """It fails if the file is damaged, or if any code or constant that went into it has changed."""
    checksum = zlib.crc32(content)
    for ingredient in _ingredients([kernel, types, _OPTIONS]):
        checksum = zlib.crc32(ingredient, checksum)
    return checksum.to_bytes(_CHECKSUM_BYTES)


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
