"""The input rules of the executable exports: how a cell's text becomes a label or a number.

`predict` understands many notations. An export parses only the standard one: plain decimals, ISO
8601 dates, and times such as 13:45. Any other text is missing if it is a word, but an error if it
has a digit, because `predict` might read it and calling it missing would be a guess.

Other engines cannot run our label matching either, so this module lists for them the spellings that
match each label and those that mean "missing".
"""

from enum import StrEnum
from typing import NamedTuple

from treexml.data.attribute import MISSING, Attribute
from treexml.data.labels import (
    BOOLEAN_NUMBERS,
    MISSING_LABEL_TEXTS,
    LabelMatcher,
    MissingMarks,
    TextMatcher,
    boolean_synonyms,
    loose_key,
)
from treexml.data.notation import SCALAR_READERS, Measure, format_date, format_number, format_time


class InputKind(StrEnum):
    """How the XSLT, PMML and source code exports parse a column."""

    LABEL = "label"  # Any other text is an unseen label, even if it has a digit.
    # Every label that has a digit is a number, date or time, so the text 2,5 may mean one of them.
    NUMERIC_LABEL = "figure-label"
    NUMBER = "number"
    DECIMAL_COMMA = "decimal-comma"  # A number. The text 1.200 is refused: it may mean 1200.
    DURATION = "duration"  # Seconds, or a time such as 13:45 or 13:45:30.
    CLOCK = "clock"  # As DURATION. The text 1345 is refused: it may mean 13:45.
    DATE = "date"  # ISO 8601.


def input_kind(attribute: Attribute) -> InputKind:
    if attribute.is_coded:
        with_digits = [label for label in attribute.values if any(map(str.isdecimal, label))]
        return (
            InputKind.NUMERIC_LABEL
            if with_digits and all(map(_is_number_or_time, with_digits))
            else InputKind.LABEL
        )
    if attribute.kind == "date":
        return InputKind.DATE
    if attribute.notation == "decimal-comma":
        return InputKind.DECIMAL_COMMA
    if attribute.notation == "clock":
        return InputKind.CLOCK
    return InputKind.DURATION if attribute.unit == "seconds" else InputKind.NUMBER


def _is_number_or_time(label: str) -> bool:
    return any(read(label.strip()) for read in SCALAR_READERS.values())


def named_numbers(attribute: Attribute) -> dict[str, float]:
    """Map the lower-case words that stand for a number (true, false, bin labels) to it."""
    booleans = BOOLEAN_NUMBERS if attribute.measure == "number" else {}
    return booleans | {label.strip().lower(): number for label, number in attribute.bins}


class LooseSpellings(NamedTuple):
    """The texts and numbers that match a label loosely, each with that label's code."""

    words: dict[str, int]  # These are trimmed. The engine must ignore their case.
    numbers: dict[float, int]  # Labels that are numbers: 1.0 matches the label 1 too.


def loose_spellings(attribute: Attribute) -> LooseSpellings:
    """List what matches each label when no label matches exactly.

    That is the label itself in any case, the synonyms of a boolean, and the standard notation of a
    label that is a number, date or time.
    """
    values, matcher = attribute.values, LabelMatcher(attribute)
    distinct = [values[code] for code in TextMatcher(values).loose.values() if code is not None]
    standard = [text for value in values for text in _standard_notations(value)]
    found = LooseSpellings({}, {})
    for text in [*distinct, *boolean_synonyms(values), *standard]:
        key = loose_key(text)
        # The added space rules out an exact match, so this asks what a loose match finds.
        code = matcher.find(f"{text if isinstance(key, str) else format_number(key)} ")
        if code is None or code == MISSING:
            continue
        if isinstance(key, str):
            found.words[text.strip()] = code
        else:
            found.numbers[key] = code
    return found


def _standard_notations(value: str) -> list[str]:
    """Return the ways a database or program would write a label's number, date or time."""
    text = value.strip()
    found = [format_number(number) for number in SCALAR_READERS["number"](text).values()]
    for milliseconds in SCALAR_READERS["date"](text).values():
        moment = format_date(milliseconds).removesuffix("Z")
        found += [moment.removesuffix("T00:00:00"), moment, moment.replace("T", " ")]
    for seconds in SCALAR_READERS["time"](text).values():
        found += [format_time(seconds), f"{format_time(seconds)}:00"]
    return found


def label_measures(attribute: Attribute) -> set[Measure]:
    """Return which of number, date and time occur among the labels.

    Such a label also matches the same value written in another notation.
    """
    return {
        m for m, read in SCALAR_READERS.items() if any(read(v.strip()) for v in attribute.values)
    }


def missing_texts(attribute: Attribute) -> list[str]:
    """Return the user's missing-value marks, trimmed and in lower case."""
    return sorted({mark.lower() for mark in MissingMarks(attribute.missing_marks).texts})


def missing_numbers(attribute: Attribute) -> list[float]:
    """Return the numeric missing-value marks, such as -999, which match in any spelling."""
    return MissingMarks(attribute.missing_marks).numbers


def missing_labels(attribute: Attribute) -> list[str]:
    """Return the trimmed texts that mean "missing" although they match a label loosely.

    An example is ``NA`` beside the label ``Na``. Engines must compare these case-sensitively.
    """
    matcher, loose = LabelMatcher(attribute), set(map(loose_key, loose_spellings(attribute).words))
    marks = sorted(MISSING_LABEL_TEXTS | MissingMarks(attribute.missing_marks).texts)
    return [mark for mark in marks if loose_key(mark) in loose and matcher.find(mark) == MISSING]


def missing_words(attribute: Attribute) -> list[str]:
    """Return the `missing_texts` that match in any case, so not the `missing_labels`."""
    exact = {text.lower() for text in missing_labels(attribute)}
    return [text for text in missing_texts(attribute) if text not in exact]
