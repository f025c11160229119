import gzip
import os
import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

import treexml
from tests.helpers import read_text, rows_of
from treexml import limits
from treexml.formats import sqlite

DAYS = """
CREATE TABLE "my ""days" (n REAL, c TEXT);
INSERT INTO "my ""days" VALUES (2.5, 'q'), (NULL, 'p'), (1, 'p');
CREATE INDEX by_all ON "my ""days" (c, n);
CREATE VIEW endless AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT * FROM r;
"""
ROWS = [[2.5, "q"], [None, "p"], [1, "p"]]


@pytest.fixture
def database(tmp_path):
    def make(script):
        path = tmp_path / "a?mode=rw #.sqlite3"
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
        return path

    return make


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_the_only_table_is_read_in_order_and_nothing_is_written(database, monkeypatch, journal):
    monkeypatch.setattr(sqlite, "CELLS_PER_BATCH", 4)
    path = database(f"PRAGMA journal_mode = {journal}; {DAYS}")
    before = path.read_bytes()
    data = treexml.read(path)
    assert (rows_of(data), data.lines.tolist()) == (ROWS, [1, 2, 3])
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, [path.name])


def test_rows_that_are_still_in_the_log_of_an_open_database_are_read(database):
    path = database(f"PRAGMA journal_mode = wal; {DAYS}")
    with closing(sqlite3.connect(path)) as writer:
        writer.executescript("""INSERT INTO "my ""days" VALUES (7, 'q')""")
        assert rows_of(treexml.read(path)) == [*ROWS, [7, "q"]]


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_database_may_be_a_stream_or_compressed(database, tmp_path, journal):
    content = database(f"PRAGMA journal_mode = {journal}; {DAYS}").read_bytes()
    (tmp_path / "t.db.gz").write_bytes(gzip.compress(content))
    assert rows_of(read_text(content, "<stdin>")) == ROWS
    assert rows_of(treexml.read(tmp_path / "t.db.gz")) == ROWS


def test_one_of_several_tables_must_be_chosen(database):
    path = database(DAYS + "CREATE TABLE other (x);")
    assert rows_of(treexml.read(path, table='MY "days')) == ROWS
    with pytest.raises(treexml.DataError, match=r'\(my "days, other\); choose with table='):
        treexml.read(path)


@pytest.mark.parametrize("table", ["endless", "other; DROP TABLE other"])
def test_only_a_tables_name_is_taken(database, table):
    with pytest.raises(treexml.DataError, match="there is no table"):
        treexml.read(database(DAYS), table=table)


def test_cells_that_a_small_file_generates_count_towards_the_limit(database, monkeypatch):
    monkeypatch.setattr(
        limits, "DECOMPRESSED_BYTES", limits.DECOMPRESSED_BYTES._replace(maximum=999)
    )
    path = database("CREATE TABLE t (n, x AS (hex(zeroblob(n)))); INSERT INTO t VALUES (99999);")
    with pytest.raises(treexml.LimitError, match="999 bytes of decompressed data"):
        treexml.read(path)


def test_a_damaged_database_is_refused(database):
    with pytest.raises(treexml.DataError, match="cannot read this as a SQLite database"):
        read_text(database(DAYS).read_bytes()[:200], "t.db")


def test_a_locked_database_is_called_locked(database, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0)
    path = database(DAYS)
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(treexml.DataError, match="this database is locked"):
            treexml.read(path)


def test_the_server_of_a_windows_share_is_not_the_uris_authority():
    assert (
        sqlite.database_uri(PureWindowsPath(r"\\host\share\a b.db"))
        == "file:////host/share/a%20b.db"
    )
    assert sqlite.database_uri(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
