"""JSON Lines, and JSON arrays of records. Either is read a piece at a time."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from treexml import limits
from treexml.errors import DataError, quoted
from treexml.formats.keyed import Record, keyed_parts
from treexml.formats.parts import Request, Table
from treexml.formats.source import Source

_SHAPE = 'give one record per line, or an array of records, each like {"outlook": "sunny"}'
_BLANKS = re.compile(r"[ \t\r\n]*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def read(source: Source, request: Request) -> Iterator[Table]:
    scanner = _Scanner(source)
    first = scanner.peek()
    if not first:
        raise scanner.error("the file is empty; save or export it again")
    records = _array(scanner) if first == "[" else _one_after_another(scanner)
    return keyed_parts(records, source.name)


def _array(scanner: "_Scanner") -> Iterator[tuple[int, Record]]:
    scanner.take("[")
    has_more = scanner.peek() != "]"
    while has_more:
        yield scanner.record()
        has_more = scanner.take(",")
    if not scanner.take("]") or scanner.peek():
        raise scanner.error("this is not one array of records; repair its commas and brackets")


def _one_after_another(scanner: "_Scanner") -> Iterator[tuple[int, Record]]:
    line, first = scanner.record()
    is_nested = any(isinstance(value, list | dict) for value in first.values())
    # predict may write one line with a list in it, but never a .json file.
    is_document = scanner.line > line or not scanner.is_named_lines
    if is_nested and is_document and not scanner.peek():
        raise DataError(f"this JSON document is not a table; {_SHAPE}", scanner.file, line)
    yield line, first
    while scanner.peek():
        yield scanner.record()


class _Scanner:
    def __init__(self, source: Source) -> None:
        self.file, self.line = source.name, 1
        self.is_named_lines = source.suffix in (".jsonl", ".ndjson")
        self._chunks = source.chunks()
        self._text, self._position = "", 0
        self._decode = json.JSONDecoder(object_pairs_hook=self._object).raw_decode

    def error(self, message: str) -> DataError:
        return DataError(message, self.file, self.line)

    def peek(self) -> str:
        """The next character that is not blank, or "" at the end."""
        while True:
            blanks = _BLANKS.match(self._text, self._position)
            self._advance(blanks.end() if blanks else self._position)
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def take(self, mark: str) -> bool:
        """Pass over `mark`, if it comes next."""
        found = self.peek() == mark
        if found:
            self._position += 1
        return found

    def record(self) -> tuple[int, Record]:
        if self.peek() != "{":
            rest = self._text[self._position : self._position + 100].partition("\n")[0]
            found = quoted(rest) if rest else "the end of the file"
            raise self.error(f"expected a record, not {found}; {_SHAPE}")
        record, end = self._decoded()
        if _SURROGATE_ESCAPE.search(self._text, self._position, end):
            self._check_characters(record)
        line = self.line
        self._advance(end)
        return line, record

    def _decoded(self) -> tuple[Record, int]:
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
