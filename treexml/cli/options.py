"""How commands declare their options, and the options that several of them share.

Every option names a heading, and ``--help`` lists it under that heading. Options that a command
only passes on to the library, such as those for reading a file, reach it as one dict of keywords.
In a help text, square brackets hold the default.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import click

import treexml
from treexml.cli import console
from treexml.errors import quoted

Keywords = dict[str, Any]
_Callback = Callable[..., None]
_Decorator = Callable[[_Callback], _Callback]

INPUT = "Input"
OUTPUT = "Output"
TESTING = "Testing on new rows"
_COLUMNS = "Target and columns"
_LEARNING = "Learning"
_STEERING = "Steering the tree"
_COSTS = "Costs of mistakes"
_READING = "Reading the file"
_CELLS = "Reading the columns"
_OTHER = "Other"

_WIDEST_FLAGS = 24  # An option with longer flags has its help text on the next line.
_AFTER_A_DIRECTION = re.compile(r"(?<==up),|(?<==down),")  # Other commas are part of a name.


class _Option(click.Option):
    def __init__(self, *arguments: Any, heading: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.heading = heading


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the options under their headings, in the order in which they were declared."""
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                flags, text = record
                heading = getattr(parameter, "heading", _OTHER)  # Click's own --help has none.
                sections[heading].append((flags.ljust(_WIDEST_FLAGS), text))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=_WIDEST_FLAGS)


def command(name: str) -> Callable[[_Callback], click.Command]:
    """Like `click.command`, for a command whose ``--help`` has headings."""
    return click.command(name, cls=_Command)


def option(heading: str, *flags: str, **settings: Any) -> _Decorator:
    """Like `click.option`, for an option that ``--help`` lists under `heading`."""
    return click.option(*flags, cls=_Option, heading=heading, **settings)


def flag(heading: str, *flags: str, help: str) -> _Decorator:
    """Declare an option that takes no value."""
    return option(heading, *flags, is_flag=True, help=help)


def text(heading: str, name: str, metavar: str, help: str, **settings: Any) -> _Decorator:
    """Declare an option whose value may be in any language, such as the name of a column."""
    return option(heading, name, type=_decode_as_utf8, metavar=metavar, help=help, **settings)


