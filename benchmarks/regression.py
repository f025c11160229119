"""A regression tree's time and memory, beside scikit-learn's: python -m benchmarks.regression"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeRegressor

import treexml
from benchmarks import measure, workloads

_MIN_LEAF = 3  # treexml's default for a number.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    with tempfile.TemporaryDirectory() as name:
        path = workloads.mixed(Path(name), parser.parse_args().rows, numeric_target=True)
        data = treexml.read(path)
        model = treexml.build(data)  # This compiles the kernels, if that is still to do.
        command = sys.executable, "-m", "treexml", "build", path, "-o", path.with_suffix(".xml")
        whole = measure.process(*command)
    *features, target = range(len(data.attributes))
    columns = [np.where(data.known(i), data.array(i), np.nan).astype(np.float32) for i in features]
    rows, peer = np.column_stack(columns), DecisionTreeRegressor(min_samples_leaf=_MIN_LEAF)
    ours = measure.call(lambda: treexml.build(data, prune=False, min_leaf=_MIN_LEAF))
    theirs = measure.call(lambda: peer.fit(rows, data.array(target)))
    measure.print_table(
        [f"{len(data):,} x {len(features)}", "Measured"],
        [
            "An unpruned fit, against scikit-learn",
            f"{ours:.2f} s against {theirs:.2f} s: **{theirs / ours:.1f}x**",
        ],
        [
            "`build`",
            f"{whole.seconds:.1f} s and {whole.megabytes:,.0f} MB; {model.n_leaves} leaves",
        ],
    )


if __name__ == "__main__":
    main()
