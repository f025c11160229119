"""Every source of data, read into a `Dataset`."""

from collections.abc import Sequence

from treexml.data.dataset import Dataset
from treexml.formats.options import ReadOptions
from treexml.formats.whole import DataSource, read_dataset


def read(
    source: DataSource,
    *,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    header: bool = True,
    nominal: Sequence[str] = (),
    numeric: Sequence[str] = (),
) -> Dataset:
    """Read an ARFF, CSV or Parquet file, an open file, or a pandas or Polars frame.

    The separator and each column's kind are found from the data. `delimiter` overrides the
    first, and the column names in `nominal` and `numeric` the second.
    """
    return read_dataset(source, ReadOptions(encoding, delimiter, header, nominal, numeric))
