"""The XSLT processors."""

import tempfile
from pathlib import Path

from lxml import etree

from tests import needs
from tests.export.cases import to_iso
from tests.helpers import JAVA, succeed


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


def _documents(case):
    """Return a case's stylesheet and its records, as XML."""
    root = etree.Element("records")
    for record in case.records:
        element = etree.SubElement(root, "record")
        for name, value in record.items():
            if value is not None:
                etree.SubElement(element, "field", name=name).text = str(to_iso(value))
    return case.model.export("xslt"), etree.tostring(root, encoding="unicode")


def libxslt(case):
    return run_libxslt(*_documents(case))


def xsltproc(case):
    return run_program([needs.program("xsltproc"), "--nonet"], *_documents(case))


def java_xslt(case):
    return run_program([needs.program("java"), JAVA / "Transform.java"], *_documents(case))


ALONE = [libxslt, xsltproc, java_xslt]
