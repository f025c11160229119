"""The figures behind a learner's splits, as they are worked out by hand."""

from treexml.analyse.gains.report import Gains

__all__ = ["Gains"]
