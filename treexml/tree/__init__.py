"""The finished tree. Only this package knows what a test means; all others ask it.

`tree` holds the `Tree`, which `builder` makes from `splits` and `outcomes`. `rules` merges the
conditions on a path and puts them into words, and `routing` sends weighted rows down a tree.
`monotone` says which leaves of a monotone tree must be in order.
"""

from treexml.tree.builder import ROOT, TreeBuilder
from treexml.tree.outcomes import TIE, Classes, Number, Outcome, most_probable
from treexml.tree.splits import (
    NO_BRANCH,
    Bound,
    Condition,
    Interval,
    Known,
    KnownSplit,
    MissingRule,
    Split,
    Subset,
    SubsetSplit,
    ThresholdSplit,
)
from treexml.tree.tree import FORMAT_VERSION, NO_NODE, About, Direction, Tree

__all__ = [
    "FORMAT_VERSION",
    "NO_BRANCH",
    "NO_NODE",
    "ROOT",
    "TIE",
    "About",
    "Bound",
    "Classes",
    "Condition",
    "Direction",
    "Interval",
    "Known",
    "KnownSplit",
    "MissingRule",
    "Number",
    "Outcome",
    "Split",
    "Subset",
    "SubsetSplit",
    "ThresholdSplit",
    "Tree",
    "TreeBuilder",
    "most_probable",
]
