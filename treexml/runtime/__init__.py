"""Services that know nothing of trees.

`jit` decides when to compile a kernel, `machine_code` compiles it, and `cache` keeps it on disk.
`linker` loads it without Numba. `jobs` holds threads and progress, `processes` the workers for many
tables, `files` atomic writes, and `safe_xml` the one XML parser.
"""
