"""Reading a sheet of an Excel or OpenDocument workbook, and writing Excel's xlsx.

Calamine reads the cells, and a row's number stands for its line. `_Archive` first checks the zip
archive for faults that calamine does not report. XlsxWriter writes workbooks of one sheet.
"""

import math
import posixpath
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import numpy as np
import python_calamine as calamine

from treexml import limits
from treexml.data.attribute import Attribute
from treexml.data.labels import TextMatcher
from treexml.data.notation import to_datetime
from treexml.errors import DataError, LimitError, listing, option, quoted, suggestion, warn
from treexml.formats.batches import RawBatch, ReadRequest
from treexml.formats.cells import cell_text
from treexml.formats.header_rows import SAMPLE_ROWS, SampleRow, find_header
from treexml.formats.non_records import skip_non_records
from treexml.formats.source import CELLS_PER_BATCH, Source
from treexml.formats.writing.columns import (
    OutputBatch,
    Unwritable,
    format_value,
    milliseconds_of,
    number_of,
)
from treexml.runtime import safe_xml
from treexml.runtime.files import scratch_folder


def read(source: Source, request: ReadRequest) -> Iterator[RawBatch]:
    file, wanted = source.name, request.options.sheet
    with _translate_errors(file):
        book = _Book(source)
        sheet = book.first_sheet() if wanted is None else book.find_sheet(str(wanted))
        book.archive.check_formulas(sheet.name)
    return _read_grid(_rows(sheet, file), file, request)


@contextmanager
def _translate_errors(file: str) -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError:
        raise DataError("this workbook has a password; save a copy without one", file, 1) from None
    except BaseException as error:
        # A panic in calamine's Rust code is no Exception, and its class cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, (calamine.CalamineError, *_ZIP_ERRORS))):
            raise
        raise DataError(
            f"cannot read this as a workbook ({error}); save it again as .xlsx or CSV, or if it"
            " is an archive, unpack it",
            file,
            1,
        ) from None


class _Book:
    """An open workbook, from which one sheet is chosen and loaded."""

    def __init__(self, source: Source) -> None:
        self._file, self.archive = source.name, _Archive(source.stream, source.name)
        source.stream.seek(0)
        self._book = calamine.CalamineWorkbook.from_filelike(source.stream)

    def find_sheet(self, wanted: str) -> Any:
        """Load the sheet of that name or, if none has it, at that position."""
        names = self._book.sheet_names
        found = TextMatcher(names).find(wanted)
        if found is None:
            found = TextMatcher(str(position) for position in range(1, len(names) + 1)).find(wanted)
        if found is None:
            message = f"there is no sheet {quoted(wanted)} (sheets: {listing(names)})"
            raise DataError(message + suggestion(wanted, names), self._file, 1)
        return self._load(names[found])

    def first_sheet(self) -> Any:
        """Load the first visible sheet with cells.

        If another is larger, the first may be only a cover, so the user has to choose.
        """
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
        choose = option("sheet", choices=list(sizes))
        advice = f"there are several sheets ({listing(sizes)}); choose with {choose}"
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
    """Yield the rows from row 1 and from the first column in use.

    An error cell gives its text, such as ``#DIV/0!``.
    """
    if sheet.start is None:
        raise DataError(f"the sheet {quoted(sheet.name)} is empty; choose another", file, 1)
    merged = _MergedCells(sheet)
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True)):
        row = [cell.value if type(cell) is calamine.CellError else cell for cell in cells]
        merged.fill(number, row)
        yield row


class _MergedCells:
    """Copies the value of a cell that is merged down a column into each of its rows."""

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


_NumberedRow = tuple[int, Sequence[object]]


def _read_grid(
    rows: Iterable[Sequence[object]], source: str, request: ReadRequest
) -> Iterator[RawBatch]:
    """Find the table in a grid of Python values, as in a CSV file. The first row is line 1."""
    numbered = enumerate(rows, 1)
    first = next(filter(_is_filled, numbered), (1, ()))
    sample = [first, *islice(numbered, SAMPLE_ROWS)]
    texts = [SampleRow(list(map(cell_text, row)), line) for line, row in sample]
    header = find_header(texts, request, source)
    empty = RawBatch(header.names, [], np.empty(0), source, header.line, "row", header.declared)
    return skip_non_records(
        _grid_batches(filter(_is_filled, chain(sample[header.n_rows :], numbered)), empty)
    )


def _is_filled(line: _NumberedRow) -> bool:
    return any(map(cell_text, line[1]))


