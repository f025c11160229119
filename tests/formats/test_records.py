import warnings

import pyarrow as pa
import pytest

import treexml
from tests.helpers import SAMPLES, load_text, named, read_text
from treexml.formats import mappings, source

pytestmark = pytest.mark.usefixtures("either_reader")

MODEL = treexml.build(SAMPLES / "weather-numeric.arff")


@pytest.mark.parametrize(
    "records",
    [
        [
            {"windy": True, "humidity": 70, "outlook": "rainy"},
            {"outlook": "sunny", "humidity": 70.5},
        ],
        pa.table({"Windy": [True, False], "humidity": [70, 70], "outlook": ["Rainy", "sunny"]}),
        "id;WINDY ;humidity;outlook\n1;true;70; rainy\n2;false;70,5;sunny\n",
        "Forecast\n\nwindy,humidity,outlook\nTRUE,70,rainy\nFALSE,70,sunny\n",
        [{"Outlook": "rainy", "windy": 1}, {"outlook": "sunny", "HUMIDITY": 70}],
        read_text(
            "@attribute outlook {rainy,foggy,sunny}\n@attribute windy {false,true}\n"
            "@attribute humidity {70}\n@data\nrainy,true,70\nsunny,false,70\n"
        ),
    ],
    ids=["dicts", "frame", "semicolons", "title", "keys", "another header"],
)
def test_columns_and_values_match_by_name(records):
    records = named(records, "q.csv") if isinstance(records, str) else records
    assert MODEL.predict(records, strict=True) == ["no", "yes"]


def test_an_exact_match_wins_and_an_ambiguous_one_is_unseen():
    model = load_text('<root><v value="a">1</v><v value="A">2</v><v value="1">3</v></root>')
    found = model.explain([{"v": value} for value in ("a", "A", 1.0, " a")])
    assert [answer.label for answer in found[:3]] == ["1", "2", "3"]
    assert [bool(answer.note) for answer in found] == [False, False, False, True]


def test_a_tested_column_must_be_there():
    with pytest.raises(treexml.DataError, match=r"tests 'outlook'.*did you mean 'outlok'"):
        MODEL.predict([{"outlok": "sunny", "humidity": 70, "windy": True}])


def test_strict_names_the_first_unseen_value():
    records = named(
        "outlook,humidity,windy\nsunny,70,TRUE\nsunny,damp,TRUE\nfoggy,1,TRUE\n", "q.csv"
    )
    with pytest.raises(treexml.DataError, match=r"^q\.csv:3: 'damp' in 'humidity' is not a number"):
        MODEL.predict(records, strict=True)


BY_SIZE_AND_DAY = load_text("""<root><size le="1000">small</size><size gt="1000">
    <day le="2024-01-15T00:00:00Z">early</day><day gt="2024-01-15T00:00:00Z">late</day>
    </size></root>""")


def test_records_may_use_any_clear_notation():
    records = "size;day\n1.200,5;02.01.2024\n1.200;01.02.2024\n12,5;?\n"
    assert BY_SIZE_AND_DAY.predict(named(records, "q.csv"), strict=True) == [
        "early",
        "late",
        "small",
    ]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ('size,day\n5,?\n"1,200",?', "'1,200' in 'size' could hold a decimal mark"),
        ("size;day;rate\n5;?;0,5\n1.200;?;1", "'1.200' in 'size' could hold a decimal mark"),
        ("size,day\nlarge,?\n1200 kg,?", "'1200 kg' in 'size' is not a number"),
        ("size,day\n5,?\n1200,01/02/2024", "'01/02/2024' in 'day' does not show which part"),
        ("size,day\n5,?\n1200,45113", "'45113' in 'day' is not a date"),
    ],
)
def test_a_number_or_date_in_an_unclear_notation_is_not_taken_for_missing(records, message):
    with pytest.raises(treexml.DataError, match=rf"^q\.csv:3: {message}"):
        BY_SIZE_AND_DAY.predict(named(records, "q.csv"))


def learnt(content, **options):
    """Build a model, and return it as it is after saving and loading."""
    return load_text(treexml.build(named(content, "t.csv"), **options).to_xml())


GERMAN = "price;c\n" + "700,5;low\n800;low\n1.234,5;high\n2.500;high\n" * 3
AMERICAN = "day,c\n" + "1/13/20,a\n5/20/20,a\n8/25/20,b\n12/30/20,b\n" * 3


