"""The first stages, which parse the tested columns. docs/exports.md says what they accept."""

from collections.abc import Iterable

from treexml.export.parsing import Input, InputKind, Unit
from treexml.export.sql import layout
from treexml.export.sql.layout import Lines, When
from treexml.export.sql.query import Query
from treexml.export.sql.standard import SPACES, Dialect, folds_alike
from treexml.tree import ThresholdSplit, Tree


def add_stages(query: Query) -> None:
    """Add the stages up to ``inputs``, where each column is a label, double, UTC time or NULL."""
    dialect, thresholds = query.dialect, _thresholds(query.tree)
    texts: dict[str, Lines] = {}
    values: dict[str, Lines] = {}
    for index, name in query.inputs.items():
        column, cell = query.columns[index], f"record.{name}"
        if column.attribute.kind == "numeric":
            texts[name] = _number_text(column, cell, dialect)
            values[name] = _parse_number(column, name, thresholds.get(index, set()), dialect)
        elif column.kind is InputKind.DATE:
            texts[name] = [dialect.date_text(cell)]
            values[name] = _parse_date(column, name, dialect)
        else:
            written = dialect.identifier(query.names.fresh(f"{column.attribute.name} as written"))
            if exact := _exact_matches(column, written, dialect):
                texts[written] = [dialect.text(cell)]
            texts[name] = [dialect.fold(cell)]
            values[name] = _parse_label(column, name, exact, dialect)
    _nest(query, "texts", "The cells, trimmed and in lower case.", texts)
    if grouped := {
        query.inputs[i]: column for i, column in query.columns.items() if column.has_grouping
    }:
        ungrouped = {name: _ungroup(column, name, dialect) for name, column in grouped.items()}
        remark = "The same, without the commas of numbers such as 1,200."
        _nest(query, "ungrouped", remark, {name: [name] for name in texts} | ungrouped)
    remark = (
        "The values that the tree tests, or NULL for one that is missing or unknown. A text that"
        " may be a value in another notation or Unicode form is an error."
    )
    _nest(query, "inputs", remark, values)


def _nest(query: Query, stage: str, remark: str, columns: dict[str, Lines]) -> None:
    aliased = [layout.alias(expression, name) for name, expression in columns.items()]
    query.nest(stage, remark, aliased or [["NULL AS nothing_tested"]])


def _thresholds(tree: Tree) -> dict[int, set[float]]:
    """Collect the thresholds that each attribute is compared with."""
    found: dict[int, set[float]] = {}
    for split in tree.splits.values():
        if isinstance(split, ThresholdSplit):
            found.setdefault(split.attribute, set()).add(split.threshold)
    return found


def _number_text(column: Input, cell: str, dialect: Dialect) -> Lines:
    """Write a numeric cell as text without its unit, failing if the notation leaves it ambiguous.

    This is done at the first stage because a unit's case matters, and because text can still be
    told from a typed number here.
    """
    lines = [dialect.number_text(cell)]
    if column.unit:
        kept = _keep_words(column, dialect.fold(cell), dialect, column.unit.text.lower())
        lines = layout.case(kept + _unit_cases(column.unit, cell, dialect), lines[0])
    text = layout.inline(lines)
    if column.kind is InputKind.DECIMAL_COMMA:
        is_ambiguous = dialect.may_be_thousands(text)
    elif column.kind is InputKind.CLOCK:
        is_ambiguous = f"({dialect.is_number(text)} OR {dialect.contains(text, 'inf')})"
    else:
        return lines
    failure = dialect.failure(column.attribute.name, dialect.fold(cell), dialect.text_type)
    return layout.case([(f"{dialect.is_text(cell)} AND {is_ambiguous}", failure)], text)


