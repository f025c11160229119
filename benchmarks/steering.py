"""Steered fits and the editor on 200,000 x 30: python -m benchmarks.steering

The aims are that a steered fit takes at most 1.5 times a free one, and an edit under 0.3 s.
"""

import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import treexml
from benchmarks import measure, workloads
from treexml.api.editing import Editor

_ROWS = 200_000


def _wishes(training: treexml.Training) -> dict[str, dict[str, Any]]:
    """The score rises with the first four columns, and the last ten columns hold labels."""
    names = [attribute.name for attribute in training.data.attributes]
    start = treexml.edit(training).split((), names[0], at=-2).split((1,), names[20]).model
    wishes: dict[str, dict[str, Any]] = {
        "`--start`": {"start": start},
        "`--first`": {"first": names[21]},
        "`--min-rows 50`": {"min_rows": 50},
        "`--round-thresholds`": {"round_thresholds": True},
        "`--monotone`, three columns": {"monotone": dict.fromkeys(names[:3], "up")},
    }
    if classes := training.data.attributes[training.target].values:
        wishes["`--monotone`, three columns"]["positive"] = classes[1]
    together = {name: value for wish in wishes.values() for name, value in wish.items()}
    return wishes | {"All together": together}


def _fits(training: treexml.Training, algorithm: str) -> dict[str, str]:
    build = partial(treexml.build, training, None, algorithm)
    build()  # This compiles or loads the kernels.
    free = measure.call(build)
    cells = {"Free": f"{free:.2f} s"}
    for title, wish in _wishes(training).items():
        cells[title] = f"{measure.call(partial(build, **wish)) / free:.2f} times"
    return cells


def _edits(training: treexml.Training, algorithm: str) -> dict[str, str]:
    """Each trial has a new editor, whose first step also has to sort the columns."""
    name = training.data.attributes[0].name
    jobs: dict[str, Callable[[Editor], object]] = {
        "The root's candidates": Editor.candidates,
        "One split, at the best cut": lambda editor: editor.split((), name).model,
    }

    def trial(job: Callable[[Editor], object]) -> measure.Cost:
        editor, start = treexml.edit(training, None, algorithm), time.perf_counter()
        job(editor)
        return measure.Cost(time.perf_counter() - start)

    costs = {title: measure.best(partial(trial, job)) for title, job in jobs.items()}
    return {title: f"{cost.seconds:.2f} s" for title, cost in costs.items()}


def main() -> None:
    warnings.simplefilter("ignore", treexml.TreeXMLWarning)
    with tempfile.TemporaryDirectory() as name:
        classes = treexml.prepare(workloads.mixed(Path(name), _ROWS))
        numbers = treexml.prepare(workloads.mixed(Path(name), _ROWS, numeric_target=True))
    jobs = {
        "c45": (classes, "c45"),
        "compact": (classes, "compact"),
        "A number": (numbers, "compact"),
    }
    columns = [_fits(*job) | _edits(*job) for job in jobs.values()]
    rows = ([title, *(column[title] for column in columns)] for title in columns[0])
    measure.print_table(["", *jobs], *rows)


if __name__ == "__main__":
    main()
