"""Our ARFF and XRFF in a live Weka, and its XRFF in our reader."""

import json
import math
from datetime import datetime

import pytest

import treexml
from tests import needs
from tests.helpers import JAVA, SAMPLES, quote, read_text, rows_of, run, succeed
from tests.tables import TRAPS


def java(*arguments):
    jar = needs.path("WEKA_JAR", "/usr/share/java/weka.jar")
    opens = "--add-opens=java.base/java.lang=ALL-UNNAMED"  # Weka 3.9 loads its libraries so.
    return [needs.program("java"), opens, "-Dfile.encoding=UTF-8", "-cp", jar, *arguments]


def loaded_by_weka(*files):
    done = run(*java(JAVA / "WekaRows.java", *files))
    assert (done.returncode, "Error:" in done.stderr) == (0, False), done.stderr
    return [
        [[text(cell) for cell in json.loads(line)] for line in rows.strip().splitlines()]
        for rows in done.stdout.split("=== end")[:-1]
    ]


def text(cell):
    return "".join(map(chr, cell)) if isinstance(cell, list) else cell


def weighted_rows(data):
    return [
        [weight, *(c.timestamp() * 1000 if isinstance(c, datetime) else c for c in row)]
        for weight, row in zip(data.weights.tolist(), rows_of(data), strict=True)
    ]


def awkward(labels):
    numbers = ["inf", "-inf", "NA", "1e-7", ".5", "+5", "1e22"]
    rows = (
        f"{quote(label)},{quote(label)},{numbers[i % 7]},2024-02-29T23:59:59.125,{{{1 + i % 2}}}\n"
        for i, label in enumerate(labels)
    )
    return (
        f"@attribute 'a {{b}}' {{{','.join(map(quote, labels))}}}\n@attribute '<\"&' string\n"
        f"@attribute 天 real\n@attribute d date\n@data\n{''.join(rows)}?,?,?,?\n"
    )


@pytest.mark.slow
def test_weka_loads_the_same_rows(tmp_path):
    in_xml = [t for t in TRAPS if t not in (" ", "\n", "\r", "\t", "\0", "\ufffe")]
    tables = {"t.arff": read_text(awkward(TRAPS)), "t.xrff": read_text(awkward(in_xml))}
    for name, data in tables.items():
        treexml.write(data, tmp_path / name)
    model = treexml.build(read_text("@attribute n real\n@attribute c {p,q}\n@data\n1,p\n2,q"))
    (tmp_path / "in.arff").write_text("@attribute n real\n@data\ninf\nNA\n-Inf\n1.50\nnan\n")
    for name in ("p.arff", "p.xrff"):
        treexml.write(model.predict_batches(tmp_path / "in.arff"), tmp_path / name, proba=True)

    found = loaded_by_weka(*(tmp_path / name for name in (*tables, "p.arff", "p.xrff")))
    assert found[:2] == [weighted_rows(data) for data in tables.values()]
    for rows in found[2:]:
        assert [row[1] for row in rows] == [math.inf, None, -math.inf, 1.5, None]


@pytest.mark.slow
def test_xrff_that_weka_saved_is_the_table_that_it_was_given(tmp_path):
    source = SAMPLES / "loans.arff"
    succeed(*java("weka.core.converters.XRFFSaver", "-i", source, "-o", tmp_path / "t.xrff"))
    assert rows_of(treexml.read(tmp_path / "t.xrff")) == rows_of(treexml.read(source))


@pytest.mark.parametrize(
    ("labels", "message"), [("'\\000'", "control character"), ("a,' a'", "outer spaces")]
)
def test_what_xrff_cannot_hold_is_refused(tmp_path, labels, message):
    with pytest.raises(treexml.DataError, match=f"{message}, so xrff cannot hold it"):
        treexml.write(read_text(f"@attribute c {{{labels}}}\n@data\n"), tmp_path / "t.xrff")
