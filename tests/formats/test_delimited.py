import bz2
import gzip
import sys

import pytest

import treexml
from tests.helpers import read_text, rows_of, succeed

pytestmark = pytest.mark.usefixtures("either_reader")

CLEAN = "size,colour,class\n1.5,red,yes\n2,blue,no\n,red,yes\n3.25,red,no\n"
ROWS = [[1.5, "red", "yes"], [2, "blue", "no"], [None, "red", "yes"], [3.25, "red", "no"]]


def read_csv(content, **options):
    return read_text(content, "data.csv", **options)


SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("\n,", "\n?,").replace(",", "   "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("3.25", '"3,25"'),
    "full-width commas": CLEAN.replace(",", "，"),
    "single quotes": CLEAN.replace("red", "'red'").replace("size", "'size'"),
    "closing separators": CLEAN.replace("\n", ",\n"),
    "DOS end mark": CLEAN + "\x1a",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "title": "Sales report\n\n" + CLEAN,
    "padded title": "Sales report,,\n,,\n" + CLEAN,
    "metadata": "Exported,2024-01-31\nBy,someone\n\n" + CLEAN,
    "empty rows": CLEAN.replace("no\n", "no\n\n,,\n"),
    "footnotes": CLEAN + "\nSource: census\n\n2024\n",
    "padded footnotes": CLEAN + ",,\nSource: census,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "spaces around cells": CLEAN.replace(",", " , "),
    "all quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "no last line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(name):
    data = read_csv(SAVED_AS[name])
    assert [attribute.name for attribute in data.attributes] == ["size", "colour", "class"]
    assert rows_of(data) == ROWS


def test_a_skipped_title_is_told_of():
    with pytest.warns(treexml.TreeXMLWarning, match=r"took line 3 of data\.csv as the header"):
        read_csv(SAVED_AS["title"])


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        (r"'sun, cold','Mo\'s 5\%'", ["sun, cold", "Mo's 5%"]),
        ("Mo's,'tis", ["Mo's", "'tis"]),
        ("'80s,the Smiths'", ["'80s", "the Smiths'"]),
        ('"\'a\'",5" disk', ["'a'", '5" disk']),
        ('"two\nlines","say ""hi"""', ["two\nlines", 'say "hi"']),
        (r'"Mr. \"Jack\", Jr","12\""', ['Mr. "Jack", Jr', '12"']),
        (r'"C:\a\","C:\b\"', ["C:\\a\\", "C:\\b\\"]),
        (r'"{""a"": ""\""""}",x', [r'{"a": "\""}', "x"]),
        ("\"'=1+2\",'=x", ["=1+2", "'=x"]),
    ],
)
def test_quotes_enclose_only_whole_cells(row, cells):
    assert rows_of(read_csv(f"a,b\n{row}\n", nominal="a,b")) == [cells]


def test_an_empty_pair_of_quotes_is_a_record_of_one_column():
    assert read_csv('x\n1\n""\n\n2\n').column("x") == [1, None, 2]


@pytest.mark.parametrize(
    "content",
    [
        '"x" "c"\n"Fiat" 0.5 "a"\n"Mazda RX4" NA "b"\n',
        '"x","c"\n"3",0.5,"a"\n"17",NA,"b"\n',
        '"x" "c"\n"1" 0,5 "a"\n"2" NA "b"\n',
        "x c\n1 0.5 a\n2 NA b\n",
        "x\tc\nBRCA1\t0.5\ta\nTP53\tNA\tb\n",
    ],
)
def test_rs_row_names_are_a_column_that_is_left_out(content):
    data = read_csv(content)
    assert [row[1:] for row in rows_of(data)] == [[0.5, "a"], [None, "b"]]
    with pytest.warns(treexml.TreeXMLWarning, match=r"left out column1 \(row names\)"):
        treexml.prepare(data)


@pytest.mark.parametrize("name", ["", '"{}" '])
def test_rs_bare_date_and_time_are_one_cell(name):
    rows = [name.format(n) + f'{n}.5 2024-01-31 09:30:0{n} "a"\n' for n in range(3)]
    data = read_csv('"x" "at" "c"\n' + "".join(rows))
    assert data.column("x") == [0.5, 1.5, 2.5]
    assert [moment.second for moment in data.column("at")] == [0, 1, 2]


def test_years_may_name_columns():
    assert read_csv("land,2019,2020\nPeru,1.5,2\nMali,3,4\n").column("2020") == [2, 4]


def test_oranges_header_gives_kinds_and_roles():
    header = "play\tlegs\tkin\tsize\nd\t2 4\tdiscrete\tc\nclass\t\tmeta\tunit=cm\n"
    with pytest.warns(treexml.TreeXMLWarning, match=r"left out kin \(marked meta"):
        training = treexml.prepare(read_csv(header + "y\t2\ta\t1\nn\t4\ta\t2\n"))
    kinds = [attribute.kind for attribute in training.data.attributes]
    assert (kinds, training.target) == (["nominal", "nominal", "string", "numeric"], 0)


