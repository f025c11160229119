"""A column's cells as labels."""

import unicodedata
from dataclasses import replace

from treexml.data.attribute import MISSING, Attribute, Kind, LabelType
from treexml.data.dataset import Array
from treexml.data.labels import BOOLEAN_NUMBERS, natural_key
from treexml.data.missing import Marks, missing_among
from treexml.data.roles.identifiers import mostly_distinct
from treexml.formats.columns.cells import Cells, Native


def as_labels(
    cells: Cells, attribute: Attribute, kind: Kind | None, marks: Marks
) -> tuple[Attribute, Array]:
    """Without a `kind`, the column is nominal if its labels repeat, and otherwise a string."""
    in_use = zip(cells.texts, cells.counts.tolist(), strict=True)
    texts = [text for text, count in in_use if (count or cells.is_ordered) and text not in marks]
    missing = missing_among(texts)
    keys = {text: _key(text) for text in texts if text not in missing}
    spellings: dict[str, str] = {}
    for text, key in keys.items():  # The choice must not depend on the order of the rows.
        spellings[key] = min(text, spellings.get(key, text))

    if kind is None:
        n_rows = sum(cells.counts[[text in keys for text in cells.texts]].tolist())
        is_free = not cells.is_categorical and mostly_distinct(len(spellings), n_rows)
        kind = "string" if is_free else "nominal"
    labels = list(spellings.values())
    if kind == "nominal" and not cells.is_ordered:
        labels.sort(key=natural_key)
    attribute = replace(
        attribute,
        kind=kind,
        values=tuple(labels),
        ordered=cells.is_ordered,
        label_type=_label_type(cells, labels),
    )
    places = {label: code for code, label in enumerate(labels)}
    codes = [places[spellings[keys[text]]] if text in keys else MISSING for text in cells.texts]
    return attribute, cells.spread(codes, MISSING, attribute.dtype)


def _key(text: str) -> str:
    """Texts are one label if they differ only in Unicode form, or in the case of true or false."""
    lower = text.lower()
    return lower if lower in BOOLEAN_NUMBERS else unicodedata.normalize("NFC", text)


def _label_type(cells: Cells, labels: list[str]) -> LabelType | None:
    if not labels:
        return None
    if all(label.lower() in BOOLEAN_NUMBERS for label in labels):
        return "boolean"
    are_native = all(isinstance(cell, Native) for cell in cells.distinct)
    are_digits = all(label.removeprefix("-").isdecimal() for label in labels)
    return "integer" if are_native and are_digits else None
