"""C4.5's options, and the string in which Weka writes them."""

import re
from typing import Any, NamedTuple

from treexml.errors import OptionError, option, quoted


class C45Options(NamedTuple):
    confidence: float = 0.25
    min_leaf: float = 2.0
    prune: bool = True
    collapse: bool = True
    binary: bool = False
    subtree_raising: bool = True
    laplace: bool = False
    mdl_correction: bool = True


_NUMBERS = {"-C": "confidence", "-M": "min_leaf"}
# Each turns its option from the default to the opposite.
_SWITCHES = {
    "-U": "prune",
    "-O": "collapse",
    "-B": "binary",
    "-S": "subtree_raising",
    "-A": "laplace",
    "-J": "mdl_correction",
}
_UNSUPPORTED = {
    "-R": "reduced-error pruning",
    "-N": "the folds of reduced-error pruning",
    "-Q": "the seed of reduced-error pruning",
    "-L": "keeping the training rows in the tree",
    "-doNotMakeSplitPointActualValue": "thresholds at midpoints",
}
_CLASS_NAME = re.compile(r"(weka\.classifiers\.)?(trees\.)?J48")


def parse_j48(text: str) -> dict[str, Any]:
    """The fields of `C45Options` that a string such as ``-C 0.1 -M 5 -B`` sets."""
    found: dict[str, Any] = {}
    words = iter(text.split())
    for word in words:
        if word in _SWITCHES:
            found[_SWITCHES[word]] = not C45Options._field_defaults[_SWITCHES[word]]
        elif word in _NUMBERS:
            found[_NUMBERS[word]] = _number(word, next(words, ""))
        elif not _CLASS_NAME.fullmatch(word):
            meaning = f" ({_UNSUPPORTED[word]})" if word in _UNSUPPORTED else ""
            raise OptionError(
                f"{option('j48')} does not take {quoted(word)}{meaning};"
                f" it takes {' '.join([*_NUMBERS, *_SWITCHES])}"
            )
    return found


def _number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise OptionError(f"in {option('j48')}, write a number after {flag}") from None
