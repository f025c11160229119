"""A sheet of an Excel or OpenDocument workbook. A row's number stands for its line."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import python_calamine as calamine

from treexml.data.labels import Matcher
from treexml.errors import DataError, listing, option, quoted, suggestion, warn
from treexml.formats.parts import Request, Table
from treexml.formats.source import Source
from treexml.formats.table.grid import read_grid
from treexml.formats.workbooks import archive


def read(source: Source, request: Request) -> Iterator[Table]:
    stream, file = source.stream, source.name
    with _errors(file):
        archive.check_size(stream, file)
        stream.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        wanted = request.options.sheet
        sheet = _first_sheet(book, file) if wanted is None else _named(book, str(wanted), file)
        archive.check_formulas(stream, sheet.name, file)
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
        if not (is_panic or isinstance(error, (calamine.CalamineError, *archive.ERRORS))):
            raise
        raise DataError(
            f"cannot read this as a workbook ({error}); save it again as .xlsx or CSV, or if it"
            " is an archive, unpack it",
            file,
            1,
        ) from None


def _load(book: Any, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(book: Any, wanted: str, file: str) -> Any:
    """The sheet of that name or, if none has it, at that position."""
    names = book.sheet_names
    found = Matcher(names).find(wanted)
    if found is None:
        found = Matcher(str(position) for position in range(1, len(names) + 1)).find(wanted)
    if found is None:
        message = f"there is no sheet {quoted(wanted)} (sheets: {listing(names)})"
        raise DataError(message + suggestion(wanted, names), file, 1)
    return _load(book, names[found])


def _first_sheet(book: Any, file: str) -> Any:
    """The first visible sheet with cells, unless another is larger: then it may be a cover."""
    first, sizes = None, {}
    for entry in book.sheets_metadata:
        is_visible = entry.visible == calamine.SheetVisibleEnum.Visible
        if is_visible and entry.typ == calamine.SheetTypeEnum.WorkSheet:
            sheet = _load(book, entry.name)
            if size := sheet.height * sheet.width:
                first, sizes[entry.name] = first or sheet, size
    if first is None:
        raise DataError("this workbook has no visible sheet with cells; save it again", file, 1)
    advice = f"this workbook has several sheets ({listing(sizes)}); choose with {option('sheet')}"
    if sizes[first.name] < max(sizes.values()):
        raise DataError(advice, file, 1)
    if len(sizes) > 1:
        warn(f"{file}: read the sheet {quoted(first.name)}, but {advice}")
    return first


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
