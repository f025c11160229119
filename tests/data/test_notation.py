from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treexml.data.notation import format_time, read_date, read_number, read_time

POINT, COMMA = "decimal-point", "decimal-comma"


def moment(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp() * 1000


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        *[(text, {None: 1234}) for text in ("1234", "+1 234", "1'234", "１２３４", "1\u202f234")],
        *[(text, {POINT: 1234.5}) for text in ("1234.5", "1,234.5", "1 234.500", "1.2345e3")],
        *[(text, {COMMA: 1234.5}) for text in ("1234,5", "1.234,5", "1234,500")],
        ("0.500", {POINT: 0.5}),
        ("12,34,567", {POINT: 1234567}),
        ("1.234.567", {COMMA: 1234567}),
        ("−1.500", {POINT: -1.5, COMMA: -1500}),
        ("1,500", {POINT: 1500, COMMA: 1.5}),
        *[(text, {}) for text in ("", "1.2.3", "1,2,3", "1 23", "1_000", "10²", "1e999", "0x10")],
    ],
)
def test_a_number_has_a_reading_in_each_notation_that_fits(text, readings):
    assert read_number(text) == readings


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        *[
            (text, {None: moment(2020, 1, 13)})
            for text in ("13-Jan-20", "January 13, 2020", "13.01.20", "13.1.2020", "2020年1月13日")
        ],
        ("1/13/20", {"month-first": moment(2020, 1, 13)}),
        ("13/1/50 12:05 AM", {"day-first": moment(1950, 1, 13, 0, 5)}),
        ("1/2/2020", {"day-first": moment(2020, 2, 1), "month-first": moment(2020, 1, 2)}),
        ("2/2/2020", {None: moment(2020, 2, 2)}),
        ("2020-01-13 9:05:30 UTC", {None: moment(2020, 1, 13, 9, 5, 30)}),
        ("2020-01-13T00:30+01:00", {None: moment(2020, 1, 12, 23, 30)}),
        *[
            (text, {})
            for text in ("865-45-1765", "1.2.10", "20-01-13", "30/2/2020", "1/1/20 24:30")
        ],
    ],
)
def test_a_date_has_a_reading_in_each_order_that_fits(text, readings):
    assert read_date(text) == readings


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *(("9:05", 32_700), ("12:00 am", 0), ("1:00:01.5 PM", 46_801.5), ("36:00:00", 129_600)),
        *(("1 day, 0:00:01", 86_401), ("-1 days +23:59:00", -60)),
        *(("45:30", None), ("16:9", None), ("13:00 PM", None)),
    ],
)
def test_a_time_is_read_as_seconds(text, seconds):
    assert read_time(text).get(None) == seconds


@given(st.integers(-(10**9), 10**9))
def test_a_time_reads_back(milliseconds):
    assert read_time(format_time(milliseconds / 1000)) == {None: milliseconds / 1000}
