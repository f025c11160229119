"""Growing a tree of any kind. An algorithm brings a `Splitter`, and prunes the `Nodes` it gets.

Beside each array stand its type and shape. docs/architecture.md explains the words.
"""
