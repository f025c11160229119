"""The attributes of a printed tree: from its text alone, or with the training rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from treexml.data.attribute import MISSING, Attribute
from treexml.data.dataset import Array, Column, Dataset, recode
from treexml.data.labels import Matcher
from treexml.errors import DataError, TreeXMLError, listing, option, quoted
from treexml.importers.common import other_label, unused_name
from treexml.importers.weka.branches import Branch, is_number
from treexml.importers.weka.report import Report

NO_ANSWER = "null"  # What Id3 prints for a leaf that no row reached.


class Domains(NamedTuple):
    attributes: tuple[Attribute, ...]
    target: int
    data: Dataset | None = None  # With these attributes.


class _Use(NamedTuple):
    """How the tree tests one attribute."""

    is_nominal: bool
    values: dict[str, None]  # In order of appearance.
    signs: set[str]


def from_text(branches: Sequence[Branch], report: Report, target: str | None) -> Domains:
    uses = _uses(branches, report)
    untested = [name for name in report.attributes if name not in uses]
    target = unused_name(target or (untested[-1] if untested else "class"), uses)
    # The type of an attribute that is not tested does not show, and does not matter.
    attributes = {name: Attribute(name, "string") for name in report.attributes}
    for name, use in uses.items():
        others = [other_label(use.values)] if "!=" in use.signs else []
        nominal = Attribute(name, "nominal", (*use.values, *others))
        attributes[name] = nominal if use.is_nominal else Attribute(name, "numeric")

    labels = _labels(branches, report, report.classes)
    if not report.classes and _may_be_numbers(labels, branches, report) and _has_fraction(labels):
        attributes[target] = Attribute(target, "numeric")
    else:
        classes = list(dict.fromkeys([*report.classes, *labels]))
        if len(classes) == 1 and any(branch.leaf and branch.leaf.errors for branch in branches):
            classes.append(other_label(classes))
        attributes[target] = Attribute(target, "nominal", tuple(classes))
    return Domains(tuple(attributes.values()), list(attributes).index(target))


def from_data(
    branches: Sequence[Branch], report: Report, target: str | None, data: Dataset
) -> Domains:
    changes: dict[int, tuple[Attribute, Column]] = {}
    uses = {data.index(name): use for name, use in _uses(branches, report).items()}
    for index, use in uses.items():
        if use.is_nominal:
            changes[index] = _nominal(data, index, use.values, keep_others="!=" in use.signs)
        elif data.attributes[index].is_coded:
            name = data.attributes[index].name
            raise data.error(
                f"the tree compares {quoted(name)} with a number, but it holds labels; correct"
                f" them, or read it with {option('numeric')}",
                index,
            )
    labels = _labels(branches, report, ())
    may_be_numbers = _may_be_numbers(labels, branches, report)
    candidates = [i for i in reversed(range(len(data.attributes))) if i not in uses]
    if (given := target or data.declared_target) is not None:
        candidates = [index for index in candidates if index == data.index(given)]
    for index in candidates:
        if may_be_numbers and data.attributes[index].kind == "numeric":
            break
        classes = Matcher(data.as_nominal(index)[0].values)
        if all(classes.find(label) is not None for label in labels):
            changes[index] = data.as_nominal(index)
            break
    else:
        column = "no untested column holds" if given is None else f"{quoted(given)} does not hold"
        message = f"{column} all of the tree's answers ({listing(labels)}); give its training rows"
        raise DataError(message, data.source, data.header_line)
    data = data.with_columns(changes)
    return Domains(data.attributes, index, data)


def _uses(branches: Sequence[Branch], report: Report) -> dict[str, _Use]:
    uses: dict[str, _Use] = {}
    for branch in branches[1:]:
        test = branch.test
        use = uses.setdefault(test.name, _Use(test.is_nominal, {}, set()))
        if use.is_nominal != test.is_nominal:
            message = f"{quoted(test.name)} is tested both as a number and as a label; correct one"
            raise TreeXMLError(message, report.file, branch.line)
        use.values[test.value] = None
        use.signs.add(test.sign)
    return uses


def _labels(branches: Sequence[Branch], report: Report, classes: Sequence[str]) -> list[str]:
    leaves = (branch.leaf for branch in branches if branch.leaf)
    return list(
        dict.fromkeys(
            leaf.label
            for leaf in leaves
            if leaf.label != NO_ANSWER or leaf.weight is not None or NO_ANSWER in classes
        )
    )


def _may_be_numbers(labels: Sequence[str], branches: Sequence[Branch], report: Report) -> bool:
    """Only REPTree predicts numbers, and it puts a space before the colon."""
    may_regress = report.learner == "REPTree" if report.learner else " : " in branches[-1].text
    return may_regress and all(map(is_number, labels))


def _has_fraction(numbers: Iterable[str]) -> bool:
    return any(float(number) % 1 for number in numbers)


def _nominal(
    data: Dataset, index: int, printed: Iterable[str], keep_others: bool
) -> tuple[Attribute, Array]:
    """A column with the tree's values, and with its own others only if a branch takes them."""
    column, codes = data.as_nominal(index)
    matcher = Matcher(column.values)
    found = {value: matcher.find(value) for value in printed}
    kept = set(range(len(column.values)) if keep_others else found.values())
    values = [value for code, value in enumerate(column.values) if code in kept]
    values += [value for value, code in found.items() if code is None]
    if len(values) == 1 and keep_others:
        values.append(other_label(values))
    attribute = replace(column, values=tuple(values))
    new_codes = {value: code for code, value in enumerate(values)}
    return attribute, recode(attribute, (new_codes.get(v, MISSING) for v in column.values), codes)
