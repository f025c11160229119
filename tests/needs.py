"""Programs and packages that users may lack. Without one a test skips, but in CI it fails."""

import importlib
import os
import shutil
from pathlib import Path

import pytest


def _lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or _lacking(names[0])


def package(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        _lacking(f"the package {name}")


def path(variable, default=""):
    """The file or folder that an environment variable names."""
    found = os.environ.get(variable, default)
    return Path(found) if found and os.path.exists(found) else _lacking(f"${variable}")
