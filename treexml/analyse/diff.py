"""The report on two trees: what changed in them, and which rows that affects."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treexml.analyse.tree_changes import Change
from treexml.data.dataset import Array
from treexml.errors import counted, printable
from treexml.tree import NO_NODE, Tree, words

_MOST_CHANGES, _MOST_FLOWS = 50, 20
_ROUNDING = 1e-14


class Answered(NamedTuple):
    """What one tree made of some records."""

    tree: Tree
    ends: Array
    decisions: Array

    def spelt(self, decision: Any) -> str:
        if self.tree.classes:
            return words.text(self.tree.classes[decision])
        return words.number(self.tree, decision)

    def rule(self, end: int) -> str:
        if end == NO_NODE:
            return "several leaves, as a value is missing"
        return words.rule(self.tree, end)


class Flow(NamedTuple):
    """Rows whose answer changed in one and the same way."""

    rows: int
    old_answer: str
    new_answer: str
    old_rule: str
    new_rule: str


@dataclass(frozen=True, repr=False)
class Difference:
    """The last three members are there only if the trees were compared on data."""

    changes: tuple[Change, ...]
    rows: int | None = None
    changed_rows: int | None = None
    flows: tuple[Flow, ...] = ()  # The largest first.

    @property
    def same(self) -> bool:
        return not self.changes

    def to_dict(self) -> dict[str, Any]:
        return {
            "same": self.same,
            "changes": [change._asdict() for change in self.changes],
            "rows": self.rows,
            "changed_rows": self.changed_rows,
            "flows": [flow._asdict() for flow in self.flows],
        }

    def __repr__(self) -> str:
        lines = [counted(len(self.changes), "change")]
        if self.same:
            lines = ["The trees have the same tests and answers"]
        for change in self.changes[:_MOST_CHANGES]:
            lines += ["", change.where, f"  - {change.old}", f"  + {change.new}"]
        lines += _more(len(self.changes) - _MOST_CHANGES)
        if self.rows is not None:
            lines += [
                "",
                f"{self.changed_rows:,} of {counted(self.rows, 'row')} change their answer",
            ]
        for flow in self.flows[:_MOST_FLOWS]:
            lines += ["", f"{counted(flow.rows, 'row')}: {flow.old_answer} -> {flow.new_answer}"]
            lines += [f"  - {flow.old_rule}", f"  + {flow.new_rule}"]
        lines += _more(len(self.flows) - _MOST_FLOWS)
        return "\n".join(map(printable, lines))


def _more(n_left_out: int) -> list[str]:
    return ["", f"and {n_left_out:,} more; JSON has them all"] if n_left_out > 0 else []


def on_rows(changes: tuple[Change, ...], old: Answered, new: Answered) -> Difference:
    before, after = old.decisions, new.decisions
    if old.tree.classes:
        codes = {label: code for code, label in enumerate(new.tree.classes)}
        before = np.array([codes.get(label, -1) for label in old.tree.classes])[before]
    # Blends of the same numbers may have been added up in another order.
    is_changed = np.abs(before - after) > _ROUNDING * np.abs(after)
    rows = np.flatnonzero(is_changed)
    by_side = [side[rows].tolist() for side in (old.decisions, new.decisions, old.ends, new.ends)]
    ways = Counter(
        (old.spelt(was), new.spelt(now), old_end, new_end)
        for was, now, old_end, new_end in zip(*by_side, strict=True)
    )
    flows = (
        Flow(n_rows, was, now, old.rule(old_end), new.rule(new_end))
        for (was, now, old_end, new_end), n_rows in ways.most_common()
    )
    return Difference(changes, len(after), len(rows), tuple(flows))
