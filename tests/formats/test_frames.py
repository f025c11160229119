import io
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import treexml
from tests.helpers import load_text, named, rows_of
from tests.tables import mangled

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")

COLUMNS = {
    "n": [1.5, None],
    "day": [date(2024, 1, 31), None],
    "on": [True, False],
    "t": ["a", None],
    "at": [time(9, 30), None],
    "wait": [timedelta(minutes=2), None],
    "sum": [Decimal("0.1"), None],
}
ROWS = [
    [1.5, datetime(2024, 1, 31, tzinfo=UTC), "True", "a", 34_200, 120, 0.1],
    [None, None, "False", None, None, None, None],
]


def reloaded(data, **options):
    return load_text(treexml.build(data, **options).to_xml())


@pytest.mark.parametrize("library", [pd, pl])
def test_frames_and_parquet_keep_their_types(library, tmp_path):
    frame = library.DataFrame(COLUMNS)
    (frame.to_parquet if library is pd else frame.write_parquet)(tmp_path / "t.parquet")
    assert rows_of(treexml.read(frame)) == rows_of(treexml.read(tmp_path / "t.parquet")) == ROWS


def test_lazy_frames_and_dicts_are_tables_too():
    frame = pl.DataFrame(COLUMNS)
    assert rows_of(treexml.read(frame.lazy())) == rows_of(treexml.read(frame.to_dicts())) == ROWS
    assert treexml.read(frame.to_dicts()).attributes == treexml.read(frame).attributes


def test_a_pandas_index_is_not_taken_for_the_target(tmp_path):
    frame = pd.DataFrame({"k": [5, 7, 6], "x": [1, 2, 3], "class": list("aba")}).iloc[[2, 0, 1]]
    assert [a.name for a in treexml.read(frame).attributes] == ["k", "x", "class"]
    frame.set_index("x").to_parquet(tmp_path / "t.parquet")
    for source in (frame.set_index("x"), tmp_path / "t.parquet"):
        assert [a.name for a in treexml.read(source).attributes] == ["x", "k", "class"]


@pytest.mark.parametrize(
    "awkward",
    [[[1], [2]], [{"a": 1}, {"a": 2}], [b"\xff", b"\xfe"], [[1], "a"], [10**400, 1]],
    ids=["lists", "dicts", "binary", "mixed", "huge"],
)
def test_a_column_that_is_not_used_never_blocks_a_frame(awkward):
    columns = {"odd": pd.Series(awkward * 3, dtype=object), "x": [1, 2] * 3, "c": list("ab") * 3}
    frame = pd.DataFrame(columns)
    with pytest.warns(treexml.TreeXMLWarning, match=r"left out 'odd' \(it holds"):
        model = treexml.build(frame)
    assert model.predict(frame) == model.predict(frame.to_dict("records")) == list(frame.c)
    with pytest.raises(treexml.DataError, match="'x' holds"):
        model.predict(frame.assign(x=frame.odd))


def test_categories_keep_their_own_order_only_if_they_have_one():
    sizes = ["small", "large", "unused"]
    frame = pd.DataFrame(
        {
            "ordered": pd.Categorical(sizes[:2], sizes, ordered=True),
            "plain": pd.Categorical(sizes[:2], sizes),
            "cut": pd.cut([1, 20], [0, 5, 10, 50]),
        }
    )
    assert [(a.values, a.ordered) for a in treexml.read(frame).attributes] == [
        (("small", "large", "unused"), True),
        (("large", "small"), False),
        (("(0, 5]", "(5, 10]", "(10, 50]"), True),
    ]


SECONDS = pd.Series(pd.to_timedelta([1, 50], unit="s"))


