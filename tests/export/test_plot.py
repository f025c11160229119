"""The axes and marks that all charts share."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from treexml.export.plot import Axis
from treexml.export.report import Chart, Series


@given(st.lists(st.floats(-1e30, 1e30).map(lambda x: round(x, 30)), min_size=1, max_size=4))
def test_an_axis_spans_its_values_with_a_few_different_labels(values):
    axis = Axis.spanning("", values)
    assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 8
    assert all(-0.01 <= axis.position(value, 1) <= 1.01 for value in values)


@pytest.mark.parametrize(("highest", "last"), [(1, "100%"), (0.6, "60%"), (0.0042, "0.5%")])
def test_percentages_have_the_decimals_that_they_need(highest, last):
    assert list(Axis.spanning("", [0, highest], as_percent=True).ticks.values())[-1] == last


def test_a_dot_stands_at_the_labels_of_its_values():
    x, y = Axis.spanning("across", [0, 5]), Axis.spanning("<up>", [100, 600])
    chart = etree.fromstring(Chart("", "", x, y, [Series("", "dots", [2], [500])]).svg())
    labels, dot = {t.text: t for t in chart.iter("{*}text")}, chart.find(".//{*}circle")
    assert dot.get("cx") == labels["2"].get("x")
    assert float(dot.get("cy")) == pytest.approx(float(labels["500"].get("y")), abs=5)
    assert {"across", "<up>"} <= labels.keys()