def _grid_batches(body: Iterator[_NumberedRow], empty: RawBatch) -> Iterator[RawBatch]:
    length = CELLS_PER_BATCH // len(empty.names) + 1
    yield _grid_batch(list(islice(body, length)), empty)
    while rows := list(islice(body, length)):
        yield _grid_batch(rows, empty)


def _grid_batch(rows: list[_NumberedRow], empty: RawBatch) -> RawBatch:
    width = len(empty.names)
    for line, row in rows:
        if outside := next(filter(None, map(cell_text, row[width:])), None):
            message = f"{quoted(outside)} stands outside the table; name its column, or delete it"
            raise DataError(message, empty.source, line)
    columns = [[row[p] if p < len(row) else None for _, row in rows] for p in range(width)]
    return replace(empty, columns=columns, lines=np.array([line for line, _ in rows], np.int64))


# Checking the archive.

# What zipfile raises for a damaged archive, or for a feature that it lacks.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

_CHUNK_BYTES = 2**20
_LONGEST_CELL = 2**16  # Bytes of XML around a formula, which has at most 8,192 characters.
# Calamine allocates every cell up to the last one. So a sheet with a larger area than this must
# have a minimum share of its cells filled.
_SMALL_AREA = 2_000_000
_LEAST_FILLED = 0.01
# The start tag of a cell that is not empty.
_CELL_TAG = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^<>/]*>')
# The end of a formula's cell, with its result.
_RESULT = re.compile(rb"(?:</f>|<f [^<>]*/>)(?:<v ?/>|<v>([^<]*)</v>)?</c>")


