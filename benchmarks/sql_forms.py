"""Measure the CPU time of SQL as rules and as a walk, by size of tree.

Run it with ``python -m benchmarks.sql_forms``.
It starts the databases as the tests do, and reads their CPU time from Linux's /proc.
"""

import argparse
import os
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

import treexml
from tests.export.cases import Case
from tests.export.engines import sql
from treexml.export.sql import rules
from treexml.export.sql.dialects import DIALECTS
from treexml.export.sql.rules import find_endings

MISSING = 0.02  # The share of the scored cells that are missing.


def _records(n_rows: int, missing: float) -> list[dict]:
    rng = np.random.default_rng(n_rows)
    columns = {f"x{i}": rng.random(n_rows).round(4).tolist() for i in range(8)}
    columns |= {f"v{i}": rng.choice(["p", "q"], n_rows).tolist() for i in range(4)}
    return [
        {name: None if rng.random() < missing else cells[row] for name, cells in columns.items()}
        for row in range(n_rows)
    ]


def _model(depth: int) -> treexml.Model:
    """Build a nearly full tree, from data in which every column bears on the class."""
    records = _records(30_001, 0)
    sums = [sum(0.3 * (v == "p") if isinstance(v, str) else v for v in r.values()) for r in records]
    noisy = np.random.default_rng(0).normal(sums, 0.5)
    labelled = [r | {"y": "ab"[int(s > 4.6)]} for r, s in zip(records, noisy, strict=True)]
    return treexml.build(labelled, prune=False, max_depth=depth)


def _cpu_seconds(pid: int) -> float:
    """Return the user and system time that a process has used."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _seconds(database: sql.Database, model: treexml.Model, bound: int) -> float:
    """Time one query. A `bound` of 0 forces the walk, and a huge one forces rules."""
    with patch.multiple(rules, MOST_RULES=bound, MOST_TERMS=bound):
        query = model.export("sql", dialect=database.dialect)
    start = _cpu_seconds(database.pid)
    database.run(f"SELECT max(predicted), sum(p_a) FROM ({query}) AS scored")
    return _cpu_seconds(database.pid) - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dialects", nargs="+", default=list(DIALECTS))
    parser.add_argument("--depths", nargs="+", type=int, default=[3, 7, 8, 9])
    parser.add_argument("--rows", type=int, default=50_000)
    arguments = parser.parse_args()
    models = [_model(depth) for depth in arguments.depths]
    print("| Engine | Leaves | Terms | Rules, s | Walk, s | Ratio |\n|---|---|---|---|---|---|")
    for dialect in arguments.dialects:
        with getattr(sql, f"{dialect}_session")() as database:
            database.load(Case(models[-1], _records(arguments.rows, MISSING)))
            _seconds(database, models[0], sys.maxsize)  # Warm the engine up.
            for model in models:
                n_terms = sum(
                    rules.count_terms(model.tree, ending) for ending in find_endings(model.tree)
                )
                ruled, walked = (_seconds(database, model, bound) for bound in (sys.maxsize, 0))
                cells = dialect, model.n_leaves, n_terms, f"{ruled:.1f}", f"{walked:.1f}"
                print("|", " | ".join(map(str, cells)), f"| {ruled / walked:.2f} |", flush=True)


if __name__ == "__main__":
    main()
