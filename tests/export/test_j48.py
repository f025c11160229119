"""The tree as Weka prints it."""

import pytest

import treexml
from tests.export.models import POLICY, TICK_BOX
from tests.helpers import SAMPLES, read_text
from tests.importers.helpers import live_weka, weka_sample
from treexml.data.attribute import Attribute
from treexml.tree import ROOT, About, SubsetSplit, ThresholdSplit, TreeBuilder

ATTRIBUTES = (
    Attribute("x", "numeric"),
    Attribute("k", "nominal", ("p", "q", "r", "s")),
    Attribute("y", "nominal", ("a", "b")),
)


def branches(split, counts=(1, 0), **settings):
    builder = TreeBuilder(ATTRIBUTES, 2)
    for child in builder.split(ROOT, split):
        builder.leaf(child, counts=counts, label=0)
    return treexml.Model(builder.build(About(settings=settings))).export("j48").splitlines()[3:5]


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "-U", "-B", "-M 1000"])
def test_the_text_is_that_of_a_live_weka(options):
    files = list(map(weka_sample, ["contact-lenses", "credit-g", "iris", "labor", "vote"]))
    for file, (text, _) in zip(files, live_weka("J48", options, files), strict=True):
        assert treexml.build(file, j48=options or None).export("j48") == text


@pytest.mark.parametrize(
    ("threshold", "usual", "binary"),
    [  # As Weka 3.9.7 prints them.
        (75, "75", "75.0"),
        (0.00012345678, "0.000123", "1.2345678E-4"),
        (123456789.1234567, "123456789.123457", "1.234567891234567E8"),
        (0.0078125, "0.007813", "0.0078125"),
        (0.1234565, "0.123456", "0.1234565"),
        (-1e-7, "-0", "-1.0E-7"),
        (1e19, "10000000000000000000", "1.0E19"),
    ],
)
def test_thresholds_are_in_wekas_formats(threshold, usual, binary):
    split = ThresholdSplit(0, threshold)
    assert branches(split)[0] == f"x <= {usual}: a (1.0)"
    assert branches(split, binary="true")[1] == f"x > {binary}: a (1.0)"


def test_weights_are_in_wekas_format():
    assert branches(ThresholdSplit(0, 1), (2e7, 0.125))[0].endswith("(2.000000013E7/0.13)")


def test_what_j48_cannot_hold_is_in_our_words():
    assert branches(SubsetSplit(1, ((0, 1), (2, 3))))[0] == "k in {p, q}: a (1.0)"
    strict = ThresholdSplit(0, 1, strict=True, default=1)
    assert branches(strict, None) == ["x < 1: a", "x >= 1 (or missing): a"]


def test_a_known_split_is_in_our_words_and_a_fixed_answer_is_marked():
    assert "pet is known: good (10.0/1.0)\npet is missing: bad" in TICK_BOX.export("j48")
    assert "income <= 1500: bad (40.0/30.0) [fixed]\n" in POLICY.export("j48")


def test_control_characters_are_spelt_out():
    rows = "k,y\n" + "\x1b[2J,a\nq,b\n" * 3
    assert "k = \\x1b[2J: a (3.0)" in treexml.build(read_text(rows, "rows.csv")).export("j48")


def test_a_numeric_target_is_refused():
    model = treexml.build(SAMPLES / "weather-numeric.arff", "humidity", task="regression")
    with pytest.raises(treexml.TreeXMLError, match="J48 predicts classes"):
        model.export("j48")
