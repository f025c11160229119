"""The dict that liac-arff's ``load`` returns. A row's number stands for its line."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError, quoted
from treexml.formats.arff.header import Header
from treexml.formats.arff.rows import Row, check_names, declared_parts
from treexml.formats.batches import Request

_SOURCE = "<arff>"
_COO_PARTS = 3  # Values, rows and columns.


def read(loaded: Mapping[str, Any], request: Request) -> Iterator[Dataset]:
    attributes = tuple(map(_attribute, loaded["attributes"]))
    check_names(attributes, _SOURCE)
    data = loaded["data"]
    if isinstance(data, tuple) and len(data) == _COO_PARTS:
        message = "arff.COO does not say how many rows there are; load with return_type=arff.LOD"
        raise DataError(message, _SOURCE)
    rows = (_row(number, values, attributes) for number, values in enumerate(data, 1))
    return declared_parts(Header(loaded.get("relation", ""), attributes, None), rows, _SOURCE)


def _attribute(declaration: Any) -> Attribute:
    match declaration:
        case (str(name), [*labels]):
            return Attribute(name, "nominal", tuple(dict.fromkeys(map(str, labels))))
        case (str(name), str(kind)) if kind.upper() in ("NUMERIC", "REAL", "INTEGER"):
            return Attribute(name, "numeric")
        case (str(name), str(kind)) if kind.upper() == "STRING":
            return Attribute(name, "string")
    message = f"{quoted(repr(declaration))} is not an attribute like ('age', 'NUMERIC')"
    raise DataError(message, _SOURCE)


def _row(number: int, values: Any, attributes: Sequence[Attribute]) -> Row:
    positions = range(len(attributes))
    if isinstance(values, Mapping) and all(index in positions for index in values):
        return Row(number, {i: _text(value, attributes[i]) for i, value in values.items()})
    if isinstance(values, list | tuple) and len(values) == len(attributes):
        return Row(number, list(map(_text, values, attributes)))
    raise DataError("a row must be a list with one value for each attribute", _SOURCE, number)


def _text(value: object, attribute: Attribute) -> str | None:
    if isinstance(value, Integral) and int(value) in range(len(attribute.values)):
        return attribute.values[int(value)]  # As encode_nominal=True gives it.
    return None if value is None else str(value)
