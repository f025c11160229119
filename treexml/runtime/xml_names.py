"""Reading SQL/XML's ``_xHHHH_`` escapes, which let any text stand in an XML name."""

import re

EMPTY = "_x_"  # The empty text, where there must be something.

_ESCAPE = re.compile(r"_x([0-9A-F]{4}|000[0-9A-F]{5}|0010[0-9A-F]{4})_")


def unescape(text: str) -> str:
    return "" if text == EMPTY else _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
