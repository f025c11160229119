"""Every engine gives the model's own answer on every row."""

import numpy as np
import pytest

from tests.export.cases import CASE_NAMES, CASES
from tests.export.engines import code, mark_slow, pmml, sql, xslt

ENGINES = [*sql.ALONE, *sql.WITH_SESSION, *xslt.ALONE, *pmml.ALONE, *code.ALONE]


def assert_agrees(case, rows):
    """A row is the label and each class's probability or, for a numeric target, the number."""
    decisions, wanted = [row[0] for row in rows], case.model.predict(case.records)
    if not case.model.classes:
        # Relative to the spread, so that a large offset cannot hide an error.
        tolerance = 1e-9 * np.ptp(wanted) + 16 * np.spacing(np.abs(wanted).max())
        np.testing.assert_allclose(np.array(decisions, float), wanted, rtol=0, atol=tolerance)
        return
    assert decisions == wanted
    probabilities = case.model.predict_proba(case.records)
    np.testing.assert_allclose([row[1:] for row in rows], probabilities, rtol=0, atol=1e-6)


@pytest.mark.parametrize("name", CASE_NAMES)
@pytest.mark.parametrize("engine", mark_slow(ENGINES))
def test_engine_agrees_with_the_model(engine, name, request):
    session = [request.getfixturevalue(engine.__name__)] if engine in sql.WITH_SESSION else []
    case = CASES[name]()
    assert_agrees(case, engine(case, *session))
