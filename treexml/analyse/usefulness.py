"""Warning of a new tree that cannot serve its purpose, as with a rare class."""

import numpy as np

from treexml.errors import listing, option, quoted, warn
from treexml.tree import ROOT, Classes, Tree
from treexml.tree.outcomes import default_costs

_NEGLIGIBLE = 1e-9


def warn_if_of_little_use(tree: Tree) -> None:
    if not isinstance(tree.outcome, Classes):
        if not tree.splits:
            warn(f"the tree is one leaf, which always answers the mean; try {_remedies(tree)}")
        return
    counts, labels = tree.leaf_counts[list(tree.leaves)], tree.decisions[list(tree.leaves)]
    present = np.flatnonzero(tree.counts[ROOT])
    if len(present) < 2:
        return
    costs = default_costs(len(tree.classes)) if tree.outcome.costs is None else tree.outcome.costs
    as_constant = tree.counts[ROOT] @ costs
    as_tree = np.einsum("lk,kl->", counts, costs[:, labels])
    problems = []
    if as_tree >= as_constant.min() * (1 - _NEGLIGIBLE):
        constant = quoted(tree.classes[int(as_constant.argmin())])
        problems.append(f"does no better than always answering {constant}")
    if never := sorted(set(present.tolist()) - set(labels[counts.any(axis=1)].tolist())):
        problems.append(f"never predicts {listing(quoted(tree.classes[k]) for k in never)}")
    if problems:
        warn(f"the tree {', and '.join(problems)}; try {_remedies(tree)}")


def _remedies(tree: Tree) -> str:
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
