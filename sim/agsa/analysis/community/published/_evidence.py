"""What the claims' rules share."""

import polars as pl

from agsa.analysis.claims import MissingRuns
from agsa.analysis.database import Database


def rows_of(db: Database, table: str, where: str, *values: object) -> pl.DataFrame:
    """The rows that a rule needs, which a cut-down study may lack."""
    if not db.has(table) or (rows := db.frame(f"FROM {table} WHERE {where}", *values)).is_empty():
        raise MissingRuns
    return rows
