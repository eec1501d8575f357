"""Which scheduler to use in each scenario (the AGSA method's CAE)."""

import polars as pl

from agsa.analysis.comparisons import BETTER, EQUIVALENT, INCONCLUSIVE, both_ways
from agsa.analysis.database import Database
from agsa.analysis.ranking import BEST

CLEAR, TIED, UNDECIDED = "clear", "tied", "undecided"


def recommendations(db: Database) -> pl.DataFrame:
    """A row for each scenario: the scheduler, its lead over the best that it beats, and its waste.

    Among schedulers equivalent to the best, it takes the least wasteful; then the one that is at
    the top most often, so that the advice changes only where it has to; then a blind one.
    """
    standing = pl.col("standing")
    table = db.frame("""
        SELECT scenario, scheduler, standing, ratio, wasted_fraction, wasted_core_h,
            knows <> '' AS informed
        FROM standings JOIN metrics USING (scenario, scheduler) JOIN schedulers USING (scheduler)
        ORDER BY scenario, ratio, scheduler""")
    top = table.filter(standing.is_in([BEST, EQUIVALENT]))
    picks = top.sort(
        pl.col("wasted_fraction").round(2),
        -pl.len().over("scheduler").cast(pl.Int64),
        "informed",
        pl.col("ratio").log().mean().over("scheduler").round(9),
        "scheduler",
    ).unique("scenario", keep="first")
    field = table.group_by("scenario").agg(
        status=pl.when((standing == INCONCLUSIVE).any())
        .then(pl.lit(UNDECIDED))
        .when((standing == EQUIVALENT).any())
        .then(pl.lit(TIED))
        .otherwise(pl.lit(CLEAR)),
    )
    leads = (
        both_ways(db.table("comparisons"))
        .filter(verdict=BETTER)
        .select("scenario", "ratio", "low", "high", scheduler="a", next_best="b")
        .sort("ratio", "next_best", descending=[True, False])
        .unique(["scenario", "scheduler"], keep="first")
    )
    return (
        picks.drop("standing", "ratio", "informed")
        .join(field, on="scenario")
        .join(leads, on=["scenario", "scheduler"], how="left")
        .sort("scenario")
    )
