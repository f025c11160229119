import sys

import pytest

from tests.helpers import SAMPLES, succeed


@pytest.mark.parametrize("name", ["loans.arff", "churn.csv", "rents.csv"])
def test_a_made_up_sample_is_what_its_generator_writes(name):
    sample = SAMPLES / name
    assert succeed(sys.executable, SAMPLES / f"make_{sample.stem}.py") == sample.read_text()
