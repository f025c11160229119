"""The databases. Those in `WITH_SESSION` also take the fixture of their name."""

import glob
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from tests import needs
from tests.export.cases import spelt
from tests.helpers import succeed

ZONE = "Europe/Berlin"  # Sessions run away from UTC, to show that the answers do not depend on it.


def _arrow(case):
    types = {"nominal": pa.string(), "numeric": pa.float64(), "date": pa.timestamp("us", "UTC")}
    schema = pa.schema({name: types[kind] for name, kind in case.kinds().items()})
    return pa.Table.from_pylist(case.records, schema)


def _columns(case, types):
    return ", ".join(
        '"' + name.replace('"', '""') + f'" {types.get(kind, "")}'
        for name, kind in case.kinds().items()
    )


def _answers(case, names, rows):
    """Check that the input's columns come first, and give what follows them."""
    assert names == [*case.kinds(), "predicted", *(f"p_{c}" for c in case.model.classes)]
    return [list(row)[len(case.kinds()) :] for row in rows]


def _selected(case, cursor):
    return _answers(case, [column[0] for column in cursor.description], cursor.fetchall())


def sqlite(case):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE records ({_columns(case, {})})")
        rows = [list(map(spelt, record.values())) for record in case.records]
        database.executemany(f"INSERT INTO records VALUES ({','.join('?' * len(rows[0]))})", rows)
        return _selected(case, database.execute(case.model.export("sql")))


@contextmanager
def duckdb_session():
    settings = {"autoinstall_known_extensions": False}
    with needs.package("duckdb").connect(config=settings) as database:
        database.execute(f"SET TimeZone = '{ZONE}'")
        yield database


def duckdb(case, database):
    database.register("records", _arrow(case))
    table = database.sql(case.model.export("sql", dialect="duckdb")).to_arrow_table()
    return _answers(case, table.column_names, zip(*table.to_pydict().values(), strict=True))


@contextmanager
def postgres_session():
    """A server of our own, on a socket in a private folder."""
    psycopg = needs.package("psycopg")
    programs = Path(needs.program("initdb", *glob.glob("/usr/lib/postgresql/*/bin/initdb"))).parent
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, **owner)
        data, as_owner = f"{folder}/data", {"cwd": folder, **owner}
        succeed(programs / "initdb", "-A", "trust", "-U", "test", "-E", "UTF8", data, **as_owner)
        control = [programs / "pg_ctl", "-D", data, "-l", f"{folder}/log"]
        succeed(*control, "-o", f"-k {folder} -c listen_addresses=''", "start", **as_owner)
        try:
            with psycopg.connect(host=folder, user="test", dbname="postgres", autocommit=True) as c:
                c.execute(f"SET TimeZone = '{ZONE}'")
                yield c
        finally:
            succeed(*control, "-m", "immediate", "stop", **as_owner)


def postgres(case, database):
    types = {"nominal": "text", "numeric": "float8", "date": "timestamptz"}
    database.execute(
        f"DROP TABLE IF EXISTS records; CREATE TABLE records ({_columns(case, types)})"
    )
    with database.cursor().copy("COPY records FROM STDIN") as copy:
        for record in case.records:
            copy.write_row(list(record.values()))
    return _selected(case, database.execute(case.model.export("sql", dialect="postgres")))


@contextmanager
def spark_session():
    needs.program("java")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.sql.warehouse.dir": folder,
            "spark.sql.session.timeZone": ZONE,
        }
        builder = needs.package("pyspark.sql").SparkSession.builder.master("local[1]")
        with builder.config(map=settings).getOrCreate() as session:
            yield session


def spark(case, session):
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.parquet.write_table(_arrow(case), f"{folder}/records.parquet")
        session.read.parquet(f"{folder}/records.parquet").createOrReplaceTempView("records")
        scored = session.sql(case.model.export("sql", dialect="spark"))
        return _answers(case, scored.columns, scored.collect())


ALONE = [sqlite]
WITH_SESSION = [duckdb, postgres, spark]
