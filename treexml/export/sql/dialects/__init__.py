"""What differs from one SQL engine to the next."""

from treexml.export.sql.dialects.base import Dialect
from treexml.export.sql.dialects.duckdb import DuckDB
from treexml.export.sql.dialects.mysql import MySQL
from treexml.export.sql.dialects.postgres import Postgres
from treexml.export.sql.dialects.spark import Spark
from treexml.export.sql.dialects.sqlite import SQLite

DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect for dialect in (SQLite(), DuckDB(), Postgres(), MySQL(), Spark())
}
