"""The page reads an entry as `predict` reads it in a file."""

import math
import warnings

import pytest

import treexml
from tests.export.html.actions import APPLICANT, answers, fill
from tests.export.models import LOANS, WEATHER
from tests.helpers import named
from treexml.data.attribute import Attribute
from treexml.data.notation import SCALAR_READERS
from treexml.tree import ROOT, ThresholdSplit, TreeBuilder

pytestmark = pytest.mark.slow

NUMBERS = """12|-3.5|+7|.5|5.|1e3|1,5E-2|007|1,5|0,561|1 200|1\xa0200,5|1'200.5|1.200|1,200
3.200|-1,234|1,234.5|1.234,5|1.234.567|12,34,567|1234,567|１２．５|−4|inf|-Infinity
1e999|1,2,3|1 20|12 kg|$5|5%|0x10|1_000|damp|true|FALSE|<=30|-999|-999.0|none|NA
n/a|?|NaN|-999,0"""
DATES = """2024-01-31|2024-1-5|2024/01/31|2024年1月31日|31.01.2024|1.2.2024|31.01.24|1.2.24
31/01/2024|1/31/2024|01/02/2024|2/2/2024|1/13/20|13-Jan-20|13 January 1999
Jan 13, 2020|3-Sept-49|3-Sep-50|3-Mär-24|24-01-31|2024-02-30|29.02.2023|31.13.2024
0000-01-01|0099-01-01|865-45-1765|20240131|2024-01-31 09:30|2024-01-31T09:30:15.25Z
2024-01-31T09:30+01|2024-01-31 09:30:00-0530|2024-01-31T23:30:00+01:00
2024-01-31T24:00|2024-01-31T09:61|1/31/2024 1:45 PM|31.01.2024, 13:45:10
2024-01-31 09:30 UTC|soon|NA"""
TIMES = "13:45|1:45:30 PM|12:00 am|13:00 pm|36:00:00|45:30|2 days 01:00:00|-0:30|9:05:01,5|9:60|90"

ATTRIBUTES = {
    "plain": (Attribute("x", "numeric"), NUMBERS),
    "point": (Attribute("x", "numeric", notation="decimal-point"), NUMBERS),
    "comma": (Attribute("x", "numeric", notation="decimal-comma"), NUMBERS),
    "marks": (Attribute("x", "numeric", missing_marks=("-999", "none")), NUMBERS),
    "bins": (Attribute("x", "numeric", bins=(("<=30", 12.0),)), NUMBERS),
    "date": (Attribute("x", "date"), DATES),
    "day first": (Attribute("x", "date", notation="day-first"), DATES),
    "month first": (Attribute("x", "date", notation="month-first"), DATES),
    "clock": (Attribute("x", "numeric", notation="clock", unit="seconds"), TIMES),
    "duration": (Attribute("x", "numeric", unit="seconds"), TIMES),
}


def _telling_apart(attribute, spellings):
    """A model that has a class for each value that a spelling may stand for, and for each gap."""
    readers = (
        [SCALAR_READERS["date"]]
        if attribute.kind == "date"
        else [SCALAR_READERS["number"], SCALAR_READERS["time"]]
    )
    values = {value for text in spellings for read in readers for value in read(text).values()}
    finite = sorted(filter(math.isfinite, values | {0, 1}))
    splits = [ThresholdSplit(0, value, strict) for value in finite for strict in (True, False)]
    labels = tuple(f"class {index}" for index in range(len(splits) + 1))
    builder, node = TreeBuilder([attribute, Attribute("class", "nominal", labels)], 1), ROOT
    for label, split in enumerate(splits):
        low, node = builder.split(node, split)
        builder.leaf(low, label=label)
    builder.leaf(node, label=len(splits))
    return treexml.Model(builder.build())


def _predicted(model, text):
    """The class, "missing", or None if `predict` refuses the text or warns of it."""
    with warnings.catch_warnings(action="error", category=treexml.TreeXMLWarning):
        try:
            [probabilities] = model.predict_proba(named(f'x,y\n"{text}",0\n', "t.csv"))
        except (treexml.DataError, treexml.TreeXMLWarning):
            return None
    return model.classes[probabilities.argmax()] if probabilities.max() == 1 else "missing"


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_every_spelling_is_read_or_refused_as_by_predict(opened, name):
    attribute, table = ATTRIBUTES[name]
    spellings = table.replace("\n", "|").split("|")
    model = _telling_apart(attribute, spellings)
    shown = answers(opened(model), [{"x": text} for text in spellings])
    found = ["missing" if answer["isEmpty"] else answer["verdict"] for answer in shown]
    wanted = {text: _predicted(model, text) for text in spellings}
    assert dict(zip(spellings, found, strict=True)) == wanted
    assert len(set(wanted.values())) > 5


@pytest.mark.parametrize(
    ("name", "entry", "remark"),
    [
        ("monthly income", "1 200", "Read as 1200."),
        ("monthly income", "3.200", "Read as 3.2, not 3200. Outside the training range."),
        ("monthly income", "1,200", "This could be 1200 or 1.2. Type a number, like 12.5."),
        ("applied", "31.01.2024", "Read as 31 January 2024."),
        ("applied", "2024-01-31", ""),
    ],
)
def test_a_field_says_how_it_was_read(opened, name, entry, remark):
    page = opened(LOANS)
    fill(page, APPLICANT | {name: entry})
    assert "".join(page.locator(".field .doubt, .field .wrong").all_inner_texts()) == remark


def test_a_field_hints_its_training_range(opened):
    assert "In training: 65 to 96" in opened(WEATHER).inner_text("#fields")
