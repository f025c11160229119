"""Generated tables with awkward names and values, and their text as ARFF and CSV."""

import csv
import io
import random
from typing import NamedTuple

import pytest
from hypothesis import strategies as st

from tests.helpers import quote, read_text

TRAPS = [
    *("", " ", "?", "root", "treexml-model", "_x", "_x0041_", "_x_", "2nd", "a b", "a:b", "xmlns"),
    *("'", '"', "'\"", "\\", "%", "{", "}", ",", "<&>", "\n", "\r", "\t", "\0", "℃", "ș", "天气"),
    *("<=1", ">1", "null", "😀", "\ufffe", "\x85"),
]
texts = st.sampled_from(TRAPS) | st.text(st.characters(exclude_categories=["Cs"]), max_size=5)
words = st.from_regex(r'w[a-z天,;"]{0,2}( [a-z]|\n[a-z])?', fullmatch=True)
any_number = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-999, 999).map(
    lambda n: n / 100
)


class Table(NamedTuple):
    domains: dict  # By name: a list of values, or None for a number. The class is last.
    rows: list

    def header(self):
        kinds = (
            "numeric" if values is None else "{" + ",".join(map(quote, values)) + "}"
            for values in self.domains.values()
        )
        lines = (
            f"@attribute {quote(n)} {kind}\n" for n, kind in zip(self.domains, kinds, strict=True)
        )
        return f"@relation generated\n{''.join(lines)}@data\n"

    def dense(self):
        return self.header() + "".join(",".join(map(_cell, row)) + "\n" for row in self.rows)

    def sparse(self):
        defaults = [0 if values is None else values[0] for values in self.domains.values()]
        rows = ((f"{i} {_cell(c)}" for i, c in enumerate(r) if c != defaults[i]) for r in self.rows)
        return self.header() + "".join("{" + ", ".join(row) + "}\n" for row in rows)

    def csv(self, delimiter=","):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([self.domains, *self.rows])
        return text.getvalue()

    def read(self):
        return read_text(self.dense())


def _cell(cell):
    return "?" if cell is None else quote(cell) if isinstance(cell, str) else repr(cell)


@st.composite
def tables(draw, texts=texts, numbers=any_number):
    """Draw a table whose class mostly follows from its other cells, so that trees find splits."""
    names = draw(st.lists(texts, min_size=2, max_size=5, unique=True))
    domain = st.lists(texts, min_size=2, max_size=4, unique=True)
    domains = {name: draw(st.none() | domain) for name in names[:-1]} | {names[-1]: draw(domain)}
    *pools, classes = (
        v or draw(st.lists(numbers, min_size=2, max_size=8)) for v in domains.values()
    )
    chance, holes = random.Random(draw(st.integers(0, 999))), draw(st.sampled_from([0, 0.15]))
    rows = []
    for _ in range(chance.randrange(5, 50)):
        picks = [chance.randrange(len(pool)) for pool in pools]
        label = classes[(picks[0] + picks[-1] // 2 + (chance.random() < 0.1)) % len(classes)]
        cells = (pool[pick] for pool, pick in zip(pools, picks, strict=True))
        rows.append([*(None if chance.random() < holes else cell for cell in cells), label])
    return Table(domains, rows)


def mark_large_cases(names):
    """Return the names of `tests.export.cases` as parameters, with the largest marked slow."""
    large = ("large", "deep")
    return [pytest.param(name, marks=pytest.mark.slow) if name in large else name for name in names]


def mangled(content, chance, pieces):
    """Return `content` after a few random edits, which may insert some of the `pieces`."""
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        end = start + chance.choice([0, 0, 1, 1, 3, 20, 200])
        inserted = chance.choice([b"", chance.choice(pieces), content[start:end] * 2])
        content = content[:start] + inserted + content[end:]
    return content
