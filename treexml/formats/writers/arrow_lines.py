"""Joining many rows into lines, inside Arrow."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from treexml.formats import buffers
from treexml.formats.columns.arrow import is_text
from treexml.formats.writers.arrow import TEXT, spread
from treexml.formats.writers.columns import OutputColumn

if TYPE_CHECKING:
    from treexml.formats.writers.lines import Field, Plain

_FIGURES = b"0123456789."


def write(file: IO[bytes], slices: Iterable[Sequence["Field"]], end: str) -> None:
    """Arrow lets go of the interpreter, so one slice is joined while the next is being made."""
    with ThreadPoolExecutor(1) as pool:
        earlier = None
        for fields in slices:
            latest = pool.submit(_lines, fields, end)
            if earlier:
                file.write(earlier.result())
            earlier = latest
        if earlier:
            file.write(earlier.result())


def _lines(fields: Sequence["Field"], end: str) -> bytes:
    gaps, columns = [""], []  # A gap is the fixed text before a column, or after the last.
    for field in fields:
        texts, quote = _spelt(field)
        gaps[-1] += field.before + quote
        gaps.append(quote)
        columns.append(texts)
    columns[-1] = _joined([columns[-1], _scalar(gaps.pop() + end)])
    if not gaps[0] and len(set(gaps[1:])) == 1:  # As in CSV, which takes half the time this way.
        return buffers.text_bytes(_joined(columns, gaps[1]))
    pairs = zip(map(_scalar, gaps), columns, strict=True)
    return buffers.text_bytes(_joined([piece for pair in pairs for piece in pair]))


def _spelt(field: "Field") -> tuple[Any, str]:
    """Each row's text, and a quote that is still to be put around all of them."""
    texts = _plain_texts(field.cells, field.plain) if field.plain else None
    if field.plain is None or texts is None:
        coded = field.cells.distinct()
        return spread(field.spellings(coded), coded.codes), ""
    if not texts.null_count:
        return texts, field.plain.quote
    quote = _scalar(field.plain.quote)
    return _joined([quote, texts, quote]).fill_null(_scalar(field.spell(None))), ""


def _plain_texts(cells: OutputColumn, plain: "Plain") -> Any | None:
    """Text as it is, or numbers in Arrow's spelling, if the format would spell them all so."""
    array = cells.to_arrow()
    if array is None or not (
        is_text(array) or pa.types.is_floating(array.type) or pa.types.is_integer(array.type)
    ):
        return None
    texts = array.cast(TEXT)
    if plain.empty_is_missing:
        texts = pc.if_else(pc.equal(texts, _scalar("")), pa.nulls(len(texts), TEXT), texts)
    return texts if _are_plain(texts.drop_null(), plain) else None


def _are_plain(texts: Any, plain: "Plain") -> bool:
    if not len(texts):
        return True
    content = buffers.text_bytes(texts)
    if plain.alphabet and not content.translate(None, plain.alphabet):
        return True
    if plain.signs and _are_signed_figures(texts, content, plain.signs):
        return True
    if b"\n" in content:
        return False
    # One search through all the texts, joined, is several times as fast as one search in each.
    joined = buffers.text_bytes(_joined([texts, _scalar("\n")]))
    offsets = pa.py_buffer(np.array([0, len(joined)], np.int64))
    whole = pa.Array.from_buffers(TEXT, 1, [None, offsets, pa.py_buffer(joined)])
    return bool(pc.match_substring_regex(whole, f"^(?:(?:{plain.pattern})\n)*$")[0].as_py())


def _are_signed_figures(texts: Any, content: bytes, signs: bytes) -> bool:
    """Whether all that is not a digit or a point is a sign, at the start of its text."""
    others = content.translate(None, _FIGURES)
    if others.translate(None, signs):
        return False
    lengths = buffers.lengths(texts)
    starts = (np.cumsum(lengths) - lengths)[lengths > 0]
    initials = np.frombuffer(content, np.uint8)[starts].tobytes()
    return bool(initials.translate(None, _FIGURES) == others)


def _scalar(text: str) -> Any:
    return buffers.strings([text])[0]


def _joined(pieces: Sequence[Any], separator: str = "") -> Any:
    """Arrays and scalars joined row by row. A null in any gives a null."""
    return pc.binary_join_element_wise(*pieces, _scalar(separator))
