"""The warnings that `build` gives about a tree that is of little use, with advice that fits.

With a rare class, a tree can be accurate and yet never predict that class. On a noisy table, c45
can grow hundreds of leaves that mostly follow the noise.
"""

import numpy as np

from treexml.data.dataset import Array
from treexml.errors import counted, listing, option, quoted, warn
from treexml.tree import ROOT, Classes, Tree
from treexml.tree.outcomes import default_costs

_RELATIVE_TOLERANCE = 1e-9
_USEFUL_AUC = 0.6
_MANY_LEAVES = 200
_NOISY = 0.1  # The share of a constant's errors that even so many leaves have left.


def warn_if_of_little_use(tree: Tree) -> None:
    """Warn if, on its training rows, a tree tells nothing, omits a class or has grown on noise."""
    if isinstance(tree.outcome, Classes) and np.count_nonzero(tree.counts[ROOT]) < 2:
        return
    if all(a.kind == "string" for i, a in enumerate(tree.attributes) if i != tree.target):
        warn("no column is left to test, so the tree is one leaf; keep or add another column")
    elif isinstance(tree.outcome, Classes):
        _warn_about_classes(tree, tree.outcome)
    elif not tree.splits:
        warn(f"the tree is one leaf, which always answers the mean; try {_remedies(tree)}")


def _warn_about_classes(tree: Tree, outcome: Classes) -> None:
    counts = tree.leaf_counts[list(tree.leaves)]  # Leaves x classes.
    labels = tree.decisions[list(tree.leaves)]
    costs = default_costs(len(tree.classes)) if outcome.costs is None else outcome.costs
    constant_costs = tree.counts[ROOT] @ costs  # The cost of always answering each class.
    constant, cost = int(constant_costs.argmin()), np.einsum("lk,kl->", counts, costs[:, labels])
    predicted = labels[counts.any(axis=1)]  # A leaf that no row reaches does not count.
    never = sorted(set(np.flatnonzero(tree.counts[ROOT]).tolist()) - set(predicted.tolist()))
    omission = f"never predicts {listing(quoted(tree.classes[k]) for k in never)}" if never else ""

    is_no_better = cost >= constant_costs[constant] * (1 - _RELATIVE_TOLERANCE)
    if is_no_better and _auc(counts, constant) < _USEFUL_AUC:
        problem = f"does no better than always answering {quoted(tree.classes[constant])}"
        warn(f"the tree {problem}{omission and ', and '}{omission}; try {_remedies(tree)}")
    elif is_no_better and never:
        advice = "rank rows by their probabilities"
        if outcome.costs is None:
            advice += f", or try {option('cost', 'balanced')} to make rare classes count"
        warn(f"the tree tells high rates from low ones, but {omission}; {advice}")
    elif never:
        warn(f"the tree {omission}; try {_remedies(tree)}")

    settings = tree.about.settings
    is_pruned_c45 = settings.get("algorithm") == "c45" and settings.get("prune") == "true"
    if is_pruned_c45 and len(labels) >= _MANY_LEAVES and cost > _NOISY * constant_costs[constant]:
        warn(
            f"the tree has {counted(len(labels), 'leaf', 'leaves')} and still errs often, so many"
            f" may follow noise; try {option('algorithm', 'compact')} for a smaller one"
        )


def _auc(counts: Array, label: int) -> float:
    """Return the area under the ROC curve of one class, from the counts of the leaves."""
    counts = counts[counts.any(axis=1)]
    own, weights = counts[:, label], counts.sum(axis=1)
    order = np.argsort(own / weights)
    own, others = own[order], (weights - own)[order]
    pairs = own.sum() * others.sum()
    return float(own @ (others.cumsum() - others / 2) / pairs) if pairs else 0.5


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
