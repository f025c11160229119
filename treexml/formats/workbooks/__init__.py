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
from treexml.formats.workbooks.archive import ERRORS, Archive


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
