"""Keeping a spreadsheet from running the text of a CSV file as a formula.

Such text is written with a ``'`` in front, which reading takes off again. A spreadsheet may split
the file at another separator than ours, so the same goes for what follows one inside a cell.
"""

import re
from functools import cache

from treexml.data.notation.canonical import INFINITY

_GUARD = "'"
_FORMULA_SIGNS = r"=+\-@＝＋－＠"
# What every guarded cell holds, as a pattern for Python or PyArrow.
GUARDED = rf"{_GUARD}[^0-9A-Za-z,;]*[\t\r{_FORMULA_SIGNS}]"

_FORMULA = re.compile(rf'[\s"]*[{_FORMULA_SIGNS}]|[\t\r]')
_SIGNED_NUMBER = re.compile(rf" *(?:[+-][0-9.,' ]*(?:[0-9][eE][+-]?[0-9]+)?|{INFINITY})")


def guarded(text: str, delimiter: str) -> str:
    """A cell as it is written. Numbers and a lone sign are left alone."""
    return _pieces(delimiter).sub(_guard, text)


def unguarded(text: str, delimiter: str) -> str:
    """The cell that `guarded` was given."""
    return _pieces(delimiter).sub(_unguard, text)


@cache
def _pieces(delimiter: str) -> re.Pattern[str]:
    """Finds what a spreadsheet could take for cells, within one cell of ours."""
    separators = ",;\t\r\n".replace(delimiter, "")
    return re.compile(f"^{_GUARD}*[\t\r]|[^{separators}]+")


def _needs_guard(piece: str) -> bool:
    bare = piece.lstrip(_GUARD)  # Text that looks guarded is guarded again, so that it reads back.
    return bool(_FORMULA.match(bare)) and not _SIGNED_NUMBER.fullmatch(bare)


def _guard(piece: re.Match[str]) -> str:
    return _GUARD + piece[0] if _needs_guard(piece[0]) else piece[0]


def _unguard(piece: re.Match[str]) -> str:
    return piece[0].removeprefix(_GUARD) if _needs_guard(piece[0]) else piece[0]
