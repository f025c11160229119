"""The tags, keys, number formats and escapes of a model file, for writing and loading.

In this package an XML attribute is called a *key*, because "attribute" means a column.

Any text can be an XML name, value or label, by SQL/XML's ``_xHHHH_`` escapes: ``petal width``
becomes the element name ``petal_x0020_width``. `unescape` reverses all of them.
"""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import cast

from treexml.data.attribute import Attribute
from treexml.data.notation import DECIMAL, format_date, format_number, parse_date
from treexml.runtime.safe_xml import EMPTY, Element
from treexml.runtime.safe_xml import unescape as unescape
from treexml.tree.splits import Bound, Sign

ROOT_TAG = "root"
HEADER_TAG = "treexml-model"
LATEST_VERSION = 3

# The keys that state a branch's test.
SIGN_BY_KEY: dict[str, Sign] = {"le": "<=", "gt": ">", "lt": "<", "ge": ">="}
OPPOSITE_KEYS = {"le": "gt", "gt": "le", "lt": "ge", "ge": "lt"}
KEY_BY_SIGN = {sign: key for key, sign in SIGN_BY_KEY.items()}
NOMINAL_KEYS = ("value", "in")
TEST_KEYS = (*NOMINAL_KEYS, *SIGN_BY_KEY, "known")
MEASURED_KEYS = ("counts", "p", "sd", "mean")  # What a leaf says about its training rows.
LEAF_KEYS = (*MEASURED_KEYS, "fixed")
FLAGS = {"true": True, "false": False}
# In a group, this wider gap stands before the members that no training row at that split held.
ABSENT_GAP = "  "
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


def count_operators(path: str) -> int:
    """Count the operators in one of our XPaths as Java does. It also counts a dot in a name."""
    return len(re.findall(r"::|[/\[@=(,|*.]", re.sub(r"'[^']*'|\"[^\"]*\"", "", path)))


def _xpath_literal(text: str) -> str:
    """Quote a text as an XPath 1.0 expression. That language has no escapes."""
    if "'" not in text:
        return f"'{text}'"
    if '"' not in text:
        return f'"{text}"'
    return "concat('" + "', \"'\", '".join(text.split("'")) + "')"


# What XML cannot hold, controls that a terminal would act on, and what would read as an escape.
_NEEDS_ESCAPE = (
    r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-F]{4})|^_(?=x_\Z)"
)


@lru_cache(maxsize=2**12)
def escape_name(name: str) -> str:
    """Escape an attribute's name for use as the tag of its branches."""
    if name in (ROOT_TAG, HEADER_TAG):
        return _escape_character(name[0]) + name[1:]
    characters = []
    for index, character in enumerate(name):
        is_safe = _is_name_character(character, index == 0) and not name.startswith("_x", index)
        characters.append(character if is_safe else _escape_character(character))
    return "".join(characters) or EMPTY


def escape_value(value: str) -> str:
    """Escape a text for use as the value of an XML attribute."""
    return _escape_matches(_NEEDS_ESCAPE, value)


def escape_label(label: str) -> str:
    """Escape a text for use as an element's content, where outer spaces would be lost."""
    return _escape_matches(rf"{_NEEDS_ESCAPE}|^\s|\s\Z", label) or EMPTY


def escape_member(value: str) -> str:
    """Escape a value for use in a space-separated list, such as ``in``."""
    return _escape_matches(rf"{_NEEDS_ESCAPE}|\s", value) or EMPTY


