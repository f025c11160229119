"""What the j48 export writes beyond Weka's own text is read back."""

import pytest

import treexml
from tests.helpers import load_text, named


@pytest.mark.filterwarnings("ignore:the printed tree is approximate")
@pytest.mark.parametrize("counts", ["", 'counts="3 1"'])
def test_fixed_leaves_and_default_branches_come_back(counts):
    text = load_text(f"""<root><treexml-model version="3" target="y">
        <attribute name="k" type="nominal"><value>p</value><value>q</value></attribute>
        <attribute name="x" type="numeric"/>
        <attribute name="y" type="nominal"><value>a</value><value>b</value></attribute>
        </treexml-model><k value="p" missing="true" {counts}>a</k>
        <k value="q"><x le="1" {counts} fixed="true">b</x>
        <x gt="1" missing="true" {counts}>a</x></k>
        </root>""").export("j48")
    imported = treexml.import_tree(named(text, "tree.j48"))
    assert imported.export("j48") == text
    assert (imported.tree.fixed, imported.tree.defaults) == ({3}, {1, 4})
    assert imported.predict([{"k": "p", "x": 0}, {"k": "q", "x": 0}]) == ["a", "b"]