@pytest.mark.parametrize(
    ("learnt", "given"),
    [
        ([True, False], [1, 0]),
        ([True, False], ["yes", "no"]),
        (["y", "n"], [True, False]),
        ([1.0, 0.0], [True, False]),
        ([0.1, 0.3], np.float32([0.1, 0.3])),
        (np.float32([0.7, 0.9]), [0.7, 0.9]),
        ([0.1, 0.3], np.float16([0.1, 0.3])),
        ([0, 3], pd.arrays.SparseArray([0, 3])),
        (SECONDS.dt.as_unit("ns"), SECONDS.dt.as_unit("s")),
        (SECONDS.dt.as_unit("ms"), SECONDS.astype(str)),
        (pd.cut([1, 9], 2), pd.cut([1, 9], 2).astype(object)),
        ([2**53, 2**53 + 1], [2**53, 2**53 + 1]),
    ],
)
def test_a_column_keeps_its_meaning_in_another_type(learnt, given):
    model = reloaded(pd.concat([pd.DataFrame({"x": learnt, "c": ["a", "b"]})] * 3))
    frame = pd.DataFrame({"x": given})
    dicts = [{"x": value} for value in frame.x.array]
    assert model.predict(frame, strict=True) == model.predict(dicts, strict=True) == ["a", "b"]


def test_a_duration_is_not_taken_for_a_plain_number():
    model = reloaded(pd.DataFrame({"minutes": [1, 50] * 3, "c": list("ab") * 3}))
    with pytest.raises(treexml.DataError, match="in 'minutes' is not a number"):
        model.predict(pd.DataFrame({"minutes": SECONDS}))


def test_sparks_dates_reach_the_year_9999(tmp_path):
    end = datetime(9999, 12, 31, tzinfo=UTC)
    path = tmp_path / "part-0.parquet"
    pq.write_table(pa.table({"d": [end]}), path, use_deprecated_int96_timestamps=True)
    assert treexml.read(path).column("d") == treexml.read(tmp_path).column("d") == [end]


def test_a_parquet_folder_is_one_table(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 8, 9], "c": list("aabb")})
    frame.to_parquet(tmp_path, partition_cols=["c"])
    (tmp_path / "_SUCCESS").touch()
    assert rows_of(treexml.read(tmp_path)) == frame.values.tolist()
    assert treexml.build(frame).predict(tmp_path) == list("aabb")
    pd.DataFrame({"z": [1]}).to_parquet(tmp_path / "c=b" / "other.parquet")
    with pytest.raises(treexml.DataError, match="its columns differ"):
        treexml.read(tmp_path)


@pytest.mark.slow
def test_damaged_parquet_raises_only_our_error():
    frame = pd.DataFrame({"x": [1.5, 2] * 4, "k": pd.Categorical([*"pq"] * 4), "c": [*"ab"] * 4})
    model, content = treexml.build(frame), frame.to_parquet(compression=None)
    chance, n_refused = random.Random(1), 0
    for round_ in range(300):
        damaged = bytearray(content if round_ % 4 else mangled(content, chance, [b"\xff"]))
        if damaged:
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        for use in (treexml.read, model.predict):
            try:
                use(named(bytes(damaged), "t.parquet"))
            except treexml.TreeXMLError:
                n_refused += 1
    assert n_refused > 100


def test_a_32_bit_float_is_the_decimal_that_numpy_prints():
    bits = np.random.default_rng(0).integers(0, 2**32, 40_000, np.uint32)
    powers = np.float32(2.0 ** np.arange(-149, 128))
    short = np.concatenate([bits.view(np.float32), powers, np.float32([0, np.inf, 2097152.25])])
    read = treexml.read(pa.table({"x": short})).array(0)
    np.testing.assert_array_equal(read, short.astype(str).astype(np.float64))


def test_rows_of_a_frame_are_records():
    frame = pd.DataFrame({"x": [1, 5] * 3, "c": list("ab") * 3})
    model = treexml.build(frame)
    assert model.predict(frame.iloc[1]) == ["b"]
    assert model.predict(row for _, row in frame.iterrows()) == list(frame.c)
    assert model.predict(frame.itertuples()) == list(frame.c)
    for use in (model.predict, treexml.build):
        with pytest.raises(treexml.DataError, match="holds columns, not one record; make a frame"):
            use(frame.to_dict("list"))


