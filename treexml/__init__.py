"""Decision trees from ARFF and CSV files, saved as readable, validated XML."""

from treexml.api import build, cross_validate, gains, load, schema, validate
from treexml.dataset import Attribute, Dataset
from treexml.errors import DataError, Fault, LimitError, ModelError, OptionError, TreeXMLError
from treexml.evaluate import Evaluation
from treexml.learn.gains import Gains
from treexml.model import Explanation, Model
from treexml.read import read

__version__ = "0.1.0"
__all__ = [
    "Attribute",
    "DataError",
    "Dataset",
    "Evaluation",
    "Explanation",
    "Fault",
    "Gains",
    "LimitError",
    "Model",
    "ModelError",
    "OptionError",
    "TreeXMLError",
    "build",
    "cross_validate",
    "gains",
    "load",
    "read",
    "schema",
    "validate",
]
