"""Reading a whole source into one `Dataset`.

The batches are joined, the user's options are applied, and every column that has no declared kind
gets one from `column_reader`.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from treexml import limits
from treexml.data.attribute import MISSING, Attribute, Kind
from treexml.data.dataset import Column, Dataset, concatenate, missing_column, recode, to_dense
from treexml.data.labels import MissingMarks, first_duplicate
from treexml.data.roles import (
    ColumnSelection,
    Task,
    Training,
    assign_roles,
    check_weights,
    identifier_reason,
    leave_out,
    scale_weights,
)
from treexml.errors import quoted, warn
from treexml.formats.batches import (
    FaultList,
    RawBatch,
    ReadOptions,
    ReadRequest,
    VerbatimDataset,
    join_pieces,
)
from treexml.formats.cells import UnreadableColumn
from treexml.formats.parsing import load_cells
from treexml.formats.registry import RecordSource, read_batches


class ColumnUse(NamedTuple):
    """Which columns a job needs, by index. This is decided from their names alone."""

    unused: Collection[int] = ()  # Their cells are not parsed, so they cannot cause an error.
    as_text: Collection[int] = ()  # Their cells are only compared with one another.
    target: int | None = None


_FindUse = Callable[[Dataset], ColumnUse]


def read_training(
    source: RecordSource, options: ReadOptions, selection: ColumnSelection, task: Task | None
) -> Training:
    """Read the rows and assign the columns' roles.

    A source without rows is accepted, and the warnings about roles are left for the caller to give.
    """
    selection = selection._replace(weight=options.weight)

    def find_use(header: Dataset) -> ColumnUse:
        target, unused = selection.resolve(header)
        if selection.by_time is not None:
            unused.discard(header.index(selection.by_time))
        groups = unused.intersection(selection.possible_groups(header) if unused else ())
        return ColumnUse(unused - groups, groups, target)

    return assign_roles(read_dataset(source, options, find_use), selection, task)


def read_dataset(
    source: RecordSource, options: ReadOptions, find_use: _FindUse, verbatim: bool = False
) -> Dataset:
    """Read all the rows. An unused column, and the weight column, keep only their names.

    With `verbatim`, the result is a `VerbatimDataset`.
    """
    with FaultList() as faults:
        request = ReadRequest(options, faults, verbatim=verbatim)
        batches: list[Any] = list(read_batches(source, request, "Reading"))
        if isinstance(batches[0], RawBatch):
            data = _infer_dataset(batches, request, find_use)
        else:
            data = _apply_options(concatenate(batches), options)
    if verbatim:
        values = {field.name: getattr(data, field.name) for field in fields(Dataset)}
        data = VerbatimDataset(**values, texts=_number_texts(batches, data))
    if options.weight is None:
        return data
    index = data.index(options.weight)
    name = data.attributes[index].name
    if data.attributes[index].kind == "date":
        raise data.error(
            f"{quoted(name)} holds dates; take weights from a column of numbers", index
        )
    weights = scale_weights(check_weights(data.array(index), name, data.source, data.lines))
    return replace(
        data.with_columns({index: leave_out(data, index)}), weights=data.weights * weights
    )


def _apply_options(data: Dataset, options: ReadOptions) -> Dataset:
    """Apply the user's missing marks and kinds to data that declares its attributes."""
    if marks := options.missing_marks:
        indexes = range(len(data.attributes))
        data = data.with_columns({index: _remove_marks(data, index, marks) for index in indexes})
    kinds = options.kinds(data).items()
    return data.with_columns({index: _convert_kind(data, index, kind) for index, kind in kinds})


def _remove_marks(data: Dataset, index: int, texts: Sequence[str]) -> tuple[Attribute, Column]:
    """Return a column in which the values that `texts` name are missing."""
    attribute, column, marks = data.attributes[index], data.columns[index], MissingMarks(texts)
    marked = replace(attribute, missing_marks=tuple(sorted({*attribute.missing_marks, *texts})))
    if not attribute.is_coded and marks.stored_values(attribute.measure):
        return marked, marks.mask(to_dense(column), attribute.measure)
    kept = {value: None for value in attribute.values if value.strip() not in marks}
    if len(kept) == len(attribute.values):
        return marked, column
    marked = replace(marked, values=tuple(kept))
    codes = {value: code for code, value in enumerate(kept)}
    return marked, recode(
        marked, (codes.get(v, MISSING) for v in attribute.values), to_dense(column)
    )


