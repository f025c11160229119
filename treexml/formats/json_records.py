"""Reading JSON Lines and JSON arrays of records, and writing JSON Lines.

Both are read a piece at a time, so an array may be larger than memory. A missing value is null.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

from treexml import limits
from treexml.errors import DataError, quoted
from treexml.formats.batches import RawBatch, ReadRequest
from treexml.formats.mappings import Record, batch_keyed_records
from treexml.formats.source import Source
from treexml.formats.writing import write_lines
from treexml.formats.writing.columns import (
    SAFE_NUMBER,
    LineField,
    OutputBatch,
    SafeText,
    format_value,
    number_of,
)

_SHAPE = 'give one record per line, or an array of records, each like {"outlook": "sunny"}'
_EXCERPT_LENGTH = 100
_BLANKS = re.compile(r"[ \t\r\n]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def read(source: Source, request: ReadRequest) -> Iterator[RawBatch]:
    scanner = _Scanner(source)
    first = scanner.peek()
    if not first:
        raise scanner.error("the file is empty; save or export it again")
    records = _read_array(scanner) if first == "[" else _read_sequence(scanner)
    return batch_keyed_records(records, source.name)


def _read_array(scanner: "_Scanner") -> Iterator[tuple[int, Record]]:
    scanner.take("[")
    has_more = scanner.peek() != "]"
    while has_more:
        yield scanner.record()
        has_more = scanner.take(",")
    if not scanner.take("]") or scanner.peek():
        raise scanner.error("this is not one array of records; repair its commas and brackets")


def _read_sequence(scanner: "_Scanner") -> Iterator[tuple[int, Record]]:
    """Yield records that follow one another. Refuse a single nested document."""
    line, first = scanner.record()
    is_nested = any(isinstance(value, list | dict) for value in first.values())
    # A .jsonl file of one line may hold a list, as the output of `predict` can.
    is_document = scanner.line > line or not scanner.is_named_lines
    if is_nested and is_document and not scanner.peek():
        raise DataError(f"this JSON document is not a table; {_SHAPE}", scanner.file, line)
    yield line, first
    while scanner.peek():
        yield scanner.record()


class _Scanner:
    """Decodes one record at a time from chunks of text, and keeps count of the lines."""

    def __init__(self, source: Source) -> None:
        self.file, self.line = source.name, 1
        self.is_named_lines = source.suffix in (".jsonl", ".ndjson")
        self._chunks = source.chunks()
        self._text, self._position = "", 0
        self._decode = json.JSONDecoder(object_pairs_hook=self._object).raw_decode

    def error(self, message: str) -> DataError:
        return DataError(message, self.file, self.line)

    def peek(self) -> str:
        """Skip blanks, and return the next character, or "" at the end."""
        while True:
            blanks = _BLANKS.match(self._text, self._position)
            self._advance(blanks.end() if blanks else self._position)
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def take(self, mark: str) -> bool:
        """Consume `mark` if it comes next, and return whether it did."""
        found = self.peek() == mark
        if found:
            self._position += 1
        return found

    def record(self) -> tuple[int, Record]:
        if self.peek() != "{":
            rest = self._text[self._position : self._position + _EXCERPT_LENGTH].partition("\n")[0]
            found = quoted(rest) if rest else "the end of the file"
            raise self.error(f"expected a record, not {found}; {_SHAPE}")
        record, end = self._decode_record()
        if _SURROGATE_ESCAPE.search(self._text, self._position, end):
            self._check_characters(record)
        line = self.line
        self._advance(end)
        return line, record

    def _decode_record(self) -> tuple[Record, int]:
        while True:
            try:
                return self._decode(self._text, self._position)
            except json.JSONDecodeError as error:
                # A value that is cut short fails on the last line that has been read so far.
                is_cut_short = self._text.find("\n", error.pos) < 0
                if not (is_cut_short and self._read_more()):
                    self._advance(error.pos)
                    reason = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise self.error(f"this is not JSON ({reason}); repair it") from None
            except (RecursionError, ValueError):
                message = "this record is nested too deeply, or has too long a number; simplify it"
                raise self.error(message) from None

    def _object(self, pairs: list[tuple[str, Any]]) -> Record:
        record = dict(pairs)
        if len(record) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise self.error(f"this record gives {quoted(key)} twice; keep one")
        return record

    def _check_characters(self, record: Record) -> None:
        try:
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeError:
            raise self.error("a \\u escape here is half of a pair; repair it") from None

    def _advance(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        limits.LINE_LENGTH.check(len(self._text) - self._position, self.file, self.line)
        chunk = next(self._chunks, "")
        if chunk:
            self._text, self._position = self._text[self._position :] + chunk, 0
        return bool(chunk)


_NUMBER = re.compile(rf"{SAFE_NUMBER.pattern}(?:[eE][+-]?[0-9]+)?")
_SAFE_TEXT = SafeText(
    r'[^"\\\x00-\x1f\x7f-\x9f\x{2028}\x{2029}]*',
    quote='"',
    alphabet=bytes(range(0x20, 0x7F)).translate(None, b'"\\'),
)
# JSON allows these as they are, but terminals and some readers act on them.
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=format_value).encode


def write(first: OutputBatch, batches: Iterator[OutputBatch], file: IO[bytes]) -> None:
    keys = [f"{',' if i else '{'}{_format_value(a.name)}:" for i, a in enumerate(first.attributes)]

    def fields_of(rows: OutputBatch) -> list[LineField]:
        return [
            LineField(key, cells, _format_number, SAFE_NUMBER)
            if attribute.kind == "numeric"
            else LineField(key, cells, _format_value, _SAFE_TEXT)
            for key, attribute, cells in zip(keys, rows.attributes, rows.columns, strict=True)
        ]

    write_lines(file, batches, fields_of, "}\n")


def _format_number(value: Any) -> str:
    """Keep the digits that a number was written with, if JSON allows them."""
    if value is not None and _NUMBER.fullmatch(text := format_value(value)):
        return text
    number = number_of(value)
    if math.isnan(number):
        return "null"
    return _format_value(format_value(number)) if math.isinf(number) else format_value(number)


def _format_value(value: object) -> str:
    if isinstance(value, float | Decimal):
        return _format_number(value)
    try:
        return _encode(value).translate(_ESCAPES)
    except (ValueError, TypeError):  # It holds NaN, or a key that JSON does not allow.
        return _format_value(format_value(value))
