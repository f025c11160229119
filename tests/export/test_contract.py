"""Every engine gives the model's own answer on every row."""

import numpy as np
import pytest

from tests.export import engines
from tests.export.cases import CASES

WITH_SESSION = ["duckdb", "postgres", "spark"]
ALONE = ["sqlite", "xsltproc", "java_xslt", "pypmml", "jpmml"]


def assert_agrees(case, rows):
    assert [row[0] for row in rows] == case.model.predict(case.records)
    wanted = case.model.predict_proba(case.records)
    np.testing.assert_allclose([row[1:] for row in rows], wanted, rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("engine", ALONE + WITH_SESSION)
def test_engine_agrees_with_the_model(engine, name, request):
    session = [request.getfixturevalue(engine)] if engine in WITH_SESSION else []
    case = CASES[name]()
    assert_agrees(case, getattr(engines, engine)(case, *session))
