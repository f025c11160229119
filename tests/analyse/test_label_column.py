"""A bare model does not name its target, so `evaluate` and `recount` must find it."""

import pytest

import treexml
from tests.helpers import cli, load_text, named

BARE = '<root><debt le="5">no</debt><debt gt="5">yes</debt></root>'
MODEL = load_text(BARE)


def table(header, *rows):
    return named("\n".join([header, *rows * 5]) + "\n", "t.csv")


def test_the_column_with_its_labels_is_found_wherever_it_stands():
    rows = "deny,debt,paid,town", "yes,9,FALSE,a", "no,1,TRUE,b"
    assert MODEL.evaluate(table(*rows)).accuracy == 1
    assert MODEL.evaluate(treexml.read(table(*rows))).accuracy == 1
    assert MODEL.recount(table(*rows)).target == "deny"
    assert not treexml.validate(BARE.encode(), data=table(*rows))


def test_another_spelling_of_its_labels_will_do():
    assert MODEL.evaluate(table("deny,debt,town", "TRUE,9,a", "FALSE,1,b")).accuracy == 1


def test_a_column_that_also_holds_other_values_gives_way():
    model = load_text(BARE.replace("no", "0").replace("yes", "1"))
    with pytest.warns(treexml.TreeXMLWarning, match="taking 'deny' for the true classes"):
        assert model.evaluate(table("deny,debt,kids", "1,9,0", "0,1,1", "0,2,2")).accuracy == 1


@pytest.mark.parametrize("command", ["evaluate", "recount"])
def test_two_columns_of_its_labels_need_a_choice(command, tmp_path):
    (tmp_path / "m.xml").write_text(BARE)
    (tmp_path / "t.csv").write_text("deny,debt,school\n" + "yes,9,no\nno,1,yes\n" * 5)
    message = cli(command, "m.xml", "t.csv", cwd=tmp_path, status=1).stderr
    assert "t.csv:1: " in message
    assert "any of 'deny', 'school'; name the class column with --target" in message
    cli(command, "m.xml", "t.csv", "--target", "deny", cwd=tmp_path)


def test_no_column_of_its_labels_is_an_error():
    with pytest.raises(treexml.DataError, match=r"no column holds the model's classes \(no, yes\)"):
        MODEL.evaluate(table("debt,town", "9,a", "1,b"))
