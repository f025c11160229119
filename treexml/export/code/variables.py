"""The variables that hold a record's values, named as nearly like the columns as may be."""

import re
import unicodedata
from typing import NamedTuple

from treexml.export.code.languages import Language
from treexml.tree import SubsetSplit, Tree

_GENERATORS_OWN = re.compile(r"row|walk|(weight|[Pp]art)\d+")
_LONGEST_NAME = 60


class Variable(NamedTuple):
    name: str
    declaration: str


class Variables:
    def __init__(self, tree: Tree, language: Language) -> None:
        self._tree, self._language = tree, language
        self._made: dict[tuple[int, tuple[int, ...] | None], Variable] = {}
        self._taken = set(language.reserved)
        self._last_suffix: dict[str, int] = {}

    def tested_at(self, node: int) -> Variable:
        """A split without a branch for some labels gets a variable in which those are missing."""
        split = self._tree.splits[node]
        n_labels = len(self._tree.attributes[split.attribute].values)
        has_gaps = isinstance(split, SubsetSplit) and len(split.routes) < n_labels
        kept = tuple(sorted(split.routes)) if isinstance(split, SubsetSplit) and has_gaps else None
        if (split.attribute, kept) not in self._made:
            self._made[split.attribute, kept] = self._make(split.attribute, kept)
        return self._made[split.attribute, kept]

    def _make(self, index: int, kept: tuple[int, ...] | None) -> Variable:
        language, attribute = self._language, self._tree.attributes[index]
        name = self._free(_identifier(attribute.name, language.ascii_only))
        column = language.text(attribute.name)
        if not attribute.is_coded:
            return Variable(name, language.read_number.format(name, column))
        label = language.label_in_row.format(column)
        if kept is not None:
            label = language.call(
                "only", label, language.texts([attribute.values[i] for i in kept])
            )
        return Variable(name, language.read_label.format(name, label))

    def _free(self, wanted: str) -> str:
        if wanted in self._language.reserved or _GENERATORS_OWN.fullmatch(wanted):
            wanted += "_"
        name = wanted
        while name in self._taken:
            self._last_suffix[wanted] = self._last_suffix.get(wanted, 1) + 1
            name = f"{wanted}_{self._last_suffix[wanted]}"
        self._taken.add(name)
        return name


def _identifier(name: str, ascii_only: bool) -> str:
    """``top speed (km/h)`` becomes ``top_speed_km_h``."""
    if ascii_only:  # Letters lose their accents.
        name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    characters = unicodedata.normalize("NFKC", name)[:_LONGEST_NAME]  # As Python compares names.
    spaced = "".join(c if c != "_" and f"a{c}".isidentifier() else " " for c in characters)
    joined = "_".join(spaced.split())
    return joined if joined.isidentifier() else f"column_{joined}".rstrip("_")
