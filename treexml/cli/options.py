"""Options that several commands share, and the objects that they make."""

import functools
from collections.abc import Callable
from typing import Any

import click

from treexml.formats.options import ReadOptions
from treexml.learn.settings import ALGORITHMS, Settings

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def utf8(text: str) -> str:
    """An argument as it was typed, even under a locale that is not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _gathered(name: str, make: Callable[..., object], **options: Decorator) -> Decorator:
    """Add some options, and pass the command one object made from them, as `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_object(**given: Any) -> None:
            made = make(**{key: given.pop(key) for key in options})
            command(**given, **{name: made})

        decorated: Command = with_object
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def _names(flag: str, help_text: str) -> Decorator:
    return click.option(flag, type=utf8, multiple=True, metavar="NAME", help=help_text)


def _switch_off(flag: str, name: str, help_text: str) -> Decorator:
    return click.option(
        flag, name, is_flag=True, callback=lambda _c, _p, on: not on, help=help_text
    )


_FILE_OPTIONS: dict[str, Decorator] = {
    "encoding": click.option("--encoding", default="utf-8", help="The data's encoding [utf-8]."),
    "delimiter": click.option(
        "--delimiter", help="A character, tab or space [found from the file]."
    ),
    "header": _switch_off("--no-header", "header", "The first row is data, not column names."),
}
reading_records = _gathered("reading", ReadOptions, **_FILE_OPTIONS)
reading_data = _gathered(
    "reading",
    ReadOptions,
    **_FILE_OPTIONS,
    nominal=_names("--nominal", "Take this column's values as labels. May be repeated."),
    numeric=_names("--numeric", "Take this column's values as numbers. May be repeated."),
)
learner = _gathered(
    "settings",
    Settings,
    algorithm=click.option(
        "--algorithm", type=click.Choice(ALGORITHMS), default="c45", help="The learner [c45]."
    ),
    max_depth=click.option("--max-depth", type=int, help="The most tests on a path."),
    min_leaf=click.option(
        "--min-leaf", type=float, help="The fewest rows in two branches of a split [c45: 2]."
    ),
    confidence=click.option("--confidence", type=float, help="Lower makes c45 prune more [0.25]."),
    prune=_switch_off("--no-prune", "prune", "Keep the tree as it was grown."),
)

target = click.option("--target", type=utf8, metavar="NAME", help="The class column [the last].")
ignore = _names("--ignore", "Leave this column out. May be repeated.")
output = click.option("-o", "--output", metavar="FILE", help="Write here, not to standard output.")
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")
seed = click.option("--seed", type=int, default=1, help="Decides the folds [1].")
max_depth = click.option("--max-depth", type=click.IntRange(0), help="Show only this many levels.")
