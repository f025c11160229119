"""Tables of text that line up in a terminal, wide characters included, and the numbers in them."""

import math
import unicodedata
from collections.abc import Collection, Sequence

from treexml.errors import printable

_DIGITS = 4


def width(text: str) -> int:
    """Count the cells that a text takes in a terminal."""
    if text.isascii():
        return len(text)
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in shown)


def format_table(rows: Sequence[Sequence[str]], left: Collection[int] = (0,)) -> str:
    """Lay rows out as a table. Columns are aligned to the right, except those in `left`."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - width(cell))
        return cell + padding if column in left else padding + cell

    return "\n".join("  ".join(map(padded, range(len(row)), row)).rstrip() for row in cells)


def format_weight(weight: float) -> str:
    """Write a number of rows, which weights and missing values may make fractional."""
    return f"{weight:.2g}" if weight < 0.1 else f"{weight:.2f}".rstrip("0").rstrip(".")


def format_score(value: float | None, decimals: int = 3) -> str:
    """Write a score, or a dash for one that cannot be worked out."""
    return "-" if value is None else f"{value:z.{decimals}f}"


def format_quantity(value: float, beside: float | None = None) -> str:
    """Write a quantity to four significant digits, or to the same precision as `beside`."""
    scale = abs(beside or value)
    if not scale or not math.isfinite(scale):
        return f"{value:g}"
    return f"{value:.{max(0, _DIGITS - 1 - math.floor(math.log10(scale)))}f}"
