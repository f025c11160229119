"""The stylesheet in the programs that users run it with."""

import pytest

from tests import needs
from tests.export.engines.xslt import run_program
from tests.helpers import JAVA, load_text

pytestmark = pytest.mark.slow

MODEL = load_text(
    '<root><top_x0020_speed le="9007199254740992">slow</top_x0020_speed>'
    '<top_x0020_speed gt="9007199254740992">fast</top_x0020_speed></root>'
)


@pytest.fixture(
    params=[("xsltproc", "--nonet"), ("java", JAVA / "Transform.java")], ids=lambda p: p[0]
)
def labels(request):
    command = [needs.program(request.param[0]), request.param[1]]
    return lambda records: [
        row[0] for row in run_program(command, MODEL.export("xslt"), f"<all>{records}</all>")
    ]


def test_a_value_may_be_an_element_a_field_or_an_attribute(labels):
    records = """<r><top_x0020_speed> 1e20 </top_x0020_speed></r> <r top_x0020_speed="1e20"/>
        <r><field name="top speed">1e20</field></r> <r><field name="Top Speed">Inf</field></r>
        <r/>"""
    assert labels(records) == ["fast"] * 4 + ["slow"]


def test_a_column_that_no_record_gives_is_refused_beside_an_unknown_name(labels):
    with pytest.raises(AssertionError, match=r"tests top speed, but no record .* column topspeed;"):
        labels("<r/><r><topspeed>1e20</topspeed></r>")


@pytest.mark.parametrize("given", ["<top_x0020_speed/>", '<field name="TOP SPEED">1</field>'])
def test_other_records_may_leave_out_a_column_that_one_gives(labels, given):
    assert labels(f'<r id="1"/><r id="2">{given}</r>') == ["slow", "slow"]


def test_a_number_in_another_notation_is_refused(labels):
    with pytest.raises(AssertionError, match='record 2: cannot read "1,200" in top speed'):
        labels('<r top_x0020_speed="1"/><r top_x0020_speed="1,200"/>')


def test_a_decimal_is_rounded_to_a_double_before_it_is_compared(labels):
    texts = ["9007199254740992.5", "9007199254740993", "9007199254740993.0000001", "-inf", "1e-999"]
    wanted = ["fast" if float(text) > 2**53 else "slow" for text in texts]
    assert labels("".join(f'<r top_x0020_speed="{text}"/>' for text in texts)) == wanted
