"""A row has one answer from a file, a frame or a dict, at any block size and in any notation."""

import csv
import io
from datetime import date, time

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treexml
from tests.formats.helpers import quick_only_for
from tests.helpers import load_text, named
from treexml.formats import delimited, mappings, source

SWAPPED = str.maketrans(",.", ".,")
# Whole thousands and thousandths are the numbers whose cells are unclear.
NUMBERS = st.one_of(
    st.integers(-3000, 9000),
    st.integers(1000, 9000).map(lambda n: n / 1000),
    st.integers(0, 10**8).map(lambda n: n / 10),
)
DATES = st.dates(date(2019, 1, 1), date(2021, 12, 31))
TIMES = st.builds(time, st.integers(0, 23), st.integers(0, 59))

# Each has its values, one that shows the notation, and how they are written.
NOTATIONS = {
    "plain": (NUMBERS, 0.5, str),
    "grouped": (NUMBERS, 1234.5, "{:,}".format),
    "decimal comma": (NUMBERS, 0.5, lambda n: str(n).replace(".", ",")),
    "grouped decimal comma": (NUMBERS, 0.5, lambda n: f"{n:,}".translate(SWAPPED)),
    "ISO": (DATES, date(2020, 1, 31), str),
    "day first": (DATES, date(2020, 1, 31), "{:%d/%m/%Y}".format),
    "month first": (DATES, date(2020, 1, 31), lambda d: f"{d.month}/{d.day}/{d:%y}"),
    "Excel": (DATES, date(2020, 1, 31), "{:%d-%b-%y}".format),
    "clock": (TIMES, time(13), "{:%H:%M}".format),
    "half days": (TIMES, time(13), "{:%I:%M %p}".format),
}
AMBIGUOUS = ["grouped", "grouped decimal comma", "day first", "month first"]


def as_file(rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("x", "c"), *rows])
    return named(text.getvalue(), "t.csv")


@pytest.mark.slow
@pytest.mark.parametrize("name", NOTATIONS)
@settings(max_examples=30)
@given(data=st.data())
def test_every_source_gives_the_answers_of_the_true_values(name, data):
    strategy, clear, write = NOTATIONS[name]
    values = data.draw(st.lists(strategy, min_size=1, max_size=12))
    delimiter = data.draw(st.sampled_from(",;\t"))
    # Neighbours differ in class, so ID3 learns every value by heart.
    classes = {v: f"c{rank}" for rank, v in enumerate(sorted({*values, clear}))}
    training = as_file([(write(v), c) for v, c in classes.items()] * 2, delimiter)
    model = load_text(treexml.build(training, algorithm="id3").to_xml())
    texts, wanted = list(map(write, values)), [classes[value] for value in values]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "BLOCK_LENGTH", data.draw(st.sampled_from([8, 40, 2**20])))
        patch.setattr(delimited, "ARROW_PAYS_FROM", data.draw(st.sampled_from([0, 2**20])))
        patch.setattr(mappings, "RECORDS_PER_BATCH", data.draw(st.sampled_from([1, 3, 99])))
        file = as_file([(text, "?") for text in texts], delimiter)
        assert model.predict(file, strict=True) == wanted
        for cells in (texts, values):
            records = [{"x": cell} for cell in cells]
            assert model.predict(pa.table({"x": cells}), strict=True) == wanted
            assert model.predict(records, strict=True) == wanted
            assert [model.predict(record, strict=True)[0] for record in records] == wanted


@pytest.mark.parametrize("name", quick_only_for("day first", AMBIGUOUS))
@settings(max_examples=30)
@given(data=st.data())
def test_one_clear_cell_anywhere_decides_for_a_model_that_knows_no_notation(name, data):
    strategy, clear, write = NOTATIONS[name]
    values = data.draw(st.permutations([clear, *data.draw(st.lists(strategy, max_size=12))]))
    classes = {v: f"c{rank}" for rank, v in enumerate(sorted(set(values)))}
    model = treexml.build([{"x": v, "c": c} for v, c in classes.items()] * 2, algorithm="id3")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "BLOCK_LENGTH", data.draw(st.sampled_from([8, 40, 2**20])))
        patch.setattr(delimited, "ARROW_PAYS_FROM", data.draw(st.sampled_from([0, 2**20])))
        file = as_file([(write(value), "?") for value in values], ";")
        assert model.predict(file, strict=True) == [classes[value] for value in values]
