"""Made-up tables, and reading a report as its reader sees it."""

from functools import cache

import lxml.html
import numpy as np

import treexml


def made_up(n_rows, target, seed=0):
    """Columns in which `x` matters most, `y` less, and `noise` not at all. `w` is for weights."""
    random = np.random.default_rng(seed)
    x, y, noise = random.random((3, n_rows)).round(2)
    signal = 3 * x + y + random.normal(0, 0.5, n_rows)
    outcomes = {
        "two": np.where(signal > 2.5, "bad", "good"),
        "many": np.array(["low", "mid", "high"])[np.digitize(signal, [1.5, 2.5])],
        "number": (1000 * signal).round(1),
    }
    return {
        "x": x,
        "y": y,
        "noise": noise,
        "w": random.integers(1, 5, n_rows),
        "t": outcomes[target],
    }


def records(columns):
    lists = (np.asarray(column).tolist() for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


@cache
def judged(target, cost_of_bad=None):
    """Return a small model, new weighted rows as columns, and its evaluation on those."""
    rows, cost = records(made_up(150, target)), cost_of_bad and {"bad": cost_of_bad}
    options = {"algorithm": "id3"} if target != "number" else {"prune": False}
    model = treexml.build(rows, only=["x", "y"], max_depth=3, min_leaf=15, cost=cost, **options)
    new = made_up(600, target, seed=1)
    return model, new, model.evaluate(records(new), weight="w")


def page_of(evaluation):
    return lxml.html.fromstring(str(evaluation.report()))


def table(page, title):
    """Return the table under a heading, as a dict for each row."""
    [found] = page.xpath("(//h2|//h3)[normalize-space(text())=$t]/following::table[1]", t=title)
    header, *rows = (
        [cell.text_content().strip() for cell in row]
        for row in found.xpath(".//tr[not(@class='detail')]")
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def number(text):
    """Read the first number in a cell. A percentage becomes a fraction."""
    word = text.split()[0].replace(",", "")
    return float(word[:-1]) / 100 if word.endswith("%") else float(word)
