"""Any text as an XML name, value or label, and back, by SQL/XML's ``_xHHHH_`` escapes."""

import re
from functools import lru_cache

from treexml.document.characters import fits_name
from treexml.runtime.xml_names import EMPTY
from treexml.runtime.xml_names import unescape as unescape

ROOT = "root"
HEADER = "treexml-model"

# What XML cannot hold, controls that a terminal would act on, and what would read as an escape.
_UNFIT = (
    r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-F]{4})|^_(?=x_\Z)"
)


def _escaped(character: str) -> str:
    code = ord(character)
    return f"_x{code:04X}_" if code <= 0xFFFF else f"_x{code:08X}_"


def _escaping(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda match: _escaped(match[0]), text)


@lru_cache(maxsize=2**12)
def escape_name(name: str) -> str:
    """An attribute's name as the name of its elements."""
    if name in (ROOT, HEADER):
        return _escaped(name[0]) + name[1:]
    return (
        EMPTY
        if not name
        else "".join(
            c if fits_name(c, not i) and not name.startswith("_x", i) else _escaped(c)
            for i, c in enumerate(name)
        )
    )


def escape_value(value: str) -> str:
    """A text as an XML attribute's value."""
    return _escaping(_UNFIT, value)


def escape_label(label: str) -> str:
    """A text as an element's content, where outer spaces mean nothing."""
    return _escaping(rf"{_UNFIT}|^\s|\s\Z", label) or EMPTY


def escape_member(value: str) -> str:
    """A value in the space-separated list of ``in``."""
    return _escaping(rf"{_UNFIT}|\s", value) or EMPTY


def fits_xml(text: str) -> bool:
    """Whether XML can hold a text as it is."""
    return not re.search(r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", text)


def xpath_literal(text: str) -> str:
    """A text as an XPath 1.0 expression. That language has no escapes."""
    if "'" not in text:
        return f"'{text}'"
    if '"' not in text:
        return f'"{text}"'
    return "concat('" + "', \"'\", '".join(text.split("'")) + "')"
