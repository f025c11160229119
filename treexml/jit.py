"""Running loops over arrays as plain Python when the job is small, and compiled when it is not.

A kernel is an ordinary function in the subset of Python that Numba takes. Importing Numba costs
more than a small job does, so nothing is registered with it until a large job turns up.
"""

import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from treexml import progress

_F = TypeVar("_F", bound=Callable[..., Any])
_R = TypeVar("_R")

# A long kernel keeps a meter: the steps that it has taken, the most that it may take before it
# gives up, and the fraction of its job that is done.
Meter = NDArray[np.float64]
STEPS, BUDGET, DONE = range(3)
PLAIN_STEPS = 300_000  # Plain Python takes these in about the time that Numba takes to load.

_unregistered: list[tuple[Callable[..., Any], bool]] = []
_modules: set[str] = set()
# By kernel and argument types:
_loaded: dict[tuple[Any, ...], Callable[..., Any]] = {}
_plain_steps_taken: dict[tuple[Any, ...], float] = {}
_lock = threading.Lock()


def kernel(function: _F, allocates: bool = True) -> _F:
    """Mark a function that compiled code may call."""
    _unregistered.append((function, allocates))
    _modules.add(function.__module__)
    return function


def inner_kernel(function: _F) -> _F:
    """Mark a kernel that neither makes nor returns arrays, so needs no reference counting."""
    return kernel(function, allocates=False)


def run(title: str, steps: float, function: Callable[..., _R], *arguments: Any) -> _R:
    """Call a kernel with `arguments` and a meter. It should take about `steps` steps.

    If plain Python runs past its budget, the job starts again compiled.
    """
    mode = os.environ.get("TREEXML_COMPILE", "auto")
    if mode == "never":
        return function(*arguments, np.array([0, np.inf, 0.0]))
    job = (function, *map(type, arguments))
    taken = _plain_steps_taken.get(job, 0)
    # Many small jobs, such as the folds of a cross-validation, add up to a large one.
    is_small = job not in _loaded and steps <= PLAIN_STEPS and taken <= 10 * PLAIN_STEPS
    if is_small and mode != "always":
        originals = [(array, array.copy()) for array in _writable_arrays(arguments)]
        meter = np.array([0, 2 * PLAIN_STEPS, 0.0])
        result = function(*arguments, meter)
        _plain_steps_taken[job] = taken + meter[STEPS]
        if meter[STEPS] <= meter[BUDGET]:
            return result
        for array, original in originals:
            array[...] = original
    meter = np.array([0, np.inf, 0.0])
    with _lock:
        if job not in _loaded:
            _loaded[job] = _load(function, (*arguments, meter))
    if steps <= 10 * PLAIN_STEPS:
        return cast(_R, _loaded[job](*arguments, meter))
    return _watched(title, lambda: cast(_R, _loaded[job](*arguments, meter)), meter)


def _writable_arrays(arguments: tuple[Any, ...]) -> list[NDArray[Any]]:
    items = (
        item for given in arguments for item in (given if isinstance(given, tuple) else [given])
    )
    return [item for item in items if isinstance(item, np.ndarray) and item.flags.writeable]


def _watched(title: str, call: Callable[[], _R], meter: Meter) -> _R:
    """Run in a thread, so that this one can report progress and take Ctrl-C."""
    from concurrent.futures import ThreadPoolExecutor, wait

    with ThreadPoolExecutor(1) as pool, progress.current().task(title) as update:
        job = pool.submit(call)
        try:
            while wait([job], timeout=0.1).not_done:
                update(meter[DONE])
        finally:
            meter[BUDGET] = -1
        return job.result()


def _load(function: Callable[..., _R], arguments: tuple[Any, ...]) -> Callable[..., _R]:
    import numba
    from numba.core import event
    from numba.extending import register_jitable

    while _unregistered:
        helper, allocates = _unregistered.pop()
        register_jitable(_nrt=allocates, error_model="numpy", no_cfunc_wrapper=True)(helper)

    # Numba's cache notices changes to the kernel's own file only, so the name covers the others.
    # A wrapper could carry it too, but each level of calls has all below it optimised again.
    entry = FunctionType(function.__code__, function.__globals__)
    entry.__qualname__ = f"{function.__name__}_{_digest(function.__module__.split('.')[1]):x}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        compiled = numba.njit(entry, cache=True, **options)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        compiled = numba.njit(entry, **options)

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"] is compiled:
                progress.current().notice("Compiling for large inputs; this is done only once.")

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        compiled.compile(tuple(map(numba.typeof, arguments)))
    return cast(Callable[..., _R], compiled)


@cache
def _digest(package: str) -> int:
    import zlib

    digest = 1
    for name in sorted(name for name in _modules if name.split(".")[1] == package):
        with open(str(sys.modules[name].__file__), "rb") as source:
            digest = zlib.crc32(source.read(), digest)
    return digest
