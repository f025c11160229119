"""Excel workbooks of one sheet. Text is never made a formula, a link or a number."""

import math
import shutil
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import IO, Any, NamedTuple

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from treexml.data.attribute import Attribute
from treexml.data.notation import to_datetime
from treexml.formats.writing.columns import Rows, Unwritable, milliseconds_of, number_of, spelling
from treexml.runtime.files import scratch_folder

# From "Excel specifications and limits".
_MOST_ROWS = 1_048_576
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_MOST_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)  # Excel's calendar is wrong before this, and ends at 1900.

_NUMBER_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_DATE_WIDTH = 19  # Characters. In a narrower column, a date shows as ####.


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, but some need 17 to be read back the same."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


class _Cell(NamedTuple):
    write: Callable[..., object]  # The sheet's method for its type.
    value: object
    style: Any = None


class _Sheet:
    def __init__(self, book: Any, attributes: tuple[Attribute, ...]) -> None:
        self._sheet = book.add_worksheet()
        self._styles = {t: book.add_format({"num_format": f}) for t, f in _NUMBER_FORMATS.items()}
        self._sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for column, attribute in enumerate(attributes):
            self._sheet.write_string(0, column, _fitting(attribute.name), bold)
            if attribute.kind == "date":
                self._sheet.set_column(column, column, _DATE_WIDTH)
        self._n_rows = 1

    def append(self, rows: Rows) -> None:
        _check_room(rows, self._n_rows)
        columns = []
        for attribute, cells in zip(rows.attributes, rows.columns, strict=True):
            coded = cells.distinct()
            distinct = [*(self._cell(attribute, value) for value in coded.values), None]
            columns.append(map(distinct.__getitem__, coded.codes.tolist()))
        for row, cells_of_row in enumerate(zip(*columns, strict=True), self._n_rows):
            for column, cell in enumerate(cells_of_row):
                if cell:
                    cell.write(row, column, cell.value, cell.style)
        self._n_rows += len(rows)

    def _cell(self, attribute: Attribute, value: Any) -> _Cell | None:
        """A cell of the value's own type if Excel has one that holds it exactly, or else text."""
        if isinstance(value, str) and attribute.kind == "numeric":
            value = number_of(value)
        if isinstance(value, str) and attribute.label_type:
            value = value.lower() == "true" if attribute.label_type == "boolean" else int(value)
        if isinstance(value, datetime) and value.tzinfo:
            value = to_datetime(milliseconds_of(value)).replace(tzinfo=None)
        if value is None or value == "" or value != value:
            return None
        if isinstance(value, bool):
            return _Cell(self._sheet.write_boolean, value)
        if _is_exact_number(value):
            return _Cell(self._sheet.write_number, _Exact(value))
        is_too_early = isinstance(value, date) and value.toordinal() < _FIRST_DAY.toordinal()
        if type(value) in self._styles and not is_too_early:
            return _Cell(self._sheet.write_datetime, value, self._styles[type(value)])
        return _Cell(self._sheet.write_string, _fitting(spelling(value)))


def _check_room(rows: Rows, n_above: int) -> None:
    if n_above + len(rows) > _MOST_ROWS:
        message = f"a sheet holds {_MOST_ROWS:,} rows, and this is one more; write CSV instead"
        raise rows.error(message, _MOST_ROWS - n_above)


def _is_exact_number(value: object) -> bool:
    if isinstance(value, int):
        return len(str(abs(value))) <= _MOST_DIGITS
    if isinstance(value, Decimal):
        return len(value.normalize().as_tuple().digits) <= _MOST_DIGITS and math.isfinite(value)
    return isinstance(value, float) and math.isfinite(value)


def _fitting(text: str) -> str:
    content = text.encode("utf-16-le", errors="replace")  # Excel counts in UTF-16.
    if len(content) > 2 * _LONGEST_TEXT:
        raise Unwritable(text, f"is longer than {_LONGEST_TEXT:,} characters")
    return content.decode("utf-16-le")


def write(first: Rows, parts: Iterator[Rows], file: IO[bytes]) -> None:
    if len(first.attributes) > _MOST_COLUMNS:
        name = first.attributes[_MOST_COLUMNS].name
        raise Unwritable(name, f"is past the {_MOST_COLUMNS:,} columns of a sheet")
    _check_room(first, n_above=1)
    with scratch_folder() as folder:
        # An archive is finished by seeking back, which `file` may not allow.
        path = f"{folder}/book.xlsx"
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        try:
            with xlsxwriter.Workbook(path, options) as book:
                sheet = _Sheet(book, first.attributes)
                for rows in parts:
                    sheet.append(rows.with_empty_rows_marked())
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps.
        with open(path, "rb") as finished:
            shutil.copyfileobj(finished, file)
