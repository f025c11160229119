"""Sharing many separate pieces of work among processes.

Threads serve while machine code runs. But a small table is mostly Python's work, and Python's lock
keeps that on one core. So this process works through the items, and a worker for each further core
joins in once it has started. A short job never waits for one.

The workers are plain subprocesses on every system. `multiprocessing` would either fork a process
that has threads, or run the user's script again in each worker.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import closing, nullcontext, suppress
from queue import SimpleQueue
from typing import IO, Any, TypeVar

from treexml.errors import TreeXMLError, name_options_as_flags, phrased
from treexml.runtime import jobs
from treexml.runtime.files import remove_temporary_files

_T = TypeVar("_T")
_R = TypeVar("_R")

_SECONDS_ALONE = 0.02  # A job that ends sooner starts no worker.
# A worker is idle while the thread that talks to it waits for Python's lock, by default for 5 ms.
_SWITCH_SECONDS = 0.0005
_WORKER_CODE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_NOTICE, _RETURNED, _RAISED = range(3)  # The kinds of message that a worker sends.
_PIPE_ERRORS = (OSError, EOFError, ValueError, pickle.UnpicklingError)


def attempt(function: Callable[[_T], _R], item: _T) -> _R | TreeXMLError:
    """Call `function`. If the item is at fault, return the error, so that others can go on."""
    try:
        return function(item)
    except TreeXMLError as error:
        return error.with_traceback(None)  # The frames would keep the item's rows in memory.
    except OSError as error:
        return TreeXMLError(error.strerror or str(error), error.filename)
    except MemoryError:
        return TreeXMLError("there is not enough memory for this input; try it on its own")


def attempt_all(
    title: str, function: Callable[[_T], _R], items: Iterable[_T], n_items: int
) -> list[_R | TreeXMLError]:
    """`attempt` each item, on all cores, and return the outcomes in order.

    `function` must be known by its name in a module, and the items and results must pickle. An item
    is drawn only when a process is free for it, and in another thread than the caller's.
    """
    numbered, drawing, all_drawn = enumerate(items), threading.Lock(), threading.Event()
    outcomes: dict[int, _R | TreeXMLError] = {}
    # The executable of a frozen application is not Python.
    n_processes = 1 if getattr(sys, "frozen", False) else min(jobs.core_count(), n_items)
    workers = [_Worker() for _ in range(n_processes - 1)]

    def draw() -> tuple[int, _T] | None:
        with drawing:
            return None if all_drawn.is_set() else next(numbered, None)

    def work(worker: _Worker | None) -> None:
        if worker and (all_drawn.wait(_SECONDS_ALONE) or not worker.start(function)):
            return
        while (worker is None or worker.is_ready) and (drawn := draw()):
            number, item = drawn
            outcomes[number] = worker.attempt(item) if worker else attempt(function, item)

    usual_seconds = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        with jobs.current_listener().task(title) as update:
            ended = jobs.as_completed(
                work, [*workers, None], lambda: update(len(outcomes) / n_items)
            )
            with closing(ended):
                for worker, _ in ended:
                    if worker is None:
                        all_drawn.set()
                        for late in (worker for worker in workers if not worker.is_ready):
                            late.stop()
    finally:
        sys.setswitchinterval(usual_seconds)
        all_drawn.set()
        for worker in workers:
            worker.stop()
    return [outcomes[number] for number in range(len(outcomes))]


class _Worker:
    """Another process, as its parent sees it. Closing its standard input ends it."""

    def __init__(self) -> None:
        self.is_ready = False
        self._is_stopped = False
        self._lock = threading.Lock()  # One thread talks to the process, and another stops it.
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, function: Callable[..., Any]) -> bool:
        """Wait until it has imported `function`. If it cannot, the others do its share."""
        with suppress(*_PIPE_ERRORS):
            with self._lock:
                if self._is_stopped:
                    return False
                self._process = subprocess.Popen(
                    [sys.executable, "-c", _WORKER_CODE, *map(str, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
                    # Ctrl-C is for the parent alone.
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            names_flags = bool(phrased(python="", command_line="yes"))
            self._ask((function, names_flags))
            with self._lock:
                self.is_ready = not self._is_stopped
        return self.is_ready

    def attempt(self, item: object) -> Any:
        try:
            kind, content = self._ask(item)
        except _PIPE_ERRORS:
            self.is_ready = False
            return TreeXMLError("its process was ended, perhaps for memory; try it on its own")
        if kind == _RAISED:
            raise content
        return content

    def stop(self) -> None:
        with self._lock:
            self._is_stopped, process = True, self._process
        if process and process.stdin and process.stdout:
            if not self.is_ready:
                process.kill()  # It is still importing, and so has no files to remove.
            with suppress(OSError):
                process.stdin.close()
            process.wait()
            process.stdout.close()

    def _ask(self, question: object) -> tuple[int, Any]:
        process: Any = self._process
        _send(process.stdin, question)
        while True:
            kind, content = pickle.load(process.stdout)
            if kind != _NOTICE:
                return kind, content
            jobs.current_listener().notice(content)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


# The worker's side.


class _ForwardingListener(jobs.Listener):
    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe

    def notice(self, message: str) -> None:
        _send(self._pipe, (_NOTICE, message))


def serve() -> None:
    """Be a worker: read a function, and then answer each item with the outcome of calling it."""
    # The pipes move out of the libraries' reach. One might print, and on Windows, loading one that
    # touches standard input hangs while a thread is reading that.
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard_stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), standard_stream)
    gc.set_threshold(*jobs.GARBAGE_THRESHOLDS)
    function, names_flags = pickle.load(questions)
    items: SimpleQueue[Any] = SimpleQueue()
    # The work gets the second thread, since the main one would start a thread for every kernel.
    arguments = function, names_flags, items, answers
    threading.Thread(target=_answer, args=arguments, daemon=True).start()
    try:
        while True:
            items.put(pickle.load(questions))
    finally:
        _exit()  # The parent has closed the pipe, or has died.


def _answer(
    function: Callable[[Any], Any], names_flags: bool, items: SimpleQueue[Any], pipe: IO[bytes]
) -> None:
    try:
        _send(pipe, (_RETURNED, None))
        with (
            name_options_as_flags() if names_flags else nullcontext(),
            jobs.listening(_ForwardingListener(pipe)),
        ):
            while True:
                try:
                    _send(pipe, (_RETURNED, attempt(function, items.get())))
                except Exception as error:
                    import traceback

                    error.add_note(f"In a worker process:\n{traceback.format_exc()}")
                    _send(pipe, (_RAISED, error))
    finally:
        _exit()


def _exit() -> None:
    remove_temporary_files()
    os._exit(0)
