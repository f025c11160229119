"""Random and damaged ARFF and CSV files, through the general and the fast readers."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treexml
from tests.helpers import SAMPLES, read_text, rows_of
from tests.tables import mangled, tables, words
from treexml.formats import arff, delimited, source
from treexml.formats.arff import arrow_reader as fast_arff
from treexml.formats.delimited import arrow_reader as fast_csv

PIECES = [bytes([byte]) for byte in b"'\"{},%?\\ \t\n\r;@0.-e\0\xff"] + [b"nan", b"inf", b"1e999"]
PIECES += [b"@data\n", b",{2}", b"\xef\xbb\xbf", b"\xc2\xa0", b"0x1", b"'?'"]
LOANS = b"\n".join((SAMPLES / "loans.arff").read_bytes().split(b"\n")[:30])


@given(tables())
def test_dense_and_sparse_arff_read_back(table):
    for text in (table.dense(), table.sparse()):
        data = read_text(text)
        assert {a.name: list(a.values) or None for a in data.attributes} == table.domains
        assert rows_of(data) == table.rows


@pytest.mark.slow
@given(tables(words), st.sampled_from(",;\t"))
def test_csv_reads_back(table, delimiter):
    names = {f"column {number}": v for number, v in enumerate(table.domains.values())}
    text = table._replace(domains=names).csv(delimiter)
    assert rows_of(read_text(text, "data.csv")) == table.rows


def _outcome(content, fast):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arff, "ARROW_PAYS_FROM", 0 if fast else 2**62)
        patch.setattr(source, "BLOCK_LENGTH", 200 if fast else 2**20)
        try:
            data = read_text(content)
        except treexml.TreeXMLError as error:
            return str(error)
    return data.attributes, rows_of(data), data.weights.tolist(), data.lines.tolist()


@pytest.mark.slow
@given(tables(words) | tables(), st.integers(0, 999))
def test_the_fast_arff_reader_equals_the_general_one(table, seed):
    chance, header = random.Random(seed), table.header().encode()
    body = table.dense().encode()[len(header) :]
    for content in [body, *(mangled(body, chance, PIECES) for _ in range(8))]:
        assert _outcome(header + content, fast=True) == _outcome(header + content, fast=False)


def _csv_outcome(content, delimiter, fast):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "ARROW_PAYS_FROM", 0 if fast else 2**62)
        patch.setattr(fast_csv, "WIDE_FROM", 3)
        try:
            data = read_text(content, "data.csv", delimiter=delimiter)
        except treexml.TreeXMLError as error:
            return str(error)
    return data.attributes, rows_of(data), data.lines.tolist()


@pytest.mark.slow
@given(tables(words), st.sampled_from(",;\t "), st.integers(0, 999))
def test_the_fast_csv_reader_equals_the_general_one(table, delimiter, seed):
    chance, whole = random.Random(seed), table.csv(delimiter).encode()
    for content in [whole, *(mangled(whole, chance, PIECES) for _ in range(8))]:
        assert _csv_outcome(content, delimiter, True) == _csv_outcome(content, delimiter, False)


def record_results(monkeypatch, fast_reader):
    """Return a list that gets the fast reader's result for each block."""
    read, results = fast_reader.read_regular_block, []

    def spy(*arguments):
        results.append(read(*arguments))
        return results[-1]

    monkeypatch.setattr(fast_reader, "read_regular_block", spy)
    return results


def test_the_fast_csv_reader_takes_regular_rows(monkeypatch):
    results = record_results(monkeypatch, fast_csv)
    rows = '1.5,"a, ""b""",Mo\'s,\n' * 10_000
    assert len(read_text(f"n,t,c\n{rows}\n", "data.csv")) == 10_000
    assert [len(columns[0]) for columns in results] == [10_000]


def test_the_fast_arff_reader_takes_regular_rows(monkeypatch):
    results = record_results(monkeypatch, fast_arff)
    text = (SAMPLES / "loans.arff").read_text()
    body = text.partition("@data\n")[2]
    assert rows_of(read_text(text + body * 9)) == _outcome(text, fast=False)[1] * 10
    assert [len(batch) for batch in results] == [10_000]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.arff", LOANS),
        (
            "data.arff",
            b"@attribute a real\n@attribute s string\n@attribute c {x,y}\n@data\n"
            + b"{0 1,1 'a b',2 y},{2}\n" * 4,
        ),
        ("data.csv", b'n,d,"t t",c\n' + b'1.5,2024-01-31,"a,b",x\n2,2024-02-01,c,y\n' * 4),
    ],
    ids=["dense", "sparse", "csv"],
)
def test_a_damaged_file_raises_only_our_error(name, content):
    chance, n_built = random.Random(1), 0
    for _ in range(400):
        try:
            data = read_text(mangled(content, chance, PIECES), name)
            model = treexml.build(data)
        except treexml.TreeXMLError:
            continue
        assert len(model.predict(data)) == len(data)
        n_built += 1
    assert 20 < n_built < 380
