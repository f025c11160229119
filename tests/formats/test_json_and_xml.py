"""Records that name their own values."""

import json

import pytest

import treexml
from tests.helpers import SAMPLES, named, read_text, rows_of
from treexml import limits
from treexml.formats import mappings, source

RECORDS = [{"n": 1.5, "text": 'a "}, {" b', "c": "p"}, {"n": None, "text": "天", "c": "q"}]
ROWS = [list(record.values()) for record in RECORDS]
JSON_TEXTS = {
    "lines": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "windows": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=1, ensure_ascii=False),
    "indented records": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
}


@pytest.mark.parametrize("name", ["t.json", "t.jsonl", "<stdin>"])
@pytest.mark.parametrize("shape", JSON_TEXTS)
def test_json_is_read_in_each_shape_wherever_its_pieces_end(monkeypatch, shape, name):
    for length in (2, 3, 7, 1000):
        monkeypatch.setattr(source, "BLOCK_LENGTH", length)
        assert rows_of(read_text(JSON_TEXTS[shape], name)) == ROWS


def test_an_array_may_be_longer_than_a_line_may(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_LENGTH", 50)
    monkeypatch.setattr(limits, "LINE_LENGTH", limits.LINE_LENGTH._replace(maximum=100))
    assert len(read_text(json.dumps(RECORDS * 50), "t.json")) == 100
    with pytest.raises(treexml.LimitError, match="100 characters in a line"):
        read_text(json.dumps([{"a": "x" * 200}]), "t.json")


def test_a_key_that_comes_late_is_a_column_of_every_batch_and_the_class_stays_last(monkeypatch):
    monkeypatch.setattr(mappings, "CELLS_PER_BATCH", 4)
    records = [{"a": 1, "c": "p"}] * 5 + [{"a": 2, "b": 7, "c": "q"}]
    data = read_text("\n".join(map(json.dumps, records)), "t.jsonl")
    assert rows_of(data) == [[1, None, "p"]] * 5 + [[2, 7, "q"]]
    assert data.lines.tolist() == [1, 2, 3, 4, 5, 6]


def test_records_with_keys_of_their_own_are_refused_before_they_fill_the_memory():
    with pytest.raises(treexml.LimitError, match="give the records the same keys"):
        read_text("".join(f'{{"k{n}": 1}}\n' for n in range(50_000)), "t.jsonl")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", ":2: the file is empty"),
        ('{"data": [{"a": 1}]}', ":1: this JSON document is not a table"),
        ('{"a": {"0": 1}, "b": {"0": 2}}', ":1: this JSON document is not a table"),
        ("[[1, 2]]", r":1: expected a record, not '\[1, 2\]\]'"),
        ('{"a": 1}\n7\n', ":2: expected a record, not '7'"),
        ('{"a": 1}\n{"a": 1,}\n{"a": 1}\n', ":2: this is not JSON"),
        ('{"a": 1}\n{"a": "cut', r":2: this is not JSON \(Unterminated string\)"),
        ('[{"a": 1}\n{"a": 2}]', ":2: this is not one array"),
        ('[{"a": 1}]\n[{"a": 2}]', ":2: this is not one array"),
        ('{"a": 1}\n{"a": 1, "a": 2}', ":2: this record gives 'a' twice"),
        ('{"a": "\\ud83d"}', ":1: .* half of a pair"),
        ('{"a": ' + "[" * 100_000, ":1: this record is nested too deeply"),
        (b'{"a": 1}\n{"a": "\xe9"}', ":2: this line is not UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_json_is_refused_at_its_line(text, message):
    with pytest.raises(treexml.DataError, match=message):
        read_text(text, "t.json")


DAYS = """<days xmlns="urn:x" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <day><outlook> sunny </outlook><field name="wind speed">7.5</field><play>no</play></day>
  <!-- A remark. -->
  <day outlook="rainy" wind_x0020_speed="3" xsi:type="t"><play><![CDATA[y<s]]></play></day>
  <day><outlook xsi:nil="true"/><play>no</play></day>
</days>"""


@pytest.mark.parametrize("name", ["t.xml", "<stdin>"])
def test_xml_gives_values_as_elements_fields_or_attributes(name):
    data = read_text(DAYS, name)
    assert [a.name for a in data.attributes] == ["outlook", "wind speed", "play"]
    assert rows_of(data) == [["sunny", 7.5, "no"], ["rainy", 3, "y<s"], [None, None, "no"]]
    assert data.lines.tolist() == [2, 4, 5]


def test_xml_declares_its_own_encoding():
    text = '<?xml version="1.0" encoding="ISO-8859-1"?><r><d a="é"/></r>'
    assert read_text(text.encode("latin-1"), "t.xml").column("a") == ["é"]


def test_the_stylesheets_output_is_read_again():
    model = treexml.build(SAMPLES / "weather-numeric.arff")
    text = (
        '<days><day outlook="sunny" humidity="90" windy="TRUE"><predicted>no</predicted>'
        '<probability class="yes">0</probability><probability class="no">1</probability>'
        "</day></days>"
    )
    assert model.predict(named(text, "t.xml")) == ["no"]


def test_a_header_in_angle_brackets_is_not_xml():
    assert len(read_text("<DATE>\t<OPEN>\na\t1\nb\t2\n", "t.csv").attributes) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((SAMPLES / "loans.xml").read_text(), "model"),
        ('<root><outlook value="sunny">no</outlook></root>', "model"),
        ("<r>\n<list><d><a>1</a></d></list></r>", ":2: <list> is not a record"),
        ("<r><d><a>1</a>\n<a>2</a></d></r>", ":2: this record gives 'a' twice"),
        ('<r><d><field name="a" value="1"/></d></r>', "'a' has no text"),
        ("<r>\n<d><a>1</d></r>", ":2: this is not well-formed XML"),
        (
            '<!DOCTYPE r [<!ENTITY e "x">]><r><d a="&e;"/></r>',
            ":1: .*DTDs and entities are refused",
        ),
        ("", ":1: the file is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_other_xml_is_refused_at_its_line(text, message):
    with pytest.raises(treexml.DataError, match=message):
        read_text(text, "t.xml")
