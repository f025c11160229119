"""Numbers as spreadsheets and people write them."""

import math
import re

from treexml.data.notation import Notation, Readings, merged
from treexml.data.notation.canonical import INFINITY

EXACT_BELOW = 2**53  # A float holds every whole number up to here.
UNCLEAR_NUMBER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # All that both notations read differently.

TO_ASCII = str.maketrans("０１２３４５６７８９．，－−＋’\xa0\u2009\u202f", "0123456789.,--+'   ")
_USUAL = re.compile(rf"(?!{UNCLEAR_NUMBER}$)-?[0-9]{{1,99}}(?:\.[0-9]+)?")  # Only for speed.
_INFINITY = re.compile(INFINITY)
_DIGITS = r"[-−(]?[$€£¥]? ?(?P<number>\d[\d.,'\xa0\u202f ]*)[-)]?"
_UNIT = r"[%€$℃]|\s[^\d\s]{1,7}|[kcm]?[gml]|°[CF]?"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    in_threes = rf"[1-9][0-9]{{0,2}}(?P<gap>[{thousands} '])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
    in_lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if thousands == "," else ""
    number = rf"(?:[0-9]+|{in_threes}{in_lakhs})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return re.compile(rf"[+-]?(?:{number})(?:[eE][+-]?[0-9]+)?")


# What each notation can read, and the translation that makes it plain.
NOTATIONS: dict[Notation, tuple[re.Pattern[str], dict[int, int | None]]] = {
    "decimal-point": (_pattern(".", ","), str.maketrans("", "", ", '")),
    "decimal-comma": (_pattern(",", "."), str.maketrans(",", ".", ". '")),
}


def read_number(text: str) -> Readings:
    """The readings of a trimmed cell. There are none if it is not a number."""
    if _USUAL.fullmatch(text):
        return {"decimal-point" if "." in text else None: float(text)}
    if not text.isascii():
        text = text.translate(TO_ASCII)
    readings: Readings = {}
    for notation, (pattern, plain) in NOTATIONS.items():
        if pattern.fullmatch(text) and math.isfinite(number := float(text.translate(plain))):
            readings[notation] = number
    if not readings and _INFINITY.fullmatch(text):
        return {None: float(text)}
    return merged(readings)


def is_amount(text: str, unit: str) -> bool:
    """Whether a cell is a number, perhaps with a currency sign, and a common unit or `unit`."""
    match = re.fullmatch(f"{_DIGITS}(?:{_UNIT}|{re.escape(unit)})?", text)
    return bool(match and read_number(match["number"].strip()))
