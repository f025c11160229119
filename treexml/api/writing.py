"""Writing data and predictions as tables."""

from collections.abc import Iterable, Iterator
from typing import Unpack

from treexml.api.reading import read_columns
from treexml.data.dataset import Dataset
from treexml.errors import OptionError, option
from treexml.formats import registry
from treexml.formats.batches import ReadKeywords, ReadOptions
from treexml.formats.registry import DataSource
from treexml.formats.writing import Destination, choose_format, dataset_table, write_table
from treexml.formats.writing.columns import Keep, OutputBatch
from treexml.predict.output import Extras, predictions_table
from treexml.predict.predictions import Predictions
from treexml.runtime.files import guarding_inputs, note_input

TABLE_FORMATS = tuple(known.name for known in registry.FORMATS if known.writer)


def write(
    data: Dataset | Predictions | Iterable[Dataset | Predictions],
    destination: Destination,
    *,
    format: str | None = None,
    keep: Keep = "all",
    proba: bool = False,
    explain: bool = False,
    reason: bool = False,
) -> None:
    """Write data or predictions as a table.

    Args:
        data: A `Dataset`, `Predictions`, or several of either with the same columns, such as
            `Model.predict_batches` yields. Those are written one by one, so memory stays flat.
        destination: A file that is open for writing bytes, or a path. A file at that path is
            replaced only if all goes well. A name that ends in ``.gz`` is compressed.
        format: One of `TABLE_FORMATS`. By default it follows the path's extension. An open file,
            or a name without an extension, gets CSV.
        keep: The input columns to write: ``"all"``, ``"none"``, a list of names, or names with
            commas between them.
        proba: Add ``p_<class>``, the probability of each class.
        explain: Add ``path``, the XPath of the record's leaves.
        reason: Add ``leaf`` and ``reason``: the leaf's number, and the tests that led there.

    Raises:
        OptionError: If the name stands for no format that is written, or for another one.
        DataError: If the format cannot hold the table, as a sheet cannot hold 2,000,000 rows.
        TreeXMLError: If the destination is the file that the rows come from.

    Example::

        treexml.write(model.predict_batches("new.csv"), "scored.xlsx", proba=True)
    """
    table_format = choose_format(destination, format)
    batches = _output_batches(data, keep, Extras(proba, explain, reason), table_format)
    with guarding_inputs():
        write_table(batches, destination, table_format)


def convert(
    source: DataSource,
    destination: Destination,
    *,
    format: str | None = None,
    **reading: Unpack[ReadKeywords],
) -> None:
    """Write a table in another format, with each column as `read` understands it.

    Args:
        source: Anything that `read` takes.
        destination: A path or an open file, as for `write`.
        format: One of `TABLE_FORMATS`, if the destination's name does not say.
        **reading: The options of `read`, such as ``sheet`` and ``nominal``.

    Example::

        treexml.convert("loans.xlsx", "loans.arff", sheet="2024")
    """
    choose_format(destination, format)  # Refuse a wrong name before the work of reading.
    with guarding_inputs():
        data = read_columns(source, ReadOptions(**reading), verbatim=True)
        write(data, destination, format=format)


def _output_batches(
    data: object, keep: Keep, extras: Extras, table_format: registry.TableFormat
) -> Iterator[OutputBatch]:
    """Yield a batch to write for each `Dataset` or `Predictions` in `data`."""
    for batch in [data] if isinstance(data, Dataset) or not isinstance(data, Iterable) else data:
        if isinstance(batch, Dataset):
            if asked := [name for name, is_wanted in extras._asdict().items() if is_wanted]:
                raise OptionError(f"{option(asked[0], True)} is for predictions, not for data")
            note_input(batch.source)
            yield dataset_table(batch, keep, table_format)
        elif isinstance(batch, Predictions):
            note_input(batch.records.data.source)
            yield predictions_table(batch, keep, extras, table_format)
        else:
            raise OptionError(
                f"write takes a Dataset or Predictions, not a {type(data).__name__}; for a file, a"
                " frame or dicts, use convert"
            )
