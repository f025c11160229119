"""How far another engine can follow the loose matching of values, where no value is exact."""

from typing import NamedTuple

from treexml.data.attribute import Attribute
from treexml.data.labels import Matcher, loose_key


class Spellings(NamedTuple):
    """The code of each value that a loose match can find."""

    words: dict[str, int]  # Without outer spaces. The engine is to ignore case.
    numbers: dict[float, int]  # Values such as 1, which 1.0 matches too.


def loose_spellings(attribute: Attribute) -> Spellings:
    found = Spellings({}, {})
    for key, code in Matcher(attribute.values).loose.items():
        if code is None:
            continue
        if isinstance(key, str):
            found.words[attribute.values[code].strip()] = code
        else:
            found.numbers[key] = code
    return found


def missing_texts(attribute: Attribute) -> list[str]:
    """The user's marks for a missing value, in lower case and without outer spaces."""
    return list(dict.fromkeys(mark.strip().lower() for mark in attribute.missing_marks))


def missing_numbers(attribute: Attribute) -> list[float]:
    """The marks such as -999, which any spelling of that number matches."""
    keys = dict.fromkeys(map(loose_key, attribute.missing_marks))
    return [key for key in keys if isinstance(key, float)]
