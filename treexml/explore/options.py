"""The options that the page may set, and the command line and the Python that repeat its work.

The page holds them in one dict, under the names of the library's keywords. None of them is a path.
"""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from treexml.errors import OptionError, option, quoted

Options = dict[str, Any]
_Types = Mapping[str, tuple[type, ...]]

_TEXT, _NUMBER, _SWITCH, _TEXTS = (str,), (int, float), (bool,), (list,)
READING: _Types = {
    **dict.fromkeys(("encoding", "delimiter", "header_rows", "weight", "sheet", "table"), _TEXT),
    **dict.fromkeys(("notation", "nominal", "numeric", "missing"), _TEXTS),
    "header": _SWITCH,
}
PREPARING: _Types = {
    **READING,
    **dict.fromkeys(("target", "task"), _TEXT),
    "ignore": _TEXTS,
    "group": (str, bool),
}
LEARNING: _Types = {
    **dict.fromkeys(("algorithm", "j48", "min_rows", "positive"), _TEXT),
    **dict.fromkeys(("max_leaves", "max_depth", "min_leaf", "confidence"), _NUMBER),
    **dict.fromkeys(("prune", "round_thresholds"), _SWITCH),
    "cost": (str, dict),
    **dict.fromkeys(("monotone", "cost_matrix"), (dict,)),  # A matrix as a text could be a path.
}
TESTING: _Types = {"holdout": _NUMBER, "seed": (int,)}
_ALL = {**PREPARING, **LEARNING, **TESTING}


def check(options: Options) -> None:
    """Refuse any option that is not listed here, such as one that names a file."""
    for name, value in options.items():
        if name not in _ALL:
            raise OptionError(f"{quoted(name)} is not an option of this page")
        has_texts = not isinstance(value, list) or all(isinstance(item, str) for item in value)
        if type(value) not in _ALL[name] or not has_texts:
            raise OptionError(f"{option(name)} cannot be {quoted(str(value))}")


def among(options: Options, names: _Types) -> Options:
    return {name: value for name, value in options.items() if name in names}


def command_line(table: str, options: Options, output: str) -> str:
    """Return the ``treexml build`` command that has these options, for this system's shell."""
    table, output = (f"./{path}" if path.startswith("-") else path for path in (table, output))
    words = ["treexml", "build", table, *_flags(options), "-o", output]
    return " ".join(map(quote_for_windows if os.name == "nt" else shlex.quote, words))


def _flags(options: Options) -> Iterator[str]:
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
            continue
        if isinstance(value, dict):
            value = [f"{k}={','.join(v) if isinstance(v, list) else v}" for k, v in value.items()]
        for item in value if isinstance(value, list) else [value]:
            yield from (f"--{flag}", str(item))


def quote_for_windows(word: str) -> str:
    """Quote a word for PowerShell. Unless it has a ``$`` or a backtick, cmd reads it alike."""
    if re.fullmatch(r"--?[\w-]+|\w[\w.:=/\\-]*", word):
        return word
    return '"' + re.sub("[$`“”„]", r"`\g<0>", word).replace('"', '""') + '"'


def inline_matrix(matrix: Mapping[str, Mapping[str, float]]) -> str:
    """Write costs as Weka's options do, and so as the command line takes them: ``[0 1; 5 0]``."""
    return f"[{'; '.join(' '.join(map(str, row.values())) for row in matrix.values())}]"


def python_lines(table: str, options: Options, start: str | None) -> list[str]:
    """Return the statements that make `editor`. `start` is the expression for its first tree."""
    lines = [f"rows = treexml.prepare({table!r}{_keywords(among(options, PREPARING))})"]
    if percent := options.get("holdout"):
        seed = f", seed={options['seed']}" if "seed" in options else ""
        lines.append(f"rows, held_out = treexml.holdout(rows, {percent}{seed})")
    keywords = _keywords(among(options, LEARNING)) + (f", start={start}" if start else "")
    return [*lines, f"editor = treexml.edit(rows{keywords})"]


def _keywords(options: Options) -> str:
    return "".join(f", {name}={value!r}" for name, value in options.items())
