import pytest

import treexml
from tests.helpers import read_text
from treexml.data.roles import assign_roles


def table(**columns):
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return read_text("\n".join([",".join(columns), *rows]), "data.csv")


def test_a_coded_target_is_a_class_in_arff_too():
    data = read_text("@attribute x real\n@attribute c integer\n@data\n1,2\n2,0\n3,1\n4,?\n")
    training = assign_roles(data)
    assert (training.data.attributes[1].values, training.n_unlabelled) == (("0", "1", "2"), 1)


@pytest.mark.parametrize("cells", [[n / 4 for n in range(10)] * 2, [f"n{n}" for n in range(20)]])
def test_a_continuous_or_unique_target_is_refused(cells):
    with pytest.raises(treexml.DataError, match=r"^data\.csv:1: the target 'y' .*--target"):
        treexml.build(table(x=[1, 2] * 10, y=cells))


def test_identifiers_and_free_text_are_left_out():
    data = table(
        id=range(20),
        name=[f"n{n}" for n in range(20)],
        size=range(20),
        colour="rg" * 10,
        c="ab" * 10,
    )
    assert assign_roles(data, ignore=["colour"]).left_out == {
        "id": "identifier or free text",
        "name": "identifier or free text",
        "colour": "ignored",
    }


def test_what_arff_declares_nominal_is_used():
    names = ",".join(f"n{n}" for n in range(20))
    rows = "".join(f"n{n},{'ab'[n % 2]}\n" for n in range(20))
    data = read_text(f"@attribute name {{{names}}}\n@attribute c {{a,b}}\n@data\n{rows}")
    assert treexml.build(data, algorithm="id3").n_leaves == 20


def test_an_unknown_target_gets_a_suggestion():
    with pytest.raises(treexml.DataError, match="did you mean 'colour'"):
        treexml.build(table(colour="rgrg", c="abab"), target="color")
