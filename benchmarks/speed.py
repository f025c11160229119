"""Time and memory, beside the peers: python -m benchmarks.speed"""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

import treexml
from benchmarks import measure, peers, workloads

TREEXML = (sys.executable, "-m", "treexml")
WEATHER = Path(__file__).parent.parent / "samples" / "weather-numeric.arff"


def _against(ours: float, theirs: float) -> str:
    return f"{ours:#.3g} s against {theirs:#.3g} s: **{theirs / ours:.1f}x**"


def _beside_peers(path: Path, jar: Path, folder: Path) -> dict[str, str]:
    data = treexml.read(path)
    model = treexml.build(data)  # These compile the kernels, if that is still to do.
    compact = treexml.build(data, algorithm="compact")
    model.predict(data)
    ours = measure.process(*TREEXML, "build", path, "-o", folder / "model.xml")
    weka = peers.weka_build(jar, path, folder / "model.weka")
    fit = measure.call(lambda: treexml.build(data))
    sklearn_fit, sklearn_predict = peers.sklearn_fit_and_predict(data)
    compact_fit = measure.call(lambda: treexml.build(data, algorithm="compact"))
    read, predict = map(measure.call, (lambda: treexml.read(path), lambda: model.predict(data)))
    return {
        "Rows x attributes": f"{len(data):,} x {len(data.attributes) - 1}",
        "`build`, against Weka": _against(ours.seconds, weka.seconds),
        "Its peak memory": f"{ours.megabytes:,.0f} MB against {weka.megabytes:,.0f} MB",
        "Fit, against scikit-learn": _against(fit, sklearn_fit),
        "Fit, against YDF": _against(fit, peers.ydf_fit(data)),
        "Read, against liac-arff": _against(read, peers.liac_read(path)),
        "Predict, against scikit-learn": _against(predict, sklearn_predict),
        "Fit of `compact`, over `c45`'s": f"{compact_fit / fit:.1f} times",
        "Leaves of `c45` and `compact`": f"{model.n_leaves:,} and {compact.n_leaves:,}",
    }


def _small_jobs(jar: Path, folder: Path) -> list[list[str]]:
    ours, theirs = folder / "weather.xml", folder / "weather.weka"
    build = measure.process(*TREEXML, "build", WEATHER, "-o", ours)
    weka_build = peers.weka_build(jar, WEATHER, theirs)
    predict = measure.process(*TREEXML, "predict", ours, WEATHER)
    weka_predict = peers.weka_predict(jar, theirs, WEATHER)
    return [
        ["`build` on 14 rows, against Weka", _against(build.seconds, weka_build.seconds)],
        ["`predict` on 14 rows, against Weka", _against(predict.seconds, weka_predict.seconds)],
    ]


def _growth(title: str, small: measure.Cost, large: measure.Cost) -> list[str]:
    time, memory = (b / a for a, b in zip(small, large, strict=True))
    found = f"{large.seconds:.1f} s and {large.megabytes:,.0f} MB"
    return [title, f"{found}: {time:.1f} times the time, {memory:.1f} times the memory"]


def _large_jobs(files: dict[str, Path], scale: float, folder: Path) -> list[list[str]]:
    def build(path: Path) -> measure.Cost:
        return measure.process(*TREEXML, "build", path, "-o", path.with_suffix(".xml"))

    def predict(path: Path) -> measure.Cost:
        return measure.process(*TREEXML, "predict", files["nominal"].with_suffix(".xml"), path)

    nominal = files["nominal"], workloads.nominal(folder, int(10_000_000 * scale))
    mixed = files["mixed"], workloads.mixed(folder, int(2_000_000 * scale))
    sparse = build(workloads.sparse(folder, int(20_000 * scale)))
    compiling = [*TREEXML, "build", WEATHER]
    cold = measure.once(*compiling, TREEXML_COMPILE="always", NUMBA_CACHE_DIR=str(folder / "cache"))
    return [
        _growth("`build` on nominal, ten times the rows", *map(build, nominal)),
        _growth("`build` on mixed, ten times the rows", *map(build, mixed)),
        _growth("`predict` on nominal, ten times the rows", *map(predict, nominal)),
        ["`build` on sparse", f"{sparse.seconds:.1f} s and {sparse.megabytes:,.0f} MB"],
        ["The one-time compile", f"{cold.seconds:.0f} s"],
    ]


def main() -> None:
    warnings.simplefilter("ignore", treexml.TreeXMLWarning)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weka", type=Path, default="/usr/share/java/weka.jar", help="its jar")
    parser.add_argument("--images", type=Path, help="an ARFF file in place of Fashion-MNIST")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of rows")
    given = parser.parse_args()
    if not given.weka.exists():
        parser.error("install Debian's weka, or name a weka.jar with --weka")
    if not (given.images or workloads.FASHION_MNIST).exists():
        parser.error("install Debian's dataset-fashion-mnist, or name an ARFF file with --images")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = {
            "images": given.images or workloads.images(folder, int(37_800 * given.scale)),
            "nominal": workloads.nominal(folder, int(1_000_000 * given.scale)),
            "mixed": workloads.mixed(folder, int(200_000 * given.scale)),
        }
        columns = [_beside_peers(path, given.weka, folder) for path in files.values()]
        rows = ([title, *(column[title] for column in columns)] for title in columns[0])
        measure.print_table(["", *files], *rows)
        others = [*_small_jobs(given.weka, folder), *_large_jobs(files, given.scale, folder)]
        measure.print_table(["Job", "Measured"], *others)


if __name__ == "__main__":
    main()
