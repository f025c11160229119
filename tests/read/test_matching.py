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
