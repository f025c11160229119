"""A query in the making: its stages so far, and the names that they share."""

import re
from collections.abc import Sequence

from treexml.errors import OptionError, TreeXMLError, quoted
from treexml.export.sql import layout
from treexml.export.sql.dialects.base import Dialect, Frame
from treexml.export.sql.layout import Lines
from treexml.tree import Tree, words


class Names:
    """Hands out column names that differ, as far as an engine can tell."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._taken: set[str] = set()

    def claim(self, name: str) -> bool:
        """Take exactly this name, if it is free."""
        key = self._dialect.name_key(name)
        is_free = key not in self._taken
        self._taken.add(key)
        return is_free

    def fresh(self, stem: str) -> str:
        """The stem or, if that is taken, the first free one of ``stem_2``, ``stem_3``..."""
        name, number = self._dialect.fitted(stem, ""), 1
        while not self.claim(name):
            number += 1
            name = self._dialect.fitted(stem, f"_{number}")
        return name


class Query:
    def __init__(self, tree: Tree, dialect: Dialect, table: str, wants_leaf: bool) -> None:
        self.tree, self.dialect, self.wants_leaf = tree, dialect, wants_leaf
        self.constants: Lines = []  # What stands before the query, for its stages to read.
        self._stages: list[Lines] = []
        self._origin: Lines = []  # What the next stage selects from.

        # The first stages call the inputs by the table's own names, so ours must keep clear.
        self.names = Names(dialect)
        self.inputs = {index: self._input(tree.attributes[index].name) for index in tree.tested}

        output_names = Names(dialect)
        self.probabilities = [
            dialect.identifier(output_names.fresh(f"p_{label}")) for label in tree.classes
        ]
        self.frame = Frame(
            table=_table(table, dialect),
            cells=[f"record.{name}" for name in self.inputs.values()],
            source=self.names.fresh("source"),
            outputs=["predicted", *self.probabilities, *(["leaf"] if wants_leaf else [])],
            doubles=frozenset(self.probabilities or ["predicted"]),
        )

    def _input(self, name: str) -> str:
        if not self.names.claim(name):
            raise TreeXMLError(
                f"this engine cannot tell {quoted(name)} from the name of another column that the"
                " tree tests; rename one of them"
            )
        return self.dialect.identifier(name)

    def label(self, index: int) -> str:
        return self.dialect.string(self.tree.classes[index])

    def add(
        self, name: str, remark: str, columns: Sequence[Lines], kept: Sequence[str] = ()
    ) -> None:
        """Add a stage that selects from the one before it: the `kept` names, then the `columns`."""
        self.add_whole(name, remark, self._select(columns, kept))

    def add_whole(self, name: str, remark: str, body: Lines) -> None:
        """Add a stage whose SELECT is already written."""
        name = f"treexml_{name}"  # Some engines would take a table of the same name for it.
        self._stages.append(
            ["", *layout.comment(remark), f"{name} AS (", *layout.indented(body), ")"]
        )
        self._origin = [f"FROM {name}"]

    def nest(self, name: str, remark: str, columns: Sequence[Lines]) -> None:
        """As `add`, but the stage will stand inside the next one. So the tree comes first."""
        body = [*layout.comment(remark), *self._select(columns, ())]
        self._origin = ["FROM (", *layout.indented(body), f") AS {name}"]

    def _select(self, columns: Sequence[Lines], kept: Sequence[str]) -> Lines:
        if self._origin:
            if self.dialect.carries_source and "*" not in kept:
                kept = [self.frame.source, *kept]
            before, after = layout.wrapped(["SELECT", *(f"{name}," for name in kept)]), self._origin
        else:
            before, after = self.dialect.first_stage(self.frame)
        if fence := self.dialect.fence:
            after = layout.around("", after, f" {fence}") if after else [fence]
        return [*before, *layout.indented(layout.listed(columns)), *after]

    def text(self) -> str:
        target = words.text(self.tree.attributes[self.tree.target].name)
        heading = f"Predicts {target} by a decision tree ({words.size(self.tree)})."
        # The sqlite3 program would take a query that starts with -- for an option.
        lines = [f"/* {layout.harmless(heading)} */"]
        if self.tree.about.note:
            lines += layout.comment(f"Note: {self.tree.about.note}")
        lines += self.dialect.select(self.frame, layout.listed(self._stages)[1:], self.constants)
        return "\n".join(lines) + "\n"


def _table(name: str, dialect: Dialect) -> str:
    parts = re.findall(r'"((?:[^"]|"")+)"(?=\.|\Z)|([^.]+)', name)
    if not parts:
        raise OptionError("the table needs a name")
    return ".".join(dialect.identifier(bare or inner.replace('""', '"')) for inner, bare in parts)
