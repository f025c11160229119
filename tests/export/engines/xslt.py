"""The XSLT processors."""

import tempfile
from pathlib import Path

from lxml import etree

from tests import needs
from tests.export.cases import spelt
from tests.helpers import JAVA, succeed


def transform(command, stylesheet, records):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tree.xsl").write_text(stylesheet, "utf-8")
        Path(folder, "records.xml").write_text(records, "utf-8")
        output = succeed(*command, "tree.xsl", "records.xml", cwd=folder)
    return [
        [record.findtext("predicted"), *(float(p.text) for p in record.iter("probability"))]
        for record in etree.fromstring(output.encode())
    ]


def _transformed(case, command):
    root = etree.Element("records")
    for record in case.records:
        element = etree.SubElement(root, "record")
        for name, value in record.items():
            if value is not None:
                etree.SubElement(element, "field", name=name).text = str(spelt(value))
    return transform(command, case.model.export("xslt"), etree.tostring(root, encoding="unicode"))


def xsltproc(case):
    return _transformed(case, [needs.program("xsltproc"), "--nonet"])


def java_xslt(case):
    return _transformed(case, [needs.program("java"), JAVA / "Transform.java"])


ALONE = [xsltproc, java_xslt]
