"""Reading and writing tables.

`registry` detects the format of a source and calls its reader, which yields batches of rows (see
`batches`). From there the rows take one of two paths:

- `tables` joins them into one `Dataset` to learn from, and `inference` finds each column's type.
- `records` converts them batch by batch to the attributes of an existing model.

Both paths parse cells with `cells`, `parsing` and `ambiguity`, so a cell has the same meaning in
both. `writing` holds what the writers share. Each format has one module or package, with its reader
and writer.
"""
