"""The figures behind a learner's splits, as a student would work them out by hand."""

from treexml.analyse.gains.report import Gains

__all__ = ["Gains"]
