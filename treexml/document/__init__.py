"""The XML model file, which docs/format.md describes.

`write` turns a `Tree` into XML. `load` reads and validates it, in stages that each have a module:
`parse`, `header` (or `bare`, for a file without one), `branches`, `leaves` and `xsd`.
"""
