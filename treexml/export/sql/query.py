"""A query under construction: its stages so far, and the column names that they share."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from treexml.data.dataset import Array
from treexml.errors import OptionError, TreeXMLError, quoted, visible
from treexml.export.parsing import find_inputs
from treexml.export.sql import layout
from treexml.export.sql.layout import Lines
from treexml.export.sql.standard import Dialect, OuterSelect
from treexml.tree import Number, Tree, rules


class _ColumnNames:
    """Hands out column names that the engine can tell apart."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self._taken: set[str] = set()

    def claim(self, name: str) -> bool:
        """Take exactly this name, and return whether it was free."""
        key = self._dialect.name_key(name)
        is_free = key not in self._taken
        self._taken.add(key)
        return is_free

    def fresh(self, stem: str) -> str:
        """Take the stem or, if that is taken, the first free one of ``stem_2``, ``stem_3``..."""
        name, number = self._dialect.fit_name(stem, ""), 1
        while not self.claim(name):
            number += 1
            name = self._dialect.fit_name(stem, f"_{number}")
        return name


class Query:
    """A chain of stages, each of which is a SELECT from the one before it."""

    def __init__(self, tree: Tree, dialect: Dialect, table: str, wants_leaf: bool) -> None:
        self.tree, self.dialect, self.wants_leaf = tree, dialect, wants_leaf
        self.constants: Lines = []  # Tables that stand before the query, for its stages to read.
        self._stages: list[Lines] = []
        self._origin: Lines = []  # What the next stage selects from.

        # The first stages keep the table's column names, so ours must differ from those.
        self.names = _ColumnNames(dialect)
        self.inputs = {
            index: self._claim_input(tree.attributes[index].name) for index in tree.tested
        }

        self.columns = find_inputs(tree)

        output_names = _ColumnNames(dialect)
        self.probabilities = [
            dialect.identifier(output_names.fresh(f"p_{label}")) for label in tree.classes
        ]
        # The columns that decide the class of a record that ends at several nodes.
        self.votes = self.probabilities
        if tree.fixed:
            self.votes = [f"votes_{k}" for k in range(1, len(tree.classes) + 1)]
        self.outer = OuterSelect(
            table=_quote_table(table, dialect),
            cells=[f"record.{name}" for name in self.inputs.values()],
            source=self.names.fresh("source"),
            outputs=["predicted", *self.probabilities, *(["leaf"] if wants_leaf else [])],
            doubles=frozenset(self.probabilities or ["predicted"]),
        )

    def _claim_input(self, name: str) -> str:
        if not self.names.claim(name):
            raise TreeXMLError(
                f"this engine cannot tell {quoted(name)} from the name of another column that the"
                " tree tests; rename one of them"
            )
        return self.dialect.identifier(name)

    def class_sums(self) -> dict[str, Array]:
        """Map each column of probabilities or votes to what the nodes contribute to it."""
        tree = self.tree
        sums = dict(zip(self.probabilities, tree.answers.T, strict=False))
        return sums | dict(zip(self.votes, tree.votes.T, strict=False))

    def label(self, index: int) -> str:
        return self.dialect.string(self.tree.classes[index])

    def add(
        self, name: str, remark: str, columns: Sequence[Lines], kept: Sequence[str] = ()
    ) -> None:
        """Add a stage that selects from the one before it: the `kept` names, then the `columns`."""
        self.add_select(name, remark, self._select(columns, kept))

    def add_select(self, name: str, remark: str, body: Lines) -> None:
        """Add a stage whose SELECT is already written, with the comment `remark` above it."""
        # Without the prefix, some engines would confuse it with a user's table of the same name.
        name = f"treexml_{name}"
        self._stages.append(
            ["", *layout.comment(remark), f"{name} AS (", *layout.indent(body), ")"]
        )
        self._origin = [f"FROM {name}"]

    def nest(self, name: str, remark: str, columns: Sequence[Lines]) -> None:
        """Add a stage as a subquery of the next one, so that a reader meets the tree first."""
        body = [*layout.comment(remark), *self._select(columns, ())]
        self._origin = ["FROM (", *layout.indent(body), f") AS {name}"]

    def _select(self, columns: Sequence[Lines], kept: Sequence[str]) -> Lines:
        if self._origin:
            if self.dialect.carries_source and "*" not in kept:
                kept = [self.outer.source, *kept]
            before, after = layout.wrap(["SELECT", *(f"{name}," for name in kept)]), self._origin
        else:
            before, after = self.dialect.first_stage(self.outer)
        if fence := self.dialect.fence:
            after = layout.surround("", after, f" {fence}") if after else [fence]
        return [*before, *layout.indent(layout.stack(columns)), *after]

    def text(self) -> str:
        target = visible(self.tree.attributes[self.tree.target].name)
        heading = f"Predicts {target} by a decision tree ({rules.format_size(self.tree)})."
        # The sqlite3 program would take a query that starts with -- for an option.
        lines = [f"/* {layout.escape_comment(heading)} */"]
        if self.tree.about.note:
            lines += layout.comment(f"Note: {self.tree.about.note}")
        lines += self.dialect.select(self.outer, layout.stack(self._stages)[1:], self.constants)
        return "\n".join(lines) + "\n"


class TreeResult(NamedTuple):
    """What the rules or the walk pass on, besides the probabilities or ``mean``, and ``leaf``."""

    # An expression for the decision, which is NULL where the blend must decide. It may be empty.
    decision: Lines
    spreads: bool  # Whether any record can end at several nodes.


def base_number(tree: Tree) -> float:
    """Return the offset to subtract from each leaf's number before blending.

    It lets cents survive beside 1e9. It is 0 unless all the numbers lie close together, and then
    subtracting it is exact.
    """
    if not isinstance(tree.outcome, Number):
        return 0.0
    numbers = tree.decisions[list(tree.leaves)]
    lowest, highest = float(numbers.min()), float(numbers.max())
    return lowest if highest - lowest < abs(lowest) / 100 else 0.0


def _quote_table(name: str, dialect: Dialect) -> str:
    """Quote each dot-separated part of a table's name."""
    parts = re.findall(r'"((?:[^"]|"")+)"(?=\.|\Z)|([^.]+)', name)
    if not parts:
        raise OptionError("the table needs a name")
    return ".".join(dialect.identifier(bare or inner.replace('""', '"')) for inner, bare in parts)