def _decode_as_utf8(argument: str) -> str:
    """Recover an argument as it was typed, even under a locale that is not UTF-8."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def _column_list(heading: str, name: str, help: str) -> _Decorator:
    return text(heading, name, "NAME,...", help, multiple=True)


def _negative_flag(heading: str, name: str, keyword: str, help: str) -> _Decorator:
    """Declare a flag such as ``--no-prune``: `keyword` is False with it, and None without."""

    def negate(_context: object, _option: object, is_present: bool) -> bool | None:
        return False if is_present else None

    return option(heading, name, keyword, is_flag=True, callback=negate, help=help)


def _bundle(parameter: str, **options: _Decorator) -> _Decorator:
    """Declare several options, and pass the command those that the user set as one dict.

    `parameter` is the command's parameter for that dict. Each key of `options` must be the name
    that Click gives to that option's value.
    """

    def decorate(callback: _Callback) -> _Callback:
        @functools.wraps(callback)
        def call_with_bundle(**values: Any) -> None:
            bundle = {key: values.pop(key) for key in options}
            keywords = {key: value for key, value in bundle.items() if value not in (None, ())}
            callback(**values, **{parameter: keywords})

        decorated: _Callback = call_with_bundle
        for add_option in reversed(options.values()):
            decorated = add_option(decorated)
        return decorated

    return decorate


# Options for reading a table. A command takes one of the three bundles, as `reading`.

_FILE_OPTIONS = {
    "encoding": option(
        _READING, "--encoding", metavar="NAME", help="The file's text encoding [utf-8]."
    ),
    "delimiter": text(
        _READING,
        "--delimiter",
        "TEXT",
        "What separates the cells: a character, or the word tab or space [found from the file].",
    ),
    "header": _negative_flag(
        _READING, "--no-header", "header", "The first row holds data, not column names."
    ),
    "header_rows": option(
        _READING,
        "--header-rows",
        metavar="N|N-M",
        help="The line of the column names, or their lines, such as 1-2 [found from the file].",
    ),
    "sheet": text(_READING, "--sheet", "NAME", "Read this sheet of a workbook."),
    "table": text(_READING, "--table", "NAME", "Read this table of a SQLite database."),
    "notation": option(
        _CELLS,
        "--notation",
        type=click.Choice(["day-first", "month-first", "decimal-comma", "decimal-point"]),
        metavar="NAME",
        multiple=True,
        help="How to read 01/02/2024 (day-first or month-first) or 1.500 (decimal-comma or"
        " decimal-point). May be repeated.",
    ),
    "missing": text(
        _CELLS, "--missing", "TEXT", "Treat this text as missing. May be repeated.", multiple=True
    ),
}
_WEIGHT = text(_CELLS, "--weight", "NAME", "The column that holds each row's weight.")

# For records that a model only answers.
reading_records = _bundle("reading", **_FILE_OPTIONS)
# For records that are also counted, so that their weights matter.
reading_weighted = _bundle("reading", **_FILE_OPTIONS, weight=_WEIGHT)
# For data that no model describes, so that the kinds of its columns have to be inferred.
reading_data = _bundle(
    "reading",
    **_FILE_OPTIONS,
    weight=_WEIGHT,
    nominal=_column_list(_CELLS, "--nominal", "Read these columns as labels."),
    numeric=_column_list(_CELLS, "--numeric", "Read these columns as numbers."),
)


# Options for learning a tree.


def _parse_costs(_context: object, _option: object, texts: tuple[str, ...]) -> object:
    """Turn the values of ``--cost`` into the `cost` argument of `treexml.build`."""
    if texts == ("balanced",):
        return "balanced"
    costs = {}
    for pair in texts:
        label, equals_sign, amount = pair.rpartition("=")
        if not equals_sign or label in costs:
            raise click.BadParameter(
                f"{quoted(pair)}: write CLASS=N once per class, or just balanced"
            )
        costs[label] = click.FLOAT(amount)
    return costs or None


def _parse_monotone(_context: object, _option: object, texts: tuple[str, ...]) -> object:
    """Turn the values of ``--monotone`` into the `monotone` argument of `treexml.build`."""
    wishes: dict[str, str | list[str]] = {}
    for pair in (pair for text in texts for pair in _AFTER_A_DIRECTION.split(text)):
        is_direction = pair.endswith(("=up", "=down"))
        name, _, wish = pair.rpartition("=") if is_direction else pair.partition("=")
        if not name or name in wishes or not (is_direction or "," in wish):
            raise click.BadParameter(
                f"{quoted(pair)}: write NAME=up, NAME=down or NAME=LABEL,LABEL,..., once per column"
            )
        wishes[name] = wish if is_direction else wish.split(",")
    return wishes or None


roles = _bundle(
    "roles",
    target=text(
        _COLUMNS,
        "--target",
        "NAME",
        "The column to predict: its name, its position from 1, or the word first [the last].",
    ),
    ignore=_column_list(_COLUMNS, "--ignore", "Leave these columns out."),
    only=_column_list(_COLUMNS, "--only", "Use only these columns and the target."),
    task=option(
        _COLUMNS,
        "--task",
        type=click.Choice(["classification", "regression"]),
        help="Predict a class or a number [found from the target].",
    ),
)

grouping = _bundle(
    "grouping",
    group=text(
        _COLUMNS,
        "--group",
        "NAME",
        "Keep the rows that share this column's value, such as one patient's, in one fold [a column"
        " that is named like an identifier].",
    ),
    no_group=option(
        _COLUMNS,
        "--no-group",
        is_flag=True,
        default=None,
        help="Use plain folds, even if rows are copies or share a subject.",
    ),
)


def learning(default_algorithm: str = "c45 for classes, compact for a number") -> _Decorator:
    """Declare the options that shape a tree. `default_algorithm` is only for the help text."""
    return _bundle(
        "learning",
        algorithm=option(
            _LEARNING,
            "--algorithm",
            type=click.Choice(treexml.ALGORITHMS),
            help=f"How to learn the tree; j48 is Weka's name for c45 [{default_algorithm}].",
        ),
        max_leaves=option(
            _LEARNING, "--max-leaves", type=int, metavar="N", help="Allow at most N leaves."
        ),
        max_depth=option(
            _LEARNING,
            "--max-depth",
            type=int,
            metavar="N",
            help="Allow at most N tests on the way to a leaf.",
        ),
        min_leaf=option(
            _LEARNING,
            "--min-leaf",
            type=float,
            metavar="N",
            help="Split only if at least two branches get N rows or more [2 for c45].",
        ),
        confidence=option(
            _LEARNING,
            "--confidence",
            type=float,
            metavar="P",
            help="c45's pruning confidence. A lower one prunes more [0.25].",
        ),
        prune=_negative_flag(_LEARNING, "--no-prune", "prune", "Keep the tree as it was grown."),
        j48=option(
            _LEARNING,
            "--j48",
            metavar='"OPTIONS"',
            help='J48\'s options as Weka prints them, such as "-C 0.1 -M 5".',
        ),
        start=option(
            _STEERING,
            "--start",
            metavar="MODEL",
            help="Keep this tree's splits, notes and fixed answers, and grow below its leaves.",
        ),
        first=text(_STEERING, "--first", "NAME", "Split on this column first."),
        min_rows=option(
            _STEERING,
            "--min-rows",
            metavar="N|P%",
            help="Give every leaf at least N rows, or P% of them.",
        ),
        round_thresholds=option(
            _STEERING,
            "--round-thresholds",
            is_flag=True,
            default=None,
            help="Take the roundest cuts that fit about as well.",
        ),
        monotone=text(
            _STEERING,
            "--monotone",
            "NAME=up|down",
            "Let the answer move only this way as the column rises. For labels, list them from the"
            " lowest answer to the highest, as NAME=A,B,C. May be repeated.",
            multiple=True,
            callback=_parse_monotone,
        ),
        positive=text(
            _STEERING,
            "--positive",
            "CLASS",
            "The class whose rate --monotone speaks of [the rarer of two].",
        ),
        cost=text(
            _COSTS,
            "--cost",
            "CLASS=N|balanced",
            "What it costs to miss a row of CLASS [1]. May be repeated. With balanced, rare"
            " classes count as much as common ones.",
            multiple=True,
            callback=_parse_costs,
        ),
        cost_matrix=option(
            _COSTS, "--cost-matrix", metavar="FILE", help="Read the costs from a Weka cost file."
        ),
    )


folds = option(
    TESTING, "--folds", type=int, default=10, metavar="N", help="The number of folds [10]."
)
seed = option(
    TESTING,
    "--seed",
    type=int,
    default=1,
    metavar="N",
    help="The random seed that picks the held-out rows [1].",
)


# Options for working with a saved model.

model = click.argument("model_file", metavar="MODEL")
true_target = text(
    INPUT, "--target", "NAME", "The column with the true answers [the model's target]."
)


# Options for the output.


def _output(content: str | None = None, *extensions: str) -> _Decorator:
    """Declare ``-o``. If `content` says what is written, refuse a name for another format."""

    def check(_context: object, _option: object, path: str | None) -> str | None:
        if content:
            console.check_extension(path, content, extensions)
        return path

    help = "Write to this file [standard output]."
    return option(OUTPUT, "-o", "--output", metavar="FILE", callback=check, help=help)


output = _output()
model_output = _output("a model", ".xml")
schema_output = _output("a schema", ".xsd", ".xml")
text_output = _output("text")
report_output = _output("a report", ".json")
html_report_output = _output("a report", ".json", ".html")
as_json = flag(OUTPUT, "--json", "as_json", help="Write JSON instead of text.")


def table_format() -> _Decorator:
    """Declare ``--format``. It is a function so that only its users import the table writers."""
    return option(
        OUTPUT,
        "--format",
        type=click.Choice(list(treexml.TABLE_FORMATS)),
        help="The format to write [from the extension of -o, or csv].",
    )
