"""The first stages, which parse the tested columns. docs/exports.md says what they accept."""

import unicodedata

from treexml.data.attribute import Attribute
from treexml.data.labels import LabelMatcher
from treexml.export.parsing import (
    label_measures,
    loose_spellings,
    missing_labels,
    missing_numbers,
    missing_texts,
)
from treexml.export.sql import layout
from treexml.export.sql.layout import Lines, When
from treexml.export.sql.query import Query
from treexml.export.sql.standard import Dialect, folds_alike
from treexml.tree import ThresholdSplit, Tree

_GROUPED = "[0-9][,.'' ][0-9]"  # Digits around a separator. The quote is doubled for SQL.
_ISO_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


def add_stages(query: Query) -> None:
    """Add the stages up to ``inputs``, where each column is a label, double, UTC time or NULL."""
    dialect, thresholds = query.dialect, _thresholds(query.tree)
    texts: list[Lines] = []
    values: list[Lines] = []
    for index, name in query.inputs.items():
        attribute, cell = query.tree.attributes[index], f"record.{name}"
        if attribute.kind == "numeric":
            text = _number_text(attribute, cell, dialect)
            value = _parse_number(attribute, name, thresholds[index], dialect)
        elif attribute.kind == "date":
            text, value = [dialect.date_text(cell)], _parse_date(attribute, name, dialect)
        else:
            written = dialect.identifier(query.names.fresh(f"{attribute.name} as written"))
            if exact := _exact_matches(attribute, written, dialect):
                texts.append([f"{dialect.text(cell)} AS {written}"])
            text = [dialect.fold(cell)]
            value = _parse_label(attribute, name, exact, dialect)
        texts.append(layout.alias(text, name))
        values.append(layout.alias(value, name))
    nothing = [["NULL AS nothing_tested"]]
    query.nest("texts", "The cells, trimmed and in lower case.", texts or nothing)
    remark = "The values that the tree tests, or NULL for one that is missing or unknown."
    if thresholds:
        remark += " Text that may hold a figure, but no plain number or ISO date, is an error."
    query.nest("inputs", remark, values or nothing)


def _thresholds(tree: Tree) -> dict[int, set[float]]:
    """Collect the thresholds that each attribute is compared with."""
    found: dict[int, set[float]] = {}
    for split in tree.splits.values():
        if isinstance(split, ThresholdSplit):
            found.setdefault(split.attribute, set()).add(split.threshold)
    return found


def _number_text(attribute: Attribute, cell: str, dialect: Dialect) -> Lines:
    """Write a numeric cell as text, failing if that is ambiguous in the model's notation.

    The check is made at this stage because text can still be told from a typed number here.
    """
    text = dialect.number_text(cell)
    if attribute.notation == "decimal-comma":
        is_ambiguous = dialect.may_be_thousands(text)
    elif attribute.notation == "clock":
        is_ambiguous = dialect.is_number(text)
    else:
        return [text]
    failure = dialect.failure(attribute.name, text, dialect.text_type)
    return layout.case([(f"{dialect.is_text(cell)} AND {is_ambiguous}", failure)], text)


def _parse_number(
    attribute: Attribute, text: str, thresholds: set[float], dialect: Dialect
) -> Lines:
    """Parse the trimmed, lower-case `text` as a double."""
    whens = _match_marks(attribute, text, dialect)
    if marks := missing_numbers(attribute):
        is_mark = layout.one_of(dialect.as_double(text), list(map(layout.shortest, marks)))
        whens.append((f"CASE WHEN {dialect.is_number(text)} THEN {is_mark} END", "NULL"))
    for label, number in attribute.bins:
        whens.append((f"{text} = {dialect.word(label)}", dialect.number(number)))
    whens += dialect.number_cases(text, thresholds)
    if attribute.measure == "time":
        whens += _parse_times(text, dialect)
    else:
        whens.append((f"{text} IN ('true', 'false')", dialect.indicator(f"{text} = 'true'")))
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


