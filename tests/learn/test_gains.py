import pytest
from hypothesis import given

import treexml
from tests.helpers import SAMPLES, read_text
from tests.tables import tables


def gains(name, **options):
    found = treexml.gains(SAMPLES / name, **options)
    return round(found.entropy, 3), {a.name: round(a.gain, 3) for a in found.attributes}


def test_quinlans_figures():
    wanted = {"outlook": 0.247, "temperature": 0.029, "humidity": 0.152, "windy": 0.048}
    assert gains("weather.arff") == (0.940, wanted)
    assert treexml.gains(SAMPLES / "weather.arff").attributes[0].gain_ratio == pytest.approx(
        0.156, abs=5e-4
    )


def test_below_a_condition():
    wanted = {"temperature": 0.571, "humidity": 0.971, "windy": 0.02}
    assert gains("weather.arff", where=["outlook=sunny"]) == (0.971, wanted)
    assert gains("weather-numeric.arff", where=["outlook=sunny", "humidity>75"])[0] == 0


@pytest.mark.parametrize("condition", ["outlook=foggy", "outlook", "humidity>200", "humidity=wet"])
def test_a_condition_that_cannot_hold_is_named(condition):
    with pytest.raises(treexml.TreeXMLError, match=condition):
        gains("weather-numeric.arff", where=[condition])


@given(tables())
def test_sparse_rows_give_the_figures_of_dense_ones(table):
    dense, sparse = (treexml.gains(read_text(text)) for text in (table.dense(), table.sparse()))
    assert [a[1:4] for a in sparse.attributes] == [pytest.approx(a[1:4]) for a in dense.attributes]
