"""A sheet of an Excel or OpenDocument workbook. A row's number stands for its line.

Checks on a workbook that is a zip archive, for what calamine does not report.

A grid of cells, as a sheet of a workbook holds it.
"""

import posixpath
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import python_calamine as calamine

from treexml import limits
from treexml.data.labels import Matcher
from treexml.errors import DataError, LimitError, listing, option, quoted, suggestion, warn
from treexml.formats.batches import Request, Table
from treexml.formats.header_rows import SAMPLE_ROWS, Row, cell_text, find_header, without_strays
from treexml.formats.source import CELLS_PER_PART, Source
from treexml.runtime import safe_xml

# What zipfile raises for a damaged archive, or for a feature that it lacks.
ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

_CHUNK_BYTES = 2**20
_LONGEST_CELL = 2**16  # Bytes of XML around a formula, which has at most 8,192 characters.
# Calamine takes memory for every cell up to the last. So past this many, few may be empty.
_SMALL_AREA = 2_000_000
_LEAST_FILLED = 0.01
_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^<>/]*>')  # One that is not empty.
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


class Archive:
    """Making one refuses an archive that unpacks past the limit. Any other workbook passes all."""

    def __init__(self, stream: IO[bytes], file: str) -> None:
        self._file = file
        self._paths: dict[str, str] = {}  # Where an .xlsx archive keeps each sheet.
        if zipfile.is_zipfile(stream):
            self._zip = zipfile.ZipFile(stream)
            self._check_size()
            self._paths = self._sheet_paths()

    def check_area(self, sheet: str) -> None:
        """Refuse a sheet where a stray cell stands far from the rest."""
        n_filled, last_row, last_column = 0, 0, b""
        for text in self._text(sheet):
            if cells := _CELL.findall(text):
                n_filled += len(cells)
                last_row = max(last_row, int(cells[-1][1]))
                columns = {letters for letters, _ in cells}
                last_column = max(last_column, *columns, key=_column_number)
        area = last_row * _column_number(last_column)
        if area > _SMALL_AREA and n_filled < _LEAST_FILLED * area:
            raise LimitError(
                f"the sheet {quoted(sheet)} reaches to {last_column.decode()}{last_row}, and is"
                f" past the limit of {1 - _LEAST_FILLED:.0%} empty cells; delete any stray cell",
                self._file,
                1,
            )

    def check_formulas(self, sheet: str) -> None:
        """Refuse a formula that was saved without its result, which would read as empty."""
        for text in self._text(sheet):
            for found in _NO_RESULT.finditer(text):
                start = text.rfind(b"<c ", max(0, found.start() - _LONGEST_CELL), found.start())
                cell = _CELL.match(text, max(0, start))
                if cell and b't="str"' not in cell[0]:  # That is a result: the empty text.
                    raise DataError(
                        f"the formula in {(cell[1] + cell[2]).decode()} has never been calculated;"
                        " open the workbook in a spreadsheet and save it",
                        self._file,
                        int(cell[2]),
                    )

    def _check_size(self) -> None:
        """Unpack everything without keeping it, because the sizes that are stated may be false."""
        members, size = self._zip.infolist(), 0
        limits.DECOMPRESSED_BYTES.check(sum(member.file_size for member in members), self._file, 1)
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is not compressed as workbooks are")
            member.file_size = sys.maxsize  # Or zipfile would stop at the stated size.
            with self._zip.open(member) as content:
                while chunk := content.read(_CHUNK_BYTES):
                    size += len(chunk)
                    limits.DECOMPRESSED_BYTES.check(size, self._file, 1)

    def _sheet_paths(self) -> dict[str, str]:
        members, wanted = (
            set(self._zip.namelist()),
            ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"),
        )
        if not members.issuperset(wanted):
            return {}
        book, links = map(self._parsed, wanted)
        paths = {
            link.get("Id", ""): posixpath.join("xl", link.get("Target", "")).lstrip("/")
            for link in links
        }
        return {
            sheet.get("name", ""): paths[str(value)]
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if str(key).endswith("}id") and paths.get(str(value), "") in members
        }

    def _parsed(self, name: str) -> safe_xml.Element:
        with self._zip.open(name) as member:
            content = member.read(limits.LINE_LENGTH.most)  # Far more than a list of sheets takes.
        return safe_xml.parse(content, self._file, "save it again as .xlsx")

    def _text(self, sheet: str) -> Iterator[bytes]:
        """A sheet's XML, in pieces that are cut between cells."""
        if sheet not in self._paths:
            return
        with self._zip.open(self._paths[sheet]) as content:
            rest = b""
            while chunk := content.read(_CHUNK_BYTES):
                text = rest + chunk
                cut = text.rfind(b"<c ", -_LONGEST_CELL)
                text, rest = (text, b"") if cut < 0 else (text[:cut], text[cut:])
                yield text
            yield rest


def _column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


_Line = tuple[int, Sequence[object]]


