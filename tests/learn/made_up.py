"""Seeded tables whose truth is known."""

import random

import numpy as np

from tests.helpers import read_text


def table(seed, n_rows, row):
    """Columns a0, a1, ... and then the target. `row` makes one row from a random generator."""
    chance = random.Random(seed)
    rows = [row(chance) for _ in range(n_rows)]
    names = [*(f"a{i}" for i in range(len(rows[0]) - 1)), "class"]
    return read_text("\n".join(",".join(map(str, r)) for r in [names, *rows]), "t.csv")


def shuffled(data):
    return data.take(np.random.RandomState(0).permutation(len(data)))


def branches(model):
    """The XML after the header."""
    return model.to_xml().partition(b"</treexml-model>")[2]
