"""Trees that other programs wrote, and files that try to make us read something else."""

import os
import socket
from xml.sax.saxutils import escape

import pytest

import treexml
from tests.document.faults import VALID
from tests.helpers import cli, load_text, named

OURS = """\
<?xml version="1.0" encoding="UTF-8"?>
<root>
  <天气 value="晴">
    <wind le="7">go</wind>
    <wind gt="7">stay</wind>
  </天气>
  <天气 value="雨">stay</天气>
</root>
"""
FOREIGN = {
    "another root": OURS.replace("root>", "DecisionTree>"),
    "a wrapper": OURS.replace("<root>", '<root><Tree value="null">').replace("</r", "</Tree></r"),
    "attribute for value": OURS.replace("value=", "attribute="),
    "padded labels": OURS.replace(">stay<", ">\n  stay \n<"),
    "comments": OURS.replace(">go<", "><!-- why -->go<"),
    "GBK": OURS.replace("UTF-8", "GBK").encode("gbk"),
    "UTF-16": OURS.replace("UTF-8", "UTF-16").encode("utf-16"),
    "a BOM and CRLF": OURS.replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_foreign_tree_predicts_and_saves_in_our_bare_form(name):
    model = load_text(FOREIGN[name])
    assert model.predict([{"天气": "晴", "wind": 7}, {"天气": "晴", "wind": 8}]) == ["go", "stay"]
    assert model.to_xml().decode() == OURS


@pytest.mark.parametrize(("low", "high", "at_18"), [("<=", ">", "a"), ("<", ">=", "b")])
def test_comparisons_in_values_are_thresholds_and_also_labels(low, high, at_18):
    texts = [f"{low}18", f"{high}18"]
    first, second = (escape(text) for text in texts)
    content = f'<root><age value="{first}">a</age><age value="{second}">b</age></root>'
    for model in (load_text(content), load_text(load_text(content).to_xml())):
        assert model.predict([{"age": age} for age in (17, 18, 40)]) == ["a", at_18, "b"]
        assert model.predict([{"age": text} for text in texts], strict=True) == ["a", "b"]


def test_bins_that_do_not_pair_are_labels():
    model = load_text('<root><n value="&lt;0">a</n><n value="&gt;=200">b</n></root>')
    assert model.attributes[0].values == ("<0", ">=200")


@pytest.fixture(params=["pipe", "server"])
def bait(request, tmp_path):
    """The address of something of the test's own. Reading it would hang, and so time out."""
    if request.param == "pipe":
        os.mkfifo(tmp_path / "bait")
        yield (tmp_path / "bait").as_uri()
        return
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/bait"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.slow
@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE root SYSTEM "{}">',
        '<!DOCTYPE root [<!ENTITY e SYSTEM "{}">]>',
        '<!DOCTYPE root [<!ENTITY % p SYSTEM "{}"> %p;]>',
    ],
)
def test_a_dtd_is_refused_unread(doctype, bait, tmp_path):
    content = VALID.replace("<root>", doctype.format(bait) + "<root>").replace(">no<", ">&e;<")
    (tmp_path / "m.xml").write_text(content)
    done = cli("validate", "m.xml", status=1, cwd=tmp_path, timeout=30)
    assert done.stdout.startswith("m.xml:2: a DTD could read other files")


def test_a_dtd_is_refused_in_any_encoding():
    content = VALID.replace("<root>", '<!DOCTYPE root [<!ENTITY e "no">]><root>')
    (fault,) = treexml.validate(named(content.replace("UTF-8", "UTF-16").encode("utf-16"), "m"))
    assert "DTD" in fault.message


@pytest.mark.slow
@pytest.mark.parametrize("tag", ["include", "import", "redefine"])
def test_a_schema_loads_no_other(tag, bait, tmp_path):
    (tmp_path / "m.xml").write_text(VALID)
    (tmp_path / "s.xsd").write_text(
        f'<schema xmlns="http://www.w3.org/2001/XMLSchema">\n<{tag} schemaLocation="{bait}"/>'
        "</schema>"
    )
    done = cli("validate", "m.xml", "--xsd", "s.xsd", status=1, cwd=tmp_path, timeout=30)
    assert done.stderr.startswith("s.xsd:2: this schema refers to another")


@pytest.mark.slow
def test_a_models_schema_hint_is_not_followed(bait, tmp_path):
    hint = (
        f'xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:noNamespaceSchemaLocation="{bait}"'
    )
    (tmp_path / "m.xml").write_text(VALID.replace("<root>", f"<root {hint}>"))
    assert cli("validate", "m.xml", cwd=tmp_path, timeout=30).stdout == "m.xml: valid\n"