def test_single_letters_are_oranges_header_only_in_a_tab_file():
    content = "p\tq\nd\td\nm\tc\nx\ty\n"
    assert (len(read_csv(content)), len(read_text(content, "data.tab"))) == (3, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,n,m\na,1,2\na,3,4\nTotal,40,60\n", ":4: .* seems to hold totals"),
        ("name,n,c\na,1,x\na,3,y\nTotal,2,\n", ":4: .* seems to hold totals"),
        ("red,yes\nblue,no\nblue,yes\nred,no\nblue,no\n", ":1: .* header=False"),
        ("Peru,2019,2020\nMali,2001,2004\n", ":1: .* header=False"),
        (gzip.compress(CLEAN.encode(), mtime=0), ":1: this is compressed"),
        (bz2.compress(CLEAN.encode()), ":1: this is compressed"),
        ('[\n["a", "b"],\n[1, 2]\n]\n', ":2: expected a record"),
        ("a,a\na,x\nb,y\nc,z\n", ":1: two columns are named 'a'"),
        ("a,b\n1,x\n2,3,x\n", ":3: .* has 3 values, but the table has 2"),
        (CLEAN + "4 m\n", ":6: .* has 1 value"),
        (CLEAN + "\n4\n", ":7: .* has 1 value"),
        ("size,c\n1,5,a\n3,25,b\n", ":2: .* has 3 values"),
        ("name age\nJo Smith 30\nMo Jones 25\n", ":2: .* has 3 values"),
        ('a,b\n"two\nlines",x\n"open,x\nb,x\n', ":4: a quote is opened"),
        ('a,b\nx,y\n"stray,x\n"b",x\n', ":3: text follows a closing quote"),
        ("天气,活动\n晴,去\n".encode("gbk"), ":1: .*encoding="),
        ("a,b\nx,y\nx,да\n".encode("cp1251"), ":3: .*encoding=.* cp1251 for Cyrillic"),
        (CLEAN.encode("utf-16"), ":1: .*encoding="),
        (CLEAN.encode("utf-16-le"), ":1: .*encoding="),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_cause(content, message):
    with pytest.raises(treexml.DataError, match=rf"^data\.csv{message}"):
        read_csv(content)


RAGGED = "n,name,age,note\n1,Al,30\n2,Bo,41,late\n3,Cy\n4,Di,NA\n5,Ed,25,new\n"


def test_rows_may_leave_out_their_last_empty_cells():
    with pytest.warns(treexml.TreeXMLWarning, match="filled up the short rows .* from line 2"):
        data = read_csv(RAGGED + "6,Flo,19\n")
    assert data.column("age") == [30, 41, None, None, 25, 19]
    assert data.column("note") == [None, "late", None, None, "new", None]


def test_short_rows_of_numbers_are_filled_up_if_the_file_writes_its_inner_gaps():
    data = read_csv("a,b,c\n" + "1,2\n4,,6\n" * 3)
    assert data.column("c") == [None, 6] * 3


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (RAGGED + "6,52,late\n", 7),
        (RAGGED + "6\n", 7),
        (RAGGED.replace("3,Cy", "3,Cy,,"), 2),
        (RAGGED.replace("Bo,", "Bo\nJunior,"), 2),
        (RAGGED.replace(",", " "), 2),
        ("name,a,b\nAl,1,2\nBo,3,4\nCy,5,6\nDi,7,8\nmean,4\nleast,1\nmost,7\n", 6),
        ("a,b,c\n" + "1,2\n4,5,6\n" * 3, 2),
    ],
    ids=["inner gap", "one cell", "too few", "broken line", "spaces", "another table", "any gap"],
)
@pytest.mark.filterwarnings("ignore:filled up")
def test_a_row_that_may_be_short_for_another_reason_is_refused(text, line):
    with pytest.raises(treexml.DataError, match=rf"^data\.csv:{line}: .* give every column a cell"):
        read_csv(text)


def test_a_header_that_is_shorter_than_the_rows_is_named_as_a_cause():
    with pytest.raises(treexml.DataError, match="add a name for each column to the header"):
        read_csv(CLEAN.replace(",class", ""))


def test_files_joined_end_to_end_are_one_table():
    with pytest.warns(treexml.TreeXMLWarning, match=r"2 rows that repeat the header .*line 6, 11"):
        data = read_csv(CLEAN * 3)
    assert rows_of(data) == ROWS * 3
    assert data.lines[4] == 7


def test_a_last_row_of_sums_is_skipped():
    rows = "".join(f"shop {n},${n}.50,{n}%\n" for n in range(1, 6))
    with pytest.warns(treexml.TreeXMLWarning, match="skipped line 7 .* totals"):
        data = read_csv(f"name,sales,growth\n{rows}Total,$17.50,3%\n")
    assert data.column("sales") == [1.5, 2.5, 3.5, 4.5, 5.5]


@pytest.mark.parametrize("above", ["mean,1\n", "mean,1\nmax,1\n", "mean,1\nmax,5\n" * 9])
def test_a_last_record_may_have_the_label_sum(above):
    assert rows_of(read_csv(f"op,n\n{above}sum,2\n"))[-1] == ["sum", 2]


def test_options_override_what_is_found():
    assert rows_of(read_csv("a:b\nx,y:z\n", delimiter=":")) == [["x,y", "z"]]
    assert rows_of(read_csv("天气,活动\n晴,去\n".encode("gbk"), encoding="gbk")) == [["晴", "去"]]
    assert rows_of(read_csv(CLEAN.partition("\n")[2], header=False)) == ROWS


@pytest.mark.slow
def test_a_small_file_is_read_without_pyarrow_and_a_large_one_without_pandas(tmp_path):
    code = "import sys, treexml; treexml.read(sys.argv[1]); print(sys.argv[2] in sys.modules)"
    for n_copies, library in ((1, "pyarrow"), (5000, "pandas")):
        (tmp_path / "t.csv").write_text(CLEAN + CLEAN.partition("\n")[2] * n_copies)
        assert succeed(sys.executable, "-c", code, tmp_path / "t.csv", library) == "False\n"


@pytest.mark.parametrize("opener", [open, gzip.open])
def test_an_open_gzip_file_is_unpacked_once(tmp_path, opener):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    with opener(tmp_path / "t.csv.gz", "rb") as file:
        assert rows_of(treexml.read(file)) == ROWS
