"""The tables that the analysis adds to a grid study."""

from agsa.analysis.database import Database
from agsa.analysis.grid.diagnosis import add_diagnoses
from agsa.analysis.grid.metrics import add_metrics
from agsa.analysis.grid.recommendation import recommendations
from agsa.analysis.grid.replication import break_even, replication_gains
from agsa.study.kind import Study


def add_tables(db: Database, study: Study) -> None:
    add_metrics(db)
    add_diagnoses(db)
    db.store("recommendations", recommendations(db))
    gains = replication_gains(db)
    db.store("replication_gains", gains)
    db.store("break_even", break_even(gains, db.table("scenarios")))
