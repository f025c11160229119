"""Whole commands on everyday files, beside Weka: python -m benchmarks.everyday --weka JAR *.arff"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks import measure

TREEXML = (sys.executable, "-m", "treexml")
# Our flags and Weka's. Both read, fit, score the training rows and save.
JOBS = {"`build`": ((), ("-no-cv",)), "`build --cv 10`": (("--cv", 10), ("-x", 10))}


def _seconds(path: Path, jar: Path, job: str, folder: Path) -> tuple[float, float]:
    our_flags, weka_flags = JOBS[job]
    saved = folder / "model.weka"
    saved.unlink(missing_ok=True)
    ours = measure.process(*TREEXML, "build", path, *our_flags, "-o", folder / "model.xml")
    j48 = ("java", "-cp", jar, "weka.classifiers.trees.J48")
    weka = measure.process(*j48, "-t", path, *weka_flags, "-d", saved)
    if not saved.exists():  # Weka exits 0 after most errors.
        sys.exit(f"Weka saved no model of {path}")
    return ours.seconds, weka.seconds


def _first_run(path: Path, algorithm: str, folder: Path) -> float:
    """The time with no machine code in the cache, over that of plain Python."""
    build = (*TREEXML, "build", path, "--algorithm", algorithm, "-o", folder / "model.xml")

    def cold() -> measure.Cost:
        return measure.once(*build, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder))

    plain = measure.best(lambda: measure.once(*build, TREEXML_COMPILE="never"))
    return measure.best(cold).seconds / plain.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="ARFF")
    parser.add_argument("--weka", required=True, type=Path, metavar="JAR")
    arguments = parser.parse_args()
    sample = Path(__file__).parent.parent / "samples" / "loans.arff"
    rows, ratios = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure.once(*TREEXML, "build", sample, TREEXML_COMPILE="always")  # Fills the cache.
        for path in arguments.files:
            pairs = [_seconds(path, arguments.weka, job, folder) for job in JOBS]
            ratios.append([weka / ours for ours, weka in pairs])
            cells = (
                f"{ours:.2f} s against {weka:.2f} s: {weka / ours:.2f}x" for ours, weka in pairs
            )
            rows.append([path.stem, *cells])
        first_runs = [
            [
                f"`{algorithm}` on {sample.name}",
                f"{_first_run(sample, algorithm, folder):.2f} times",
            ]
            for algorithm in ("c45", "compact")
        ]
    for title, summary in (("Geometric mean", geometric_mean), ("Worst", min), ("Best", max)):
        rows.append([title, *(f"**{summary(job):.2f}x**" for job in zip(*ratios, strict=True))])
    measure.print_table(["Against Weka", *JOBS], *rows)
    measure.print_table(["A first run", "Against plain Python"], *first_runs)


if __name__ == "__main__":
    main()
