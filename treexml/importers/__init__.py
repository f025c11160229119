"""Trees that other programs learnt: a module or package for each source."""
