"""The XPath that selects one branch."""

from treexml.document.names import xpath_literal
from treexml.document.parse import Element
from treexml.document.spelling import TESTS


def step(element: Element) -> str:
    """The step from an element's parent to it, as the element is spelt."""
    for key in (*TESTS, "attribute"):
        if (text := element.get(key)) is not None:
            return f"/{element.tag}[@{key}={xpath_literal(text)}]"
    return f"/{element.tag}"
