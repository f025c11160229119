"""Services that know nothing of trees.

`jit` decides when to compile a kernel, `machine_code` compiles it, and `cache` keeps it on disk.
`jobs` holds threads and progress, `files` atomic writes, and `safe_xml` the one XML parser.
"""
