"""Reading a table of a SQLite database, read-only. A row's number stands for its line."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path, PurePath

import numpy as np

from treexml import limits
from treexml.data.labels import TextMatcher
from treexml.errors import DataError, listing, option, quoted, suggestion
from treexml.formats.batches import RawBatch, ReadRequest
from treexml.formats.source import CELLS_PER_BATCH, Source, translate_read_errors
from treexml.runtime.files import note_input

LOCK_WAIT_SECONDS = 5.0
_JOURNAL_MODE = slice(18, 20)  # Where the file's header gives the journal mode.
_ROLLBACK, _WRITE_AHEAD = b"\1\1", b"\2\2"
# A view or a virtual table is a program, which could run without end. They have no root page.
_TABLES = r"""
    SELECT name FROM sqlite_master
    WHERE type = 'table' AND rootpage AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
"""


def read(source: Source, request: ReadRequest) -> Iterator[RawBatch]:
    try:
        with closing(_connect(source)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            tables = [name for (name,) in database.execute(_TABLES)]
            name = _choose_table(tables, request.options.table, source.name).replace('"', '""')
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.LINE_LENGTH.maximum)
            (stored,) = database.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()
            # Without NOT INDEXED, rows might come in the order of an index.
            rows = database.execute(f'SELECT * FROM "{name}" NOT INDEXED')
            yield from _fetch_batches(rows, stored, source.name)
    except (sqlite3.Error, UnicodeError) as error:
        message = f"cannot read this as a SQLite database ({error}); export it again"
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            message = (
                "this database is locked; let the program that is writing to it finish, or close it"
            )
        raise DataError(message, source.name, 1) from None


def database_uri(path: PurePath) -> str:
    """Return the URI of an absolute path. For SQLite, a share's server goes in the path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else "file://" + uri.removeprefix("file:")


def _connect(source: Source) -> sqlite3.Connection:
    uses_log = source.head[_JOURNAL_MODE] == _WRITE_AHEAD
    if source.path:
        path = os.path.realpath(source.path)
        note_input(f"{path}-wal")
        # With no write-ahead log, nobody has the database open. Unless it is opened as immutable,
        # just reading would leave a log beside it.
        is_at_rest = uses_log and not os.path.exists(f"{path}-wal")
        uri = f"{database_uri(Path(path))}?mode=ro&immutable={int(is_at_rest)}"
        return sqlite3.connect(uri, LOCK_WAIT_SECONDS, uri=True)
    with translate_read_errors(source.name):
        content = bytearray(source.stream.read())
    if uses_log:  # A database in memory can have no log.
        content[_JOURNAL_MODE] = _ROLLBACK
    database = sqlite3.connect(":memory:")
    if content:
        database.deserialize(content)
    return database


def _choose_table(tables: list[str], wanted: str | None, file: str) -> str:
    if wanted is None and len(tables) == 1:
        return tables[0]
    if not tables:
        raise DataError("this database has no table (views are not read); export it again", file, 1)
    if wanted is None:
        message = f"this database has several tables ({listing(tables)}); choose with "
        raise DataError(message + option("table", choices=tables), file, 1)
    found = TextMatcher(tables).find(wanted)
    if found is None:
        message = f"there is no table {quoted(wanted)} (tables: {listing(tables)})"
        advice = suggestion(wanted, tables) or "; if it is a view, save its rows as a table"
        raise DataError(message + advice, file, 1)
    return tables[found]


def _fetch_batches(cursor: sqlite3.Cursor, stored_bytes: int, file: str) -> Iterator[RawBatch]:
    names = tuple(column[0] for column in cursor.description)
    rows: list[tuple[object, ...]] = []
    n_rows = size = 0
    for n_rows, row in enumerate(cursor, 1):
        # Generated columns and defaults can make far more than the file holds.
        size += sum([len(cell) for cell in row if isinstance(cell, str | bytes)])
        limits.DECOMPRESSED_BYTES.check(size - stored_bytes, file, n_rows)
        rows.append(row)
        if len(rows) * len(names) >= CELLS_PER_BATCH:
            yield _make_batch(names, rows, n_rows, file)
            rows = []
    if rows or not n_rows:
        yield _make_batch(names, rows, n_rows, file)


def _make_batch(
    names: tuple[str, ...], rows: list[tuple[object, ...]], last: int, file: str
) -> RawBatch:
    columns = [[row[position] for row in rows] for position in range(len(names))]
    return RawBatch(names, columns, np.arange(last - len(rows), last) + 1, file)