@pytest.mark.parametrize(
    ("training", "records", "answers"),
    [
        (GERMAN, [{"price": "2.500"}, {"price": "2,500"}], ["high", "low"]),
        (GERMAN, [{"price": "2.500"}, {"price": "0.5"}], ["low", "low"]),
        (GERMAN, [{"price": 2.125}, {"price": "2.125"}], ["low", "high"]),
        (AMERICAN, [{"day": "9/4/2020"}], ["b"]),
        (AMERICAN, [{"day": "9/4/2020"}, {"day": "25/8/2020"}], ["a", "b"]),
    ],
)
def test_clear_cells_decide_the_notation_and_else_the_model_does(training, records, answers):
    assert learnt(training).predict(records, strict=True) == answers


def test_a_clear_cell_at_the_end_decides_for_every_block(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_LENGTH", 50)
    records = named("size;day\n" + "1.200;1/2/2024\n" * 40 + "0,5;31/1/2024\n", "q.csv")
    batches = list(BY_SIZE_AND_DAY.predict_batches(records))
    assert len(batches) > 5
    assert [label for batch in batches for label in batch.labels] == ["late"] * 40 + ["small"]


def test_records_that_need_not_wait_are_answered_before_the_rest_is_read(monkeypatch):
    monkeypatch.setattr(mappings, "RECORDS_PER_BATCH", 2)
    records = iter([{"size": "1.5", "day": None}] * 9)
    assert next(BY_SIZE_AND_DAY.predict_batches(records)).labels == ["small"] * 2
    assert len(list(records)) == 7


def test_a_key_may_first_turn_up_in_a_later_batch(monkeypatch):
    monkeypatch.setattr(mappings, "RECORDS_PER_BATCH", 2)
    records = [{"size": 1}] * 4 + [{"size": 2000, "day": "2025-01-01"}, {"size": 1}, {"size": 1}]
    assert BY_SIZE_AND_DAY.predict(records) == ["small"] * 4 + ["late", "small", "small"]


def test_times_of_day_are_compared_as_times():
    model = learnt("at,c\n" + "8:00,a\n9:30,a\n13:00,b\n22:15,b\n" * 2)
    assert model.predict([{"at": "9:00 AM"}, {"at": "9:00 PM"}]) == ["a", "b"]
    with pytest.raises(treexml.DataError, match="'9' in 'at' is not a time"):
        model.predict({"at": "9"})


def test_the_marks_of_training_are_missing_in_records_too():
    model = learnt("x,c\n" + "1,a\n5,b\n6,b\n-9,b\n" * 3, missing=["-9"])
    wanted = model.predict_proba({"x": None})
    for records in ({"x": -9.0}, [{"x": "-9"}], named("x\n-9.0\n", "q.csv")):
        assert (model.predict_proba(records, strict=True) == wanted).all()
    assert (model.predict_proba({"x": 0}, missing=[0]) == wanted).all()


def test_unseen_values_get_one_warning_and_only_in_tested_columns():
    record = {"outlook": "sunny", "humidity": 70, "windy": True, "temperature": "1 or 2"}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        MODEL.predict([record, record | {"outlook": "foggy"}, record | {"outlook": "icy"}])
    assert [str(warning.message) for warning in caught] == [
        "2 unseen values counted as missing: 2 in outlook, such as 'foggy' on line 2"
    ]


def test_records_without_a_header_are_told_so():
    model, row = learnt("a,b,c\n" + "p,q,y\nq,q,n\n" * 5), "q,q\n"
    with pytest.raises(treexml.DataError, match=r"no such column .* pass header=False$"):
        model.predict(named(row, "q.csv"))
    assert model.predict(named(row, "q.csv"), header=False) == ["n"]


def test_a_column_that_predict_renamed_is_found_in_its_output():
    model = learnt("note,c\n" + "p,y\nq,n\n" * 2)
    assert model.predict(named("input_note,predicted,note\nq,n,\np,y,\n", "q.csv")) == ["n", "y"]


INCOME = "x,c\n" + "p,<=50K\nq,>50K\n" * 2


def test_a_class_that_is_nearly_the_models_is_named_with_its_match():
    message = r"^q\.csv:2: .* holds '<=50K\.'; did you mean '<=50K'\?"
    with pytest.raises(treexml.DataError, match=message):
        learnt(INCOME).evaluate(named(INCOME.replace("K", "K."), "q.csv"))


def test_a_class_that_the_model_lacks_counts_as_an_error():
    with pytest.warns(treexml.TreeXMLWarning, match="classes that the model lacks: 'none'"):
        assert learnt(INCOME).evaluate(named(INCOME + "p,none\np,?\n", "q.csv")).accuracy == 0.8


@pytest.mark.parametrize(
    ("content", "training", "reading"),
    [
        ("d,c\n" + "1/2/2024,a\n31/1/2024,b\n" * 3, {"nominal": ["d"]}, {}),
        ("d,c\n" + "p,2024-01-31\nq,2024-02-01\n" * 3, {"nominal": ["c"]}, {}),
        ("n;c\n" + "1,5;a\n2,25;b\n" * 3, {"nominal": ["n"]}, {}),
        ("x,w,c\n" + "p,0.1,a\nq,0.3,b\n" * 9, {}, {"weight": "w"}),
    ],
)
def test_a_file_is_evaluated_as_the_data_read_from_it(content, training, reading):
    model = learnt(content, **training, **reading)
    direct = model.evaluate(named(content, "q.csv"), **reading)
    assert direct.accuracy == 1
    assert str(model.evaluate(read_text(content, "q.csv", **reading))) == str(direct)


def test_none_is_missing_even_beside_an_empty_label():
    model = load_text('<root><c value="">a</c><c value="v">b</c><c value="w">b</c></root>')
    assert model.predict({"c": None}) == model.predict([{"c": None}]) == ["b"]
    assert model.predict({"c": ""}) == ["a"]


def test_a_record_with_two_spellings_of_a_key_needs_the_exact_one():
    record = {"SIZE": 5000, "Size": 5000, "day": "2025-01-01"}
    assert BY_SIZE_AND_DAY.predict([record | {"size": 1}]) == ["small"]
    with pytest.raises(treexml.DataError, match=":2: 'size' could be any of SIZE, Size"):
        BY_SIZE_AND_DAY.predict([{"size": 1}, record])


def test_a_wide_file_may_wait_for_its_notation_too(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_LENGTH", 5000)
    names, cells = "".join(f";x{n}" for n in range(1200)), ";7" * 1200
    text = f"size;day{names}\n" + f"1.200;2025-01-01{cells}\n" * 9 + f"0,5;?{cells}\n"
    batches = BY_SIZE_AND_DAY.predict_batches(named(text, "q.csv"))
    assert [label for batch in batches for label in batch.labels] == ["late"] * 9 + ["small"]


def by_price(form):
    rows = "".join(f"{form.format(n)},{'low' if n < 70 else 'high'}\n" for n in range(40, 100, 3))
    return treexml.load(treexml.build(named(f"x,c\n{rows}", "t.csv")).to_xml())


def test_a_record_gives_a_number_bare_or_in_the_models_unit():
    assert by_price("${}").predict([{"x": x} for x in ("$50", "80", 50)]) == ["low", "high", "low"]
    assert by_price("{}%").predict([{"x": "80%"}, {"x": 0.5}]) == ["high", "low"]


@pytest.mark.parametrize("form", ["{}", "${}"])
@pytest.mark.parametrize("cell", ["<60", "~60", "EUR 60", "€60", "60%", "about 60"])
def test_a_bound_or_another_unit_is_not_taken_for_missing(form, cell):
    with pytest.raises(treexml.DataError, match=f"'{cell}' in 'x' is not a number"):
        by_price(form).predict([{"x": cell}])


def test_a_data_set_in_another_unit_is_refused():
    with pytest.raises(
        treexml.DataError, match="'50 lb' in 'x' is not a number with the unit 'kg'"
    ):
        by_price("{} kg").predict(read_text("x,y\n50 lb,1\n", "q.csv"))


def test_a_stated_notation_applies_to_records():
    records = "size,day\n2000,01/02/2024\n"
    assert BY_SIZE_AND_DAY.predict(named(records, "q.csv"), notation="day-first") == ["late"]
    assert BY_SIZE_AND_DAY.predict(named(records, "q.csv"), notation="month-first") == ["early"]
