import pytest

from tests.export import engines


def _session(start):
    @pytest.fixture(scope="session")
    def fixture():
        with start() as session:
            yield session

    return fixture


duckdb = _session(engines.duckdb_session)
postgres = _session(engines.postgres_session)
spark = _session(engines.spark_session)
browser = _session(engines.browser_session)
