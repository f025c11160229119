"""The model file: writing it, loading it and checking it. docs/format.md describes it."""
