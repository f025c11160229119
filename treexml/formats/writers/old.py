"""Tables as CSV, JSON Lines or ARFF, a part at a time."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from treexml.data.attribute import Attribute, Kind
from treexml.data.dataset import Array, Dataset
from treexml.data.notation.canonical import DECIMAL, format_number, parse_date, to_datetime

_CELLS_PER_WRITE = 2**20
_HARMLESS = re.compile(rf"[+-]|{DECIMAL}|[+-][0-9]+,[0-9]+")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_ARFF_ESCAPES = {ord(c): f"\\{c}" for c in "\\'"} | {c: f"\\{c:03o}" for c in range(32)}


class Writer(NamedTuple):
    header: Callable[[Sequence[Attribute]], str]
    cell: Callable[[Attribute, str | None], str]
    row: Callable[[str, float], str] | None = None  # From the joined cells and the row's weight.
    verbatim: str | None = None  # A pattern for numbers that `cell` would leave as they are.

    def _spelt(self, attribute: Attribute, texts: tuple[str, ...]) -> Array:
        joined = ",".join(texts)
        if not (
            self.verbatim
            and joined.count(",") == len(texts) - 1
            and re.fullmatch(f"(?:(?:{self.verbatim}),)++", joined + ",")
        ):
            texts = tuple([self.cell(attribute, text) for text in texts])
        return np.array([*texts, self.cell(attribute, None)], object)

    def rows(self, declared: Sequence[Attribute], data: Dataset) -> Iterator[str]:
        """`declared` gives each column's name and kind, where `data` may hold just its text."""
        measures = (i for i, attribute in enumerate(data.attributes) if not attribute.is_coded)
        data = data.with_columns({index: data.as_nominal(index) for index in measures})
        spelt = [
            self._spelt(a, held.values) for a, held in zip(declared, data.attributes, strict=True)
        ]
        length = _CELLS_PER_WRITE // len(declared) + 1
        for start in range(0, len(data), length):
            stop = start + length
            columns = (cells[data.array(i, start, stop)].tolist() for i, cells in enumerate(spelt))
            lines = map(",".join, zip(*columns, strict=True))
            if self.row:
                lines = map(self.row, lines, data.weights[start:stop].tolist())
            yield "\n".join([*lines, ""])


def _csv_text(text: str) -> str:
    if _FORMULA.match(text) and not _HARMLESS.fullmatch(text):
        text = f"'{text}"
    # A spreadsheet that splits on semicolons or tabs must not find a formula inside a cell.
    return '"' + text.replace('"', '""') + '"' if re.search('[",;\t\r\n]', text) else text


def _json_cell(attribute: Attribute, text: str | None) -> str:
    is_number = attribute.kind == "numeric" and text and _JSON_NUMBER.fullmatch(text)
    return f"{_json_text(attribute.name)}:{text if is_number else _json_text(text)}"


@lru_cache(maxsize=2**12)
def _json_text(text: str | None) -> str:
    written = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", written)


def _arff_text(text: str) -> str:
    """liac-arff would write the text ``?`` and the empty text as missing, and braces bare."""
    return text if re.fullmatch(r"[\w.+-]+", text) else f"'{text.translate(_ARFF_ESCAPES)}'"


def _arff_header(attributes: Sequence[Attribute]) -> str:
    types: dict[Kind, str] = {"date": "date \"yyyy-MM-dd'T'HH:mm:ss.SSSXXX\""}
    lines = ["@relation predictions", ""]
    for attribute in attributes:
        types["nominal"] = "{" + ",".join(map(_arff_text, attribute.values)) + "}"
        declared = types.get(attribute.kind, attribute.kind)
        lines.append(f"@attribute {_arff_text(attribute.name)} {declared}")
    return "\n".join([*lines, "", "@data", ""])


def _arff_cell(attribute: Attribute, text: str | None) -> str:
    if text is None or (attribute.kind != "nominal" and text in ("", "?")):
        return "?"
    if attribute.kind == "date":
        return to_datetime(parse_date(text)).isoformat(timespec="milliseconds")
    return _arff_text(text)


WRITERS = {
    "csv": Writer(
        lambda attributes: ",".join(_csv_text(a.name) for a in attributes) + "\n",
        lambda _, text: _csv_text(text or ""),
        verbatim=r"-?[0-9]++(?:\.[0-9]++)?|\??",
    ),
    "jsonl": Writer(lambda _: "", _json_cell, lambda cells, _: f"{{{cells}}}"),
    "arff": Writer(
        _arff_header,
        _arff_cell,
        lambda cells, weight: cells if weight == 1 else f"{cells},{{{format_number(weight)}}}",
        verbatim=r"-?[0-9.]++",
    ),
}
