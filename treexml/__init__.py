"""Decision trees from ARFF and CSV files, saved as readable, validated XML.

Each public name is imported when it is first used, so that a small job starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# A new public name goes in three places: here for type checkers, in `_NAMES_BY_MODULE` for the
# import at run time, and in `__all__`.
if TYPE_CHECKING:
    from treexml.analyse.comparison import Comparison
    from treexml.analyse.description import describe
    from treexml.analyse.diff import Difference
    from treexml.analyse.drift import Drift
    from treexml.analyse.evaluation import Evaluation
    from treexml.analyse.gains import Gains
    from treexml.analyse.report import Report
    from treexml.analyse.sizes import Sizes
    from treexml.api.editing import Editor, edit
    from treexml.api.importing import import_tree
    from treexml.api.learning import build, cross_validate, gains, holdout, sizes
    from treexml.api.many import BuiltModel, TablesError, build_many, compare, find_tables
    from treexml.api.models import Verdict, diff, load, schema, validate, validate_files
    from treexml.api.reading import prepare, read
    from treexml.api.writing import TABLE_FORMATS, convert, write
    from treexml.data.attribute import Attribute
    from treexml.data.dataset import Dataset
    from treexml.data.roles import Training
    from treexml.errors import (
        DataError,
        Fault,
        LimitError,
        ModelError,
        OptionError,
        TreeXMLError,
        TreeXMLWarning,
    )
    from treexml.export import EXPORT_FORMATS
    from treexml.interview import Interview
    from treexml.learn.settings import ALGORITHMS
    from treexml.model import Model
    from treexml.predict.predictions import Explanation, Predictions

__version__ = "0.3.0"

_NAMES_BY_MODULE = {
    "analyse.comparison": ("Comparison",),
    "analyse.description": ("describe",),
    "analyse.diff": ("Difference",),
    "analyse.drift": ("Drift",),
    "analyse.evaluation": ("Evaluation",),
    "analyse.gains": ("Gains",),
    "analyse.report": ("Report",),
    "analyse.sizes": ("Sizes",),
    "api.editing": ("Editor", "edit"),
    "api.importing": ("import_tree",),
    "api.learning": ("build", "cross_validate", "gains", "holdout", "sizes"),
    "api.many": ("BuiltModel", "TablesError", "build_many", "compare", "find_tables"),
    "api.models": ("Verdict", "diff", "load", "schema", "validate", "validate_files"),
    "api.reading": ("prepare", "read"),
    "api.writing": ("TABLE_FORMATS", "convert", "write"),
    "data.attribute": ("Attribute",),
    "data.dataset": ("Dataset",),
    "data.roles": ("Training",),
    "errors": (
        "DataError",
        "Fault",
        "LimitError",
        "ModelError",
        "OptionError",
        "TreeXMLError",
        "TreeXMLWarning",
    ),
    "export": ("EXPORT_FORMATS",),
    "interview": ("Interview",),
    "learn.settings": ("ALGORITHMS",),
    "model": ("Model",),
    "predict.predictions": ("Explanation", "Predictions"),
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = [
    "ALGORITHMS",
    "EXPORT_FORMATS",
    "TABLE_FORMATS",
    "Attribute",
    "BuiltModel",
    "Comparison",
    "DataError",
    "Dataset",
    "Difference",
    "Drift",
    "Editor",
    "Evaluation",
    "Explanation",
    "Fault",
    "Gains",
    "Interview",
    "LimitError",
    "Model",
    "ModelError",
    "OptionError",
    "Predictions",
    "Report",
    "Sizes",
    "TablesError",
    "Training",
    "TreeXMLError",
    "TreeXMLWarning",
    "Verdict",
    "build",
    "build_many",
    "compare",
    "convert",
    "cross_validate",
    "describe",
    "diff",
    "edit",
    "find_tables",
    "gains",
    "holdout",
    "import_tree",
    "load",
    "prepare",
    "read",
    "schema",
    "sizes",
    "validate",
    "validate_files",
    "write",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def _import_public_name(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'treexml' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"treexml.{_MODULES[name]}"), name)
    return globals()[name]


# If a type checker saw this, it would accept any misspelt name as a public one.
if not TYPE_CHECKING:
    __getattr__ = _import_public_name
