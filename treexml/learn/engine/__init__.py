"""The kernels that grow a tree of any kind. An algorithm brings a `Splitter`, and gets `Nodes`.

Read `table` first, then `splitter` and `grow`. The comment beside an array gives its type and
shape.
"""
