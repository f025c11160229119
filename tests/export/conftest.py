import pytest

from tests.export.engines import sql


def _session(start):
    @pytest.fixture(scope="session")
    def fixture():
        with start() as session:
            yield session

    return fixture


sqlite = _session(sql.sqlite_session)
duckdb = _session(sql.duckdb_session)
postgres = _session(sql.postgres_session)
mysql = _session(sql.mysql_session)
spark = _session(sql.spark_session)
