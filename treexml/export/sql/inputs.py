"""The stages that read the tested columns. docs/sql.md says what they take."""

from treexml.data.attribute import Attribute
from treexml.export.spellings import missing_numbers, missing_texts
from treexml.export.sql import labels, layout
from treexml.export.sql.dialects.base import Dialect
from treexml.export.sql.layout import Lines, When
from treexml.export.sql.query import Query
from treexml.tree import ThresholdSplit, Tree


def add_stages(query: Query) -> None:
    """End with the stage ``inputs``, which has a label, a double, a time in UTC or NULL."""
    dialect, thresholds = query.dialect, _thresholds(query.tree)
    texts: list[Lines] = []
    values: list[Lines] = []
    for index, name in query.inputs.items():
        attribute, cell = query.tree.attributes[index], f"record.{name}"
        if attribute.kind == "numeric":
            text = _number_text(attribute, cell, dialect)
            value = _number(attribute, name, thresholds[index], dialect)
        elif attribute.kind == "date":
            text, value = [dialect.date_text(cell)], _date(attribute, name, dialect)
        else:
            written = dialect.identifier(query.names.fresh(f"{attribute.name} as written"))
            if exact := labels.exact_matches(attribute, written, dialect):
                texts.append([f"{dialect.text(cell)} AS {written}"])
            text = [dialect.folded(cell)]
            value = labels.label(attribute, name, exact, dialect)
        texts.append(layout.named(text, name))
        values.append(layout.named(value, name))
    nothing = [["NULL AS nothing_tested"]]
    query.nest("texts", "The cells, trimmed and in lower case.", texts or nothing)
    remark = "The values that the tree tests, or NULL for one that is missing or unknown."
    if thresholds:
        remark += " Text that may hold a figure, but no plain number or ISO date, is an error."
    query.nest("inputs", remark, values or nothing)


def _thresholds(tree: Tree) -> dict[int, set[float]]:
    found: dict[int, set[float]] = {}
    for split in tree.splits.values():
        if isinstance(split, ThresholdSplit):
            found.setdefault(split.attribute, set()).add(split.threshold)
    return found


def _number_text(attribute: Attribute, cell: str, dialect: Dialect) -> Lines:
    """Text that looks like a plain number, but is none in the model's notation, fails here,
    where it can still be told from a typed number."""
    text = dialect.number_text(cell)
    if attribute.notation == "decimal-comma":
        is_unclear = dialect.may_be_thousands(text)
    elif attribute.notation == "clock":
        is_unclear = dialect.is_number(text)
    else:
        return [text]
    failure = dialect.failure(attribute.name, text, dialect.text_type)
    return layout.case([(f"{dialect.is_text(cell)} AND {is_unclear}", failure)], text)


def _number(attribute: Attribute, text: str, thresholds: set[float], dialect: Dialect) -> Lines:
    whens = _marks(attribute, text, dialect)
    if marks := missing_numbers(attribute):
        is_mark = layout.one_of(dialect.as_double(text), list(map(layout.shortest, marks)))
        whens.append((f"CASE WHEN {dialect.is_number(text)} THEN {is_mark} END", "NULL"))
    for label, number in attribute.bins:
        whens.append((f"{text} = {dialect.word(label)}", dialect.number(number)))
    whens += dialect.number_readings(text, thresholds)
    if attribute.measure == "time":
        whens += _times(text, dialect)
    else:
        whens.append((f"{text} IN ('true', 'false')", dialect.indicator(f"{text} = 'true'")))
    whens.append((dialect.has_figure(text), dialect.failure(attribute.name, text, dialect.double)))
    return layout.case(whens)


def _times(text: str, dialect: Dialect) -> list[When]:
    """``13:45`` and ``13:45:30`` as seconds."""
    hours, minutes, seconds = (dialect.as_double(f"substr({text}, {at}, 2)") for at in (1, 4, 7))
    short, sixty = f"3600 * {hours} + 60 * {minutes}", "[0-5][0-9]"
    return [
        (dialect.fits(text, f"[0-9][0-9]:{sixty}:{sixty}"), f"{short} + {seconds}"),
        (f"{dialect.fits(text, f'[0-9][0-9]:{sixty}')} AND {text} < '25'", short),
    ]


def _date(attribute: Attribute, text: str, dialect: Dialect) -> Lines:
    is_word = f"NOT {dialect.has_figure(text)} AND {text} NOT IN ('infinity', '-infinity')"
    missing = [*_marks(attribute, text, dialect), (f"{text} IS NULL OR {is_word}", "NULL")]
    failure = dialect.failure(attribute.name, text, dialect.time_type)
    # A day such as 30 February has the right form, and some engines make NULL of it.
    reading = layout.listed([dialect.date(text), [failure]])
    lines = [f"WHEN {test} THEN {result}" for test, result in missing]
    return ["CASE", *layout.indented(lines + layout.around("ELSE coalesce(", reading, ")")), "END"]


def _marks(attribute: Attribute, text: str, dialect: Dialect) -> list[When]:
    marks = [dialect.word(mark) for mark in missing_texts(attribute) if dialect.holds(mark)]
    return [(layout.one_of(text, marks), "NULL")] if marks else []
