"""The tags, keys and number formats of a model file, shared by the writer and the loader.

In this package an XML attribute is called a *key*, because "attribute" means a column.
"""

import math
import re
from collections.abc import Iterable

from treexml.data.attribute import Attribute
from treexml.data.notation import format_date, format_number, parse_date
from treexml.runtime.safe_xml import Element
from treexml.tree.splits import Sign

ROOT_TAG = "root"
HEADER_TAG = "treexml-model"

# The keys that state a branch's test.
SIGN_BY_KEY: dict[str, Sign] = {"le": "<=", "gt": ">", "lt": "<", "ge": ">="}
OPPOSITE_KEYS = {"le": "gt", "gt": "le", "lt": "ge", "ge": "lt"}
KEY_BY_SIGN = {sign: key for key, sign in SIGN_BY_KEY.items()}
NOMINAL_KEYS = ("value", "in")
TEST_KEYS = (*NOMINAL_KEYS, *SIGN_BY_KEY)
LEAF_KEYS = ("counts", "p", "sd")
SCHEMA_LOCATION = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"

WEIGHT = r"[0-9]+(\.[0-9]+)?"
WEIGHTS = re.compile(rf" *{WEIGHT}( +{WEIGHT})* *")
_MAX_WEIGHT = 1e150  # Any number of these can be added without overflow.
SUM_TOLERANCE = 2e-6  # For probabilities, so that three times 0.333333 adds up to 1.

_DECIMAL = re.compile(f"-?{WEIGHT}")
_INSTANT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z")


def format_scalar(attribute: Attribute, value: float) -> str:
    """Format a number or date, such as a threshold."""
    return format_date(value) if attribute.kind == "date" else format_number(value)


def parse_scalar(attribute: Attribute, text: str) -> float | None:
    """Parse a finite number or a date. Return None unless it is written as the format requires."""
    is_date = attribute.kind == "date"
    if not (_INSTANT if is_date else _DECIMAL).fullmatch(text):
        return None
    try:
        value = parse_date(text) if is_date else float(text)
    except ValueError:
        return None
    return value + 0.0 if math.isfinite(value) else None  # Adding 0 makes -0 into 0.


def expected_form(attribute: Attribute) -> str:
    """Describe what `parse_scalar` accepts, for an error message."""
    if attribute.kind == "date":
        return "a time like 2024-01-31T00:00:00Z"
    return "a plain number like 75 or -0.5"


def format_numbers(numbers: Iterable[float]) -> str:
    return " ".join(map(format_number, numbers))


def parse_weights(text: str, length: int) -> list[float] | None:
    """Parse a list of exactly `length` non-negative decimals. Return None for anything else."""
    if not WEIGHTS.fullmatch(text):
        return None
    numbers = list(map(float, text.split()))
    return numbers if len(numbers) == length and max(numbers) <= _MAX_WEIGHT else None


def xpath_step(element: Element) -> str:
    """Return the XPath step that selects an element from its parent, by its tag and test."""
    for key in (*TEST_KEYS, "attribute"):
        if (text := element.get(key)) is not None:
            return f"/{element.tag}[@{key}={_xpath_literal(text)}]"
    return f"/{element.tag}"


def _xpath_literal(text: str) -> str:
    """Quote a text as an XPath 1.0 expression. That language has no escapes."""
    if "'" not in text:
        return f"'{text}'"
    if '"' not in text:
        return f'"{text}"'
    return "concat('" + "', \"'\", '".join(text.split("'")) + "')"
