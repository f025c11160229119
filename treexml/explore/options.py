"""The options that the page may set, and the command line and the Python that repeat its work.

The page holds them in one dict, under the names of the library's keywords. None of them is a path.
"""

import shlex
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import treexml
from treexml.errors import OptionError, option, quoted, warn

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
    "monotone": (dict,),
}
TESTING: _Types = {"holdout": _NUMBER, "seed": (int,)}
_ALL = {**PREPARING, **LEARNING, **TESTING}

# How to read the settings in a model's header that are also options of the page.
_HEADER_SETTINGS: dict[str, Callable[[str], object]] = {
    "max_leaves": int,
    "max_depth": int,
    "min_leaf": float,
    "confidence": float,
    "min_rows": str,
    "round_thresholds": lambda text: text == "true",
}
# The other settings of J48. A header names one only if its flag was given.
_J48_FLAGS = {
    "binary": "-B",
    "collapse": "-O",
    "laplace": "-A",
    "mdl-correction": "-J",
    "subtree-raising": "-S",
}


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


def of_model(model: treexml.Model) -> Options:
    """Return the options under which work on a saved model goes on."""
    if model.tree.bare:  # It names neither its target nor how it was made.
        return {}
    options: Options = {"target": model.target}
    options["task"] = "classification" if model.classes else "regression"
    if model.settings.get("algorithm") in treexml.ALGORITHMS:
        options["algorithm"] = model.settings["algorithm"]
    for name, convert in _HEADER_SETTINGS.items():
        if text := model.settings.get(name.replace("_", "-")):
            options[name] = convert(text)
    if model.settings.get("prune") == "false":
        options["prune"] = False
    if flags := [flag for name, flag in _J48_FLAGS.items() if name in model.settings]:
        options["j48"] = " ".join(flags)
    tree = model.tree
    if tree.about.monotone:
        ways = {tree.attributes[index]: way for index, way in tree.about.monotone.items()}
        # Labels are listed, lowest answer first, because a table may not know their order.
        options["monotone"] = {
            column.name: list(column.values[:: 1 if way == "up" else -1]) or way
            for column, way in ways.items()
        }
    if tree.about.positive is not None:
        options["positive"] = tree.classes[tree.about.positive]
    if (matrix := getattr(tree.outcome, "costs", None)) is not None:
        rows = dict(zip(tree.classes, matrix.tolist(), strict=True))
        options["cost"] = {label: max(row) for label, row in rows.items()}
        if any(sorted(row) != [0, *[max(row)] * (len(row) - 1)] for row in rows.values()):
            warn(
                "this model has a matrix of costs, and the page has one cost for each class; it"
                f" took the largest of each, so check {option('cost')}"
            )
    return options


def command_line(table: str, options: Options, output: str) -> str:
    """Return the ``treexml build`` command that has these options."""
    table, output = (shlex.quote(f"./{p}" if p.startswith("-") else p) for p in (table, output))
    return " ".join(["treexml build", table, *_flags(options), "-o", output])


def _flags(options: Options) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, dict):
            value = [f"{k}={','.join(v) if isinstance(v, list) else v}" for k, v in value.items()]
        yield from (option(name, item) for item in (value if isinstance(value, list) else [value]))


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
