"""Learning a `Tree` from a `Dataset`. docs/learners.md gives the rules.

`fit` is the entry point. It grows a tree with `grower`, prunes it with `c45` or `compact`, cuts it
to size as a `draft`, and hands it to `finish`. `engine` holds the kernels that all algorithms use.
`steering` does the same within the user's own rules and limits. `cross_fit` makes the trees of a
cross-validation, whose rows `folds` chooses. `settings` and `costs` hold what the user asks for,
and `losses` the loss of a leaf and the shrinkage of its answer.
"""
