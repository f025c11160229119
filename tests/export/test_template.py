"""Templates take users' text only as values, and Jinja2 is imported only to render one."""

import sys

import jinja2
import pytest

import treexml
from tests.export.cases import Case
from tests.export.engines import sql
from tests.export.test_contract import assert_agrees
from tests.helpers import SAMPLES, succeed
from treexml.export import template


def _case(name, labels=("a", "b")):
    records = [{name: float(x)} for x in range(8)]
    rows = [record | {"y": labels[record[name] > 3]} for record in records]
    return Case(treexml.build(rows, "y"), records)


@pytest.mark.parametrize("form", ["python", "javascript", "java", "xslt", "html", "sql"])
def test_template_syntax_in_a_model_is_not_interpreted(form):
    texts = ["{{ 6 * 7 }}", "{% endif %}", "{# gone #}"]
    exported = _case(texts[0], texts[1:]).model.export(form)
    assert [text for text in texts if text not in exported] == []


@pytest.mark.parametrize("name", ["a\nb", "a\n\n b", "a\r\nb", "a\u2028b"])
def test_indenting_sql_leaves_a_name_with_a_line_break_intact(name):
    case = _case(name)
    assert_agrees(case, sql.sqlite(case))


def test_a_value_that_a_template_lacks_is_an_error():
    with pytest.raises(jinja2.UndefinedError, match="'iso' is undefined"):
        template.render("sql/sqlite-date.sql")


@pytest.mark.slow
def test_only_an_export_with_a_template_imports_jinja2():
    script = """
import sys, treexml
model = treexml.build(sys.argv[1])
str(model), model.predict(treexml.read(sys.argv[1])), model.export("svg"), model.export("pmml")
print("jinja2" in sys.modules)
model.export("python")
print("jinja2" in sys.modules)
"""
    output = succeed(sys.executable, "-c", script, SAMPLES / "weather.arff")
    assert output.split() == ["False", "True"]