def _unit_cases(unit: Unit, cell: str, dialect: Dialect) -> list[When]:
    """Return the cases that turn a cell's unit into an exponent."""
    text, sign = dialect.trim(dialect.text(cell)), dialect.string(unit.text)
    exponent, width = f"'{unit.exponent}'", len(unit.text)
    closed = f"replace({text}, {dialect.string(f' {unit.text}')}, {sign})"
    number = f"substr({closed}, 1, {dialect.length}({closed}) - {width})"
    ending = f"substr({text}, {dialect.length}({text}) - {width} + 1)"
    whens = [(f"{ending} = {sign}", dialect.concat(number, exponent))]
    if unit.may_lead:
        closed = f"replace({text}, {dialect.string(f'{unit.text} ')}, {sign})"
        for minus in ("", "-"):
            start = minus + unit.text
            pieces = [f"'{minus}'"] * bool(minus) + [
                f"substr({closed}, {len(start) + 1})",
                exponent,
            ]
            test = f"substr({text}, 1, {len(start)}) = {dialect.string(start)}"
            whens.append((test, dialect.concat(*pieces)))
    return whens


def _ungroup(column: Input, text: str, dialect: Dialect) -> Lines:
    is_grouped = f"{text} LIKE '%,%' AND {dialect.is_grouped(text)}"
    kept = _keep_words(column, text, dialect, ",")
    return layout.case([*kept, (is_grouped, f"replace({text}, ',', '')")], text)


def _keep_words(column: Input, text: str, dialect: Dialect, piece: str) -> list[When]:
    """Keep a mark or a bin's label as it is, though it has a `piece` that numbers lose."""
    bins = [label.strip().lower() for label, _ in column.attribute.bins]
    words = [word for word in (*column.missing_words, *bins) if piece in word]
    return _match_words(text, words, text, dialect)


def _match_words(text: str, words: Iterable[str], result: str, dialect: Dialect) -> list[When]:
    """Return the case that gives `result` for any of the lower-case words, if there are any."""
    held = list(filter(dialect.can_hold, words))
    return [(dialect.is_word(text, held), result)] if held else []


def _parse_number(column: Input, text: str, thresholds: set[float], dialect: Dialect) -> Lines:
    """Parse the trimmed, lower-case `text` as a double."""
    attribute = column.attribute
    whens = _match_words(text, column.missing_words, "NULL", dialect)
    if marks := column.missing_values:
        is_mark = layout.one_of(dialect.as_double(text), list(map(layout.shortest, marks)))
        whens.append((f"CASE WHEN {dialect.is_number(text)} THEN {is_mark} END", "NULL"))
    for label, number in attribute.bins:
        whens += _match_words(text, [label.strip().lower()], dialect.number(number), dialect)
    whens += dialect.number_cases(text, thresholds)
    if attribute.measure == "time":
        whens += _parse_times(text, dialect)
    else:
        whens.append((f"{text} IN ('true', 'false')", dialect.indicator(f"{text} = 'true'")))
    if column.kind is InputKind.DURATION:
        whens.append(dialect.duration_case(text))
    whens.append((dialect.has_digit(text), dialect.failure(attribute.name, text, dialect.double)))
    return layout.case(whens)


def _parse_times(text: str, dialect: Dialect) -> list[When]:
    """Parse ``13:45`` and ``13:45:30`` as seconds."""
    hours, minutes, seconds = (dialect.as_double(f"substr({text}, {at}, 2)") for at in (1, 4, 7))
    short, sixty = f"3600 * {hours} + 60 * {minutes}", "[0-5][0-9]"
    return [
        (dialect.fits(text, f"[0-9][0-9]:{sixty}:{sixty}"), f"{short} + {seconds}"),
        (f"{dialect.fits(text, f'[0-9][0-9]:{sixty}')} AND {text} < '25'", short),
    ]


