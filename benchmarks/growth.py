"""Jobs that are large in one odd way: python -m benchmarks.growth"""

import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np

import treexml
from benchmarks import measure

TREEXML = (sys.executable, "-m", "treexml")
_CALLS = 1_000


def _write(path: Path, columns: dict[str, np.ndarray]) -> Path:
    rows = zip(*(column.astype(str) for column in columns.values()), strict=True)
    path.write_text("".join(",".join(row) + "\n" for row in [columns, *rows]))
    return path


def _spelt(cost: measure.Cost) -> str:
    return f"{cost.seconds:.1f} s and {cost.megabytes:,.0f} MB"


def _many_classes(folder: Path) -> list[list[str]]:
    """Three columns give away one of 500 classes. One cell in fifty is missing."""
    chance = np.random.RandomState(4)
    classes = chance.randint(500, size=900_000)
    digits = {name: (classes // 10**place % 10).astype(str) for place, name in enumerate("xyz")}
    for column in digits.values():
        column[chance.rand(len(classes)) < 0.02] = "?"
    table = _write(
        folder / "classes.csv", digits | {"class": np.char.add("c", classes.astype(str))}
    )
    treexml.build(treexml.read(table).take(range(20_000))).save(folder / "classes.xml")
    cost = measure.process(*TREEXML, "evaluate", folder / "classes.xml", table)
    return [[f"`evaluate`, 500 classes, {table.stat().st_size / 1e6:.0f} MB", _spelt(cost)]]


def _wide_table(path: Path, n_rows: int, n_columns: int) -> Path:
    numbers = np.random.RandomState(n_rows).rand(n_columns, n_rows).round(3)
    classes = np.where(numbers[0] + numbers[1] > 1, "high", "low")
    return _write(path, {f"x{i}": column for i, column in enumerate(numbers)} | {"class": classes})


def _one_dict(table: Path) -> list[str]:
    model, data = treexml.build(table), treexml.read(table)
    record = {attribute.name: data.column(attribute.name)[0] for attribute in data.attributes}
    seconds = min(timeit.repeat(lambda: model.predict(record), number=_CALLS)) / _CALLS
    return [f"`predict` on one dict of {len(record) - 1:,} values", f"{1000 * seconds:.3f} ms"]


def _many_columns(folder: Path) -> list[list[str]]:
    training = _wide_table(folder / "wide.csv", 100, 20_000)
    records, model = _wide_table(folder / "records.csv", 300, 20_000), folder / "wide.xml"
    command = (*TREEXML, "build", training, "-o", model)
    first = measure.once(*command, NUMBA_CACHE_DIR=str(folder / "cache"))
    measure.once(*command)  # This fills the usual cache.
    build = measure.process(*command)
    predict = measure.process(*TREEXML, "predict", model, records, "--keep", "none")
    return [
        ["`build`, 100 rows x 20,000 columns", _spelt(build)],
        ["The same as a first run, with the compile", _spelt(first)],
        ["`predict --keep none`, 300 rows x 20,000 columns", _spelt(predict)],
        _one_dict(_wide_table(folder / "narrow.csv", 1_000, 30)),
        _one_dict(training),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        rows = [*_many_classes(Path(name)), *_many_columns(Path(name))]
    measure.print_table(["Job", "Measured"], *rows)


if __name__ == "__main__":
    main()