def fits_xml(text: str) -> bool:
    """Whether XML can hold a text without escapes."""
    return not re.search(r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", text)


def _escape_matches(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda match: _escape_character(match[0]), text)


def _escape_character(character: str) -> str:
    code = ord(character)
    return f"_x{code:04X}_" if code <= 0xFFFF else f"_x{code:08X}_"


@cache
def _is_name_character(character: str, first: bool) -> bool:
    """Whether a character is allowed in an XML name without a prefix, as its `first` or later."""
    if character.isascii():
        return character.isalpha() or character in ("_" if first else "_-.0123456789")
    table = _LETTERS if first else _LETTERS + _DIGITS_AND_MARKS
    return any(ord(character) in span for span in _parse_ranges(table))


@cache
def _parse_ranges(table: str) -> list[range]:
    ends = [entry.split("-") for entry in table.split()]
    return [range(int(pair[0], 16), int(pair[-1], 16) + 1) for pair in ends]


# The characters beyond ASCII that XML 1.0's fourth edition (appendix B) allows in names, as
# hexadecimal ranges. The fifth edition allows far more, but libxml2's XPath and Java's parsers keep
# to these.
_LETTERS = """
C0-D6 D8-F6 F8-131 134-13E 141-148 14A-17E 180-1C3 1CD-1F0 1F4-1F5 1FA-217 250-2A8 2BB-2C1 386
388-38A 38C 38E-3A1 3A3-3CE 3D0-3D6 3DA 3DC 3DE 3E0 3E2-3F3 401-40C 40E-44F 451-45C 45E-481
490-4C4 4C7-4C8 4CB-4CC 4D0-4EB 4EE-4F5 4F8-4F9 531-556 559 561-586 5D0-5EA 5F0-5F2 621-63A
641-64A 671-6B7 6BA-6BE 6C0-6CE 6D0-6D3 6D5 6E5-6E6 905-939 93D 958-961 985-98C 98F-990 993-9A8
9AA-9B0 9B2 9B6-9B9 9DC-9DD 9DF-9E1 9F0-9F1 A05-A0A A0F-A10 A13-A28 A2A-A30 A32-A33 A35-A36
A38-A39 A59-A5C A5E A72-A74 A85-A8B A8D A8F-A91 A93-AA8 AAA-AB0 AB2-AB3 AB5-AB9 ABD AE0 B05-B0C
B0F-B10 B13-B28 B2A-B30 B32-B33 B36-B39 B3D B5C-B5D B5F-B61 B85-B8A B8E-B90 B92-B95 B99-B9A B9C
B9E-B9F BA3-BA4 BA8-BAA BAE-BB5 BB7-BB9 C05-C0C C0E-C10 C12-C28 C2A-C33 C35-C39 C60-C61 C85-C8C
C8E-C90 C92-CA8 CAA-CB3 CB5-CB9 CDE CE0-CE1 D05-D0C D0E-D10 D12-D28 D2A-D39 D60-D61 E01-E2E E30
E32-E33 E40-E45 E81-E82 E84 E87-E88 E8A E8D E94-E97 E99-E9F EA1-EA3 EA5 EA7 EAA-EAB EAD-EAE EB0
EB2-EB3 EBD EC0-EC4 F40-F47 F49-F69 10A0-10C5 10D0-10F6 1100 1102-1103 1105-1107 1109 110B-110C
110E-1112 113C 113E 1140 114C 114E 1150 1154-1155 1159 115F-1161 1163 1165 1167 1169 116D-116E
1172-1173 1175 119E 11A8 11AB 11AE-11AF 11B7-11B8 11BA 11BC-11C2 11EB 11F0 11F9 1E00-1E9B
1EA0-1EF9 1F00-1F15 1F18-1F1D 1F20-1F45 1F48-1F4D 1F50-1F57 1F59 1F5B 1F5D 1F5F-1F7D 1F80-1FB4
1FB6-1FBC 1FBE 1FC2-1FC4 1FC6-1FCC 1FD0-1FD3 1FD6-1FDB 1FE0-1FEC 1FF2-1FF4 1FF6-1FFC 2126
212A-212B 212E 2180-2182 3007 3021-3029 3041-3094 30A1-30FA 3105-312C 4E00-9FA5 AC00-D7A3
"""
_DIGITS_AND_MARKS = """
B7 2D0-2D1 300-345 360-361 387 483-486 591-5A1 5A3-5B9 5BB-5BD 5BF 5C1-5C2 5C4 640 64B-652
660-669 670 6D6-6E4 6E7-6E8 6EA-6ED 6F0-6F9 901-903 93C 93E-94D 951-954 962-963 966-96F 981-983
9BC 9BE-9C4 9C7-9C8 9CB-9CD 9D7 9E2-9E3 9E6-9EF A02 A3C A3E-A42 A47-A48 A4B-A4D A66-A71 A81-A83
ABC ABE-AC5 AC7-AC9 ACB-ACD AE6-AEF B01-B03 B3C B3E-B43 B47-B48 B4B-B4D B56-B57 B66-B6F B82-B83
BBE-BC2 BC6-BC8 BCA-BCD BD7 BE7-BEF C01-C03 C3E-C44 C46-C48 C4A-C4D C55-C56 C66-C6F C82-C83
CBE-CC4 CC6-CC8 CCA-CCD CD5-CD6 CE6-CEF D02-D03 D3E-D43 D46-D48 D4A-D4D D57 D66-D6F E31 E34-E3A
E46-E4E E50-E59 EB1 EB4-EB9 EBB-EBC EC6 EC8-ECD ED0-ED9 F18-F19 F20-F29 F35 F37 F39 F3E-F3F
F71-F84 F86-F8B F90-F95 F97 F99-FAD FB1-FB7 FB9 20D0-20DC 20E1 3005 302A-302F 3031-3035
3099-309A 309D-309E 30FC-30FE
"""


_COMPARISON = re.compile(rf" *(<=|>=|<|>) *({DECIMAL}) *")


def parse_comparison(text: str) -> Bound | None:
    """Parse a text such as ``<=70``, or return None if it is not a comparison."""
    match = _COMPARISON.fullmatch(text)
    if not match or math.isinf(threshold := float(match[2])):
        return None
    return Bound(cast(Sign, match[1]), threshold + 0.0)


def are_thresholds(splits: Iterable[Sequence[str]]) -> bool:
    """Whether an attribute's values, given split by split, are comparisons and not labels.

    They are if each split is a pair such as <18 and >=18. If they use only <= and >, they count as
    comparisons even where they do not pair, which the loader then reports as a fault.
    """
    all_pair, signs = True, set()
    for texts in splits:
        bounds = [bound for bound in map(parse_comparison, texts) if bound]
        if len(bounds) < len(texts):
            return False
        all_pair = all_pair and _is_pair(bounds)
        signs |= {bound.sign for bound in bounds}
    return all_pair or signs <= {"<=", ">"}


def _is_pair(bounds: list[Bound]) -> bool:
    if len(bounds) != 2:
        return False
    first, second = bounds
    return (
        first.threshold == second.threshold
        and OPPOSITE_KEYS[KEY_BY_SIGN[first.sign]] == KEY_BY_SIGN[second.sign]
    )
