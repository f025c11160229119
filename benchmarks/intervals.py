"""How often `cv`'s 95% intervals hold the true score: python -m benchmarks.intervals [--tables N]

Each case draws many tables from one made-up population. A tree's true score is that on 20,000 new
rows. The learner's is the mean of its trees'.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

import treexml
from benchmarks import measure

_NEW_ROWS = 20_000
_FEATURES = [treexml.Attribute(f"x{number}", "numeric") for number in range(8)]
# The target, the number of rows, and the options of `cross_validate`.
CASES: list[tuple[str, int, dict[str, Any]]] = [
    ("two classes", 60, {}),
    ("two classes", 150, {}),
    ("two classes", 2000, {}),
    ("two classes", 500, {"algorithm": "compact", "folds": 5}),
    ("two classes", 500, {"max_depth": 1}),
    ("a rare class", 1000, {"algorithm": "compact"}),
    ("four classes", 300, {}),
    ("a number", 100, {}),
    ("a number", 1000, {"folds": 5}),
    ("a skewed number", 500, {}),
]


def draw(target: str, n_rows: int, random: np.random.Generator) -> treexml.Dataset:
    x = random.random((len(_FEATURES), n_rows))
    signal = np.sin(np.pi * x[0] * x[1]) + (x[2] > 0.6) + x[3] / 2 + random.normal(0, 0.4, n_rows)
    cuts = {"two classes": [1.2], "a rare class": [2.2], "four classes": [0.6, 1.2, 1.8]}.get(
        target
    )
    if cuts:
        attribute = treexml.Attribute("y", "nominal", tuple("abcd"[: len(cuts) + 1]))
        y = np.digitize(signal, cuts).astype(attribute.dtype)
    else:
        attribute = treexml.Attribute("y", "numeric")
        y = signal if target == "a number" else np.exp(signal)
    return treexml.Dataset((*_FEATURES, attribute), (*x, y), np.ones(n_rows), np.arange(n_rows) + 1)


def coverage(tables: Iterable[tuple[Any, Any]], options: dict[str, Any]) -> list[str]:
    """Say how often the learner's and the tree's scores are held. Each table has new rows."""
    found = defaultdict(list)
    for table, new_rows in tables:
        estimate = treexml.cross_validate(table, **options)
        truth = treexml.Model(estimate.tree).evaluate(new_rows)
        for name, interval in estimate.intervals.items():
            if interval and name != "gini":
                found[name].append((*interval, getattr(truth, name)))
    of_learner, of_tree = [], []
    for name, runs in found.items():
        low, high, scores = np.transpose(runs)
        for texts, score in ((of_learner, scores.mean()), (of_tree, scores)):
            texts.append(f"{name} {np.mean((low <= score) & (score <= high)):.1%}")
    return [", ".join(of_learner), ", ".join(of_tree)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    n_tables = parser.parse_args().tables
    warnings.simplefilter("ignore", treexml.TreeXMLWarning)
    rows = []
    for target, n_rows, options in CASES:
        random = np.random.default_rng(0)
        new_rows = draw(target, _NEW_ROWS, random)
        tables = ((draw(target, n_rows, random), new_rows) for _ in range(n_tables))
        rows.append([target, f"{n_rows:,}", str(options or ""), *coverage(tables, options)])
    measure.print_table(["Target", "Rows", "Options", "The learner's", "The tree's"], *rows)


if __name__ == "__main__":
    main()
