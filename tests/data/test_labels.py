import pytest

from treexml import Attribute
from treexml.data.attribute import MISSING
from treexml.data.labels import LabelMatcher, natural_key


@pytest.mark.parametrize(
    ("values", "cell", "found"),
    [
        (["a", "A"], "A", "A"),
        (["a", "A"], " a", None),
        (["rainy"], " RAINY", "rainy"),
        (["007", "8"], "7.0", "007"),
        (["9007199254740993"], "9007199254740992", None),
        (["NA", "ZA"], "NA", "NA"),
        (["Na", "Cl"], "NA", MISSING),
        (["0", "1"], "nan", MISSING),
        (["a"], "-999.0", MISSING),
        *[(["FALSE", "TRUE"], cell, "TRUE") for cell in ("1", "1.0", "Yes", "y", "T")],
        (["maybe", "no", "yes"], "False", "no"),
        (["0", "1"], "true", "1"),
        (["F", "M"], "False", None),
        (["0", "1", "no", "yes"], "True", None),
        (["1.5", "2"], "1,5", "1.5"),
        (["01/02/2024", "31/01/2024"], "2024-02-01T00:00:00Z", "01/02/2024"),
        (["'light rain'"], "light rain", "'light rain'"),
    ],
)
def test_a_cell_finds_its_label_where_there_is_one_candidate(values, cell, found):
    attribute = Attribute("x", "nominal", tuple(values), missing_marks=("-999",))
    code = LabelMatcher(attribute).find(cell)
    assert (code if code in (None, MISSING) else values[code]) == found


def test_labels_sort_as_people_count():
    labels = ["-1", "2.5", "10", "apple", "Item 2", "item 10", "Zoo"]
    assert sorted(set(labels), key=natural_key) == labels
