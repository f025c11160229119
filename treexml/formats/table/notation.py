"""Numbers and dates as spreadsheets and people write them, respelt where just one reading fits.

Each function takes the distinct cells of one column, and leaves alone those that it cannot place.
The patterns are for PyArrow, and pick the cells that are worth a look.
"""

import re
import unicodedata
from collections.abc import Sequence

from treexml.data.notation.canonical import MONTHS

NUMBER_LIKE = r"[-−+－]?\p{Nd}[\p{Nd}.,'’．，\p{Zs}]*"
_DAY_LIKE = (
    r"[0-9]{1,4}[-/. 年](?:[0-9]{1,2}|\pL{3,9}\.?)[-/. 月][0-9]{1,4}日?"
    r"|\pL{3,9}\.? [0-9]{1,2},? [0-9]{4}"
)
DATE_LIKE = rf"(?:{_DAY_LIKE})(?:[ T][0-9:.]+(?:\p{{Zs}}?[AaPp][Mm])?)?"

_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}([ '’.,])[0-9]{3}((?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?)"
)
_DATE = re.compile(
    r"(\w+?)([-/. 年]+)(\w+?)[-/., 月]+([0-9]+)日?"
    r"(?:[ t]([0-9]{1,2})(:[0-9:.]+)\s?(?:([ap])m)?)?"
)


def plain_numbers(cells: Sequence[str]) -> list[str]:
    """In ASCII, and ungrouped. ``1,234`` needs a cell such as ``1,234.5`` beside it."""
    cells = [unicodedata.normalize("NFKC", cell).replace("−", "-") for cell in cells]
    matches = list(map(_GROUPED.fullmatch, cells))
    separators = {" ", "'", "’"} | {match[1] for match in matches if match and match[2]}
    rest = "".join(cell for cell, match in zip(cells, matches, strict=True) if not match)
    if separators >= {".", ","} or not separators.isdisjoint(rest):  # The cells disagree.
        return cells
    return [
        cell.replace(match[1], "") if match and match[1] in separators else cell
        for cell, match in zip(cells, matches, strict=True)
    ]


def iso_dates(cells: Sequence[str]) -> list[str]:
    """``01/02/2024`` needs a cell such as ``31/01/2024`` beside it."""
    matches = [_DATE.fullmatch(cell.lower()) for cell in cells]
    pairs = [m.group(1, 3) for m in matches if m and len(m[1]) < 3 and (m[1] + m[3]).isdecimal()]
    day_places = {place for pair in pairs for place, text in enumerate(pair) if int(text) > 12}
    day_first = day_places == {0} if len(day_places) == 1 else None
    return [(m and _iso(m, day_first)) or cell for cell, m in zip(cells, matches, strict=True)]


def _iso(match: re.Match[str], day_first: bool | None) -> str | None:
    first, mark, second, third, hour, rest, half = match.groups()
    if len(first) == 4 and first.isdecimal():
        year, month, day = first, second, third
    elif not first.isdecimal():
        month, day, year = first, second, third
    elif day_first or not second.isdecimal() or (day_first is None and mark == "."):
        day, month, year = first, second, third
    elif day_first is False:
        month, day, year = first, second, third
    else:
        return None
    named = (str(n) for n, name in enumerate(MONTHS, 1) if name.startswith(month))
    month = next(named, month)
    if len(year) != 4 or not month.isdecimal() or (half and not 0 < int(hour) <= 12):
        return None
    if half:
        hour = str(int(hour) % 12 + 12 * (half == "p"))
    return f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}{rest}" if hour else "")
