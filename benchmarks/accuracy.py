"""compact beside its peers, on data sets of your choice: python -m benchmarks.accuracy FILE...

The last column is the target. For classes the peer is c45, and for a number scikit-learn's tree.
"""

import argparse
import warnings
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeRegressor

import treexml
from benchmarks import measure

_SIZES = [2**power for power in range(1, 9)]  # Among which scikit-learn's inner folds choose.


class Result(NamedTuple):
    """One learner on one data set."""

    scores: dict[str, float]
    n_leaves: int


def _classifier(data: treexml.Dataset, algorithm: str, options: dict[str, Any]) -> Result:
    found = treexml.cross_validate(data, algorithm=algorithm, **options)
    constant = treexml.cross_validate(data, max_depth=0)
    scores = {
        "accuracy %": 100 * found.accuracy,
        "balanced %": 100 * found.balanced_accuracy,
        "AUC": found.weighted_average.roc_area,
        "Brier skill": 1 - found.brier_score / constant.brier_score,
    }
    return Result(scores, treexml.build(data, algorithm=algorithm, **options).n_leaves)


def _regressors(data: treexml.Dataset, options: dict[str, Any]) -> tuple[Result, Result]:
    """On the same folds. scikit-learn gets a column for each value of a label."""
    data = data.take(np.flatnonzero(data.known(-1)))
    found = treexml.cross_validate(data, task="regression", predictions=True, **options)
    ours = Result({"R2": found.r2}, treexml.build(data, task="regression", **options).n_leaves)
    columns = [
        data.array(i)[:, None] == np.arange(len(a.values)) if a.is_coded else data.array(i)
        for i, a in enumerate(data.attributes[:-1])
    ]
    rows, numbers = np.column_stack(columns).astype(float), data.array(-1)
    peer = GridSearchCV(
        DecisionTreeRegressor(min_samples_leaf=3, random_state=0),
        {"max_leaf_nodes": [n for n in _SIZES if n <= (options["max_leaves"] or n)]},
        scoring="neg_mean_squared_error",
        cv=KFold(5, shuffle=True, random_state=0),
    )
    assert found.predictions is not None
    folds = PredefinedSplit(found.predictions.column("fold"))
    r2 = r2_score(numbers, cross_val_predict(peer, rows, numbers, cv=folds))
    return Result({"R2": r2}, peer.fit(rows, numbers).best_estimator_.get_n_leaves()), ours


def _time_ratio(data: treexml.Dataset) -> float:
    compact = measure.call(lambda: treexml.build(data, algorithm="compact"))
    return compact / measure.call(lambda: treexml.build(data))


def _report(peer: str, results: dict[str, tuple[Result, Result]]) -> None:
    learners = list(zip(*results.values(), strict=True))
    names = list(learners[0][0].scores)
    rows = [
        [
            data,
            *(" / ".join(f"{result.scores[name]:.3f}" for result in pair) for name in names),
            " / ".join(str(result.n_leaves) for result in pair),
        ]
        for data, pair in results.items()
    ]
    means = [
        " / ".join(f"{fmean(r.scores[name] for r in own):.3f}" for own in learners)
        for name in names
    ]
    leaves = " / ".join(f"{geometric_mean(r.n_leaves for r in own):.1f}" for own in learners)
    measure.print_table([f"{peer} / compact", *names, "leaves"], *rows, ["Mean", *means, leaves])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument(
        "--task", default="classification", choices=["classification", "regression"]
    )
    parser.add_argument("--max-leaves", type=int)
    parser.add_argument("--cost", choices=["balanced"])
    parser.add_argument("--time", action="store_true", help="compare the time of a fit instead")
    given = parser.parse_args()
    warnings.simplefilter("ignore", treexml.TreeXMLWarning)
    tables = {path.name: treexml.read(path) for path in given.files}
    options = {"max_leaves": given.max_leaves, "cost": given.cost}
    if given.time:
        ratios = list(map(_time_ratio, tables.values()))
        print(f"{geometric_mean(ratios):.1f} times c45's time, and {max(ratios):.1f} at most")
    elif given.task == "regression":
        _report("scikit-learn", {name: _regressors(d, options) for name, d in tables.items()})
    else:
        results = {
            name: (_classifier(data, "c45", options), _classifier(data, "compact", options))
            for name, data in tables.items()
        }
        _report("c45", results)


if __name__ == "__main__":
    main()
