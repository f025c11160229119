"""For each cell of the shared table, an export gives the answer of `predict`, or stops."""

import sys
import unicodedata

import numpy as np
import pytest

from tests.export.cases import Case
from tests.export.cells import COLUMNS, predicted, telling_apart
from tests.export.engines import code, mark_slow, pmml, sql, xslt
from treexml.data.attribute import MISSING, Attribute
from treexml.data.labels import LabelMatcher
from treexml.export.parsing import Input

ENGINES = [*sql.ALONE, *sql.WITH_SESSION, xslt.libxslt, xslt.java_xslt, *pmml.ALONE, *code.ALONE]


def _case(name, cells):
    return Case(telling_apart(name), [{"x": cell} for cell in cells], as_text=True)


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("engine", mark_slow(ENGINES))
def test_a_cell_gets_the_answer_of_predict_or_none(engine, name, request):
    column = COLUMNS[name]
    case = _case(name, column.cells)
    if engine in sql.ALONE or engine in sql.WITH_SESSION:
        database = request.getfixturevalue(engine.__name__)
        rows = database.score(_case(name, column.standard))
        rows += database.one_by_one(_case(name, column.others))
    elif engine in xslt.ALONE:
        rows = xslt.one_by_one(engine, case)
    else:
        rows = engine(case)

    stopped, different = [], []
    for cell, (decision, *probabilities) in zip(column.cells, rows, strict=True):
        wanted = predicted(name, cell)
        if decision is None:
            stopped.append(cell)
        elif wanted is None or not np.allclose(probabilities, wanted, rtol=0, atol=1e-6):
            different.append(cell)
    assert different == []
    assert [cell for cell in stopped if cell in column.standard] == []


@pytest.mark.slow
def test_no_character_that_an_engine_takes_as_it_is_can_stand_for_another_in_a_label():
    """Each character below the ideographs is tried in each place of some labels."""
    labels = ("kiss", "é ω", "が", "서", "น้ำ", "1")
    attribute = Attribute("x", "nominal", labels)
    column, matcher = Input(attribute, is_asked_if_known=False), LabelMatcher(attribute)
    plain = {code for codes in column.plain_ranges() for code in codes}
    doubtful = column.doubtful_characters([range(sys.maxunicode + 1)])
    assert not plain.intersection(map(ord, doubtful))
    forms = [unicodedata.normalize(form, label) for label in labels for form in ("NFC", "NFD")]
    places = {(f[:i], f[i + n :]) for f in forms for i in range(len(f)) for n in (0, 1, 2)}
    trusted = (c for c in map(chr, range(0x3400)) if c not in doubtful and c not in " \t\r\n")
    missed = [
        text
        for character in trusted
        for text in (before + character + after for before, after in places)
        if matcher.find(text) not in (None, MISSING)
        and text.lower() not in column.words
        and not (text.isascii() or doubtful.intersection(text))
    ]
    assert missed == []