def _parse_date(attribute: Attribute, text: str, dialect: Dialect) -> Lines:
    """Parse the trimmed, lower-case `text` as a time in UTC."""
    is_word = f"NOT {dialect.has_digit(text)} AND {text} NOT IN ('infinity', '-infinity')"
    missing = [*_match_marks(attribute, text, dialect), (f"{text} IS NULL OR {is_word}", "NULL")]
    failure = dialect.failure(attribute.name, text, dialect.time_type)
    # A day such as 30 February has the right form, but some engines parse it as NULL.
    parsed = layout.stack([dialect.date(text), [failure]])
    lines = [f"WHEN {test} THEN {result}" for test, result in missing]
    return ["CASE", *layout.indent(lines + layout.surround("ELSE coalesce(", parsed, ")")), "END"]


def _match_marks(attribute: Attribute, text: str, dialect: Dialect) -> list[When]:
    """Turn the user's missing-value marks into NULL."""
    marks = [dialect.word(mark) for mark in missing_texts(attribute) if dialect.can_hold(mark)]
    return [(layout.one_of(text, marks), "NULL")] if marks else []


def _exact_matches(attribute: Attribute, written: str, dialect: Dialect) -> list[When]:
    """Match the cells whose meaning depends on their case or spaces. Most columns have none.

    `written` is the column that holds the cell as it was written.
    """
    values, loose = attribute.values, _spellings(attribute)
    subject = layout.inline(dialect.exact([written]))
    labels, whens = [], []
    for text, code in LabelMatcher(attribute).exact.items():
        matches_loosely = text in loose.get(code, ()) and folds_alike(text)
        if matches_loosely or not dialect.can_hold(values[code]):
            continue
        if text == values[code]:
            labels.append(dialect.string(text))
        else:
            whens.append((f"{subject} = {dialect.string(text)}", dialect.string(values[code])))
    if labels:
        whens.append((layout.one_of(subject, labels), written))
    if marks := list(map(dialect.string, missing_labels(attribute))):
        whens.append((layout.one_of(dialect.trim(written), marks), "NULL"))
    return whens


def _parse_label(attribute: Attribute, text: str, exact: list[When], dialect: Dialect) -> Lines:
    """Turn the trimmed, lower-case `text` into the label as the model spells it."""
    literals = {code: dialect.string(value) for code, value in enumerate(attribute.values)}
    unchanged: list[str] = []
    mapped: list[When] = []
    for code, spellings in _spellings(attribute).items():
        words = list(dict.fromkeys(map(dialect.word, filter(dialect.can_hold, spellings))))
        if words == [literals[code]]:
            unchanged += words
        elif words:
            mapped.append((layout.one_of(text, words), literals[code]))
    whens = exact + ([(layout.one_of(text, unchanged), text)] if unchanged else []) + mapped
    if numbers := loose_spellings(attribute).numbers:
        whens += dialect.numeric_label_cases(
            text, {n: literals[code] for n, code in numbers.items()}
        )
    if is_ambiguous := _may_be_a_label(attribute, text, dialect):
        whens.append((is_ambiguous, dialect.failure(attribute.name, text, dialect.text_type)))
    return dialect.exact(layout.case(whens)) if whens else [dialect.text("NULL")]


def _spellings(attribute: Attribute) -> dict[int, list[str]]:
    """Map each label's code to the texts that match it, ignoring case and outer spaces.

    Engines do not unify Unicode forms, and some fold the case of ASCII letters only. So the usual
    variants of a word are listed.
    """
    loose, matcher = loose_spellings(attribute), LabelMatcher(attribute)
    codes = sorted({*loose.words.values(), *loose.numbers.values()})
    found = {code: [attribute.values[code]] for code in codes}
    for word, code in loose.words.items():
        found[code].append(word)
        if not word.isascii():
            cases = word.lower(), word.upper(), word.title(), word.capitalize()
            forms = (unicodedata.normalize(form, c) for form in ("NFC", "NFD") for c in cases)
            found[code] += [form for form in forms if matcher.find(form) == code]
    return found


def _may_be_a_label(attribute: Attribute, text: str, dialect: Dialect) -> str | None:
    """Write a test for unmatched text that may be a label's number or date in another notation."""
    measures = label_measures(attribute)
    if measures - {"number"}:
        return f"{dialect.has_digit(text)} AND NOT {dialect.fits(text, _ISO_DAY)}"
    return dialect.contains(text, _GROUPED) if measures else None
