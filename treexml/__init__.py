"""Decision trees from ARFF and CSV files, saved as readable, validated XML."""

from treexml.analyse.evaluate import Evaluation
from treexml.analyse.gains import Gains
from treexml.api.functions import build, cross_validate, gains, load, schema, validate
from treexml.data.attribute import Attribute
from treexml.data.dataset import Dataset
from treexml.errors import DataError, Fault, LimitError, ModelError, OptionError, TreeXMLError
from treexml.formats import read
from treexml.model import Explanation, Model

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
