"""What comes back beside the labels."""

import io

import pandas as pd
import pytest
from lxml import etree

import treexml
from tests.export.cases import CASES
from tests.helpers import SAMPLES, load_text, named

WEATHER = treexml.build(SAMPLES / "weather-numeric.arff")


def reason(model, **record):
    (found,) = model.explain(record)
    return found.leaf, found.reason


def test_the_reason_merges_ranges_and_skips_a_missing_value_that_did_not_matter():
    model = CASES["strict_thresholds"]().model
    assert reason(model, x=5, day=None) == (5, "0.1 < x < 18")


def test_the_reason_names_a_missing_value_that_mattered():
    assert reason(WEATHER, outlook="sunny", humidity=None, windy=None) == (
        None,
        "humidity is missing, so 2 leaves share the record: 60% leaf 2 (outlook = sunny and"
        " humidity > 75); 40% leaf 1 (outlook = sunny and humidity <= 75)",
    )
    stopping = CASES["stops_at_missing"]().model
    assert reason(stopping, u="p", x=None, y=0) == (
        2,
        "x is missing, so the record follows: u = p and x > 1 (or missing) and y <= 0",
    )
    assert reason(stopping, u="q", x=1, y=None) == (
        None,
        "y is missing, so the record stops at: u in {q, r}",
    )


def test_a_record_that_reaches_many_leaves_gets_a_short_path_that_says_so():
    branches = "".join(f'<v value="{i}">{"ab"[i % 2]}</v>' for i in range(1000))
    model = load_text(f"<root>{branches}</root>")
    (found,) = model.explain({"v": None})
    assert len(etree.fromstring(model.to_xml()).xpath(found.path)) == 16
    assert found.path.endswith("['left out: 984 lighter leaves with 98.4% of the record']")
    assert found.reason.endswith("and 997 more")


@pytest.mark.parametrize("labels", [[0, 1], [False, True], [-7, 10]])
def test_integer_and_boolean_labels_come_back_as_such(labels):
    frame = pd.DataFrame({"x": ["p", "q"] * 5, "y": labels * 5})
    model = treexml.load(treexml.build(frame).to_xml())
    found = model.predict(frame)
    assert found == frame.y.tolist()
    assert {type(label) for label in (*found, *model.classes)} == {type(labels[0])}


def test_batches_stream_into_a_writer_as_on_the_command_line():
    records = named("outlook,humidity,windy\nsunny,70.0,TRUE\n", "days.csv")
    written = io.BytesIO()
    treexml.write(WEATHER.predict_batches(records), written, keep="humidity", proba=True)
    assert written.getvalue() == b"humidity,predicted,p_yes,p_no,note\n70.0,yes,1,0,\n"


def test_messages_name_pythons_options():
    with pytest.raises(treexml.OptionError, match="leave out plain=True"):
        CASES["numeric_target"]().model.to_xml(plain=True)
