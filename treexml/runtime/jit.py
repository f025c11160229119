"""Running loops over arrays as plain Python when the job is small, and compiled when it is not.

A kernel is an ordinary function in the subset of Python that Numba takes. Importing Numba costs
more than a small job does, so nothing is registered with it until a large job turns up.
"""

import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import cache
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from treexml.runtime import cores, progress

_F = TypeVar("_F", bound=Callable[..., Any])
_R = TypeVar("_R")

# A long kernel keeps a meter: the steps that it has taken, and the most that it may take.
Meter = NDArray[np.float64]
STEPS, BUDGET = range(2)
PLAIN_STEPS = 300_000  # Plain Python takes these in about the time that Numba takes to load.

_unregistered: list[tuple[Callable[..., Any], bool]] = []
_modules: set[str] = set()
# By `_kind_of_job`:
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


def is_long(steps: float) -> bool:
    """Whether a job is worth threads and a progress bar."""
    return steps > 10 * PLAIN_STEPS and _mode() != "never"


def _mode() -> str:
    return os.environ.get("TREEXML_COMPILE", "auto")


def run(title: str, steps: float, function: Callable[..., _R], *arguments: Any) -> _R:
    """Call a kernel with `arguments` and a meter. It should take about `steps` steps.

    If plain Python runs past its budget, the job starts again compiled.
    """
    if is_long(steps):
        with progress.current().task(title) as update:
            ((_, result),) = run_many(function, [arguments], lambda: update(0))
            return result
    if _mode() == "never":
        return function(*arguments, np.array([0, np.inf]))
    job = _kind_of_job(function, arguments)
    taken = _plain_steps_taken.get(job, 0)
    # Many small jobs, such as the folds of a cross-validation, add up to a large one.
    is_small = job not in _loaded and steps <= PLAIN_STEPS and taken <= 10 * PLAIN_STEPS
    if is_small and _mode() != "always":
        originals = [(array, array.copy()) for array in _writable_arrays(arguments)]
        meter = np.array([0.0, 2 * PLAIN_STEPS])
        result = function(*arguments, meter)
        _plain_steps_taken[job] = taken + meter[STEPS]
        if meter[STEPS] <= meter[BUDGET]:
            return result
        for array, original in originals:
            array[...] = original
    return _compiled(function, arguments)(*arguments, np.array([0, np.inf]))


def run_many(
    function: Callable[..., _R], jobs: list[tuple[Any, ...]], tick: Callable[[], None]
) -> Generator[tuple[tuple[Any, ...], _R], None, None]:
    """Run a compiled kernel in threads, and give each job's arguments and result as it ends.

    The caller may add to `jobs` meanwhile, and the last goes first. This thread stays free to
    call `tick` and to take Ctrl-C.
    """
    from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

    running: dict[Future[_R], tuple[tuple[Any, ...], Meter]] = {}
    with ThreadPoolExecutor(cores.count()) as pool:
        try:
            while jobs or running:
                while jobs and len(running) < cores.count():
                    arguments, meter = jobs.pop(), np.array([0, np.inf])
                    future = pool.submit(_compiled(function, arguments), *arguments, meter)
                    running[future] = arguments, meter
                for future in wait(running, 0.1, FIRST_COMPLETED).done:
                    yield running.pop(future)[0], future.result()
                tick()
        finally:
            for _, meter in running.values():
                meter[BUDGET] = -1


def _kind_of_job(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return (function, *map(type, arguments))


def _writable_arrays(arguments: tuple[Any, ...]) -> Iterator[NDArray[Any]]:
    waiting = list(arguments)
    while waiting:
        item = waiting.pop()
        if isinstance(item, tuple):
            waiting += item
        elif isinstance(item, np.ndarray) and item.flags.writeable:
            yield item


def _compiled(function: Callable[..., _R], arguments: tuple[Any, ...]) -> Callable[..., _R]:
    job = _kind_of_job(function, arguments)
    with _lock:
        if job not in _loaded:
            _loaded[job] = _load(function, (*arguments, np.zeros(2)))
        return _loaded[job]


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

    with event.install_listener("numba:compile", Announcer()), _lighter_passes():
        compiled.compile(tuple(map(numba.typeof, arguments)))
    return cast(Callable[..., _R], compiled)


@contextmanager
def _lighter_passes() -> Iterator[None]:
    """The kernels run no faster for LLVM's costlier passes. The caller's own code keeps them."""
    from numba.core import compiler_lock, config

    with compiler_lock.global_compiler_lock:
        before = config.OPT, config.LOOP_VECTORIZE
        config.OPT, config.LOOP_VECTORIZE = type(config.OPT)(1), False
        try:
            yield
        finally:
            config.OPT, config.LOOP_VECTORIZE = before


@cache
def _digest(package: str) -> int:
    import zlib

    digest = 1
    for name in sorted(name for name in _modules if name.split(".")[1] == package):
        with open(str(sys.modules[name].__file__), "rb") as source:
            digest = zlib.crc32(source.read(), digest)
    return digest
