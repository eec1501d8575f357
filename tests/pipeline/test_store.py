import json
import os
import subprocess
import sys

import duckdb
import polars as pl
import pytest

import grid_studies
from agsa.errors import AgsaError
from agsa.study import shards, store

WRITER = """
import sys, duckdb
with duckdb.connect(sys.argv[1]) as held:
    print(flush=True), sys.stdin.readline()
    held.execute("DELETE FROM meta")
    print(flush=True), sys.stdin.readline()
"""


def database(file, version):
    with duckdb.connect(file) as connection:
        connection.execute("CREATE TABLE meta (key VARCHAR, value VARCHAR)")
        connection.execute("INSERT INTO meta VALUES ('format_version', ?)", [version])
    return file


def test_format_1_opens_read_only(tmp_path):
    with store.open_results(database(tmp_path / "a.duckdb", "1")) as connection:
        assert store.read_meta(connection) == {"format_version": "1"}
        with pytest.raises(duckdb.Error, match="read-only"):
            connection.execute("DROP TABLE meta")


def test_what_cannot_be_opened_is_explained(tmp_path):
    (tmp_path / "text.duckdb").write_text("no database")
    duckdb.connect(tmp_path / "other.duckdb").close()
    database(tmp_path / "later.duckdb", "2")
    messages = {
        "absent": "Run the study first",
        "text": "not a DuckDB database",
        "other": "not the database of an agsa study",
        "later": "has format 2, and this agsa reads up to 1",
    }
    for name, message in messages.items():
        with pytest.raises(AgsaError, match=message):
            store.open_results(tmp_path / f"{name}.duckdb")


def test_a_replaced_database_is_read_anew_while_this_process_holds_the_old(tmp_path):
    file = database(tmp_path / "it's [1].duckdb", "0")
    with duckdb.connect(file, read_only=True), store.open_results(file):
        database(tmp_path / "next.duckdb", "1").replace(file)
        with store.open_results(file) as connection:
            assert store.read_meta(connection) == {"format_version": "1"}


def test_a_program_that_may_write_is_named_as_the_obstacle(tmp_path):
    file = database(tmp_path / "a.duckdb", "1")
    with duckdb.connect(file), pytest.raises(AgsaError, match="open for writing"):
        store.open_results(file)
    writer = [sys.executable, "-c", WRITER, file]
    with subprocess.Popen(writer, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as held:
        held.stdout.readline()
        with pytest.raises(AgsaError, match="open for writing"):
            store.open_results(file)
        database(tmp_path / "next.duckdb", "1").replace(file)
        os.write(held.stdin.fileno(), b"\n")
        held.stdout.readline()
        with pytest.raises(AgsaError, match=r"or delete .*a\.duckdb\.wal"):
            store.open_results(file)
    store.open_results(file).close()


def test_meta_says_how_the_results_were_made():
    meta = store.read_meta(grid_studies.results(seed=5).connection)
    assert (meta["format_version"], meta["seed"], meta["polars_version"]) == (
        "1",
        "5",
        pl.__version__,
    )
    assert json.loads(meta["study"])["margin"] == 0.01  # defaults are resolved


def test_long_tables_are_held_a_file_at_a_time(monkeypatch):
    monkeypatch.setattr(shards, "ROWS_PER_FILE", 4)
    chunks = [("runs", pl.DataFrame({"n": [n, n]})) for n in range(5)]
    files = [frame["n"].to_list() for _, frame in shards._regrouped(iter(chunks), lambda: None)]
    assert files == [[0, 0, 1, 1], [2, 2, 3, 3], [4, 4]]
