"""What the page needs to read a typed value as `predict` does: the reader's own patterns."""

import re
from typing import Any

from treexml.data import notation
from treexml.data.attribute import Attribute
from treexml.data.labels import Marks
from treexml.export.reading import named_numbers


def common_rules() -> dict[str, Any]:
    return {
        "noNumber": sorted(notation.NO_NUMBER),
        "toAscii": {chr(wide): chr(plain) for wide, plain in notation.TO_ASCII.items()},
        "numbers": [(name, _source(pattern)) for name, (pattern, _) in notation.NOTATIONS.items()],
        "dates": [(name, _source(pattern)) for name, pattern in notation.PATTERNS],
        "time": _source(notation.TIME),
        "months": notation.MONTHS,
        "firstTwoDigitYear": notation.FIRST_TWO_DIGIT_YEAR,
    }


def own_rules(attribute: Attribute) -> dict[str, Any]:
    marks = Marks(attribute.missing_marks)
    named = {} if attribute.is_coded else named_numbers(attribute)
    return {
        "notation": attribute.notation,
        "unit": attribute.unit,
        "missingTexts": sorted(marks.texts),
        "missingNumbers": marks.numbers,
        "namedNumbers": list(named.items()),
    }


def _source(pattern: re.Pattern[str]) -> str:
    """A pattern in JavaScript's syntax, which differs in its named groups."""
    return re.sub(r"\(\?P=(\w+)\)", r"\\k<\1>", pattern.pattern).replace("(?P<", "(?<")
