"""Trees that other programs learnt. Each source's module is imported only when it is needed."""

from treexml.importers.recognition import START_BYTES, recognise

__all__ = ["START_BYTES", "recognise"]