class _Archive:
    """Checks a workbook's zip archive. A workbook that is not one passes every check.

    The constructor refuses an archive that unpacks to more than the limit.
    """

    def __init__(self, stream: IO[bytes], file: str) -> None:
        self._file = file
        self._paths: dict[str, str] = {}  # Where an .xlsx archive keeps each sheet.
        self._wants_calculating = False
        if zipfile.is_zipfile(stream):
            self._zip = zipfile.ZipFile(stream)
            self._check_size()
            self._paths = self._sheet_paths()

    def check_area(self, sheet: str) -> None:
        """Refuse a sheet in which one cell stands far from the rest."""
        n_filled, last_row, last_column = 0, 0, b""
        for text in self._sheet_xml(sheet):
            if cells := _CELL_TAG.findall(text):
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
        """Refuse formulas that were saved without their results, and would read as empty or 0.

        XlsxWriter, and pandas through it, stores 0 for each and asks Excel to calculate on opening.
        In such a workbook, a column whose formulas all give 0 has never been calculated.
        """
        first_zeros: dict[bytes, re.Match[bytes]] = {}  # By column.
        calculated: set[bytes] = set()
        for text in self._sheet_xml(sheet):
            for found in _RESULT.finditer(text):
                if found[1] and not self._wants_calculating:
                    continue
                start = text.rfind(b"<c ", max(0, found.start() - _LONGEST_CELL), found.start())
                if not (cell := _CELL_TAG.match(text, max(0, start))):
                    continue
                if found[1] == b"0":
                    first_zeros.setdefault(cell[1], cell)
                elif found[1] or b't="str"' in cell[0]:  # That type's result may be the empty text.
                    calculated.add(cell[1])
                else:
                    raise self._formula_error(cell)
        for column, cell in first_zeros.items():
            if column not in calculated:
                raise self._formula_error(cell)

    def _formula_error(self, cell: re.Match[bytes]) -> DataError:
        return DataError(
            f"the formula in {(cell[1] + cell[2]).decode()} has never been calculated; open the"
            " workbook in a spreadsheet, recalculate it (Ctrl+Shift+F9 in LibreOffice) and save it",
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
        members = set(self._zip.namelist())
        wanted = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        if not members.issuperset(wanted):
            return {}
        book, links = map(self._parse_member, wanted)
        settings = book.iterfind("{*}calcPr")
        self._wants_calculating = any(e.get("fullCalcOnLoad") in ("1", "true") for e in settings)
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

    def _parse_member(self, name: str) -> safe_xml.Element:
        with self._zip.open(name) as member:
            # This limit is far more than a list of sheets takes.
            content = member.read(limits.LINE_LENGTH.maximum)
        return safe_xml.parse(content, self._file, "save it again as .xlsx")

    def _sheet_xml(self, sheet: str) -> Iterator[bytes]:
        """Yield a sheet's XML in pieces that end between cells."""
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
    """Return 1 for A, and 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


# Writing.

# From "Excel specifications and limits".
MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_MOST_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)  # Excel has no dates before 1900, and counts 29 February 1900.

_NUMBER_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_DATE_WIDTH = 19  # Characters. In a narrower column, a date shows as ####.


def write(first: OutputBatch, batches: Iterator[OutputBatch], file: IO[bytes]) -> None:
    """Write one sheet. Text never becomes a formula, a link or a number."""
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    if len(first.attributes) > MOST_COLUMNS:
        name = first.attributes[MOST_COLUMNS].name
        raise Unwritable(name, f"is past the {MOST_COLUMNS:,} columns of a sheet")
    _check_room(first, n_above=1)
    with scratch_folder() as folder:
        # An archive is finished by seeking back, which `file` may not allow.
        path = f"{folder}/book.xlsx"
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        try:
            with xlsxwriter.Workbook(path, options) as book:
                sheet = _SheetWriter(book, first.attributes)
                for rows in batches:
                    sheet.append(rows.mark_empty_rows())
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps.
        with open(path, "rb") as finished:
            shutil.copyfileobj(finished, file)


class _ExactFloat(float):
    """XlsxWriter formats a number to 16 digits, but some need 17 to be read back the same."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


class _SheetCell(NamedTuple):
    write: Callable[..., object]  # The sheet's method for its type.
    value: object
    style: Any = None


class _SheetWriter:
    def __init__(self, book: Any, attributes: tuple[Attribute, ...]) -> None:
        self._sheet = book.add_worksheet()
        self._styles = {t: book.add_format({"num_format": f}) for t, f in _NUMBER_FORMATS.items()}
        self._sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for column, attribute in enumerate(attributes):
            self._sheet.write_string(0, column, _check_text(attribute.name), bold)
            if attribute.kind == "date":
                self._sheet.set_column(column, column, _DATE_WIDTH)
        self._n_rows = 1

    def append(self, rows: OutputBatch) -> None:
        _check_room(rows, self._n_rows)
        columns = []
        for attribute, cells in zip(rows.attributes, rows.columns, strict=True):
            coded = cells.to_coded()
            distinct = [*(self._cell(attribute, value) for value in coded.values), None]
            columns.append(map(distinct.__getitem__, coded.codes.tolist()))
        for row, cells_of_row in enumerate(zip(*columns, strict=True), self._n_rows):
            for column, cell in enumerate(cells_of_row):
                if cell:
                    cell.write(row, column, cell.value, cell.style)
        self._n_rows += len(rows)

    def _cell(self, attribute: Attribute, value: Any) -> _SheetCell | None:
        """Make a cell of the value's own type if Excel can hold it exactly, or else a text cell."""
        if isinstance(value, str) and attribute.kind == "numeric":
            value = number_of(value)
        if isinstance(value, str) and attribute.label_type:
            value = value.lower() == "true" if attribute.label_type == "boolean" else int(value)
        if isinstance(value, datetime) and value.tzinfo:
            value = to_datetime(milliseconds_of(value)).replace(tzinfo=None)
        if value is None or value == "" or value != value:
            return None
        if isinstance(value, bool):
            return _SheetCell(self._sheet.write_boolean, value)
        if _is_exact_number(value):
            return _SheetCell(self._sheet.write_number, _ExactFloat(value))
        is_too_early = isinstance(value, date) and value.toordinal() < _FIRST_DAY.toordinal()
        if type(value) in self._styles and not is_too_early:
            return _SheetCell(self._sheet.write_datetime, value, self._styles[type(value)])
        return _SheetCell(self._sheet.write_string, _check_text(format_value(value)))


def _check_room(rows: OutputBatch, n_above: int) -> None:
    if n_above + len(rows) > MOST_ROWS:
        message = f"a sheet holds {MOST_ROWS:,} rows, and this is one more; write CSV instead"
        raise rows.error(message, MOST_ROWS - n_above)


def _is_exact_number(value: object) -> bool:
    if isinstance(value, int):
        return len(str(abs(value))) <= _MOST_DIGITS
    if isinstance(value, Decimal):
        return len(value.normalize().as_tuple().digits) <= _MOST_DIGITS and math.isfinite(value)
    return isinstance(value, float) and math.isfinite(value)


def _check_text(text: str) -> str:
    """Refuse text that is too long for a cell, and replace any lone surrogates in it."""
    content = text.encode("utf-16-le", errors="replace")  # Excel counts in UTF-16.
    if len(content) > 2 * _LONGEST_TEXT:
        raise Unwritable(text, f"is longer than {_LONGEST_TEXT:,} characters")
    return content.decode("utf-16-le")
