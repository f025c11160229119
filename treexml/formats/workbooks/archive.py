"""Checks on a workbook that is a zip archive, for what calamine does not report."""

import posixpath
import re
import sys
import zipfile
import zlib
from typing import IO

from treexml import limits
from treexml.errors import DataError
from treexml.runtime import safe_xml

# What zipfile raises for a damaged archive, or for a feature that it lacks.
ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

_CHUNK_BYTES = 2**20
_LONGEST_CELL = 2**16  # Bytes of XML around a formula, which has at most 8,192 characters.
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"([^>]*)>')


def check_size(stream: IO[bytes], file: str) -> None:
    """Unpack everything without keeping it, because the sizes that are stated may be false."""
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as archive:
        members, size = archive.infolist(), 0
        limits.DECOMPRESSED_BYTES.check(sum(member.file_size for member in members), file, 1)
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("it is not compressed as workbooks are")
            member.file_size = sys.maxsize  # Or zipfile would stop at the stated size.
            with archive.open(member) as content:
                while chunk := content.read(_CHUNK_BYTES):
                    size += len(chunk)
                    limits.DECOMPRESSED_BYTES.check(size, file, 1)


def check_formulas(stream: IO[bytes], sheet: str, file: str) -> None:
    """Refuse a formula that was saved without its result, which would read as an empty cell."""
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as archive:
        path = _path_of(sheet, archive, file)
        if path not in archive.namelist():
            return
        with archive.open(path) as content:
            text = b""
            while chunk := content.read(_CHUNK_BYTES):
                text = text[-_LONGEST_CELL:] + chunk
                _check_text(text, file)


def _check_text(text: bytes, file: str) -> None:
    for found in _NO_RESULT.finditer(text):
        cell = _CELL.match(text, max(0, text.rfind(b"<c ", 0, found.start())))
        if cell and b't="str"' not in cell[3]:  # That is a result: the empty text.
            raise DataError(
                f"the formula in {(cell[1] + cell[2]).decode()} has never been calculated; open the"
                " workbook in a spreadsheet and save it",
                file,
                int(cell[2]),
            )


def _path_of(sheet: str, archive: zipfile.ZipFile, file: str) -> str:
    """Where an .xlsx archive keeps a sheet. "" in any other."""
    try:
        book, links = (
            safe_xml.parse(archive.read(name), file, "save it again as .xlsx")
            for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
        )
    except KeyError:
        return ""
    ids = {
        value
        for element in book.iterfind("{*}sheets/{*}sheet")
        for key, value in element.items()
        if element.get("name") == sheet and str(key).endswith("}id")
    }
    target = next((link.get("Target", "") for link in links if link.get("Id") in ids), "")
    return posixpath.join("xl", target).lstrip("/")
