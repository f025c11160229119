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
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from treexml.runtime import cores, progress

if TYPE_CHECKING:
    from treexml.runtime.cache import Cache

_F = TypeVar("_F", bound=Callable[..., Any])
_R = TypeVar("_R")
Arguments = tuple[Any, ...]

# A long kernel takes a meter as its last argument, and adds to its STEPS. It must return soon once
# its BUDGET is CANCELLED. If it can hand work back, it should do so once it is past its BUDGET.
Meter = NDArray[np.float64]
STEPS, BUDGET = range(2)
CANCELLED = -1.0

_PLAIN_BUDGET = 300_000  # The steps of one call in plain Python.
_LONG_STEPS = 10_000_000  # Worth a progress bar.

# Only the ratios of these times matter, and those are much the same on any machine.
_STEP_SECONDS = 1.5e-6  # In plain Python.
_LOAD_SECONDS = 0.2  # For the first kernel, nearly all of it to import Numba,
_NEXT_LOAD_SECONDS = 0.02  # and for each further one.
_COMPILE_MARGIN = 2.0  # An estimate of steps may be this many times too high.
_MOST_OVERHEAD = 0.3  # Work that was not foreseen is compiled once that adds just this much to it.


class _Compile(NamedTuple):
    seconds: float = 5.0
    is_sequel: bool = False


allocates: dict[Callable[..., Any], bool] = {}  # For every kernel.
_compiles: dict[Callable[..., Any], _Compile] = {}
_repeats: ContextVar[float] = ContextVar("repeats", default=1)


def kernel(function: _F) -> _F:
    """Mark a function that compiled code may call."""
    allocates[function] = True
    return function


def inner_kernel(function: _F) -> _F:
    """Mark a kernel that neither makes nor returns arrays, so needs no reference counting."""
    allocates[function] = False
    return function


def entry_kernel(compile_seconds: float, is_sequel: bool = False) -> Callable[[_F], _F]:
    """Mark a kernel that Python calls, and say how long it takes to compile, with all it calls.

    A sequel ends a job that a larger kernel begins. It is compiled with that one, in one wait.
    """

    def mark(function: _F) -> _F:
        _compiles[function] = _Compile(compile_seconds, is_sequel)
        return kernel(function)

    return mark


@dataclass
class _Variant:
    """A kernel, for arguments of certain types."""

    function: Callable[..., Any]
    machine_code: Callable[..., Any] | None = None
    is_new: bool = False  # Whether this process has compiled it.
    cache: "Cache | None" = None  # Set once it has been searched.
    plain_seconds: float = 0.0  # Spent in this process.

    def plain(self, *arguments: Any) -> Any:
        start = time.thread_time()
        result = self.function(*arguments)
        seconds = time.thread_time() - start
        self.plain_seconds += seconds
        if self.cache:
            self.cache.note_missed(seconds)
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


def prepared(function: Callable[..., _R], arguments: Arguments, steps: float) -> Callable[..., _R]:
    """A kernel, plain or compiled, for arguments of just the types that these have.

    Machine code takes no signal, so each call must be short. For long ones use `run`.
    """
    variant = _variant(function, arguments, steps)
    return variant.machine_code or variant.plain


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
    is_long = steps > _LONG_STEPS and _repeats.get() == 1
    with progress.current().task(title) if is_long else nullcontext(lambda _: None) as update:
        while jobs:
            variant = _variant(function, (*jobs[-1], np.zeros(2)), steps)
            if variant.machine_code:
                yield from _in_threads(variant.machine_code, jobs, lambda: update(fraction_done()))
            else:
                job = jobs.pop()
                yield job, variant.plain(*job, np.array([0.0, _PLAIN_BUDGET]))
                update(fraction_done())


def _in_threads(
    code: Callable[..., _R], jobs: list[Arguments], tick: Callable[[], None]
) -> Iterator[tuple[Arguments, _R]]:
    meters: list[Meter] = []

    def call(job: Arguments) -> _R:
        meters.append(meter := np.array([0.0, math.inf]))
        return code(*job, meter)

    try:
        yield from cores.as_completed(call, jobs, tick)
    finally:
        for meter in meters:
            meter[BUDGET] = CANCELLED


def _variant(function: Callable[..., Any], arguments: Arguments, steps: float) -> _Variant:
    """The variant for these arguments, with machine code if that is worth its wait."""
    mode = os.environ.get("TREEXML_COMPILE", "auto")
    if mode == "never" or os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0"):
        return _Variant(function)
    expected = math.inf if mode == "always" else steps * _repeats.get() * _STEP_SECONDS
    types = _types_of(arguments)
    with _lock:
        variant = _variants.setdefault((function, types), _Variant(function))
        if variant.machine_code or not _is_worth_loading(variant, expected):
            return variant
        if not variant.cache:
            from treexml.runtime.cache import Cache

            cache = Cache(function, types)
            variant.machine_code, variant.cache = cache.load(), cache
        if not variant.machine_code and _is_worth_compiling(variant, expected, variant.cache):
            if not any(other.is_new for other in _variants.values()):
                progress.current().notice("Compiling for large inputs; this is done only once.")
            variant.machine_code, variant.is_new = variant.cache.build(arguments, allocates), True
        return variant


def _is_worth_loading(variant: _Variant, expected: float) -> bool:
    has_numba = any(other.machine_code for other in _variants.values())
    wait = _NEXT_LOAD_SECONDS if has_numba else _LOAD_SECONDS
    return max(expected, variant.plain_seconds) >= wait


def _is_worth_compiling(variant: _Variant, expected: float, cache: "Cache") -> bool:
    """What earlier commands lost for want of machine code counts too, or it might never come."""
    wait, is_sequel = _compiles.get(variant.function, _Compile())
    if is_sequel and any(other.is_new for other in _variants.values()):
        return True
    foreseen = (expected + cache.missed_seconds) / _COMPILE_MARGIN
    return max(foreseen, _MOST_OVERHEAD * variant.plain_seconds) >= wait


def _types_of(value: Any) -> Any:
    """All that machine code assumes about an argument."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "any"
        return value.dtype.str, value.ndim, layout, flags.writeable, flags.aligned
    if isinstance(value, tuple):
        return type(value), *map(_types_of, value)
    return type(value)
