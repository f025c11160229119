"""The input rules of the executable exports: how a cell's text becomes a label or a number.

An export gives the answer of `predict`, or stops. `predict` understands many notations, but an
export parses only the standard one: plain decimals, perhaps with the column's unit, ISO 8601 dates,
times such as 13:45 and durations such as 2h 50m. It stops at any other text that `predict` might
read, because calling that missing or unseen would be a guess.

Other engines cannot run our label matching, so an `Input` asks it for the spellings that match each
label, and for those that mean "missing". Each export writes these in its own language.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache, cached_property
from itertools import chain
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
from treexml.data.notation import (
    MISSING_SCALAR_TEXTS,
    PERCENT,
    SCALAR_READERS,
    SECONDS_PER_DAY,
    format_date,
    format_number,
    format_time,
    read_amount,
)
from treexml.tree import Tree

# A duration in lower case, and the seconds that each of its letters stands for.
DURATION = "^([0-9]{1,9}d ?)?([0-9]{1,9}h ?)?([0-9]{1,9}(m| ?min) ?)?([0-9]{1,9}s)?$"
DURATION_LETTERS = {"d": SECONDS_PER_DAY, "h": 3600, "m": 60, "s": 1}

# A rewrite that takes the commas out of 1,234,567.5, if they stand between groups of three digits.
_UNGROUP = (
    r"^([+-]?[1-9]\d{0,2}),(\d{3})(?:,(\d{3}))?(?:,(\d{3}))?(?:,(\d{3}))?([.eE].*)?$",
    "$1$2$3$4$5$6",
)

# The letters of most languages. The other blocks are full of characters that `predict` rewrites,
# so a pattern is much shorter if it leaves them out whole.
_EVERYDAY = (
    range(0x20, 0x7F),  # ASCII
    range(0xC0, 0x250),  # Accented Latin letters
    range(0x386, 0x1680),  # Greek, Cyrillic, and the scripts from Armenia to Thailand and Ethiopia
    range(0x1E00, 0x1F00),  # Vietnamese
    range(0x2012, 0x2024),  # Dashes and quotation marks
    range(0x3041, 0x3100),  # Japanese kana
)
_IDEOGRAPHS_AND_HANGUL = range(0x3400, 0xD7A4)  # `predict` rewrites none of these.
_DOT_ABOVE = "\u0307"  # `predict` ignores it on an i, where lower-casing Turkish leaves one.


class InputKind(StrEnum):
    """How a column is parsed. The kinds of label differ in which unmatched texts stop an export."""

    LABEL = "label"  # No label is a number, date or time, so even a text with a digit is unseen.
    # Some labels are plain numbers. The text 2,5 may mean one of them, but 7 and A4 are unseen.
    NUMERIC_LABEL = "numeric-label"
    # Some are dates, times or numbers such as 1,5. Any text with a digit may mean one of them.
    FORMATTED_LABEL = "formatted-label"
    NUMBER = "number"
    DECIMAL_COMMA = "decimal-comma"  # A number. The text 1.200 is refused: it may mean 1200.
    DURATION = "duration"  # Seconds, or a text such as 13:45, 13:45:30 or 2h 50m.
    CLOCK = "clock"  # A time such as 13:45. The text 1345 is refused: it may mean that.
    DATE = "date"  # ISO 8601.


class Unit(NamedTuple):
    """A column's unit. An export turns it into an exponent: 45 km into 45e0, and 9% into 9e-2.

    A percentage is then rounded only once, and a cell such as "1e3 km" stays unreadable.
    """

    text: str
    exponent: str
    may_lead: bool  # Whether it may also stand before the number, as a currency does.


class Input:
    """The rules for one tested column.

    A cell is looked up as a label, then in `missing_texts`, and then, in any case, in
    `missing_words`, `words` and `numbers`.
    """

    def __init__(self, attribute: Attribute, is_asked_if_known: bool) -> None:
        self.attribute, self.is_asked_if_known = attribute, is_asked_if_known
        # Only a known split tells an unseen label from a missing one.
        self.keeps_unseen = is_asked_if_known and attribute.is_coded
        self._matcher = LabelMatcher(attribute)
        self._marks = MissingMarks(attribute.missing_marks)

    @cached_property
    def kind(self) -> InputKind:
        attribute = self.attribute
        if attribute.is_coded:
            scalars = [label for label in attribute.values if _standard_notations(label)]
            if not scalars:
                return InputKind.LABEL
            are_plain = all(isinstance(loose_key(label), float) for label in scalars)
            return InputKind.NUMERIC_LABEL if are_plain else InputKind.FORMATTED_LABEL
        if attribute.kind == "date":
            return InputKind.DATE
        if attribute.measure == "time":
            return InputKind.CLOCK if attribute.notation == "clock" else InputKind.DURATION
        is_comma = attribute.notation == "decimal-comma"
        return InputKind.DECIMAL_COMMA if is_comma else InputKind.NUMBER

    # Numbers.

    @cached_property
    def unit(self) -> Unit | None:
        text = self.attribute.unit
        if not text or self.attribute.measure != "number" or not read_amount(f"1 {text}", text):
            return None
        return Unit(text, "e-2" if text == PERCENT else "e0", bool(read_amount(f"{text}1", text)))

    @property
    def has_grouping(self) -> bool:
        """Whether the training file showed that commas separate thousands, as in 1,200."""
        return self.kind is InputKind.NUMBER and self.attribute.notation == "decimal-point"

    @property
    def rewrites(self) -> list[tuple[str, str]]:
        """The patterns and replacements that remove `unit` and grouping from a trimmed cell.

        They are for the exports that have regular expressions.
        """
        found = []
        if self.unit:
            unit = re.sub(r"[!-/:-@\[-`{-~]", lambda sign: rf"\x{ord(sign[0]):x}", self.unit.text)
            found.append((rf"^(.*\d) ?{unit}$", f"$1{self.unit.exponent}"))
            if self.unit.may_lead:
                found.append((rf"^(-?){unit} ?(.*\d)$", f"$1$2{self.unit.exponent}"))
        return [*found, _UNGROUP] if self.has_grouping else found

    # Labels.

    @cached_property
    def unseen_label(self) -> str:
        """A label that the column lacks. With `keeps_unseen`, it stands for all unseen ones."""
        label = "(unseen)"
        while label in self.attribute.values:
            label = f"({label})"
        return label

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The labels that a parsed cell can have, by code. The last may be `unseen_label`."""
        return self.attribute.values + ((self.unseen_label,) if self.keeps_unseen else ())

    @cached_property
    def aliases(self) -> dict[str, int]:
        """The other texts that match a label exactly: format 1 kept the quotes around some."""
        values = self.attribute.values
        return {text: code for text, code in self._matcher.exact.items() if text != values[code]}

    @cached_property
    def words(self) -> dict[str, int]:
        """The trimmed, lower-case texts that match a label, each with that label's code.

        They are the label itself in its usual Unicode forms, the synonyms of a boolean, and the
        standard notation of a label that is a number, date or time.
        """
        found: dict[str, int] = {}
        for text, key, code in self._loose_matches:
            if key in self.numbers:
                continue
            forms = [text]
            if not text.isascii():
                forms += [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
                forms.append(str(key))
            found |= {form.strip().lower(): code for form in forms}
        return found

    @cached_property
    def numbers(self) -> dict[float, int]:
        """The numbers that match a label in any plain spelling, as 1.0 does 1, with its code."""
        texts = [*self.attribute.values, *self.aliases, *boolean_synonyms(self.attribute.values)]
        keys = set(map(loose_key, texts))
        matches = ((key, code) for _, key, code in self._loose_matches if key in keys)
        return {key: code for key, code in matches if isinstance(key, float)}

    @cached_property
    def _loose_matches(self) -> list[tuple[str, str | float, int]]:
        """Each text that matches a label loosely, with its `loose_key` and the label's code."""
        values = self.attribute.values
        distinct = [values[code] for code in TextMatcher(values).loose.values() if code is not None]
        standard = [text for value in values for text in _standard_notations(value)]
        found = []
        for text in [*distinct, *self.aliases, *boolean_synonyms(values), *standard]:
            key = loose_key(text)
            code = self.find_loosely(text if isinstance(key, str) else format_number(key))
            if code is not None and code != MISSING:
                found.append((text, key, code))
        return found

    def find_loosely(self, text: str) -> int | None:
        """Return what `predict` makes of a text if no label matches it exactly."""
        return self._matcher.find(f"{text} ")  # The space rules out an exact match.

    # Missing values.

    @cached_property
    def missing_texts(self) -> list[str]:
        """The trimmed texts that mean "missing" in a column of labels, but only in this case.

        Unless it `keeps_unseen`, only those that look like a label matter, as NA does beside Na.
        """
        if not self.attribute.is_coded:
            return []
        marks = sorted(MISSING_LABEL_TEXTS | self._marks.texts)
        return [
            mark
            for mark in marks
            if self._matcher.find(mark) == MISSING
            and (self.keeps_unseen or mark.lower() in self.words)
        ]

    @cached_property
    def missing_words(self) -> list[str]:
        """The trimmed, lower-case texts that mean "missing" in any case."""
        if self.keeps_unseen:  # Among numbers, nan and null do.
            words = sorted(MISSING_SCALAR_TEXTS - self.words.keys())
            return words if self.find_loosely("nan") == MISSING else []
        return sorted(self._marks.words - self.words.keys())

    @cached_property
    def missing_values(self) -> list[float]:
        """The numbers or dates that mean "missing" in any spelling, such as -999.

        In a column of times they apply to a plain number only, so that 0 does not hide 00:00.
        """
        if self.kind is InputKind.DATE:
            return self._marks.stored_values("date")
        return [number for number in self._marks.numbers if number not in self.numbers]

    # Unicode, for the engines that cannot normalise it.

    def doubtful_characters(self, codes: Iterable[range]) -> set[str]:
        """Return the characters in `codes` that may hide a label or bin in an unmatched text.

        `predict` trims or rewrites each of them, into something that occurs in a label or in a
        spelling of its number. Examples are a no-break space, a full-width letter or digit, and an
        accent that follows its letter.
        """
        words = [*self.words, *(label.lower() for label, _ in self.attribute.bins)]
        text = unicodedata.normalize("NFC", "\n".join(words))
        folded = _fold(text)
        letters, in_numbers = set(folded), set("+-.0123456789e" if self.numbers else "")
        found = {
            character
            for block in codes
            for character, rewritten in _rewritten_characters(block).items()
            if in_numbers.issuperset(rewritten)
            or (letters.issuperset(rewritten) and rewritten in folded)
        }
        accents = (unicodedata.normalize("NFD", character)[1:] for character in set(text))
        return found.union(*accents, _DOT_ABOVE)

    def plain_ranges(self) -> list[range]:
        """Return ranges of code points without `doubtful_characters`, for a pattern's set."""
        doubtful = sorted(map(ord, self.doubtful_characters(_EVERYDAY)))
        found: list[range] = []
        for block in _EVERYDAY:
            holes = [code for code in doubtful if code in block]
            starts = [block.start, *(hole + 1 for hole in holes)]
            found += filter(None, map(range, starts, [*holes, block.stop]))
        return [*found, _IDEOGRAPHS_AND_HANGUL]


def find_inputs(tree: Tree) -> dict[int, Input]:
    """Return the rules for each tested attribute, by its index."""
    return {i: Input(tree.attributes[i], i in tree.tested_for_presence) for i in tree.tested}


def named_numbers(attribute: Attribute) -> dict[str, float]:
    """Map the lower-case words that stand for a number (true, false, bin labels) to it."""
    booleans = BOOLEAN_NUMBERS if attribute.measure == "number" else {}
    return booleans | {label.strip().lower(): number for label, number in attribute.bins}


def cased_letters(text: str) -> str:
    """Return the lower-case letters of a text that have a capital of their own, in order."""
    return "".join(sorted(c for c in set(text) if c != c.upper() and c.upper().lower() == c))


def _standard_notations(value: str) -> list[str]:
    """Return the ways a database or program would write a label's number, date or time."""
    if not any(map(str.isdecimal, value)):
        return []
    text = value.strip()
    found = [format_number(number) for number in SCALAR_READERS["number"](text).values()]
    for milliseconds in SCALAR_READERS["date"](text).values():
        moment = format_date(milliseconds).removesuffix("Z")
        found += [moment.removesuffix("T00:00:00"), moment, moment.replace("T", " ")]
    for seconds in SCALAR_READERS["time"](text).values():
        found += [format_time(seconds), f"{format_time(seconds)}:00"]
    return found


def _fold(text: str) -> str:
    """Normalise a text as `loose_key` does, with each accent apart from its letter."""
    return unicodedata.normalize("NFD", str(loose_key(f"|{text}|")))[1:-1]


@cache
def _rewritten_characters(block: range) -> dict[str, str]:
    """Map each character with which `predict` does more than an engine to what it becomes.

    An engine only lower-cases, and trims the four spaces of XML. Other spaces become "".
    """
    characters = list(map(chr, block))
    spaces = set(filter(str.isspace, characters)).difference(" \t\r\n")
    return {c: _fold(c).strip() for c in _changed_by_folding(characters)} | dict.fromkeys(
        spaces, ""
    )


def _changed_by_folding(characters: list[str]) -> Iterator[str]:
    yield from filter(unicodedata.combining, characters)  # Their order may change.
    for character in filter(unicodedata.decomposition, characters):
        if not unicodedata.is_normalized("NFKC", character):
            yield character
    for character in chain(filter(str.islower, characters), filter(str.isupper, characters)):
        if character.casefold() != character.lower() or len(character.lower()) > 1:
            yield character
