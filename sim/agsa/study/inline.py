"""Run a small study in this process, without Snakemake and without leaving files."""

import tempfile
from pathlib import Path

import duckdb

from agsa.study import shards, store
from agsa.study.kind import Study


def run_inline(study: Study) -> duckdb.DuckDBPyConnection:
    """The study's tables, not yet analysed, in a database in memory."""
    planned = study.shards()
    with tempfile.TemporaryDirectory() as folder:
        shards.run_all(planned, Path(folder))
        connection = store.connect()
        store.load(connection, study, planned, Path(folder))
    return connection
