import gzip
from datetime import UTC, datetime

import pytest

import treexml
from tests.helpers import SAMPLES, read_text, rows_of

HEADER = "@relation r\n@attribute n numeric\n@attribute v {a, 'b c', '?'}\n@data\n"


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("1,a % a comment, with 'a quote", [[1, "a"]]),
        ("1\ta\n2   'b c'", [[1, "a"], [2, "b c"]]),
        ("1,a,\n,2,,a", [[1, "a"], [2, "a"]]),
        ('-.5e1 , "b c"\r\n\r\n+2.,b c\r', [[-5, "b c"], [2, "b c"]]),
        ("?,?\n1,'?'\n,a", [[None, None], [1, "?"], [None, "a"]]),
        ("{}\n{1 'b c'}\n{0 ?, 1 ?}\n3,a", [[0, "a"], [0, "b c"], [None, None], [3, "a"]]),
    ],
)
def test_rows_in_each_dialect(body, rows):
    assert rows_of(read_text(HEADER + body)) == rows


@pytest.mark.parametrize(
    ("declaration", "cell", "name", "value"),
    [
        ("\t@ATTRIBUTE\tx\tINTEGER [0,9]", "2.7", "x", 2.7),
        ("@attribute x real[0.0,1.0] % a range", "1", "x", 1),
        (r"@attribute 'it\'s \\ 50%' string", r"'a\tb\\\'\101'", "it's \\ 50%", "a\tb\\'A"),
        ("@attribute x{a,b}", "b", "x", "b"),
        ("@attribute x {" + ",".join(f"v{i}" for i in range(500)) + "} % long", "v7", "x", "v7"),
        ("@attribute x string", "'{a}, 5%'", "x", "{a}, 5%"),
        ("@attribute 天气 {晴, 雨}", "雨", "天气", "雨"),
    ],
)
def test_declarations_that_liac_arff_gets_wrong_alone(declaration, cell, name, value):
    assert read_text(f"{declaration}\n@data\n{cell}\n").column(name) == [value]


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("", "2024-02-29T13:05:09", (2024, 2, 29, 13, 5, 9)),
        ('"yyyy-MM-dd HH:mm:ss.SSS"', "'2024-02-29 13:05:09.250'", (2024, 2, 29, 13, 5, 9, 250000)),
        ("yyyy-DDD", "2024-060", (2024, 2, 29)),
        ("'HH:mm a'", "'13:30 PM'", (1970, 1, 1, 13, 30)),
        ("hh:mm", "12:30", (1970, 1, 1, 12, 30)),
        ("yyyyMMdd", "20240229", (2024, 2, 29)),
        ("'d MMM yy h:mm a'", "'9 Feb 99 12:30 AM'", (1999, 2, 9, 0, 30)),
        ("\"yyyy-MM-dd'T'HH:mmXXX\"", "2024-01-01T00:30+01:00", (2023, 12, 31, 23, 30)),
    ],
)
def test_dates_follow_their_java_pattern(pattern, cell, moment):
    data = read_text(f"@attribute d date {pattern}\n@data\n{cell}\n")
    assert data.column("d") == [datetime(*moment, tzinfo=UTC)]


def test_row_weights():
    assert read_text(HEADER + "1,a,{2.5}\n{0 1}, {3}\n1,a").weights.tolist() == [2.5, 3, 1]


def test_keel_names_its_target():
    header = "@attribute c {y,n}\n@attribute x real [0,9]\n@inputs x\n@outputs c\n@data\n"
    assert treexml.build(read_text(header + "y, 1\nn, <null>", "keel.dat")).target == "c"


def test_a_bom_and_stray_bytes_in_a_comment_do_no_harm():
    content = b"\xef\xbb\xbf% caf\xe9\n" + HEADER.encode() + b"1,a % \xff\n"
    assert rows_of(read_text(content)) == [[1, "a"]]


def test_gzip(tmp_path):
    packed = gzip.compress((SAMPLES / "weather.arff").read_bytes())
    (tmp_path / "whole.arff.gz").write_bytes(packed)
    (tmp_path / "cut.arff.gz").write_bytes(packed[:-20])
    assert len(treexml.read(tmp_path / "whole.arff.gz")) == 14
    with pytest.raises(treexml.DataError, match="cannot read this file"):
        treexml.read(tmp_path / "cut.arff.gz")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,a\n1,a,b", ":6: this row has 3 values, but the header declares 2"),
        (HEADER + "1", ":5: this row has 1 value"),
        (HEADER + "% c\n1,'A 5%'", r":6: 'A 5%' is not a value of 'v' \(declared: a, b c, \?\)"),
        (HEADER + "1_000,a", ":5: '1_000' in 'n' is not a number"),
        (HEADER + "1e999,a", ":5: .* too large"),
        (HEADER + "1,'a", ":5: a quote is opened"),
        (HEADER + "{2 a}", ":5: '2' is not an index from 0 to 1"),
        (HEADER + "{0 1, 0 2}", ":5: index 0 stands twice"),
        (HEADER + "1,a,{-1}", ":5: the row weight"),
        (HEADER.encode() + b"1,a\n1,\xe9", ":6: .*encoding="),
        ("@attribute b relational\n@attribute x real\n@end b\n@data", ":1: .*relational"),
        ("@attribute x real\n@attribute x real\n@data", ":2: 'x' is also declared on line 1"),
        ("@attribute x {a,b\n@data", ":1: this list of values is never closed"),
        ("@attribute x numbr\n@data", ":1: 'numbr' is not a type"),
        ("@attribute d date yyyy-MM-dd\n@data\n2023-02-29", ":3: .* not a date"),
        ("@attribute d date yyyy-MM-DD\n@data\n2024-03-05", ":3: .* contradicts .* of the year"),
        ("@attribute d date 'HH:mm a'\n@data\n'01:30 PM'", ":3: .* contradicts"),
        ("@attribute d date 'yy-MM HH:MM'\n@data\n'24-03 10:05'", ":3: .* contradicts"),
        ("@attribute d date yyyy-mm-dd\n@data", ":1: .* no month"),
        ("@attribute x real\n1", ":2: .*@data"),
        ("", ":1: the file is empty"),
    ],
)
def test_a_refusal_names_the_line(content, message):
    with pytest.raises(treexml.DataError, match=rf"^data\.arff{message}"):
        read_text(content)
