import json

import pytest
from lxml import etree

import treexml
from tests import needs
from tests.export.cases import CASES
from tests.helpers import SAMPLES, load_text, succeed
from treexml.predict.walk import iter_records, walk

# Its arguments are files in pairs: a model, and paths. It prints where each path's leaves stand.
SELECT = """
import java.nio.file.*;
import javax.xml.xpath.*;
import org.w3c.dom.NodeList;

class Select {
  public static void main(String[] files) throws Exception {
    var parser = javax.xml.parsers.DocumentBuilderFactory.newInstance().newDocumentBuilder();
    for (int i = 0; i < files.length; i += 2) {
      var model = parser.parse(Path.of(files[i]).toFile());
      for (String path : Files.readString(Path.of(files[i + 1])).split("\\0")) {
        var xpath = XPathFactory.newInstance().newXPath();
        var leaves = (NodeList) xpath.evaluate(path, model, XPathConstants.NODESET);
        var elements = model.getElementsByTagName("*");
        for (int e = 0; e < elements.getLength(); e++)
          for (int l = 0; l < leaves.getLength(); l++)
            if (elements.item(e) == leaves.item(l)) System.out.print(e + " ");
        System.out.println();
      }
    }
  }
}"""


def ladder(name, depth=60):
    """A deep bare tree, high sides first, with a record for each leaf and one for them all."""
    content = str(depth)
    for x in reversed(range(depth)):
        content = f'<{name} gt="{x}">{content}</{name}><{name} le="{x}">{x}</{name}>'
    content = f'<tree><wrapper value="null">{content}</wrapper></tree>'
    return content, load_text(content).explain([{name: x} for x in (*range(depth + 1), None)])


def test_a_long_path_starts_from_a_position_and_still_selects_its_leaf():
    content, (*whole, shared) = ladder("x")
    document = etree.fromstring(content)
    assert [[e.text for e in document.xpath(a.path)] for a in whole] == [[a.label] for a in whole]
    assert whole[1].path == "/tree/wrapper/x[@gt='0']/x[@le='1']"
    assert whole[59].path.startswith("/descendant::*[")
    assert whole[59].path.endswith("/x[@gt='58']/x[@le='59']")
    assert len(document.xpath(shared.path)) == 16
    assert "left out: 45 lighter leaves" in shared.path


@pytest.mark.slow
def test_every_path_selects_the_same_leaves_in_stock_java(tmp_path):
    model, records, _ = CASES["awkward_text"]()
    cases = [(text.encode(), found) for text, found in map(ladder, ("x", "a.b", "a." * 120))]
    cases.append((model.to_xml(), model.explain(records)))
    files, wanted = [], []
    for number, (content, explanations) in enumerate(cases):
        paths = [answer.path for answer in explanations]
        files += [tmp_path / f"{number}.xml", tmp_path / f"{number}.paths"]
        files[-2].write_bytes(content)
        files[-1].write_bytes("\0".join(paths).encode())
        elements = list(etree.fromstring(content).iter("*"))
        wanted += [[elements.index(leaf) for leaf in elements[0].xpath(path)] for path in paths]
    (tmp_path / "Select.java").write_text(SELECT)
    printed = succeed(needs.program("java"), tmp_path / "Select.java", *files)
    assert all(wanted)
    assert [list(map(int, line.split())) for line in printed.splitlines()] == wanted


@pytest.mark.parametrize("name", ["missing_and_unseen", "stops_at_missing", "default_branches"])
def test_the_heaviest_leaves_are_those_of_walking_each_record_alone(name):
    model, records, _ = CASES[name]()
    (batch,) = model.predict_batches(records)
    walks = [walk(model.tree, record) for record in iter_records(model.tree, batch.records.data)]
    heaviest = [max(found.ends, key=lambda end: end[1])[0] for found in walks]
    assert batch.heaviest_leaves.tolist() == model.tree.leaf_numbers[heaviest].tolist()
    for reason, found in zip(batch.reasons, walks, strict=True):
        assert (f"so {len(found.ends)} leaves share" in reason) == (len(found.ends) > 1)


def test_a_reason_says_that_its_answer_is_fixed():
    model = load_text('<root><x le="1" fixed="true">a</x><x gt="1">b</x></root>')
    reasons = [answer.reason for answer in model.explain([{"x": 1}, {"x": 2}])]
    assert reasons == ["x <= 1, where the answer is fixed", "x > 1"]


def test_an_explanation_becomes_json():
    record = {"outlook": "overcast", "humidity": None, "windy": None}
    (answer,) = treexml.build(SAMPLES / "weather.arff").explain(record)
    assert json.loads(json.dumps(answer.to_dict())) == {
        "label": "yes",
        "probabilities": {"yes": 1, "no": 0},
        "path": "/root/outlook[@value='overcast']",
        "note": "",
        "leaf": 3,
        "reason": "outlook = overcast",
    }
