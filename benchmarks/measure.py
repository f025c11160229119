"""Timing calls and whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

_ENOUGH_SECONDS = 10
# A child's peak memory starts from its parent's, so a small process stands between.
_PEAK = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    " subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    " print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0


def best(trial: Callable[[], Cost]) -> Cost:
    """The quickest of five trials, or of as many as start within ten seconds."""
    costs = [trial()]
    while len(costs) < 5 and sum(cost.seconds for cost in costs) < _ENOUGH_SECONDS:
        costs.append(trial())
    return min(costs)


def call(job: Callable[[], object]) -> float:
    def trial() -> Cost:
        start = time.perf_counter()
        job()
        return Cost(time.perf_counter() - start)

    return best(trial).seconds


def once(*command: object, **variables: str) -> Cost:
    arguments = [sys.executable, "-c", _PEAK, *map(str, command)]
    variables["PYTHONDONTWRITEBYTECODE"] = ""  # An installed package has its bytecode.
    done = subprocess.run(arguments, capture_output=True, text=True, env=os.environ | variables)
    if done.returncode:
        sys.exit(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def process(*command: object) -> Cost:
    return best(lambda: once(*command))


def print_table(*rows: list[str]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
