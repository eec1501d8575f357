"""Run a small study in this process, without Snakemake and without leaving files."""

import tempfile
from pathlib import Path

import duckdb

from agsa.study import shards, store
from agsa.study.kind import Study


def run_inline(study: Study) -> duckdb.DuckDBPyConnection:
    """The study's tables, not yet analysed, in a database in memory."""
    planned = study.shards()
    shards.warm(planned)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for need in shards.needed_by(planned):
            shards.generate(need, root)
        for shard in planned:
            shards.simulate(shard, root)
        connection = store.connect()
        store.load(connection, study, planned, root)
    return connection
