"""Running loops over arrays as plain Python when the job is small, and compiled when it is not.

A kernel is an ordinary function in the subset of Python that Numba takes. Importing Numba costs
more than a small job does, so nothing is registered with it until a large job turns up.
"""

import os
import sys
import threading
from collections.abc import Callable
from functools import cache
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
_loaded: dict[Callable[..., Any], Callable[..., Any]] = {}
_plain_steps_taken: dict[Callable[..., Any], float] = {}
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

    The kernel must leave its arguments fit for a second call: if plain Python runs past its
    budget, the job starts again compiled.
    """
    mode = os.environ.get("TREEXML_COMPILE", "auto")
    taken = _plain_steps_taken.get(function, 0)
    # Many small jobs, such as the folds of a cross-validation, add up to a large one.
    is_small = function not in _loaded and steps <= PLAIN_STEPS and taken <= 10 * PLAIN_STEPS
    if mode == "never" or (mode != "always" and is_small):
        meter = np.array([0, np.inf if mode == "never" else 2 * PLAIN_STEPS, 0.0])
        result = function(*arguments, meter)
        _plain_steps_taken[function] = taken + meter[STEPS]
        if meter[STEPS] <= meter[BUDGET]:
            return result
    meter = np.array([0, np.inf, 0.0])
    compiled = _compiled(function, (*arguments, meter))
    if steps <= 10 * PLAIN_STEPS:
        return compiled(*arguments, meter)
    return _watched(title, lambda: compiled(*arguments, meter), meter)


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


def _compiled(function: Callable[..., _R], arguments: tuple[Any, ...]) -> Callable[..., _R]:
    with _lock:
        if function not in _loaded:
            _loaded[function] = _load(function, arguments)
        return _loaded[function]


def _load(function: Callable[..., _R], arguments: tuple[Any, ...]) -> Callable[..., _R]:
    import numba
    from numba.core import event
    from numba.extending import register_jitable

    while _unregistered:
        helper, allocates = _unregistered.pop()
        register_jitable(_nrt=allocates, error_model="numpy", no_cfunc_wrapper=True)(helper)

    # Numba's cache notices changes to this file and to the closure, but not to other files.
    sources = _digest(function.__module__.rpartition(".")[0])

    def entry(*values: Any) -> Any:
        assert sources
        return function(*values)

    entry.__qualname__ = f"{function.__name__}_{sources:x}"
    try:
        compiled = numba.njit(entry, nogil=True, cache=True)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        compiled = numba.njit(entry, nogil=True)

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"] is compiled:
                progress.current().notice("Compiling for large inputs; this is done only once.")

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        compiled.compile((numba.typeof(arguments),))
    return cast(Callable[..., _R], compiled)


@cache
def _digest(package: str) -> int:
    import zlib

    digest = 1
    for name in sorted(name for name in _modules if name.startswith(package)):
        with open(str(sys.modules[name].__file__), "rb") as source:
            digest = zlib.crc32(source.read(), digest)
    return digest
