"""Former names of what is now in `treexml.tree.words`."""

from treexml.tree.words import size, text

__all__ = ["size", "text"]
