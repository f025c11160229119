"""Orange's tables, in which a row of types and a row of roles follow the names."""

from collections.abc import Sequence

from treexml.data.attribute import Kind
from treexml.formats.parts import Declared

_KINDS: dict[str, Kind | None] = {
    **dict.fromkeys(("c", "continuous"), "numeric"),
    **dict.fromkeys(("d", "discrete"), "nominal"),
    **dict.fromkeys(("s", "string", "text"), "string"),
    **dict.fromkeys(("", "t", "time"), None),
}
_ROLES = {
    spelling: role for role in ("class", "meta", "ignore", "weight") for spelling in (role, role[0])
}


def orange_declarations(rows: Sequence[Sequence[str]], source: str) -> Declared | None:
    """What the second and third of a table's `rows` declare, if they are Orange's."""
    if len(rows) < 3:
        return None
    names, types, flags = rows
    # Besides roles, the third row may hold remarks like unit=cm.
    roles = [[word for word in cell.split() if "=" not in word] for cell in flags]
    words = [word for cell in roles for word in cell]
    # A type may also be a list of the values, with spaces between them.
    are_types = all(cell in _KINDS or " " in cell for cell in types)
    named_types = [cell for cell in types if cell and cell in _KINDS]
    if not (are_types and named_types and set(words) <= _ROLES.keys()):
        return None
    is_spelt_out = any(len(word) > 1 for word in words) or set(types) & {"continuous", "discrete"}
    if not (is_spelt_out or source.lower().endswith(".tab")):  # Single letters could be data.
        return None
    kinds = {
        place: kind for place, cell in enumerate(types) if (kind := _KINDS.get(cell, "nominal"))
    }
    role_of = {place: _ROLES[cell[0]] for place, cell in enumerate(roles[: len(names)]) if cell}
    unfit = {place: f"marked {role} in the header" for place, role in role_of.items()}
    targets = [place for place, role in role_of.items() if role == "class"]
    if not targets:
        return Declared(kinds, unfit)
    del unfit[targets[-1]]
    return Declared(kinds, unfit, targets[-1])
