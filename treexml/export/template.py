"""The fixed parts of the exports, which are files in templates/."""

import re
from importlib.resources import files


def read(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


def fill(name: str, **parts: object) -> str:
    """Put each part in place of its ``{{name}}``. The parts themselves are not searched."""
    return re.sub(r"\{\{(\w+)\}\}", lambda match: str(parts[match[1]]), read(name))
