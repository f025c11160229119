"""`Sketch`, a tree that a person has a hand in. It is immutable, so an edit is easy to undo."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from treexml.learn.draft import Draft, InnerNode
from treexml.tree import ROOT, Tree


@dataclass(frozen=True, eq=False)
class Sketch:
    """A draft whose statistics are those of the true rows, with the person's notes and answers.

    A node keeps its number through every change, and no number is used twice.
    """

    draft: Draft
    notes: Mapping[int, str] = field(default_factory=dict)  # That of the root is the model's.
    fixed: Mapping[int, float] = field(default_factory=dict)  # By leaf: a class, or a number.
    shrinkage: float = 0.0

    @classmethod
    def of(cls, tree: Tree, n_statistics: int) -> "Sketch":
        """Return the sketch of a tree. Its statistics are still to be counted."""
        inner_nodes = {n: InnerNode(tree.splits[n], tree.children[n]) for n in sorted(tree.splits)}
        return cls(
            Draft(inner_nodes, np.zeros((len(tree), n_statistics))),
            notes={ROOT: tree.about.note, **tree.notes} if tree.about.note else tree.notes,
            fixed={leaf: float(tree.decisions[leaf]) for leaf in tree.fixed},
            shrinkage=float(tree.about.settings.get("shrinkage", 0)),
        )

    def in_document_order(self) -> list[int]:
        """Return the nodes in the order in which the finished tree numbers them."""
        nodes, waiting = [], [ROOT]
        while waiting:
            nodes.append(node := waiting.pop())
            if inner := self.draft.inner_nodes.get(node):
                waiting += reversed(inner.children)
        return nodes

    def is_open(self, node: int) -> bool:
        """Whether a node is a leaf that may be split."""
        return node not in self.draft.inner_nodes and node not in self.fixed

    def graft(self, subtrees: Mapping[int, Draft]) -> "Sketch":
        """Put each subtree in the place of a leaf."""
        inner_nodes, statistics = dict(self.draft.inner_nodes), [self.draft.statistics]
        offset = len(self.draft.statistics)
        for leaf, subtree in subtrees.items():
            for node, (split, children) in subtree.inner_nodes.items():
                number = leaf if node == ROOT else offset + node
                inner_nodes[number] = InnerNode(split, [offset + child for child in children])
            statistics.append(subtree.statistics)
            offset += len(subtree.statistics)
        return replace(self, draft=Draft(inner_nodes, np.vstack(statistics)))

    def prune(self, *nodes: int) -> "Sketch":
        """Make leaves of some nodes."""
        below = {node for top in nodes for node in self.draft.walk(top)}
        inner_nodes = {n: inner for n, inner in self.draft.inner_nodes.items() if n not in below}
        return replace(self, draft=Draft(inner_nodes, self.draft.statistics))
