import pytest

import treexml
from tests.helpers import SAMPLES


@pytest.fixture
def weather(tmp_path):
    treexml.build(SAMPLES / "weather-numeric.arff").save(tmp_path / "weather.xml")
    return tmp_path / "weather.xml"
