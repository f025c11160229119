"""How far another engine can follow the matching of cells, where no value is exact."""

from typing import NamedTuple

from treexml.data.attribute import MISSING, Attribute
from treexml.data.labels import NO_LABEL, LabelMatcher, Marks, Matcher, boolean_synonyms, loose_key
from treexml.data.notation import READERS, Measure, format_date, format_number, format_time


class Spellings(NamedTuple):
    """The code of each value that a loose match can find."""

    words: dict[str, int]  # Without outer spaces. The engine is to ignore case.
    numbers: dict[float, int]  # Values such as 1, which 1.0 matches too.


def loose_spellings(attribute: Attribute) -> Spellings:
    """Of each value, of the boolean that it stands for, and of its figure in plain notation."""
    values, matcher = attribute.values, LabelMatcher(attribute)
    distinct = [values[code] for code in Matcher(values).loose.values() if code is not None]
    plain = [text for value in values for text in _plain_figures(value)]
    found = Spellings({}, {})
    for text in [*distinct, *boolean_synonyms(values), *plain]:
        key = loose_key(text)
        # With a space, no text is exact, so this asks what a loose match finds.
        code = matcher.find(f"{text if isinstance(key, str) else format_number(key)} ")
        if code is None or code == MISSING:
            continue
        if isinstance(key, str):
            found.words[text.strip()] = code
        else:
            found.numbers[key] = code
    return found


def missing_labels(attribute: Attribute) -> list[str]:
    """The trimmed cells that are missing though a loose match would find a value for them.

    ``NA`` is one, beside the value ``Na``. Their case matters.
    """
    matcher, loose = LabelMatcher(attribute), set(map(loose_key, loose_spellings(attribute).words))
    marks = sorted(NO_LABEL | Marks(attribute.missing_marks).texts)
    return [mark for mark in marks if loose_key(mark) in loose and matcher.find(mark) == MISSING]


def label_measures(attribute: Attribute) -> set[Measure]:
    """The kinds of figure among the values. In another notation, such a figure matches too."""
    return {m for m, read in READERS.items() if any(read(v.strip()) for v in attribute.values)}


def missing_texts(attribute: Attribute) -> list[str]:
    """The user's marks for a missing value, in lower case and without outer spaces."""
    return sorted({mark.lower() for mark in Marks(attribute.missing_marks).texts})


def missing_numbers(attribute: Attribute) -> list[float]:
    """The marks such as -999, which any spelling of that number matches."""
    return Marks(attribute.missing_marks).numbers


def _plain_figures(value: str) -> list[str]:
    """How a database or a program would write the number, date or time that a value may be."""
    text = value.strip()
    found = [format_number(number) for number in READERS["number"](text).values()]
    for milliseconds in READERS["date"](text).values():
        moment = format_date(milliseconds).removesuffix("Z")
        found += [moment.removesuffix("T00:00:00"), moment, moment.replace("T", " ")]
    for seconds in READERS["time"](text).values():
        found += [format_time(seconds), f"{format_time(seconds)}:00"]
    return found
