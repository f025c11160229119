"""The compact learner: small trees of binary splits. docs/learners.md has the method.

`classes` and `numbers` hold its splitters for the two kinds of target. `pruning` cuts the grown
tree back, with a leaf penalty and a shrinkage that it tunes by cross-validation.
"""
