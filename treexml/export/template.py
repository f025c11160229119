"""The fixed text of the exports, which lives in templates/ and is filled in by Jinja2.

Only those files are ever compiled. Users' text is passed in as a value, so Jinja2's syntax in it
means nothing. The report's templates escape their values as HTML. Every other export quotes its
values itself, for its own language.
"""

import re
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import jinja2


def read(name: str) -> str:
    """Return a file of templates/ as it is."""
    return (files(__package__) / "templates" / name).read_text("utf-8")


def render(name: str, /, **values: object) -> str:
    """Fill in a template. It is an error if the template uses a value that is not given."""
    return _environment().get_template(name).render(values)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(read),
        undefined=jinja2.StrictUndefined,
        autoescape=lambda name: name is not None and name.startswith("report/"),
        # A line that holds only a {% tag %} leaves nothing in the output.
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["indent_lines"] = _indent_lines
    return environment


def _indent_lines(text: str, width: int) -> str:
    """Indent each line after the first, unless it is empty.

    Jinja2's `indent` also breaks lines at characters such as U+2028, which a user's name may hold.
    """
    return re.sub(r"\n(?=[^\n])", "\n" + " " * width, text)
