"""The XSLT processors."""

import re
import tempfile
from pathlib import Path

from lxml import etree

from tests import needs
from tests.export.cases import to_iso
from tests.helpers import JAVA, succeed

_REFUSAL = re.compile('record 1: cannot read "')


def run_libxslt(stylesheet, records):
    """Transform in this process. The stylesheet reads itself, so it must be a file."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tree.xsl").write_text(stylesheet, "utf-8")
        transform = etree.XSLT(etree.parse(Path(folder, "tree.xsl")))
        return _rows(transform(etree.fromstring(records)).getroot())


def run_program(command, stylesheet, records):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tree.xsl").write_text(stylesheet, "utf-8")
        Path(folder, "records.xml").write_text(records, "utf-8")
        output = succeed(*command, "tree.xsl", "records.xml", cwd=folder)
    return _rows(etree.fromstring(output.encode()))


def _rows(scored):
    return [
        [record.findtext("predicted"), *(float(p.text) for p in record.iter("probability"))]
        for record in scored
    ]


def _records(records):
    root = etree.Element("records")
    for record in records:
        element = etree.SubElement(root, "record")
        for name, value in record.items():
            if value is not None:
                etree.SubElement(element, "field", name=name).text = str(to_iso(value))
    return etree.tostring(root, encoding="unicode")


def _documents(case):
    """Return a case's stylesheet and its records, as XML."""
    return case.model.export("xslt"), _records(case.records)


def one_by_one(engine, case):
    """Transform each record alone. One at which the stylesheet stops gets the row `[None]`."""
    with tempfile.TemporaryDirectory() as folder:
        stylesheet = Path(folder, "tree.xsl")
        stylesheet.write_text(case.model.export("xslt"), "utf-8")
        files = [Path(folder, f"{number}.xml") for number in range(len(case.records))]
        for file, record in zip(files, case.records, strict=True):
            file.write_text(_records([record]), "utf-8")
        if engine is java_xslt:
            program = [needs.program("java"), JAVA / "TransformEach.java"]
            outputs = succeed(*program, stylesheet, *files).split("\0")[:-1]
        else:
            transform = etree.XSLT(etree.parse(stylesheet))
            outputs = [_output_or_message(transform, file) for file in files]
    return [
        [None] if _REFUSAL.match(text) else _rows(etree.fromstring(text.encode()))[0]
        for text in outputs
    ]


def _output_or_message(transform, file):
    try:
        return str(transform(etree.parse(file)))
    except etree.XSLTApplyError as error:
        return str(error)


def libxslt(case):
    return run_libxslt(*_documents(case))


def xsltproc(case):
    return run_program([needs.program("xsltproc"), "--nonet"], *_documents(case))


def java_xslt(case):
    return run_program([needs.program("java"), JAVA / "Transform.java"], *_documents(case))


ALONE = [libxslt, xsltproc, java_xslt]
