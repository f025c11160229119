"""Recognising another program's model by its name and first bytes.

People pass such files where data or a treexml model belongs. The advice made here tells them what
the file is and how to import it. Another program's versioned table is recognised here too.
"""

import os
import re

from treexml.errors import phrased

START_BYTES = 2**16  # In the output of a Weka run, a good deal may stand before the tree.

_PMML = re.compile(rb"<(?:\w{1,20}:)?PMML[\s>]")
_XML = re.compile(rb"\s*<[?!\w]")
_WEKA_TREE = re.compile(
    rb"(?m)^(?:J48 (?:un)?pruned tree\s+----|REPTree\s+====|Id3\s+\S.{0,200} = )"
    rb"|^\|[ \t|]{2,200}[^\s|,][^\n|,]{0,200} (?:<=|<|=) [^\n|,]{1,200}: [^\n|]{1,200}$"
)
_SCIKIT_TEXT = b"|--- "
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_JAVA_OBJECT = b"\xac\xed\x00\x05"
_TABLE_LOGS = {
    "a Delta Lake": "_delta_log",
    "an Iceberg": "metadata/*.metadata.json",
    "a Hudi": ".hoodie",
    "a Paimon": "snapshot/snapshot-*",
}
_BYTE_ORDER_MARK = re.compile(rb"\A(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)")


def foreign_model_advice(name: str, start: bytes) -> str | None:
    """Return advice on what a foreign model is and what to do with it, or None for any other file.

    `name` is the path of a file or folder, and `start` is up to `START_BYTES` of a file's content.
    """
    if is_spark_folder(name):
        return _import_advice("a saved Spark model", name)
    if is_xml(start):
        return _import_advice("a PMML file", name) if _PMML.search(_ascii(start)) else None
    if _WEKA_TREE.search(_ascii(start)):
        return _import_advice("a tree that Weka printed", name)
    return unreadable_model_advice(name, start)


def unreadable_model_advice(name: str, start: bytes) -> str | None:
    """Return advice for a model that must be saved in another form first, or else None."""
    suffix = os.path.splitext(name)[1].lower()
    if _PICKLE.match(start) or suffix in (".pkl", ".pickle", ".joblib"):
        return (
            "this is a Python pickle, which can run any code, so treexml never opens one; if you"
            " trust it, load it in Python and pass the fitted tree to treexml.import_tree"
        )
    if start.startswith(_JAVA_OBJECT):
        return (
            "this is a Java object such as Weka's binary model, which can run any code, so treexml"
            " never opens one; load it in Weka, save the printed tree as text, and import that"
        )
    if suffix in (".rds", ".rdata", ".rda"):
        return (
            "this is an object saved by R; from R, write a table as CSV, or a tree as PMML"
            " (package pmml) and import that"
        )
    if start.startswith(_SCIKIT_TEXT):
        return (
            "this is a tree that scikit-learn printed, with rounded thresholds; in Python, pass"
            " the fitted tree itself to treexml.import_tree"
        )
    return None


def versioned_table_advice(folder: str) -> str | None:
    """Return advice if a folder is, holds or is a partition of a table such as Delta Lake's.

    Only its log says which of its Parquet files count. The others hold deleted and outdated rows.
    """
    from pathlib import Path

    root = Path(folder).resolve()
    while "=" in root.name or root.name == "data":
        root = root.parent
    for name, log in _TABLE_LOGS.items():
        if any(Path(folder).rglob(log)) or any(root.glob(log)):
            return (
                f"this is {name} table, whose Parquet files also hold deleted rows; read it with"
                " its own library, and save it as one Parquet file or give treexml the frame"
            )
    return None


def is_xml(start: bytes) -> bool:
    return bool(_XML.match(_ascii(start)))


def is_spark_folder(name: str) -> bool:
    return os.path.isdir(os.path.join(name, "metadata")) and any(
        os.path.isdir(os.path.join(name, folder)) for folder in ("data", "stages", "bestModel")
    )


def _ascii(start: bytes) -> bytes:
    """Strip a byte order mark and zero bytes, so that ASCII words are found in UTF-16 too."""
    return _BYTE_ORDER_MARK.sub(b"", start[:START_BYTES]).replace(b"\0", b"")


def _import_advice(what: str, name: str) -> str:
    import shlex

    how = phrased(
        f"treexml.import_tree({name!r})", f"treexml import {shlex.quote(name)} -o model.xml"
    )
    return f"this is {what}; make a model of it with: {how}"
