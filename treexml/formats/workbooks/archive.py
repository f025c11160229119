"""Checks on a workbook that is a zip archive, for what calamine does not report."""

import posixpath
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from treexml import limits
from treexml.errors import DataError, LimitError, quoted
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
