"""Running the learner's loops as plain Python for small jobs, and as machine code for large ones.

A *kernel* is an ordinary function, or a method of a named tuple, in the part of Python that Numba
can compile. Both ways of running it add numbers in the same order, so they give the same results.

The rule: a job that would take plain Python more than a second is compiled and cached, and cached
code is used whenever loading it is quicker than plain Python. `_variant_for` applies it.

Callers estimate the size of a job in *steps*, which are turns of an inner loop.
"""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from treexml.runtime.jobs import as_completed, current_listener

if TYPE_CHECKING:
    from treexml.runtime.cache import Cache

_F = TypeVar("_F", bound=Callable[..., Any])
_R = TypeVar("_R")
Arguments = tuple[Any, ...]

# A long-running kernel takes a meter as its last argument, and adds its work to `meter[STEPS]`. It
# must return soon after `meter[BUDGET]` becomes CANCELLED. A kernel that can return unfinished work
# should do so once its steps pass the budget, so that the rest can go on as machine code.
Meter = NDArray[np.float64]
STEPS, BUDGET = range(2)
CANCELLED = -1.0

PYTHON_BUDGET = 300_000  # The steps that one call may take in plain Python.
_PROGRESS_BAR_STEPS = 10_000_000
_THREAD_STEPS = 5_000_000  # Machine code takes a twentieth of a second for these.

# LLVM ends the process if machine code lacks a symbol, and which ones it needs depends on the
# system. So `linker` is used only on the one where it is tested. Elsewhere Numba loads the code.
LINKS_WITHOUT_NUMBA = sys.platform == "linux" and os.uname().machine == "x86_64"

# Only the ratios of these times matter, and those are much the same on any machine.
SECONDS_PER_STEP = 1.5e-6  # In plain Python.
# To load cached code. Nearly all of it goes on imports.
FIRST_LOAD_SECONDS = 0.03 if LINKS_WITHOUT_NUMBA else 0.2
_NEXT_LOAD_SECONDS = 0.002
_COMPILE_FROM_SECONDS = 1.0
# Where no cache can be written, a compile (about 12 s) has to pay for itself in this one run.
_COMPILE_UNCACHED_FROM_SECONDS = 20.0

# Every kernel, and whether it makes or returns arrays.
allocates: dict[Callable[..., Any], bool] = {}
_repeats: ContextVar[float] = ContextVar("repeats", default=1)


def kernel(function: _F) -> _F:
    """Mark a function that compiled code may call."""
    allocates[function] = True
    return function


def inner_kernel(function: _F) -> _F:
    """Mark a kernel that neither makes nor returns arrays, and so needs no reference counts."""
    allocates[function] = False
    return function


@dataclass
class _Variant:
    """A kernel for one combination of argument types, each of which needs its own machine code."""

    function: Callable[..., Any]
    machine_code: Callable[..., Any] | None = None
    compiled_here: bool = False  # Compiled by this process, rather than loaded.
    cache: "Cache | None" = None  # None until the cache has been searched.
    python_seconds: float = 0.0  # How long this process has run it as plain Python.

    def run_as_python(self, *arguments: Any) -> Any:
        start = time.thread_time()
        result = self.function(*arguments)
        self.python_seconds += time.thread_time() - start
        return result


_variants: dict[Arguments, _Variant] = {}
_lock = threading.Lock()


@contextmanager
def repeated(times: float) -> Iterator[None]:
    """Say that the work inside is done this many times over, as in a cross-validation."""
    token = _repeats.set(_repeats.get() * times)
    try:
        yield
    finally:
        _repeats.reset(token)


def run(title: str, steps: float, function: Callable[..., _R], *arguments: Any) -> _R:
    """Call a kernel with `arguments` and a meter."""
    ((_, result),) = run_many(title, steps, function, [arguments], lambda: 0)
    return result


def run_many(
    title: str,
    steps: float,
    function: Callable[..., _R],
    jobs: list[Arguments],
    fraction_done: Callable[[], float],
) -> Generator[tuple[Arguments, _R], None, None]:
    """Call a kernel with each job's arguments and a meter, and yield the job and its result.

    `jobs` is a stack, to which the caller may add meanwhile. A long job's machine code runs in
    other threads, so that this one stays free to show progress. Machine code never runs in the main
    thread, since Numba cannot take a KeyboardInterrupt while it is making its results.
    """
    needs_threads = steps > _THREAD_STEPS or threading.current_thread() is threading.main_thread()
    is_long = steps > _PROGRESS_BAR_STEPS and _repeats.get() == 1
    with current_listener().task(title) if is_long else nullcontext(lambda _: None) as update:
        while jobs:
            variant = _variant_for(function, (*jobs[-1], np.zeros(2)), steps)
            if variant.machine_code and needs_threads:
                yield from _in_threads(variant.machine_code, jobs, lambda: update(fraction_done()))
                continue
            job = jobs.pop()
            if variant.machine_code:
                yield job, variant.machine_code(*job, np.array([0.0, math.inf]))
            else:
                yield job, variant.run_as_python(*job, np.array([0.0, PYTHON_BUDGET]))
            update(fraction_done())


def _in_threads(
    code: Callable[..., _R], jobs: list[Arguments], tick: Callable[[], None]
) -> Iterator[tuple[Arguments, _R]]:
    meters: list[Meter] = []

    def call(job: Arguments) -> _R:
        meters.append(meter := np.array([0.0, math.inf]))
        return code(*job, meter)

    try:
        yield from as_completed(call, jobs, tick)
    finally:
        for meter in meters:
            meter[BUDGET] = CANCELLED


def _variant_for(function: Callable[..., Any], arguments: Arguments, steps: float) -> _Variant:
    """Return the kernel's variant for these arguments, with machine code if the rule says so."""
    mode = os.environ.get("TREEXML_COMPILE", "auto")
    if mode == "never" or os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
        return _Variant(function)
    estimate = math.inf if mode == "always" else steps * _repeats.get() * SECONDS_PER_STEP
    types = _types_of(arguments)
    with _lock:
        variant = _variants.setdefault((function, types), _Variant(function))
        # Time that is already spent corrects an estimate that was too low.
        seconds = max(estimate, variant.python_seconds)
        if variant.machine_code or seconds < _load_seconds():
            return variant
        if not variant.cache:
            from treexml.runtime.cache import Cache

            variant.cache = Cache(function, types)
            variant.machine_code = variant.cache.load()
        if not variant.machine_code and seconds >= _COMPILE_FROM_SECONDS:
            is_kept = variant.cache.is_writable()
            if is_kept or seconds >= _COMPILE_UNCACHED_FROM_SECONDS:
                _announce_compile(is_kept)
                variant.machine_code = variant.cache.compile(arguments, allocates)
                variant.compiled_here = True
        return variant


def _load_seconds() -> float:
    is_next = any(variant.machine_code for variant in _variants.values())
    return _NEXT_LOAD_SECONDS if is_next else FIRST_LOAD_SECONDS


def _announce_compile(is_kept: bool) -> None:
    """Explain the wait, once in a process."""
    if any(variant.compiled_here for variant in _variants.values()):
        return
    outlook = (
        "this is done only once"
        if is_kept
        else "to keep the result, set NUMBA_CACHE_DIR to a folder that you can write to"
    )
    current_listener().notice(f"Compiling for large inputs; {outlook}.")


def _types_of(value: Any) -> Any:
    """Describe everything that machine code assumes about an argument, as a dictionary key."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "any"
        return value.dtype.str, value.ndim, layout, flags.writeable, flags.aligned
    if isinstance(value, tuple):
        return type(value), *map(_types_of, value)
    return type(value)
