"""Predicting with a tree. Both predictors take a `Dataset` that has the model's attributes.

`xpath` queries the XML document, one record at a time. `batch` gives the same answers much faster,
with arrays. `predictions` presents their result to users, and `output` makes a table of it.
"""
