"""The columns of a PMML model, and what is done to a value before the tree sees it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from treexml.data.attribute import Attribute, LabelType
from treexml.data.notation import parse_date
from treexml.errors import quoted
from treexml.importers.pmml.elements import as_number, children, number, refusal, required
from treexml.runtime.safe_xml import Element

NUMBER_TYPES = ("integer", "float", "double")
_DATE_TYPES = ("date", "dateTime")
_LABEL_TYPES: dict[str, LabelType] = {"integer": "integer", "boolean": "boolean"}
_TRUTHS = {"1": "true", "0": "false"}


class Unknown(Enum):
    MISSING = "missing"
    UNSEEN = "unseen"  # A label that is not in the domain, and so equals no constant.
    INVALID = "invalid"  # The model gives no answer for it.


Key = float | str  # A value as it is compared, so that "1" and "1.0" are one integer.
Value = Key | Unknown


@dataclass(eq=False)
class Field:
    """A DataField with its MiningField. Its domain grows as predicates name further labels."""

    index: int
    declaration: Element
    use: Element
    is_compared: bool = False  # Whether some predicate asks for less or greater.
    is_complete: bool = False  # Whether the domain is more than the labels that predicates name.

    @cached_property
    def name(self) -> str:
        return required(self.declaration, "name")

    @cached_property
    def data_type(self) -> str:
        return self.declaration.get("dataType", "double" if self._is_continuous else "string")

    @cached_property
    def optype(self) -> str:
        return self.use.get("optype") or self.declaration.get("optype", "")

    @property
    def _is_continuous(self) -> bool:
        return self.optype == "continuous"

    @property
    def is_nominal(self) -> bool:
        if self.is_compared and not self.declared:
            return False
        return not self._is_continuous or self.data_type in ("string", "boolean")

    def values_that_are(self, kind: str) -> list[str]:
        """The declared values that are valid, invalid or missing."""
        values = children(self.declaration, "Value")
        return [required(v, "value") for v in values if v.get("property", "valid") == kind]

    @cached_property
    def declared(self) -> frozenset[str]:
        return frozenset(self.values_that_are("valid"))

    # The domain.

    @cached_property
    def labels(self) -> dict[Key, str]:
        """Each label by its key, in the order of their codes."""
        labels: dict[Key, str] = {}
        for label in self.values_that_are("valid"):
            labels.setdefault(self.label_key(label), label)
        return labels

    def add_labels(self, labels: Iterable[str]) -> None:
        for label in labels:
            self.labels.setdefault(self.label_key(label), label)

    @cached_property
    def codes(self) -> dict[Key, int]:
        """Ask for it only once the domain is complete."""
        return {key: code for code, key in enumerate(self.labels)}

    def label_key(self, text: str) -> Key:
        if self.data_type == "boolean":
            return _TRUTHS.get(text, text.lower())
        try:
            is_exact = self.data_type in NUMBER_TYPES and abs(float(text)) < 2**53
        except ValueError:
            return text
        return float(text) if is_exact else text

    def key(self, text: str, element: Element) -> Key:
        """A constant that `element` gives for this field."""
        if self.is_nominal:
            return self.label_key(text)
        if self.data_type not in _DATE_TYPES:
            return as_number(text, element)
        try:
            if not math.isnan(moment := parse_date(text)):
                return moment
        except ValueError:
            pass
        raise refusal(element, f"{quoted(text)} is not an ISO date; export the model again")

    def attribute(self) -> Attribute:
        marks = self.values_that_are("missing")
        if self._on_invalid == "asMissing":
            marks += self.values_that_are("invalid")
        if not self.is_nominal:
            is_date = self.data_type in _DATE_TYPES
            return Attribute(self.name, "date" if is_date else "numeric", missing_marks=(*marks,))
        return Attribute(
            self.name,
            "nominal" if self.labels else "string",
            tuple(self.labels.values()),
            ordered=self.optype == "ordinal" and bool(self.declared),
            missing_marks=(*marks,),
        )

    def as_classes(self) -> Attribute:
        labels = tuple(self.labels.values())
        is_typed = all(
            key in ("true", "false") or (isinstance(key, float) and label == f"{key:.0f}")
            for key, label in self.labels.items()
        )
        label_type = _LABEL_TYPES.get(self.data_type) if is_typed else None
        return Attribute(self.name, "nominal", labels, label_type=label_type)

    # What the MiningField does to a value.

    @cached_property
    def _on_invalid(self) -> str:
        return self.use.get("invalidValueTreatment", "returnInvalid")

    @property
    def takes_any_label(self) -> bool:
        return not self.declared or self._on_invalid == "asIs"

    @cached_property
    def _valid_ranges(self) -> list[tuple[float, float, str]]:
        """Empty unless it matters to the answer whether a number is valid."""
        if self._on_invalid not in ("asMissing", "asValue"):
            return []
        return [
            (*_margins(interval, "leftMargin", "rightMargin"), interval.get("closure", ""))
            for interval in children(self.declaration, "Interval")
        ]

    @cached_property
    def _usual_range(self) -> tuple[float, float]:
        if self.use.get("outliers", "asIs") == "asIs":
            return -math.inf, math.inf
        return _margins(self.use, "lowValue", "highValue")

    @property
    def edges(self) -> list[float]:
        """The numbers at which `prepared` starts to treat values differently."""
        valid = [edge for low, high, _ in self._valid_ranges for edge in (low, high)]
        return [*valid, *self._usual_range]

    def prepared(self, value: Value) -> Value:
        """The value that predicates get for one in a record."""
        if value is not Unknown.MISSING and not self._is_valid(value):
            if self._on_invalid == "asMissing":
                value = Unknown.MISSING
            elif self._on_invalid == "asValue":
                value = self.key(required(self.use, "invalidValueReplacement"), self.use)
            elif self._on_invalid != "asIs" and value is Unknown.UNSEEN:
                return Unknown.INVALID
        low, high = self._usual_range
        if isinstance(value, float) and not low <= value <= high:
            is_clipped = self.use.get("outliers") == "asExtremeValues"
            value = min(max(value, low), high) if is_clipped else Unknown.MISSING
        replacement = self.use.get("missingValueReplacement")
        if value is Unknown.MISSING and replacement is not None:
            return self.key(replacement, self.use)
        return value

    def _is_valid(self, value: Value) -> bool:
        if isinstance(value, Unknown):
            return not self.declared
        if self.is_nominal:
            return not self.declared or self.labels[value] in self.declared
        assert isinstance(value, float)
        return not self._valid_ranges or any(
            low < value < high
            or (value == low and closure.startswith("closed"))
            or (value == high and closure.endswith("Closed"))
            for low, high, closure in self._valid_ranges
        )


def _margins(element: Element, low_name: str, high_name: str) -> tuple[float, float]:
    low, high = number(element, low_name), number(element, high_name)
    return -math.inf if low is None else low, math.inf if high is None else high
