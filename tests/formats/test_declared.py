"""XRFF, C4.5's files and liac-arff's dicts: formats that declare their attributes, as ARFF does."""

from datetime import UTC, datetime

import arff
import pytest

import treexml
from tests.helpers import SAMPLES, read_text, rows_of
from treexml.formats import declared

XRFF = """<dataset name="r"><header><attributes>
<attribute name="c" type="nominal" class="yes"><labels><label>b</label><label>a</label></labels>
</attribute><attribute name="n" type="numeric"/>
</attributes></header><body><instances>
%s
</instances></body></dataset>"""


def test_xrff_has_weights_sparse_rows_and_a_class_of_its_choice(monkeypatch):
    monkeypatch.setattr(declared, "CELLS_PER_BATCH", 1)
    rows = """<instance weight="2"><value> a </value><value missing="yes"/></instance>
    <instance type="sparse"><value index="2">7</value></instance>"""
    data = read_text(XRFF % rows, "t.xml")
    assert (rows_of(data), data.weights.tolist()) == ([["a", None], ["b", 7]], [2, 1])
    assert (data.declared_target, data.attributes[0].values) == ("c", ("b", "a"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (XRFF % "<instance><value>z</value><value>1</value></instance>", ":5: 'z' is not a value"),
        (XRFF % "<instance><value>a</value></instance>", ":5: this row has 1 value"),
        (XRFF % '<instance type="sparse"><value index="0"/></instance>', ":5: the index '0'"),
        (XRFF.replace("numeric", "relational"), ":3: 'n' has the type 'relational'"),
        (XRFF.replace('"n"', '"c"'), ":3: 'c' is declared twice"),
        ('<!DOCTYPE dataset [<!ENTITY e "x">]>' + XRFF, ":1: .*DTDs and entities are refused"),
        ('<!DOCTYPE dataset SYSTEM "other.dtd">' + XRFF, ":1: .*DTDs and entities are refused"),
        ("<dataset/>", ":1: this is not XRFF"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_in_xrff_is_refused_at_its_line(text, message):
    with pytest.raises(treexml.DataError, match=message):
        read_text(text, "t.xrff")


NAMES = """| The classes: two of them.
>50K, <=50K.

age: continuous.  serial: ignore.
home  town: St\\. Ives, a\\,b,
    v1.5  | The line ends this entry.
kind: discrete 9.
"""
DATA = (
    "|A remark\n39, x1, St\\. Ives, k, <=50K.\n\n?,x2,a\\,b,j,>50K | Another.\n1.5,x3,v1.5,k,>50K\n"
)


@pytest.fixture
def folder(tmp_path):
    for name, text in {"t.names": NAMES, "t.data": DATA, "t.test": DATA}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("name", ["t.names", "t.data", "t.test"])
def test_either_of_c45s_files_finds_the_other(folder, name):
    data = treexml.read(folder / name)
    assert [(a.name, a.kind) for a in data.attributes] == [
        *(("age", "numeric"), ("serial", "string"), ("home town", "nominal")),
        *(("kind", "nominal"), ("class", "nominal")),
    ]
    assert rows_of(data) == [
        [39, "x1", "St. Ives", "k", "<=50K"],
        [None, "x2", "a,b", "j", ">50K"],
        [1.5, "x3", "v1.5", "k", ">50K"],
    ]
    assert data.lines.tolist() == [2, 4, 5]


def test_c50_names_its_class_column(folder):
    (folder / "t.names").write_text("c.\nc: p, q.\nn: continuous.\n")
    (folder / "t.data").write_text("p,1\n")
    assert treexml.read(folder / "t.data").declared_target == "c"


def test_a_fault_in_c45s_rows_names_the_data_file(folder):
    (folder / "t.data").write_text(DATA + "1,x,Paris,k,>50K\n")
    with pytest.raises(treexml.DataError, match=r"t\.data:6: 'Paris' is not a value"):
        treexml.read(folder / "t.names")


def test_beside_a_names_file_of_prose_a_data_file_is_csv(folder):
    (folder / "t.names").write_text("1. Title: Plants\n\n2. Sources: a garden, a field.\n")
    (folder / "t.data").write_text("size,kind\n1,a\n2,b\n")
    assert rows_of(treexml.read(folder / "t.data")) == [[1, "a"], [2, "b"]]
    with pytest.raises(treexml.DataError, match=r"t\.names:3: C4\.5 declares the classes first"):
        treexml.read(folder / "t.names")


@pytest.mark.parametrize("options", [{}, {"encode_nominal": True}, {"return_type": arff.DENSE_GEN}])
def test_what_liac_arff_loads_gives_the_model_of_the_file(options):
    path = SAMPLES / "weather-numeric.arff"
    model = treexml.build(arff.loads(path.read_text(), **options))
    assert model.to_xml() == treexml.build(path).to_xml()
    assert model.predict(arff.loads(path.read_text(), **options)) == model.predict(path)


def test_liac_arffs_sparse_rows():
    text = "@relation r\n@attribute n real\n@attribute c {p,q}\n@data\n{0 5}\n{1 q}\n"
    assert rows_of(treexml.read(arff.loads(text, return_type=arff.LOD))) == [[5, "p"], [0, "q"]]
    with pytest.raises(treexml.DataError, match=r"return_type=arff\.LOD"):
        treexml.read(arff.loads(text, return_type=arff.COO))


def test_the_types_that_c50_adds(tmp_path):
    names = "y, n.\ngrade: [ordered] low, high.\nday: date.\nat: time.\nseen: timestamp.\n"
    (tmp_path / "t.names").write_text(names)
    rows = "high, 2005/09/30, 15:04:00, 2005-09-30 15:04:00, y.\nN/A, ?, N/A, ?, n.\n"
    (tmp_path / "t.data").write_text(rows)
    data = treexml.read(tmp_path / "t.names")
    assert (data.attributes[0].values, data.attributes[0].ordered) == (("low", "high"), True)
    day = datetime(2005, 9, 30, tzinfo=UTC)
    assert rows_of(data) == [
        ["high", day, 54240, day.replace(hour=15, minute=4), "y"],
        [None, None, None, None, "n"],
    ]
