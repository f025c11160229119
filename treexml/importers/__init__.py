"""Trees that other programs learnt. Each source's module is imported only when it is needed."""

from treexml.formats.foreign import START_BYTES, recognise

__all__ = ["START_BYTES", "recognise"]
