"""Running loops over arrays as plain Python or as machine code, whichever will be done sooner.

A *kernel* is an ordinary function, or a method of a named tuple, in the part of Python that Numba
takes. A *step* is one turn of an inner loop. Callers say how many steps the whole command has for a
kernel, and that is set against the time to load its machine code or, if none is cached, to compile.
Both ways add in the same order, so they give the same results.
"""

import math
import os
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from treexml.runtime import cores, progress

_F = TypeVar("_F", bound=Callable[..., Any])
_R = TypeVar("_R")
Arguments = tuple[Any, ...]

# A long kernel takes a meter as its last argument, and adds to its STEPS. It must return soon once
# its BUDGET is CANCELLED. If it can hand work back, it should do so once it is past its BUDGET.
Meter = NDArray[np.float64]
STEPS, BUDGET = range(2)
CANCELLED = -1.0

_PLAIN_BUDGET = 300_000  # The steps of one call in plain Python.
_STEP_SECONDS = 1.5e-6  # In plain Python.
_LOAD_SECONDS = 0.35  # For the first kernel, nearly all of it to import Numba,
_NEXT_LOAD_SECONDS = 0.03  # and for each further one.
_COMPILE_SECONDS = 3.0  # Unless the kernel says otherwise.
_COMPILE_MARGIN = 2.0  # An estimate of steps may be this many times too high.
_MOST_OVERHEAD = 0.3  # Work that was not foreseen is compiled once that adds just this much to it.
_LONG_STEPS = 10_000_000  # Worth a progress bar.

allocates: dict[Callable[..., Any], bool] = {}  # For every kernel.
_compile_seconds: dict[Callable[..., Any], float] = {}
_repeats: ContextVar[float] = ContextVar("repeats", default=1)


def kernel(function: _F) -> _F:
    """Mark a function that compiled code may call."""
    allocates[function] = True
    return function


def inner_kernel(function: _F) -> _F:
    """Mark a kernel that neither makes nor returns arrays, so needs no reference counting."""
    allocates[function] = False
    return function


def entry_kernel(compile_seconds: float) -> Callable[[_F], _F]:
    """Mark a kernel that Python calls, and say how long it takes to compile, with all it calls."""

    def mark(function: _F) -> _F:
        _compile_seconds[function] = compile_seconds
        return kernel(function)

    return mark


@dataclass
class _Variant:
    """A kernel, for arguments of certain types."""

    machine_code: Callable[..., Any] | None = None
    is_uncached: bool = False
    plain_seconds: float = 0.0  # Spent so far in this process.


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


def prepared(function: Callable[..., _R], arguments: Arguments, steps: float) -> Callable[..., _R]:
    """A kernel, plain or compiled, for arguments of just the types that these have.

    Machine code takes no signal, so each call must be short. For long ones use `run`.
    """
    variant = _variant(function, arguments, steps)
    if variant.machine_code:
        return variant.machine_code

    def plain(*arguments: Any) -> _R:
        start = time.thread_time()
        result = function(*arguments)
        variant.plain_seconds += time.thread_time() - start
        return result

    return plain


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
    """Call a kernel with each job's arguments and a meter, and give the job and its result.

    The caller may add to `jobs` meanwhile, and the last goes first. Machine code runs in threads,
    while this one stays free to show progress and to take signals.
    """
    meters: list[Meter] = []

    def call(code: Callable[..., _R], job: Arguments, budget: float) -> _R:
        meters.append(meter := np.array([0.0, budget]))
        return code(*job, meter)

    is_long = steps > _LONG_STEPS and _repeats.get() == 1
    with progress.current().task(title) if is_long else nullcontext(lambda _: None) as update:
        while jobs:
            example = (*jobs[-1], np.zeros(2))
            if code := _variant(function, example, steps).machine_code:
                break
            job = jobs.pop()
            yield job, call(prepared(function, example, steps), job, _PLAIN_BUDGET)
            update(fraction_done())
        else:
            return
        ended = cores.as_completed(
            lambda job: call(code, job, math.inf), jobs, lambda: update(fraction_done())
        )
        try:
            with closing(ended):
                yield from ended
        finally:
            for meter in meters:
                meter[BUDGET] = CANCELLED


def _variant(function: Callable[..., Any], arguments: Arguments, steps: float) -> _Variant:
    """The variant for these arguments, with machine code if that is worth its wait."""
    mode = os.environ.get("TREEXML_COMPILE", "auto")
    if mode == "never" or os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
        return _Variant()
    types = _types_of(arguments)
    with _lock:
        variant = _variants.setdefault((function, types), _Variant())
        if variant.machine_code:
            return variant
        expected = math.inf if mode == "always" else steps * _repeats.get() * _STEP_SECONDS
        affordable = _MOST_OVERHEAD * variant.plain_seconds
        has_loaded = any(other.machine_code for other in _variants.values())
        if max(expected, affordable) < (_NEXT_LOAD_SECONDS if has_loaded else _LOAD_SECONDS):
            return variant

        from treexml.runtime import machine_code

        if not variant.is_uncached:
            variant.machine_code = machine_code.load(function, types)
            variant.is_uncached = variant.machine_code is None
        wait = _compile_seconds.get(function, _COMPILE_SECONDS)
        if variant.is_uncached and max(expected / _COMPILE_MARGIN, affordable) >= wait:
            progress.current().notice("Compiling for large inputs; this is done only once.")
            variant.machine_code = machine_code.build(function, types, arguments, allocates)
        return variant


def _types_of(value: Any) -> Any:
    """All that machine code assumes about an argument."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "any"
        return value.dtype.str, value.ndim, layout, flags.writeable, flags.aligned
    if isinstance(value, tuple):
        return type(value), *map(_types_of, value)
    return type(value)
