"""The warning that `build` gives about a tree that is of little use.

With a rare class, a tree can be accurate and yet never predict that class. The warning says so,
and names the options that may help.
"""

import numpy as np

from treexml.errors import listing, option, quoted, warn
from treexml.tree import ROOT, Classes, Tree
from treexml.tree.outcomes import default_costs

_RELATIVE_TOLERANCE = 1e-9


def warn_if_of_little_use(tree: Tree) -> None:
    """Warn if, on its training rows, a tree is no better than a constant or omits a class."""
    if not isinstance(tree.outcome, Classes):
        if not tree.splits:
            warn(f"the tree is one leaf, which always answers the mean; try {_remedies(tree)}")
        return
    counts = tree.leaf_counts[list(tree.leaves)]  # Leaves x classes.
    labels = tree.decisions[list(tree.leaves)]
    present = np.flatnonzero(tree.counts[ROOT])
    if len(present) < 2:
        return
    costs = default_costs(len(tree.classes)) if tree.outcome.costs is None else tree.outcome.costs
    constant_costs = tree.counts[ROOT] @ costs  # The cost of always answering each class.
    tree_cost = np.einsum("lk,kl->", counts, costs[:, labels])
    problems = []
    if tree_cost >= constant_costs.min() * (1 - _RELATIVE_TOLERANCE):
        constant = quoted(tree.classes[int(constant_costs.argmin())])
        problems.append(f"does no better than always answering {constant}")
    predicted = labels[counts.any(axis=1)]  # A leaf that no row reaches does not count.
    if never := sorted(set(present.tolist()) - set(predicted.tolist())):
        problems.append(f"never predicts {listing(quoted(tree.classes[k]) for k in never)}")
    if problems:
        warn(f"the tree {', and '.join(problems)}; try {_remedies(tree)}")


def _remedies(tree: Tree) -> str:
    """Name the options that might give a more useful tree."""
    settings, remedies = tree.about.settings, []
    for limit, reached in (("max-leaves", len(tree.leaves)), ("max-depth", tree.depth)):
        if settings.get(limit) == str(reached):
            remedies.append(f"a higher {option(limit.replace('-', '_'))}")
    if settings.get("algorithm") != "compact":
        remedies.append(f"{option('algorithm', 'compact')} for leaves that tell rates apart")
    if isinstance(tree.outcome, Classes) and tree.outcome.costs is None:
        remedies.append(f"{option('cost', 'balanced')} to make rare classes count")
    otherwise = f"more rows or other columns, or {option('prune', False)} to see what was pruned"
    return ", and ".join(remedies) or otherwise
