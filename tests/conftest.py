import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
pytest.register_assert_rewrite("tests.helpers", "tests.export.engines")
os.environ["SCIPY_ARRAY_API"] = "1"  # Without it, scikit-learn skips one of its checks.


@pytest.fixture(scope="session")
def browser():
    """One for all tests, because a thread can drive only one Playwright."""
    from tests.export.engines.browser import browser_session

    with browser_session() as session:
        yield session


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Quick tests never wait for a compile. Slow ones compile when a user's command would."""
    os.environ["TREEXML_COMPILE"] = "auto" if item.get_closest_marker("slow") else "never"
