"""Tables with a header row: delimited text, and the grids of workbooks."""
