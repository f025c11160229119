"""The ARFF files that are measured."""

import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treexml.data.dataset import Array

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


class Column(NamedTuple):
    values: list[str] | None  # None for a number.
    cells: Array


def _write(path: Path, types: Iterable[list[str] | None], rows: Iterable[str]) -> Path:
    with open(path, "w", encoding="utf-8") as file:
        file.write(f"@relation {path.stem}\n")
        for number, values in enumerate(types):
            kind = "numeric" if values is None else f"{{{','.join(values)}}}"
            file.write(f"@attribute c{number} {kind}\n")
        file.write("@data\n")
        file.writelines(f"{row}\n" for row in rows)
    return path


def _dense(path: Path, columns: list[Column]) -> Path:
    rows = map(",".join, zip(*(column.cells for column in columns), strict=True))
    return _write(path, (column.values for column in columns), rows)


def _labels(codes: Array, prefix: str = "v") -> Column:
    values = [f"{prefix}{code}" for code in range(int(codes.max()) + 1)]
    return Column(values, np.array(values, object)[codes])


def _classes(score: Array, n_classes: int, chance: np.random.RandomState) -> Column:
    """Equal bands of a score, with one label in twenty drawn anew."""
    bands = np.argsort(np.argsort(score, kind="stable")) * n_classes // len(score)
    redrawn = chance.rand(len(bands)) < 0.05
    bands[redrawn] = chance.randint(n_classes, size=redrawn.sum())
    return _labels(bands, "class")


def images(folder: Path, n_rows: int) -> Path:
    """Fashion-MNIST from Debian's dataset-fashion-mnist, each pixel as ink or none."""

    def load(name: str, header_bytes: int) -> Array:
        content = gzip.decompress((FASHION_MNIST / f"train-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    ink = load("images-idx3", 16).reshape(-1, 784)[:n_rows] > 0
    pixels = [Column(["0", "1"], np.where(pixel, "1", "0").astype(object)) for pixel in ink.T]
    return _dense(folder / "images.arff", [*pixels, _labels(load("labels-idx1", 8)[:n_rows])])


def nominal(folder: Path, n_rows: int) -> Path:
    """20 columns of 2 to 8 values. Twelve add to the score, each less than the one before."""
    chance = np.random.RandomState(1)
    effects = chance.randn(12, 8) / 1.25 ** np.arange(12)[:, None]
    codes = [chance.randint(2 + number % 7, size=n_rows) for number in range(20)]
    score = np.sum([effect[column] for effect, column in zip(effects, codes, strict=False)], axis=0)
    columns = [*map(_labels, codes), _classes(score, 3, chance)]
    return _dense(folder / f"nominal-{n_rows}.arff", columns)


def mixed(folder: Path, n_rows: int, numeric_target: bool = False) -> Path:
    """20 numeric and 10 nominal columns, with one cell in fifty missing."""
    chance = np.random.RandomState(2)
    numbers, codes = chance.randn(20, n_rows).round(4), chance.randint(5, size=(10, n_rows))
    score = numbers[:4].sum(axis=0) / 2 + np.prod(numbers[4:6], axis=0) + np.cos(2 * numbers[6])
    score += (codes[0] % 2 + (codes[1] > 2) - codes[2] / 4) / 2
    columns = [Column(None, x.astype(str).astype(object)) for x in numbers]
    columns += map(_labels, codes)
    for column in columns:
        column.cells[chance.rand(n_rows) < 0.02] = "?"
    if numeric_target:
        noisy = (score + chance.randn(n_rows) / 2).round(4)
        target = Column(None, noisy.astype(str).astype(object))
        return _dense(folder / f"mixed-numbers-{n_rows}.arff", [*columns, target])
    return _dense(folder / f"mixed-{n_rows}.arff", [*columns, _classes(score, 2, chance)])


def sparse(folder: Path, n_rows: int, n_words: int = 10_000) -> Path:
    """Word counts of documents of 100 words, the common words far more so than the rare."""
    chance = np.random.RandomState(3)
    words = (n_words ** chance.rand(n_rows, 100)).astype(int) - 1
    label = _classes(chance.randn(n_words)[words].sum(axis=1), 4, chance)

    def row(document: Array, cell: str) -> str:
        pairs = zip(*np.unique(document, return_counts=True), strict=True)
        return "{" + "".join(f"{word} {count}," for word, count in pairs) + f"{n_words} {cell}}}"

    types = [*[None] * n_words, label.values]
    return _write(folder / "sparse.arff", types, map(row, words, label.cells))
