"""compact beside c45, on data sets of your choice: python -m benchmarks.accuracy FILE..."""

import argparse
from pathlib import Path
from statistics import fmean, geometric_mean

import treexml
from benchmarks import measure

ALGORITHMS = ("c45", "compact")
_TIE = 1.0  # In points of accuracy.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    rows, gains, sizes, times = [], [], [], []
    for path in parser.parse_args().files:
        data = treexml.read(path)
        accuracy = [100 * treexml.cross_validate(data, algorithm=a).accuracy for a in ALGORITHMS]
        leaves = [treexml.build(data, algorithm=a).n_leaves for a in ALGORITHMS]
        seconds = [_seconds(data, algorithm) for algorithm in ALGORITHMS]
        rows.append([path.stem, *(f"{a:.1f}" for a in accuracy), *map(str, leaves)])
        gains.append(accuracy[1] - accuracy[0])
        sizes.append(leaves[1] / leaves[0])
        times.append(seconds[1] / seconds[0])
    measure.print_table(["Data", "c45 %", "compact %", "c45 leaves", "compact leaves"], *rows)
    wins, losses = sum(gain > _TIE for gain in gains), sum(gain < -_TIE for gain in gains)
    print(f"Accuracy: {fmean(gains):+.2f} points")
    print(
        f"{wins} wins, {len(gains) - wins - losses} ties (within {_TIE:g} point), {losses} losses"
    )
    print(f"Leaves: {geometric_mean(sizes):.0%} of c45's")
    print(f"Time: {geometric_mean(times):.1f} times c45's, and {max(times):.1f} at most")


def _seconds(data: treexml.Dataset, algorithm: str) -> float:
    return measure.call(lambda: treexml.build(data, algorithm=algorithm))


if __name__ == "__main__":
    main()