def _parse_date(column: Input, text: str, dialect: Dialect) -> Lines:
    """Parse the trimmed, lower-case `text` as a time in UTC."""
    is_word = f"NOT {dialect.has_digit(text)} AND {text} NOT IN ('infinity', '-infinity')"
    whens = _match_words(text, column.missing_words, "NULL", dialect)
    whens.append((f"{text} IS NULL OR {is_word}", "NULL"))
    failure = dialect.failure(column.attribute.name, text, dialect.time_type)
    whens.append((f"{text} LIKE '0000%'", failure))  # Some engines have a year 0.
    # A day such as 30 February has the right form, but some engines parse it as NULL.
    parsed = layout.surround("coalesce(", layout.stack([dialect.date(text), [failure]]), ")")
    for mark in column.missing_values:
        parsed = layout.surround("nullif(", parsed, f", {dialect.time(mark)})")
    lines = [f"WHEN {test} THEN {result}" for test, result in whens]
    return ["CASE", *layout.indent(lines + layout.surround("ELSE ", parsed, "")), "END"]


def _exact_matches(column: Input, written: str, dialect: Dialect) -> list[When]:
    """Match the cells whose meaning depends on their case or spaces. Most columns have none.

    `written` is the column that holds the cell as it was written.
    """
    values, loose = column.attribute.values, _spellings(column)
    subject = layout.inline(dialect.exact([written]))
    whens = [
        (f"{subject} = {dialect.string(alias)}", dialect.string(values[code]))
        for alias, code in column.aliases.items()
        if dialect.can_hold(alias)
    ]
    labels = []
    for code, label in enumerate(values):
        matches_loosely = label.strip(SPACES).lower() in loose.get(code, ()) and folds_alike(label)
        if not matches_loosely and dialect.can_hold(label):
            labels.append(dialect.string(label))
    if labels:
        whens.append((layout.one_of(subject, labels), written))
    if marks := [dialect.string(mark) for mark in column.missing_texts if dialect.can_hold(mark)]:
        whens.append((layout.one_of(dialect.trim(written), marks), "NULL"))
    return whens


def _parse_label(column: Input, text: str, exact: list[When], dialect: Dialect) -> Lines:
    """Turn the trimmed, lower-case `text` into the label as the model spells it."""
    values = column.attribute.values
    unchanged: list[str] = []
    mapped: list[When] = []
    for code, words in _spellings(column).items():
        if words == [values[code]] and folds_alike(values[code]):
            unchanged += words
        else:
            mapped += _match_words(text, words, dialect.string(values[code]), dialect)
    whens = exact + _match_words(text, unchanged, text, dialect) + mapped
    whens += _match_words(text, column.missing_words, "NULL", dialect)

    unseen = dialect.string(column.unseen_label) if column.keeps_unseen else ""
    failure = dialect.failure(column.attribute.name, text, dialect.text_type)
    numbers = {number: dialect.string(values[code]) for number, code in column.numbers.items()}
    if numbers := numbers | dict.fromkeys(column.missing_values, "NULL"):
        is_formatted = column.kind is InputKind.FORMATTED_LABEL
        whens += dialect.numeric_label_cases(text, numbers, failure if is_formatted else unseen)
    whens.append((_may_be_a_label(column, text, dialect), failure))
    if unseen:
        whens.append((f"{text} IS NOT NULL", unseen))
    return dialect.exact(layout.case(whens))


def _spellings(column: Input) -> dict[int, list[str]]:
    """Map each label's code to the trimmed, lower-case texts that match it."""
    found: dict[int, list[str]] = {}
    # A number is listed too, because comparing texts is quicker than parsing them.
    as_written = {
        column.attribute.values[c].strip(SPACES).lower(): c for c in column.numbers.values()
    }
    for word, code in (as_written | column.words).items():
        found.setdefault(code, []).append(word)
    return found


def _may_be_a_label(column: Input, text: str, dialect: Dialect) -> str:
    """Write a test for unmatched text that may be a label in another Unicode form or notation."""
    is_odd = dialect.has_other_characters(text, column.plain_ranges())
    has_digit = dialect.contains(text, "[0-9]")
    if column.kind is InputKind.NUMERIC_LABEL:
        return f"{is_odd} OR {has_digit} AND NOT {dialect.contains(text, '[a-df-z]')}"
    return is_odd if column.kind is InputKind.LABEL else f"{is_odd} OR {has_digit}"
