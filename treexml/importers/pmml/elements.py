"""Helpers that read PMML's elements and attributes, in the namespace of any version or in none."""

import math
import re

from treexml.errors import TreeXMLError, quoted
from treexml.runtime.safe_xml import Element, line_of

_ARRAY_ITEM = re.compile(r'"((?:[^"\\]|\\.)*)"|(\S+)', re.DOTALL)


def error_at(element: Element, message: str) -> TreeXMLError:
    """Make an error at an element's line. `import_pmml` adds the name of the file."""
    return TreeXMLError(message, line=line_of(element))


def tag_of(element: Element) -> str:
    """Return an element's tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def find_all(element: Element, path: str) -> list[Element]:
    """Return the elements at a path such as ``MiningSchema/MiningField``."""
    return element.findall("/".join(f"{{*}}{step}" for step in path.split("/")))


def get_required(element: Element, attribute: str) -> str:
    if (text := element.get(attribute)) is None:
        raise error_at(element, f"this {tag_of(element)} has no {attribute}; export it again")
    return text


def get_choice(element: Element, attribute: str, choices: tuple[str, ...]) -> str:
    """Return a required attribute that must be one of the choices."""
    if (text := get_required(element, attribute)) not in choices:
        raise error_at(element, f"{quoted(text)} is not a PMML {attribute}; export the model again")
    return text


def get_number(element: Element, attribute: str) -> float | None:
    """Return an attribute as a finite number, or None if the element does not have it."""
    if (text := element.get(attribute)) is None:
        return None
    if math.isinf(number := parse_float(text, element)):
        raise error_at(element, f"{attribute} must be finite; export the model again")
    return number


def get_non_negative(element: Element, attribute: str) -> float | None:
    """Like `get_number`, for a count or a probability."""
    number = get_number(element, attribute)
    if number is not None and number < 0:
        raise error_at(element, f"{attribute} cannot be negative; export the model again")
    return number


def parse_float(text: str, element: Element) -> float:
    """Parse a number, which may be infinite but not NaN. An error points at `element`."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise error_at(element, f"{quoted(text)} is not a number; export the model again")
    return number


def parse_array(array: Element) -> list[str]:
    """Return the items of an Array. They are separated by spaces, and may be in double quotes."""
    items = _ARRAY_ITEM.finditer(array.text or "")
    return [item[2] or item[1].replace('\\"', '"') for item in items]
