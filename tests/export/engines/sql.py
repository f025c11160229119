"""The databases. Those in `WITH_SESSION` also take the fixture of their name."""

import getpass
import glob
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet

from tests import needs
from tests.export.cases import to_iso
from tests.helpers import succeed

ZONE = "Europe/Berlin"  # Sessions run away from UTC, to show that the answers do not depend on it.
# Our own message, or an engine's for a date or number that it cannot hold.
_REFUSAL = re.compile("cannot read this value of|out of range")


class Database(NamedTuple):
    dialect: str
    load: Callable  # Makes a case's records the table `records`.
    run: Callable  # From a statement to its column names and rows.
    pid: int  # Of the process that does the work.

    def score(self, case, **options):
        """Check that the input's columns come first, and give what follows them."""
        self.load(case)
        names, rows = self.run(case.model.export("sql", dialect=self.dialect, **options))
        added = ["predicted", *(f"p_{c}" for c in case.model.classes)]
        assert names == [*case.kinds(), *added, *["leaf"] * options.get("leaf", False)]
        return [list(row)[len(case.kinds()) :] for row in rows]

    def one_by_one(self, case):
        """Score each record alone. One at which the query stops gets the row `[None]`."""
        query, rows = case.model.export("sql", dialect=self.dialect), []
        for record in case.records:
            self.load(case._replace(records=[record]))
            try:
                _, (row,) = self.run(query)
                rows.append(list(row)[len(record) :])
            except Exception as error:
                if not _REFUSAL.search(str(error)):
                    raise
                rows.append([None])
        return rows


def _arrow(case):
    types = {"nominal": pa.string(), "numeric": pa.float64(), "date": pa.timestamp("us", "UTC")}
    schema = pa.schema({name: types[kind] for name, kind in case.kinds().items()})
    return pa.Table.from_pylist(case.records, schema)


def _with_cursor(dialect, cursor, pid, types, quote='"', mark="%s", adapt=lambda value: value):
    def run(statement):
        cursor.execute(statement)
        names = [column[0] for column in cursor.description or ()]
        return names, cursor.fetchall() if names else []

    def load(case):
        columns = ", ".join(
            f"{quote}{name.replace(quote, 2 * quote)}{quote} {types.get(kind, '')}"
            for name, kind in case.kinds().items()
        )
        run("DROP TABLE IF EXISTS records")
        run(f"CREATE TABLE records ({columns})")
        rows = [list(map(adapt, record.values())) for record in case.records]
        cursor.executemany(f"INSERT INTO records VALUES ({','.join([mark] * len(rows[0]))})", rows)

    return Database(dialect, load, run, pid)


@contextmanager
def sqlite_session():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield _with_cursor("sqlite", connection.cursor(), os.getpid(), {}, mark="?", adapt=to_iso)


@contextmanager
def duckdb_session():
    def run(statement):
        if (result := connection.sql(statement)) is None:
            return [], []
        table = result.to_arrow_table()
        return table.column_names, list(zip(*(c.to_pylist() for c in table.columns), strict=True))

    def load(case):
        connection.register("records", _arrow(case))

    settings = {"autoinstall_known_extensions": False}
    with needs.package("duckdb").connect(config=settings) as connection:
        connection.execute(f"SET TimeZone = '{ZONE}'")
        yield Database("duckdb", load, run, os.getpid())


@contextmanager
def postgres_session():
    """A server of our own, on a socket in a private folder."""
    psycopg = needs.package("psycopg")
    programs = Path(needs.program("initdb", *glob.glob("/usr/lib/postgresql/*/bin/initdb"))).parent
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    types = {"nominal": "text", "numeric": "float8", "date": "timestamptz"}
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
                yield _with_cursor("postgres", c.cursor(), c.info.backend_pid, types)
        finally:
            succeed(*control, "-m", "immediate", "stop", **as_owner)


@contextmanager
def mysql_session():
    """A MariaDB server of our own, on a socket in a private folder."""
    pymysql = needs.package("pymysql")
    server = needs.program("mariadbd", "/usr/sbin/mariadbd")
    types = {"nominal": "TEXT", "numeric": "DOUBLE", "date": "DATETIME(6)"}
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/socket"
        command = [server, "--no-defaults", f"--datadir={folder}", f"--socket={socket}"]
        command += ["--skip-networking", "--skip-grant-tables", f"--user={getpass.getuser()}"]
        command += ["--default-time-zone=+01:00", "--max-recursive-iterations=3000"]
        with subprocess.Popen([*command, "--log-error=log"], stderr=subprocess.DEVNULL) as process:
            try:
                while not os.path.exists(socket):
                    assert process.poll() is None, Path(folder, "log.err").read_text()
                    time.sleep(0.1)
                with pymysql.connect(unix_socket=socket, collation="utf8mb4_unicode_ci") as c:
                    cursor = c.cursor()
                    cursor.execute("CREATE DATABASE scoring CHARACTER SET utf8mb4")
                    cursor.execute("USE scoring")
                    yield _with_cursor("mysql", cursor, process.pid, types, quote="`")
            finally:
                process.kill()


@contextmanager
def spark_session():
    def run(statement):
        result = session.sql(statement)
        return result.columns, result.collect()

    def load(case):
        path = f"{tempfile.mkdtemp(dir=folder)}/records.parquet"
        pyarrow.parquet.write_table(_arrow(case), path)
        session.read.parquet(path).createOrReplaceTempView("records")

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
            yield Database("spark", load, run, session.sparkContext._gateway.proc.pid)


def sqlite(case):
    with sqlite_session() as database:
        return database.score(case)


def duckdb(case, database):
    return database.score(case)


def postgres(case, database):
    return database.score(case)


def mysql(case, database):
    return database.score(case)


def spark(case, database):
    return database.score(case)


ALONE = [sqlite]
WITH_SESSION = [duckdb, postgres, mysql, spark]
