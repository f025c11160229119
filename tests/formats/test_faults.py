"""One run reports all of a table's faults, with options that get past them."""

import shlex

import pytest

import treexml
from tests.helpers import cli, load_text, named, read_text


def faulty_table():
    rows = [
        [str(3 * n), str(n % 13), f"01/{n % 12 + 1:02}/2020", str(n), "no" if n % 3 else "yes"]
        for n in range(60)
    ]
    rows[5][0], rows[20][1] = "ask", "no"
    for n in range(40, 46):
        rows[n // 2 + 30][3] = f"<{n}"
    return "p,q,day,r,class\n" + "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize("before_file", [(), ("--",)])
def test_the_advised_command_gets_past_every_fault_and_loses_no_class(tmp_path, before_file):
    (tmp_path / "my t.csv").write_text(faulty_table())
    failed = cli("build", "-o", "m.xml", *before_file, "my t.csv", status=1, cwd=tmp_path)
    *faults, _, command = failed.stderr.splitlines()
    assert [fault.split(":")[1] for fault in faults] == ["3", "7", "22", "52"]
    done = cli(*shlex.split(command)[1:], cwd=tmp_path)
    assert (tmp_path / "m.xml").exists()
    assert "Read 60 rows" in done.stderr
    assert "class (no, yes)" in done.stderr


def test_many_words_and_a_few_other_cells_get_advice_that_keeps_the_numbers():
    text = "x,c\n" + "".join(f"{cell},k\n" for cell in [*range(40), *"abcdefg", "<5"])
    with pytest.raises(treexml.DataError, match="pass numeric='x', missing='<5' "):
        read_text(text, "t.csv")
    with pytest.warns(treexml.TreeXMLWarning, match="as missing in x"):
        data = read_text(text, "t.csv", numeric="x", missing="<5")
    assert data.column("x") == [*range(40), *[None] * 8]


def test_the_advice_never_names_both_of_two_notations():
    with pytest.raises(treexml.DataError, match=r"add: notation='day-first'$"):
        read_text("a,b\n01/02/2020,03/01/2020\n", "t.csv")


def test_python_gets_the_faults_and_keywords():
    with pytest.raises(treexml.DataError) as caught:
        read_text(faulty_table(), "t.csv")
    assert [fault.column for fault in caught.value.faults] == ["day", "p", "q", "r"]
    assert str(caught.value).endswith(
        "notation='day-first', missing=['ask', '<41', '<43', '<45'], numeric='q'"
    )


def test_rows_of_the_wrong_length_are_reported_with_the_cells():
    with pytest.raises(treexml.DataError, match="correct the others, and add") as caught:
        read_text(faulty_table() + "1,2\n3,4\n", "t.csv")
    assert [fault.line for fault in caught.value.faults][-3:] == [52, 62, 63]


def test_a_declared_file_reports_its_first_faults():
    with pytest.raises(treexml.DataError) as caught:
        read_text("@attribute n real\n@attribute c {a}\n@data\n" + "x,a\n1,b\n" * 500)
    assert [fault.line for fault in caught.value.faults] == list(range(4, 14))


def test_records_report_the_faults_of_all_their_columns():
    model = load_text(
        """<root><a le="1">x</a><a gt="1"><b le="1">y</b><b gt="1">z</b></a></root>"""
    )
    with pytest.raises(treexml.DataError, match=r"q\.csv:2: '~2'.*\nq\.csv:3: '<3'"):
        model.predict(named("a,b\n1,~2\n<3,1\n", "q.csv"))