def _convert_kind(data: Dataset, index: int, kind: Kind) -> tuple[Attribute, Column]:
    attribute, column = data.attributes[index], data.columns[index]
    if kind == "nominal":
        attribute, column = data.as_nominal(index)
    elif attribute.is_coded:
        attribute, column = data.as_numeric(index)
    return replace(attribute, exclusion_reason=""), column


def _infer_dataset(
    batches: Sequence[RawBatch], request: ReadRequest, find_use: _FindUse
) -> Dataset:
    """Join raw batches, and infer the kind of every column that is used."""
    # ARFF files do not need these modules.
    from treexml.formats.ambiguity import NotationContext
    from treexml.formats.column_reader import ColumnReader

    options, first = request.options, batches[0]
    declared, marks = first.declared, options.missing_marks
    positions, header = _blank_dataset(batches, marks)
    chosen = options.kinds(header)
    use = find_use(header)
    skipped = set(use.unused) - chosen.keys()
    context = NotationContext(options.notation, first.delimiter, first.sample)
    reader = ColumnReader(header.source, header.lines, MissingMarks(marks), context, request.faults)
    changes: dict[int, tuple[Attribute, Column]] = {}
    for index, position in enumerate(positions):
        if index in skipped:
            continue
        untyped = header.attributes[index]
        kind = chosen.get(index) or (
            "string" if index in use.as_text else declared.kinds.get(position)
        )
        column = join_pieces([batch.columns[position] for batch in batches])
        can_skip = use.target not in (None, index)
        try:
            attribute, array = reader.read(column, untyped, kind, index in chosen, can_skip)
        except UnreadableColumn as contents:
            warn(f"left out {quoted(untyped.name)} (it holds {contents}); to keep it, convert them")
            continue
        reason = "" if index in chosen else declared.exclusion_reasons.get(position, "")
        if len(positions) == 1:
            reason = "the only column"
        elif not reason and kind is None and attribute.kind == "numeric":
            reason = identifier_reason(untyped.name, array)
        changes[index] = replace(attribute, exclusion_reason=reason) if reason else attribute, array
    reader.finish(attribute for attribute, _ in changes.values())
    return header.with_columns(changes)


def _blank_dataset(
    batches: Sequence[RawBatch], marks: tuple[str, ...]
) -> tuple[list[int], Dataset]:
    """Return the positions of the columns that have a name or a value, and a data set of them.

    The data set has the names and lines, but its cells are all missing.
    """
    first = batches[0]
    limits.ATTRIBUTES.check(len(first.names), first.source, first.header_line)
    names = first.column_names()
    if (repeated := first_duplicate(names)) is not None:
        raise first.duplicate_name_error(repeated)
    positions = [p for p, name in enumerate(first.names) if name or not _is_empty(batches, p)]
    lines = np.concatenate([batch.lines for batch in batches])
    attributes = tuple(
        Attribute(names[p], "string", missing_marks=marks, line=first.header_line)
        for p in positions
    )
    columns = (missing_column(attributes[0], len(lines)),) * len(attributes) if attributes else ()
    target = None if first.declared.target is None else names[first.declared.target]
    ones = np.ones(len(lines))
    return positions, Dataset(
        attributes, columns, ones, lines, first.source, declared_target=target, is_inferred=True
    )


def _is_empty(batches: Sequence[RawBatch], position: int) -> bool:
    if batches[0].named_by != "row":
        return False
    return not any(any(load_cells(batch.columns[position]).texts) for batch in batches)


def _number_texts(batches: Sequence[Any], data: Dataset) -> dict[str, Any]:
    """Return each column of numbers as it was read, by name, if the batches have kept it."""
    first, names = batches[0], [a.name for a in data.attributes if a.kind == "numeric"]
    if isinstance(first, RawBatch):
        places = {name: position for position, name in enumerate(first.column_names())}
        return {
            name: join_pieces([batch.columns[places[name]] for batch in batches]) for name in names
        }
    kept = first.texts.keys() & names if isinstance(first, VerbatimDataset) else ()
    return {name: join_pieces([_as_piece(batch.texts[name]) for batch in batches]) for name in kept}


def _as_piece(column: Any) -> Any:
    """Return an Arrow array as it is, and a string attribute with its codes as a list."""
    if not isinstance(column, tuple):
        return column
    attribute, codes = column
    return np.array([*attribute.values, None], object)[to_dense(codes)].tolist()
