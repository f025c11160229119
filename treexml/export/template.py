"""The fixed parts of the exports, which are files in templates/."""

import re
from importlib.resources import files

_SECTION_MARK = re.compile(r"\{\{([#^/])(\w+)\}\}")


def read(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


def fill(name: str, /, **parts: object) -> str:
    """Put each part in place of its ``{{name}}``. The parts themselves are not searched.

    What stands between a line ``{{#name}}`` and a line ``{{/name}}`` is kept if that part is true.
    A section that opens with ``{{^name}}`` is kept if it is false.
    """
    kept: list[str] = []
    are_kept: list[bool] = []  # For each open section.
    for line in read(name).splitlines(keepends=True):
        mark = _SECTION_MARK.fullmatch(line.strip())
        if mark and mark[1] == "/":
            are_kept.pop()
        elif mark:
            are_kept.append(bool(parts[mark[2]]) == (mark[1] == "#"))
        elif all(are_kept):
            kept.append(line)
    return re.sub(r"\{\{(\w+)\}\}", lambda match: str(parts[match[1]]), "".join(kept))
