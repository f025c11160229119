"""The tree as lines of text, with the importance of its attributes."""

import numpy as np

from treexml.errors import counted
from treexml.export import words
from treexml.grid import grid
from treexml.tree import Tree


def importance(tree: Tree) -> dict[str, float]:
    """Each tested attribute's share of the entropy that the splits remove, largest first."""
    bits = -(tree.counts * np.log2(np.where(tree.counts > 0, tree.answers, 1))).sum(axis=1)
    gains = dict.fromkeys(tree.tested, 0.0)
    for node, children in enumerate(tree.children):
        if children:
            gain = float(bits[node] - bits[list(children)].sum())
            gains[tree.old_conditions[children[0]].attribute] += max(gain, 0.0)
    total = sum(gains.values()) or 1.0
    ranked = sorted(gains, key=lambda index: -gains[index])
    return {tree.attributes[index].name: gains[index] / total for index in ranked}


def outline(tree: Tree, max_depth: int | None = None) -> str:
    lines, indents = [], {0: ""}
    for node, hidden in words.shown(tree, max_depth):
        if node:
            parent = tree.parents[node]
            is_last = node == tree.children[parent][-1]
            indents[node] = indents[parent] + ("   " if is_last else "│  ")
            line = indents[parent] + ("└─ " if is_last else "├─ ")
            line += words.phrase(tree, words.narrowed(tree, node))
        else:
            line = words.text(tree.attributes[tree.target].name)
        if hidden or not tree.children[node]:
            line += f": {words.answer(tree, node)}"
        if counts := words.counts(tree, node):
            line += f"  ({counts})"
        lines.append(line + (f" ... {counted(hidden, 'leaf', 'leaves')} below" if hidden else ""))
    lines += ["", words.size(tree)]
    if tree.tested and not tree.bare:
        rows = [
            [name, f"{share:.1%}", "█" * round(20 * share)]
            for name, share in importance(tree).items()
        ]
        lines += ["", grid([["attribute", "importance", ""], *rows], left=(0, 2))]
    return "\n".join(lines)
