"""Tables that declare no domains: delimited text, Parquet and frames. These import PyArrow."""