def test_a_date_that_is_marked_as_missing_is_so_in_any_form():
    days = [date(2020, 1, 1)] * 6 + [date(2021, 1, 1)] * 3 + [date(9999, 12, 31)]
    table = pa.table({"day": days, "c": list("aaaaaabbba")})
    assert treexml.read(table, missing="9999-12-31").column("day")[-1] is None
    assert treexml.read(treexml.read(table), missing="9999-12-31").column("day")[-1] is None
    model = treexml.build(table, missing="9999-12-31")
    assert model.predict(table) == list("aaaaaabbba")
    for day in (days[-1], "9999-12-31 00:00:00"):
        assert model.predict({"day": day}) == ["a"]


def test_dates_are_no_weights():
    with pytest.raises(treexml.DataError, match="'day' holds dates; take weights from"):
        treexml.read(pa.table({"day": [date(2020, 1, 1)], "c": ["a"]}), weight="day")


def test_bytes_of_a_fixed_length_are_left_out():
    with pytest.warns(treexml.TreeXMLWarning, match=r"'span' \(it holds binary values"):
        treexml.read(pa.table({"span": pa.array([bytes(12)], pa.binary(12)), "c": ["a"]}))


@pytest.mark.parametrize("program", ["Feather", "Stata"])
def test_a_format_that_is_not_read_is_named(tmp_path, program):
    getattr(pd.DataFrame({"x": [1.5]}), f"to_{program.lower()}")(tmp_path / "data")
    with pytest.raises(treexml.DataError, match=f"this is a {program} file; save it as CSV"):
        treexml.read(tmp_path / "data")


def test_a_folder_of_other_files_is_refused_with_what_to_name(tmp_path):
    (tmp_path / "a.csv").write_text("x,c\n1,a\n")
    with pytest.raises(treexml.DataError, match="name one data file"):
        treexml.read(tmp_path)


def test_the_files_of_a_folder_may_differ_in_type(tmp_path):
    for name, x in enumerate(([None], [1], [0.5])):
        (tmp_path / f"zip=0050{name}").mkdir()
        pq.write_table(pa.table({"x": x}), tmp_path / f"zip=0050{name}" / "part.parquet")
    assert rows_of(treexml.read(tmp_path)) == [
        [None, "00500"],
        [1, "00501"],
        [0.5, "00502"],
    ]


@pytest.mark.parametrize(
    ("log", "part", "name"),
    [
        ("_delta_log/0.json", "year=2024", "Delta Lake"),
        ("metadata/v1.metadata.json", "data", "Iceberg"),
        (".hoodie/hoodie.properties", "year=2024", "Hudi"),
    ],
)
def test_a_table_that_keeps_deleted_rows_is_refused(tmp_path, log, part, name):
    table = tmp_path / "table"
    for file in (table / log, table / part / "0.parquet"):
        file.parent.mkdir(parents=True)
        pq.write_table(pa.table({"x": [1]}), file)
    for folder in (table, table / part, tmp_path):
        with pytest.raises(treexml.DataError, match=f"{name} table"):
            treexml.read(folder)


def test_columns_without_names_are_matched_by_position():
    model = treexml.build(pd.DataFrame({"a": 0, "b": [1, 9] * 3, "c": list("lh") * 3}))
    array = np.array([[9, 1], [1, 9]])
    assert model.predict(array) == model.predict(pd.DataFrame(array)) == ["l", "h"]


def test_pandas_and_polars_take_a_data_set():
    text = "n,label,day\n1.5,a,2024-01-31\n,,\n,b,\n"
    data = treexml.read(io.StringIO(text))
    day = datetime(2024, 1, 31, tzinfo=UTC)
    assert pl.DataFrame(data).rows() == [(1.5, "a", day), (None, "b", None)]
    assert pl.DataFrame(data).schema["label"] == pl.Categorical
    frame = pd.DataFrame(data)
    assert frame.iloc[0].to_dict() == {"n": 1.5, "label": "a", "day": day}
    assert frame.iloc[1].isna().tolist() == [True, False, True]
