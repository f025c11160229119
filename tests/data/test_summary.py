import sys

import numpy as np
import pytest

import treexml
from treexml.data.summary import ColumnSummary, rounded_range, summarise_all


def summary_of(values):
    return summarise_all(treexml.read([{"x": value} for value in values]), [0])[0]


@pytest.mark.parametrize("scale", [1, -1, 1e-9, 1e300])
def test_no_quantile_is_one_persons_value(scale):
    salaries = np.random.default_rng(1).integers(40_000, 90_000, 200)
    values = (scale * np.append(salaries, 1_234_567)).tolist()
    summary = summary_of(values)
    assert not set(summary.quantiles) & set(values)
    assert summary.quantiles[0] < min(values) < max(values) < summary.quantiles[-1]
    assert sum(summary.frequencies) == 201
    assert max(summary.frequencies) < 100


def test_nor_is_an_end_that_happens_to_be_round():
    assert summary_of([1000, *range(30_000, 90_000, 997), 500_000]).quantiles[::4] == (900, 600_000)


def test_a_value_that_many_rows_share_stays():
    assert summary_of([1, 2, 3, 4, 17.25] * 5).quantiles == (1, 2, 3, 4, 17.25)


def test_the_range_stays_clear_of_numbers_in_a_far_smaller_unit():
    assert summary_of([523, *range(30_000, 90_000, 997)]).quantiles[0] == 500


def test_dates_are_rounded_to_days_and_stay_dates():
    texts = [f"{year}-03-17T09:41:07" for year in range(1950, 1990)]
    assert [quantile % 86_400_000 for quantile in summary_of(texts).quantiles] == [0] * 5
    date = treexml.Attribute("x", "date")
    ends = summary_of(["0001-01-02", *texts, "9999-12-30"]).quantiles[::4]
    assert [date.format_value(end)[:4] for end in ends] == ["0001", "9999"]


def test_the_largest_numbers_stay_finite():
    assert np.isfinite(summary_of([-sys.float_info.max, 0.5, sys.float_info.max]).quantiles).all()


def test_an_older_models_exact_range_can_be_rounded():
    summary = ColumnSummary((1, 4, 3, 3, 3), 0, (40_153, 52_007, 66_120, 79_981, 1_234_567))
    assert rounded_range(treexml.Attribute("x", "numeric"), summary) == (40_000, 2_000_000)
