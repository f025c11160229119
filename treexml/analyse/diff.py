"""The report on two trees: what changed in them, and which rows that affects."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treexml.analyse.tree_changes import Change
from treexml.data.dataset import Array
from treexml.errors import capped, counted, printable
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
        blocks = [counted(len(self.changes), "change")]
        if self.same:
            blocks = ["The trees have the same tests and answers"]
        changes = [_block(change.where, change.old, change.new) for change in self.changes]
        blocks += capped(changes, _MOST_CHANGES, "the JSON form")
        if self.rows is not None:
            total = f"The answer changes for {self.changed_rows:,} of {counted(self.rows, 'row')}"
            if self.same and self.changed_rows:
                total += ", as the counts weigh the branches otherwise where a value is missing"
            blocks += [total, *capped(list(map(_flow, self.flows)), _MOST_FLOWS, "the JSON form")]
        return "\n\n".join(blocks)


def _flow(flow: Flow) -> str:
    title = f"{counted(flow.rows, 'row')}: {flow.old_answer} -> {flow.new_answer}"
    return _block(title, flow.old_rule, flow.new_rule)


def _block(title: str, old: str, new: str) -> str:
    return "\n".join(map(printable, [title, f"  - {old}", f"  + {new}"]))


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
