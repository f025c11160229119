import pandas as pd
import pytest

import treexml
from tests.helpers import SAMPLES, load_text, named, read_text

MODEL = treexml.build(SAMPLES / "weather-numeric.arff")


@pytest.mark.parametrize(
    "records",
    [
        [
            {"windy": True, "humidity": 70, "outlook": "rainy"},
            {"outlook": "sunny", "humidity": 70.5},
        ],
        pd.DataFrame({"Windy": [True, False], "humidity": [70, 70], "outlook": ["Rainy", "sunny"]}),
        named("id;WINDY ;humidity;outlook\n1;true;70; rainy\n2;false;70,5;sunny\n", "q.csv"),
        named("Forecast\n\nwindy,humidity,outlook\nTRUE,70,rainy\nFALSE,70,sunny\n", "q.csv"),
        read_text(
            "@attribute outlook {rainy,foggy,sunny}\n@attribute windy {false,true}\n"
            "@attribute humidity {70}\n@data\nrainy,true,70\nsunny,false,70\n"
        ),
    ],
    ids=["dicts", "frame", "semicolons", "title", "another header"],
)
def test_columns_and_values_match_by_name(records):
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
def test_a_figure_in_an_unclear_notation_is_not_taken_for_missing(records, message):
    with pytest.raises(treexml.DataError, match=rf"^q\.csv:3: {message}"):
        BY_SIZE_AND_DAY.predict(named(records, "q.csv"))
