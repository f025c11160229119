"""Shaping a tree by hand, node by node.

`editor` has the `Editor` and its steps. `views` has what it shows of nodes and splits, and
`arguments` reads what people give it.
"""

from treexml.api.editing.editor import Editor, edit

__all__ = ["Editor", "edit"]
