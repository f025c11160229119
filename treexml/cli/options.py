"""Options that several commands share. Each group reaches a command as one dict of keywords."""

import functools
from collections.abc import Callable
from typing import Any

import click

import treexml
from treexml.cli import console
from treexml.errors import quoted

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
Keywords = dict[str, Any]


def utf8(text: str) -> str:
    """An argument as it was typed, even under a locale that is not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _group(name: str, **options: Decorator) -> Decorator:
    """Add some options, and pass the command those that were given, as `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_group(**values: Any) -> None:
            own = {key: values.pop(key) for key in options}
            given = {key: value for key, value in own.items() if value not in (None, ())}
            command(**values, **{name: given})

        decorated: Command = with_group
        for option in reversed(options.values()):
            decorated = option(decorated)
        return decorated

    return decorate


def _text(flag: str, metavar: str, help_text: str, multiple: bool = False) -> Decorator:
    return click.option(flag, type=utf8, multiple=multiple, metavar=metavar, help=help_text)


def _names(flag: str, help_text: str) -> Decorator:
    return _text(flag, "NAME,...", help_text, multiple=True)


def _switch_off(flag: str, name: str, help_text: str) -> Decorator:
    return click.option(
        flag, name, is_flag=True, callback=lambda _c, _p, on: False if on else None, help=help_text
    )


def _costs(_context: object, _option: object, texts: tuple[str, ...]) -> object:
    if texts == ("balanced",):
        return "balanced"
    costs = {}
    for text in texts:
        label, sign, amount = text.rpartition("=")
        if not sign or label in costs:
            raise click.BadParameter(
                f"{quoted(text)}: write CLASS=N once per class, or just balanced"
            )
        costs[label] = click.FLOAT(amount)
    return costs or None


def _output(content: str | None = None, *extensions: str) -> Decorator:
    """``-o``. Given the `content`, it refuses a name that promises another format."""

    def checked(_context: object, _option: object, path: str | None) -> str | None:
        if content:
            console.check_name(path, content, extensions)
        return path

    help_text = "Write here, not to standard output."
    return click.option("-o", "--output", metavar="FILE", callback=checked, help=help_text)


_FILE: dict[str, Decorator] = {
    "encoding": click.option("--encoding", help="The data's encoding [utf-8]."),
    "delimiter": _text("--delimiter", "TEXT", "A character, tab or space [found from the file]."),
    "header": _switch_off("--no-header", "header", "The first row is data, not column names."),
    "missing": _text("--missing", "TEXT", "A cell that means missing. May be repeated.", True),
    "sheet": _text("--sheet", "NAME", "The sheet of a workbook."),
    "table": _text("--table", "NAME", "The table of a SQLite database."),
}
_WEIGHT = _text("--weight", "NAME", "The column that holds each row's weight.")

reading_records = _group("reading", **_FILE)
reading_labelled = _group("reading", **_FILE, weight=_WEIGHT)
reading_data = _group(
    "reading",
    **_FILE,
    weight=_WEIGHT,
    nominal=_names("--nominal", "Take these columns' values as labels."),
    numeric=_names("--numeric", "Take these columns' values as numbers."),
)
roles = _group(
    "roles",
    target=_text("--target", "NAME", "The column to predict, or first, or a position [the last]."),
    ignore=_names("--ignore", "Leave these columns out."),
    only=_names("--only", "Use only these columns, and the target."),
    task=click.option(
        "--task",
        type=click.Choice(["classification", "regression"]),
        help="Predict classes, or a number [as the target suggests].",
    ),
)
learner = _group(
    "learning",
    algorithm=click.option(
        "--algorithm", type=click.Choice(treexml.ALGORITHMS), help="[c45; compact for a number]"
    ),
    max_leaves=click.option("--max-leaves", type=int, help="The most leaves."),
    max_depth=click.option("--max-depth", type=int, help="The most tests on a path."),
    min_leaf=click.option(
        "--min-leaf", type=float, help="The fewest rows in two branches of a split [c45: 2]."
    ),
    confidence=click.option("--confidence", type=float, help="Lower makes c45 prune more [0.25]."),
    prune=_switch_off("--no-prune", "prune", "Keep the tree as it was grown."),
    cost=click.option(
        "--cost",
        type=utf8,
        multiple=True,
        callback=_costs,
        metavar="CLASS=N|balanced",
        help="What it costs to miss a class [1]. May be repeated.",
    ),
    cost_matrix=click.option("--cost-matrix", metavar="FILE", help="Costs, as Weka saves them."),
    j48=click.option("--j48", metavar='"OPTIONS"', help="J48's options, as Weka prints them."),
)

model = click.argument("model_file", metavar="MODEL")
truth = _text("--target", "NAME", "The column of the true answers [the model's target].")
output = _output()
model_output = _output("a model", ".xml")
schema_output = _output("a schema", ".xsd", ".xml")
text_output = _output("text")
report_output = _output("a report", ".json")
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")
folds = click.option("--folds", type=int, default=10, help="How many folds [10].")
seed = click.option("--seed", type=int, default=1, help="Decides which rows are held out [1].")
