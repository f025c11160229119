"""Reading PMML's elements, in the namespace of any version or in none."""

import math
import re

from treexml.errors import TreeXMLError, quoted
from treexml.runtime.safe_xml import Element, line_of

_ARRAY_ITEM = re.compile(r'"((?:[^"\\]|\\.)*)"|(\S+)', re.DOTALL)


def refusal(element: Element, message: str) -> TreeXMLError:
    """An error at an element's line. `import_pmml` adds the file."""
    return TreeXMLError(message, line=line_of(element))


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def children(element: Element, path: str) -> list[Element]:
    """The elements at a path such as ``MiningSchema/MiningField``."""
    return element.findall("/".join(f"{{*}}{step}" for step in path.split("/")))


def required(element: Element, attribute: str) -> str:
    if (text := element.get(attribute)) is None:
        raise refusal(element, f"this {name_of(element)} has no {attribute}; export it again")
    return text


def as_number(text: str, element: Element) -> float:
    try:
        found = float(text)
    except ValueError:
        found = math.nan
    if math.isnan(found):
        raise refusal(element, f"{quoted(text)} is not a number; export the model again")
    return found


def number(element: Element, attribute: str) -> float | None:
    """A finite number, if the element has the attribute."""
    if (text := element.get(attribute)) is None:
        return None
    if math.isinf(found := as_number(text, element)):
        raise refusal(element, f"{attribute} must be finite; export the model again")
    return found


def amount(element: Element, attribute: str) -> float | None:
    """As `number`, for a count or a probability."""
    found = number(element, attribute)
    if found is not None and found < 0:
        raise refusal(element, f"{attribute} cannot be negative; export the model again")
    return found


def array_items(array: Element) -> list[str]:
    """Items stand between spaces, and may be in double quotes."""
    found = _ARRAY_ITEM.finditer(array.text or "")
    return [item[2] or item[1].replace('\\"', '"') for item in found]


def extensions(element: Element, name: str) -> list[str]:
    """What treexml's own export says under one name."""
    return [
        extension.get("value", "")
        for extension in children(element, "Extension")
        if extension.get("extender") == "treexml" and extension.get("name") == name
    ]


def extension(element: Element, name: str) -> str | None:
    return next(iter(extensions(element, name)), None)
