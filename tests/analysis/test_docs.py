"""The pages on the database and the statistics are complete, and their examples run."""

import re
from pathlib import Path

import pytest

from agsa.analysis.analyse import analyse
from grid_studies import results, study

DOCS = Path(__file__).resolve().parents[2] / "docs"
DATABASE = (DOCS / "database.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def db():
    keys = {"schedulers": ["wq", "wqr"], "platforms": "heterogeneous", "replications": 20}
    keys |= {"tune": "wqr:copies=[3,4]", "tuning_replications": 2, "focus": "wq"}
    made = results(**keys)
    analyse(made.connection, study(**keys))
    return made


@pytest.mark.parametrize("query", re.findall(r"```sql\n(.*?)```", DATABASE, re.DOTALL))
def test_each_example_query_finds_rows(db, query):
    assert len(db.frame(query)) > 0


def test_every_table_and_column_is_documented(db):
    rows = dict(re.findall(r"^\| `(\w+)` \|(.*)$", DATABASE, re.MULTILINE))
    columns = db.frame("SELECT table_name, column_name FROM information_schema.columns")
    keys = ("scenario", "scheduler", "replication", "platform", "workload")
    for table, column in columns.iter_rows():
        own = DATABASE if table == "runs" else rows[table]
        own += "".join(rows[other] for other in re.findall(r"\| As (\w+)", rows[table]))
        assert column in keys or f"`{column}`" in own, (table, column)


def test_the_statistics_example_runs():
    page = (DOCS / "statistics.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, {})
