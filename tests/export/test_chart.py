"""The chart of scores against size."""

import math

import pytest
from lxml import etree

from treexml.export.chart import Panel, Reference, size_chart, size_chart_png

SIZES = [1, 10, 100]
ACCURACY = Panel("Accuracy", [0.6, 0.8, 0.7], [0.05] * 3, Reference("c45", 50, 0.75))


def drawn(*panels, sizes=SIZES, recommended=10):
    return etree.fromstring(size_chart("a <b> & c", sizes, panels, recommended).encode())


def texts(chart):
    return [text.text for text in chart.iter("{*}text")]


def test_means_stand_at_their_labels_on_a_log_scale():
    panel = drawn(ACCURACY).find("{*}g/{*}g")
    labels = {text.text: text for text in panel.iter("{*}text")}
    marks = list(panel.iter("{*}circle"))
    across = [float(mark.get("cx")) for mark in marks]
    assert across == [float(labels[str(size)].get("x")) for size in SIZES]
    assert across[1] - across[0] == pytest.approx(across[2] - across[1])
    heights = [float(labels[mean].get("y")) for mean in ("0.6", "0.8", "0.7")]
    assert [float(mark.get("cy")) for mark in marks] == pytest.approx(heights, abs=5)
    assert max(marks, key=lambda mark: float(mark.get("r"))) is marks[1]


def test_the_chart_says_what_it_shows():
    brier = Panel("Brier score", [0.3, 0.2, 0.25], [0.01] * 3, lower_is_better=True)
    wanted = {"a <b> & c", "recommended: 10 leaves", "c45: 50 leaves", "lower is better"}
    assert wanted <= set(texts(drawn(ACCURACY, brier)))


@pytest.mark.parametrize("mean", [0, 1, 1e9, math.nan])
def test_one_size_without_any_spread_is_still_drawn(mean):
    chart = drawn(Panel("AUC", [mean], [math.nan]), sizes=[1], recommended=1)
    assert b"nan" not in etree.tostring(chart)
    assert "AUC" in texts(chart)


def test_the_chart_comes_as_png():
    assert size_chart_png("t", SIZES, [ACCURACY], 10).startswith(b"\x89PNG")
