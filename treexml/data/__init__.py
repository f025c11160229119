"""Tables in memory, and what their columns and cells mean.

`dataset` and `attribute` hold the table. `notation`, `date_patterns` and `labels` interpret the
text of a cell. `roles` decides which column is the target and which ones a tree may test.
"""
