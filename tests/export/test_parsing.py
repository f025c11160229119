"""An export parses a value as `predict` does, or else refuses to score the record."""

from functools import cache

import pytest
from lxml import etree

import treexml
from tests.export.cases import Case
from tests.export.engines import code, mark_slow, pmml, xslt
from tests.export.test_contract import assert_agrees
from treexml.data.attribute import Attribute
from treexml.data.notation import parse_date
from treexml.tree import ROOT, SubsetSplit, ThresholdSplit, TreeBuilder

ENGINES = [*xslt.ALONE, *pmml.ALONE, *code.ALONE]
BINS = (("<=30", 30.0), ("Over 30", 5000.0))

# For each column: its attribute, its threshold, texts that are read, and texts that are not.
COLUMNS = [
    (
        Attribute("plain", "numeric"),
        0.5,
        ["1200", " 1.200 ", "-1E3", "+.5", "inf", "-Infinity", "TRUE", "false", "lots", "NA", ""],
        ["1,200", "1 200", "$5", "12%", "１２", "1e5e3", "1e", "0x10", "1d", "1.2.3", "13:45"],
    ),
    (
        Attribute("marked", "numeric", missing_marks=("-999", "n.a. 1"), bins=BINS),
        40,
        ["-999", "-999.00", -999.0, "n.a. 1", "<=30", "over 30", "41", "-998"],
        ["<=31"],
    ),
    (
        Attribute("german", "numeric", notation="decimal-comma"),
        100,
        ["1.5", "0.120", "1200", "1200.500", 1.234],
        ["1.200", "1,5"],
    ),
    (
        Attribute("clock", "numeric", notation="clock", unit="seconds"),
        49_500,
        ["13:45", "13:45:01", "9:05", "never", "true"],
        ["1345", "1:45 PM", "13:60"],
    ),
    (
        Attribute("wait", "numeric", unit="seconds"),
        90,
        ["90", "91", "0:01:30", "0:02", "false", True],
        ["45:30"],
    ),
    (
        Attribute("day", "date", notation="day-first", missing_marks=("9999-12-31",)),
        parse_date("2024-02-29"),
        ["2024-02-29", "2000-02-29", "2024-02-29 00:00:01", "2024-02-29T01:00+0100", "9999-12-31"],
        ["31.01.2024", "01/02/2024", "2023-02-29", "2024-04-31", "2024-13-01", "2024-01-31 25:00"],
    ),
    (
        Attribute("grade", "nominal", ("2.5", "1200")),
        None,
        ["2.50", "1.2e3", 1200, "7", "none"],
        ["2,5", "1,200"],
    ),
    (
        Attribute("term", "nominal", ("31.01.2024", "30.06.2024")),
        None,
        ["31.01.2024", " 30.06.2024", "2024-06-30", "unknown"],
        ["30/06/2024"],
    ),
    (Attribute("limit", "nominal", ("1200", "none")), None, ["1200.0", "NONE", "7"], ["1 200"]),
    (Attribute("doors", "nominal", ("4", "5more")), None, ["4.0", "6more"], []),
    (
        Attribute("element", "nominal", ("Na", "Unknown"), missing_marks=("unknown",)),
        None,
        ["Na", "na", " Na", "NA", "NA ", "unknown", "UNKNOWN"],
        [],
    ),
    (
        Attribute("smoker", "nominal", ("no", "yes"), missing_marks=("-",)),
        None,
        ["YES", "true", "N", "1", "0.0", True, False, "-", "NA", "5 a day"],
        [],
    ),
]


@cache
def model():
    """The column `which` chooses the one other column that is tested."""
    attributes = [attribute for attribute, *_ in COLUMNS]
    which = Attribute("which", "nominal", tuple(attribute.name for attribute in attributes))
    target = Attribute("class", "nominal", ("low", "high"))
    builder = TreeBuilder([*attributes, which, target], len(attributes) + 1)
    groups = tuple((index,) for index in range(len(attributes)))
    for index, node in enumerate(builder.split(ROOT, SubsetSplit(len(attributes), groups))):
        threshold = COLUMNS[index][1]
        split = ThresholdSplit(index, threshold) if threshold else SubsetSplit(index, groups[:2])
        low, high = builder.split(node, split)
        builder.leaf(low, counts=[2, 0])
        builder.leaf(high, counts=[0, 3])
    return treexml.Model(builder.build())


def record(attribute, value):
    blank = dict.fromkeys(column.name for column, *_ in COLUMNS)
    return blank | {"which": attribute.name, attribute.name: value}


@pytest.mark.parametrize("engine", mark_slow(ENGINES))
def test_what_is_read_is_read_as_predict_reads_it(engine):
    records = [record(attribute, text) for attribute, _, texts, _ in COLUMNS for text in texts]
    if engine in xslt.ALONE:  # XML has nothing but text, and this text is in doubt.
        records = [each for each in records if each["german"] != 1.234]
    for each, row in zip(records, engine(Case(model(), records)), strict=True):
        assert_agrees(Case(model(), [each]), [row])


@pytest.mark.parametrize("engine", mark_slow([*pmml.ALONE, *code.ALONE]))
def test_a_value_in_another_notation_gets_no_answer(engine):
    records = [record(attribute, text) for attribute, *_, texts in COLUMNS for text in texts]
    rows = engine(Case(model(), records))
    assert [each for each, row in zip(records, rows, strict=True) if row[0] is not None] == []


@pytest.mark.parametrize(
    ("attribute", "text"), [(attribute, text) for attribute, *_, texts in COLUMNS for text in texts]
)
def test_a_value_in_another_notation_stops_the_stylesheet(attribute, text):
    message = f'record 2: cannot read ".*" in {attribute.name};'
    with pytest.raises(etree.XSLTApplyError, match=message):
        xslt.libxslt(Case(model(), [record(attribute, None), record(attribute, text)]))


@pytest.mark.parametrize("engine", mark_slow(code.ALONE))
def test_code_refuses_a_record_without_a_tested_column(engine):
    whole = record(COLUMNS[0][0], "1")
    misspelt = {name.replace("plain", "plane"): value for name, value in whole.items()}
    assert [row[0] for row in engine(Case(model(), [whole, misspelt]))] == ["high", None]
