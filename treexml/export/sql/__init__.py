"""One SELECT that scores a table.

The query is a chain of stages. `inputs` reads the columns. `rules` takes each record to its
leaves or, for a large tree, `walk` does. `answer` decides. A dialect puts the chain to work on
the rows of the table.
"""

from treexml.errors import OptionError, listing, quoted
from treexml.export.sql import answer, inputs, rules, walk
from treexml.export.sql.dialects import DIALECTS
from treexml.export.sql.query import Query
from treexml.tree import Tree


def render(tree: Tree, dialect: str = "sqlite", table: str = "records", leaf: bool = False) -> str:
    """The query, without a closing semicolon.

    Args:
        dialect: The engine that is to run it, a key of `DIALECTS`.
        table: The table to score. Dots part a schema from a table, but for those in double quotes.
        leaf: Whether to add the number of the leaf that each record ends at.
    """
    if dialect not in DIALECTS:
        raise OptionError(f"{quoted(dialect)} is not an SQL dialect; use {listing(DIALECTS)}")
    query = Query(tree, DIALECTS[dialect], table, leaf)
    inputs.add_stages(query)
    endings = rules.endings_if_few(tree)
    found = walk.add_stages(query) if endings is None else rules.add_stages(query, endings)
    answer.add_stages(query, found)
    return query.text()
