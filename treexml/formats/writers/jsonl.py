"""JSON Lines: one object per row. A missing value is null."""

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

from treexml.formats.writers.lines import PLAIN_NUMBER, Field, Plain, write_lines
from treexml.formats.writers.rows import Rows
from treexml.formats.writers.values import number_of, spelling

_NUMBER = re.compile(rf"{PLAIN_NUMBER.pattern}(?:[eE][+-]?[0-9]+)?")
_PLAIN_TEXT = Plain(
    r'[^"\\\x00-\x1f\x7f-\x9f\x{2028}\x{2029}]*',
    quote='"',
    alphabet=bytes(range(0x20, 0x7F)).translate(None, b'"\\'),
)
# JSON allows these as they are, but terminals and some readers act on them.
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=spelling).encode


def write(first: Rows, parts: Iterator[Rows], file: IO[bytes]) -> None:
    keys = [f"{',' if i else '{'}{_value(a.name)}:" for i, a in enumerate(first.attributes)]

    def fields_of(rows: Rows) -> list[Field]:
        return [
            Field(key, cells, _number, PLAIN_NUMBER)
            if attribute.kind == "numeric"
            else Field(key, cells, _value, _PLAIN_TEXT)
            for key, attribute, cells in zip(keys, rows.attributes, rows.columns, strict=True)
        ]

    write_lines(file, parts, fields_of, "}\n")


def _number(value: Any) -> str:
    """A number keeps the digits that it was typed with, if JSON allows them."""
    if value is not None and _NUMBER.fullmatch(text := spelling(value)):
        return text
    number = number_of(value)
    if math.isnan(number):
        return "null"
    return _value(spelling(number)) if math.isinf(number) else spelling(number)


def _value(value: object) -> str:
    if isinstance(value, float | Decimal):
        return _number(value)
    try:
        return _encode(value).translate(_ESCAPES)
    except (ValueError, TypeError):  # It holds NaN, or a key that JSON does not allow.
        return _value(spelling(value))
