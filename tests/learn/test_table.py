from dataclasses import replace

import numpy as np
import pytest

from tests.learn.made_up import table
from treexml.data.dataset import SparseColumn
from treexml.learn.engine.table import NO_ZERO, code_columns


@pytest.mark.parametrize("cells_at_once", [1, 20, 20_000])
def test_columns_ranked_together_get_the_codes_that_each_would_alone(cells_at_once, monkeypatch):
    monkeypatch.setattr("treexml.learn.engine.table.ROWS_FOR_THREADS", cells_at_once)
    numbers = np.random.RandomState(0).choice([np.nan, -np.inf, -2, 0, 0.5, np.inf], (60, 6))
    columns = (*numbers[:30], *map(SparseColumn.of, numbers[30:]))
    data = replace(table(0, 6, lambda c: [c.random() for _ in numbers]), columns=columns)
    for cells, found in zip(numbers, code_columns(data, list(range(60))), strict=True):
        levels = sorted(set(cells[~np.isnan(cells)]))
        codes = np.full(len(cells), found.zero_code)
        codes[found.sparse_rows if len(found.codes) < len(cells) else slice(None)] = found.codes
        assert found.levels.tolist() == levels
        assert codes.tolist() == [-1 if np.isnan(cell) else levels.index(cell) for cell in cells]
        assert found.zero_code == (levels.index(0) if 0 in levels else NO_ZERO)
        assert found.has_missing == np.isnan(cells).any()