def read_grid(rows: Iterable[Sequence[object]], source: str, request: Request) -> Iterator[Table]:
    """The table in a grid of Python values, found as in a CSV file. The first row is line 1."""
    numbered = enumerate(rows, 1)
    first = next(filter(_is_filled, numbered), (1, ()))
    sample = [first, *islice(numbered, SAMPLE_ROWS)]
    texts = [Row(list(map(cell_text, row)), line) for line, row in sample]
    header = find_header(texts, request, source)
    empty = Table(header.names, [], np.empty(0), source, header.line, "row", header.declared)
    return without_strays(
        _parts(filter(_is_filled, chain(sample[header.n_rows :], numbered)), empty)
    )


def _is_filled(line: _Line) -> bool:
    return any(map(cell_text, line[1]))


def _parts(body: Iterator[_Line], empty: Table) -> Iterator[Table]:
    length = CELLS_PER_PART // len(empty.names) + 1
    yield _part(list(islice(body, length)), empty)
    while rows := list(islice(body, length)):
        yield _part(rows, empty)


def _part(rows: list[_Line], empty: Table) -> Table:
    width = len(empty.names)
    for line, row in rows:
        if outside := next(filter(None, map(cell_text, row[width:])), None):
            message = f"{quoted(outside)} stands outside the table; name its column, or delete it"
            raise DataError(message, empty.source, line)
    columns = [[row[p] if p < len(row) else None for _, row in rows] for p in range(width)]
    return replace(empty, columns=columns, lines=np.array([line for line, _ in rows], np.int64))


def read(source: Source, request: Request) -> Iterator[Table]:
    file, wanted = source.name, request.options.sheet
    with _errors(file):
        book = _Book(source)
        sheet = book.first_sheet() if wanted is None else book.named(str(wanted))
        book.archive.check_formulas(sheet.name)
    return read_grid(_rows(sheet, file), file, request)


@contextmanager
def _errors(file: str) -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError:
        raise DataError("this workbook has a password; save a copy without one", file, 1) from None
    except BaseException as error:
        # A panic in calamine's Rust code is no Exception, and its class cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, (calamine.CalamineError, *ERRORS))):
            raise
        raise DataError(
            f"cannot read this as a workbook ({error}); save it again as .xlsx or CSV, or if it"
            " is an archive, unpack it",
            file,
            1,
        ) from None


class _Book:
    def __init__(self, source: Source) -> None:
        self._file, self.archive = source.name, Archive(source.stream, source.name)
        source.stream.seek(0)
        self._book = calamine.CalamineWorkbook.from_filelike(source.stream)

    def named(self, wanted: str) -> Any:
        """The sheet of that name or, if none has it, at that position."""
        names = self._book.sheet_names
        found = Matcher(names).find(wanted)
        if found is None:
            found = Matcher(str(position) for position in range(1, len(names) + 1)).find(wanted)
        if found is None:
            message = f"there is no sheet {quoted(wanted)} (sheets: {listing(names)})"
            raise DataError(message + suggestion(wanted, names), self._file, 1)
        return self._load(names[found])

    def first_sheet(self) -> Any:
        """The first visible sheet with cells, unless another is larger: then it may be a cover."""
        first, sizes = None, {}
        for entry in self._book.sheets_metadata:
            is_visible = entry.visible == calamine.SheetVisibleEnum.Visible
            if is_visible and entry.typ == calamine.SheetTypeEnum.WorkSheet:
                sheet = self._load(entry.name)
                if size := sheet.height * sheet.width:
                    first, sizes[entry.name] = first or sheet, size
        if first is None:
            message = "this workbook has no visible sheet with cells; save it again"
            raise DataError(message, self._file, 1)
        advice = f"there are several sheets ({listing(sizes)}); choose with {option('sheet')}"
        if sizes[first.name] < max(sizes.values()):
            raise DataError(advice, self._file, 1)
        if len(sizes) > 1:
            warn(f"{self._file}: read the sheet {quoted(first.name)}, but {advice}")
        return first

    def _load(self, name: str) -> Any:
        self.archive.check_area(name)
        try:
            return self._book.get_sheet_by_name(name, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:
            return self._book.get_sheet_by_name(name, load_merged_cells=False)


def _rows(sheet: Any, file: str) -> Iterator[list[object]]:
    """From row 1 and the first column in use. An error cell is its text, such as ``#DIV/0!``."""
    if sheet.start is None:
        raise DataError(f"the sheet {quoted(sheet.name)} is empty; choose another", file, 1)
    merged = _MergedCells(sheet)
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True)):
        row = [cell.value if type(cell) is calamine.CellError else cell for cell in cells]
        merged.fill(number, row)
        yield row


class _MergedCells:
    """A cell that is merged down a column belongs to each of its rows. Only the top one has it."""

    def __init__(self, sheet: Any) -> None:
        first_column = sheet.start[1]
        self._starting: dict[int, list[tuple[int, int]]] = {}
        for (top, left), (bottom, _) in _merged_ranges(sheet):
            if bottom > top and 0 <= left - first_column < sheet.width:
                self._starting.setdefault(top, []).append((left - first_column, bottom))
        self._open: dict[int, tuple[object, int]] = {}  # By column: the value, and its last row.

    def fill(self, number: int, row: list[object]) -> None:
        for column, (value, bottom) in list(self._open.items()):
            row[column] = value
            if number >= bottom:
                del self._open[column]
        for column, bottom in self._starting.get(number, ()):
            self._open[column] = row[column], bottom


def _merged_ranges(sheet: Any) -> Any:
    try:
        return sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        return []
