"""The fields of a PMML model, from its DataDictionary, MiningSchema and DerivedFields.

A DataField declares a column's type and valid values. Its MiningField says how a missing value, an
invalid value or an outlier is treated before any predicate sees it.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from lxml import etree

from treexml import limits
from treexml.data.attribute import Attribute, LabelType
from treexml.data.notation import parse_date
from treexml.errors import TreeXMLError, listing, quoted
from treexml.importers.common import unused_name
from treexml.importers.pmml.elements import (
    error_at,
    find_all,
    get_number,
    get_required,
    parse_float,
    tag_of,
)
from treexml.runtime.safe_xml import Element

_NUMBER_TYPES = ("integer", "float", "double")
_DATE_TYPES = ("date", "dateTime")
_LABEL_TYPES: dict[str, LabelType] = {"integer": "integer", "boolean": "boolean"}
_BOOLEAN_DIGITS = {"1": "true", "0": "false"}
_EXACT_INTEGERS_BELOW = 2**53  # From here on, two integers may be the same float.


class SpecialValue(Enum):
    """What a field can hold besides a number or one of its labels."""

    MISSING = "missing"
    UNSEEN = "unseen"  # A label that is not in the domain, and so equals no constant.
    INVALID = "invalid"  # The model makes no prediction for it.


# A number or label in the form in which it is compared, so that "1" and "1.0" are one integer.
Key = float | str
Value = Key | SpecialValue


@dataclass(eq=False)
class PmmlField:
    """A DataField with its MiningField.

    A DataField need not list its labels. The importer adds those that predicates, scores and the
    data name, and sets the two flags, once it has read all the Nodes.
    """

    index: int  # Its position in the DataDictionary, and among the tree's attributes.
    data_field: Element
    mining_field: Element
    is_compared_by_order: bool = False  # Whether some predicate asks for less or greater.
    has_complete_domain: bool = False  # Whether its labels are declared, or come from the data.

    # The type.

    @cached_property
    def name(self) -> str:
        return get_required(self.data_field, "name")

    @cached_property
    def data_type(self) -> str:
        return self.data_field.get("dataType", "double" if self._is_continuous else "string")

    @cached_property
    def _optype(self) -> str:
        return self.mining_field.get("optype") or self.data_field.get("optype", "")

    @property
    def _is_continuous(self) -> bool:
        return self._optype == "continuous"

    @property
    def is_nominal(self) -> bool:
        if self.is_compared_by_order and not self.valid_values:
            return False  # No list of values gives it an order, so its values must be numbers.
        return not self._is_continuous or self.data_type in ("string", "boolean")

    # The domain.

    def declared_values(self, kind: str) -> list[str]:
        """Return the Values whose `property` is `kind`: "valid", "invalid" or "missing"."""
        return [
            get_required(value, "value")
            for value in find_all(self.data_field, "Value")
            if value.get("property", "valid") == kind
        ]

    @cached_property
    def valid_values(self) -> frozenset[str]:
        return frozenset(self.declared_values("valid"))

    @cached_property
    def labels(self) -> dict[Key, str]:
        """The labels that are known so far, by their keys and in the order of their codes."""
        labels: dict[Key, str] = {}
        for label in self.declared_values("valid"):
            labels.setdefault(self._label_key(label), label)
        return labels

    def add_labels(self, labels: Iterable[str]) -> None:
        for label in labels:
            self.labels.setdefault(self._label_key(label), label)

    @cached_property
    def codes(self) -> dict[Key, int]:
        """The code of each key. It is cached, so use it only after the last `add_labels`."""
        return {key: code for code, key in enumerate(self.labels)}

    def code_of(self, label: str) -> int:
        return self.codes[self._label_key(label)]

    def _label_key(self, label: str) -> Key:
        if self.data_type == "boolean":
            return _BOOLEAN_DIGITS.get(label, label.lower())
        if self.data_type not in _NUMBER_TYPES:
            return label
        try:
            number = float(label)
        except ValueError:
            return label
        return number if abs(number) < _EXACT_INTEGERS_BELOW else label

    def parse_constant(self, text: str, element: Element) -> Key:
        """Parse a value of this field. An error points at `element`, where the text stands."""
        if self.is_nominal:
            return self._label_key(text)
        if self.data_type not in _DATE_TYPES:
            return parse_float(text, element)
        try:
            if not math.isnan(moment := parse_date(text)):
                return moment
        except ValueError:
            pass
        raise error_at(element, f"{quoted(text)} is not an ISO date; export the model again")

    # The field as one of our attributes.

    def as_attribute(self) -> Attribute:
        marks = tuple(self.declared_values("missing"))
        if self._invalid_treatment == "asMissing":
            marks += tuple(self.declared_values("invalid"))
        if not self.is_nominal:
            is_date = self.data_type in _DATE_TYPES
            return Attribute(self.name, "date" if is_date else "numeric", missing_marks=marks)
        return Attribute(
            self.name,
            "nominal" if self.labels else "string",
            tuple(self.labels.values()),
            ordered=self._optype == "ordinal" and bool(self.valid_values),
            missing_marks=marks,
        )

    def as_class_target(self) -> Attribute:
        """Make the target of a classifier, with integer or boolean classes if all labels fit."""
        fits_type = all(
            key in ("true", "false") or (isinstance(key, float) and label == f"{key:.0f}")
            for key, label in self.labels.items()
        )
        label_type = _LABEL_TYPES.get(self.data_type) if fits_type else None
        return Attribute(self.name, "nominal", tuple(self.labels.values()), label_type=label_type)

    # The MiningField's treatment of values.

    def treat(self, value: Value) -> Value:
        """Return the value that predicates see when a record holds `value`.

        The treatments apply in this order: invalid values, outliers, missing values.
        """
        mining_field = self.mining_field
        if value is not SpecialValue.MISSING and not self._is_valid(value):
            if self._invalid_treatment == "asMissing":
                value = SpecialValue.MISSING
            elif self._invalid_treatment == "asValue":
                text = get_required(mining_field, "invalidValueReplacement")
                value = self.parse_constant(text, mining_field)
            elif self._invalid_treatment != "asIs" and value is SpecialValue.UNSEEN:
                return SpecialValue.INVALID
        low, high = self._outlier_bounds
        if isinstance(value, float) and not low <= value <= high:
            is_clipped = mining_field.get("outliers") == "asExtremeValues"
            value = min(max(value, low), high) if is_clipped else SpecialValue.MISSING
        replacement = mining_field.get("missingValueReplacement")
        if value is SpecialValue.MISSING and replacement is not None:
            return self.parse_constant(replacement, mining_field)
        return value

    @property
    def treatment_boundaries(self) -> list[float]:
        """The numbers at which `treat` changes from one treatment to another."""
        margins = [margin for low, high, _ in self._valid_intervals for margin in (low, high)]
        return [*margins, *self._outlier_bounds]

    @property
    def accepts_any_label(self) -> bool:
        return not self.valid_values or self._invalid_treatment == "asIs"

    @cached_property
    def _invalid_treatment(self) -> str:
        return self.mining_field.get("invalidValueTreatment", "returnInvalid")

    @cached_property
    def _valid_intervals(self) -> list[tuple[float, float, str]]:
        """The margins and closure of each Interval, if invalid numbers are replaced; else none."""
        if self._invalid_treatment not in ("asMissing", "asValue"):
            return []
        return [
            (*_read_bounds(interval, "leftMargin", "rightMargin"), interval.get("closure", ""))
            for interval in find_all(self.data_field, "Interval")
        ]

    @cached_property
    def _outlier_bounds(self) -> tuple[float, float]:
        if self.mining_field.get("outliers", "asIs") == "asIs":
            return -math.inf, math.inf
        return _read_bounds(self.mining_field, "lowValue", "highValue")

    def _is_valid(self, value: Value) -> bool:
        if isinstance(value, SpecialValue):
            return not self.valid_values
        if self.is_nominal:
            return not self.valid_values or self.labels[value] in self.valid_values
        assert isinstance(value, float)
        return not self._valid_intervals or any(
            low < value < high
            or (value == low and closure.startswith("closed"))
            or (value == high and closure.endswith("Closed"))
            for low, high, closure in self._valid_intervals
        )


def _read_bounds(element: Element, low_name: str, high_name: str) -> tuple[float, float]:
    """Read two attributes as the bounds of a range. An absent bound is infinite."""
    low, high = get_number(element, low_name), get_number(element, high_name)
    return -math.inf if low is None else low, math.inf if high is None else high


class FieldRef(NamedTuple):
    """What a field name in a predicate stands for."""

    field: PmmlField
    is_float32: bool = False  # Whether its numbers are rounded to 32 bits before a comparison.
    # A constant has the type of the last cast, so it stays exact if a float is cast to a double.
    rounds_constants: bool = False


class MiningSchema:
    """The fields of a TreeModel, and the names by which its predicates refer to them.

    Attributes:
        fields: All the fields, in the order of the DataDictionary.
        target: The one of them that the model predicts. It is made up if the file names none.
        inputs: The other fields by name, and the DerivedFields that have been resolved so far.
        derived_fields: Every DerivedField element, by name.
    """

    def __init__(self, root: Element, model: Element) -> None:
        mining_fields = _index_by_name(model, "MiningSchema/MiningField")
        data_fields = _index_by_name(root, "DataDictionary/DataField")
        limits.ATTRIBUTES.check(len(data_fields))
        targets = [
            name
            for name, mining_field in mining_fields.items()
            if mining_field.get("usageType") in ("predicted", "target")
        ]
        if len(targets) > 1:
            message = f"this tree has several targets ({listing(targets)}), and a model has one"
            raise error_at(model, message)
        target = targets[0] if targets else unused_name("target", data_fields)
        data_fields.setdefault(target, etree.Element("DataField", name=target))
        self.fields = [
            PmmlField(index, data_field, mining_fields.get(name, etree.Element("MiningField")))
            for index, (name, data_field) in enumerate(data_fields.items())
        ]
        self.target = self.fields[list(data_fields).index(target)]
        self.inputs = {
            field.name: FieldRef(field, field.data_type == "float", field.data_type == "float")
            for field in self.fields
            if field is not self.target
        }
        self.derived_fields = _index_by_name(root, "TransformationDictionary/DerivedField")
        self.derived_fields |= _index_by_name(model, "LocalTransformations/DerivedField")

    def resolve(self, predicate: Element) -> FieldRef:
        """Find the input that a predicate tests, through any DerivedFields that only cast it."""
        name = get_required(predicate, "field")
        casts: dict[str, Element] = {}
        while name not in self.inputs:
            if name not in self.derived_fields or name in casts:
                message = f"{quoted(name)} is not an input of the model; export it again"
                raise error_at(predicate, message)
            casts[name] = self.derived_fields[name]
            name = _cast_source(casts[name])
        field, is_float32, _ = self.inputs[name]
        for name, cast in reversed(casts.items()):
            data_type = cast.get("dataType", field.data_type)
            is_number_cast = data_type in ("float", "double") and field.data_type in _NUMBER_TYPES
            if not is_number_cast and data_type != field.data_type:
                raise _derived_field_error(cast, f"a cast to {data_type}")
            is_float32 = is_float32 or data_type == "float"
            self.inputs[name] = FieldRef(field, is_float32, data_type == "float")
        return self.inputs[name]


def _index_by_name(parent: Element, path: str) -> dict[str, Element]:
    return {get_required(element, "name"): element for element in find_all(parent, path)}


def _cast_source(derived_field: Element) -> str:
    """Return the name of the field that a DerivedField casts, and refuse any other expression."""
    for expression in derived_field:
        if tag_of(expression) == "FieldRef" and expression.get("mapMissingTo") is None:
            return get_required(expression, "field")
        if tag_of(expression) != "Extension":
            raise _derived_field_error(derived_field, tag_of(expression))
    raise _derived_field_error(derived_field, "empty")


def _derived_field_error(derived_field: Element, expression: str) -> TreeXMLError:
    name = get_required(derived_field, "name")
    return error_at(
        derived_field,
        f"the tree tests the derived field {quoted(name)} ({expression}), which a"
        " model cannot carry; export a tree that was learnt from plain columns",
    )
