"""The table `summary`: the mean of each measure, for each scenario and what is compared."""

import polars as pl

from agsa.analysis.database import Database
from agsa.study.kind import Study


def add_tables(db: Database, study: Study) -> None:
    runs = db.table("runs")
    if study.subject == "overlay":
        measures = [
            pl.col("mean_hops", "stretch", "upkeep_messages").sort().mean(),
            (pl.col("misdelivered") / pl.col("lookups")).sort().mean().alias("misdelivered_share"),
        ]
    else:
        per_gridlet = pl.col("^.*messages$").exclude("busiest_messages") / pl.col("submitted")
        measures = [
            pl.col("completion_s", "total_s", "mean_hops", "mean_retries", "failures")
            .sort()
            .mean(),
            pl.col("duplicates", "busiest_messages").sort().mean(),
            per_gridlet.sort().mean().name.suffix("_per_gridlet"),
            (pl.col("outcome") != "finished").sum().cast(pl.Int64).alias("unfinished_runs"),
        ]
    db.store("summary", runs.group_by("scenario", study.subject, maintain_order=True).agg(measures))
