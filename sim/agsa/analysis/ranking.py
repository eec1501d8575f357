"""Policies across scenarios. Each scenario counts once, whatever its replications."""

import numpy as np
import polars as pl
from scipy import special

from agsa.analysis.comparisons import BETTER, INCONCLUSIVE, Cube, both_ways, compare
from agsa.analysis.database import Database, quoted
from agsa.analysis.paired import TIE, geometric_interval, mean_interval
from agsa.errors import AgsaError
from agsa.study.kind import Study

BEST = "best"


def add_statistics(db: Database, study: Study) -> None:
    """Store the tables that compare the policies on the objective: see docs/statistics.md."""
    scenarios, policy = db.table("scenarios"), study.subject
    lower_is_better = not scenarios["higher_is_better"][0]
    runs = db.frame(
        f"SELECT scenario, {quoted(policy)}, replication,"
        f" {quoted(scenarios['objective'][0])} AS value FROM runs"
    )
    if not runs["value"].cast(pl.Float64).is_not_nan().any():
        raise AgsaError(f"No run of {study.name} has a value of {scenarios['objective'][0]}.")
    exact = scenarios.filter(~pl.col("random"))["scenario"] if "random" in scenarios else ()
    options: dict = {"margin": study.margin, "lower_is_better": lower_is_better}
    comparisons = compare(runs, "value", policy, exact=exact, **options)
    db.store("comparisons", comparisons)
    if study.focus is not None:
        focused = compare(runs, "value", policy, exact=exact, focus=study.focus, **options)
        db.store("focus_comparisons", focused)
    by_scenario = scores(runs, "value", policy, lower_is_better=lower_is_better)
    db.store("scores", by_scenario)
    db.store("standings", standings(by_scenario, comparisons, policy))
    db.store("ranking", ranking(by_scenario, policy))
    db.store("friedman", friedman(by_scenario, policy))
    scenarios_as_pairs = by_scenario.select(policy, "value", replication="scenario", scenario=0)
    db.store("overall", compare(scenarios_as_pairs, "value", policy, **options).drop("scenario"))


def scores(
    runs: pl.DataFrame, value: str, policy: str = "scheduler", *, lower_is_better: bool = True
) -> pl.DataFrame:
    """One aggregate for each scenario and policy, with its interval, rank and gap to the best.

    It is the geometric mean, or the mean throughout a study in which any value is zero.
    """
    aggregate = mean_interval if (runs[value] <= 0).any() else geometric_interval
    parts = []
    for cube in Cube.each_of(runs, value, policy):
        scenario, which = np.nonzero(cube.ran())
        keys = {"scenario": cube.scenarios.gather(scenario), policy: cube.policies.gather(which)}
        estimate = aggregate(cube.values[scenario, which])
        parts.append(pl.DataFrame(keys | estimate._asdict(), nan_to_null=True))
    frame = pl.concat(parts).sort("scenario", policy)
    score = pl.col("value")
    gap = score / score.min() if lower_is_better else score.max() / score
    return frame.with_columns(
        low=pl.col("low").clip(lower_bound=0), ratio_to_best=gap.over("scenario").fill_nan(1.0)
    ).with_columns(rank=_rank(lower_is_better))


def standings(
    scores: pl.DataFrame, comparisons: pl.DataFrame, policy: str = "scheduler"
) -> pl.DataFrame:
    """Each policy against the one with the best score in its scenario."""
    best = pl.col(policy).sort_by("rank", policy).first().over("scenario")
    pairs = both_ways(comparisons).rename({"a": policy, "b": "best"})
    is_best = pl.col(policy) == pl.col("best")
    # Scores and tests can disagree where zeros or missing values make them weigh runs unlike.
    verdict = pl.col("verdict").replace(BETTER, INCONCLUSIVE).fill_null(INCONCLUSIVE)
    return (
        scores.select("scenario", policy, best=best)
        .join(pairs, on=["scenario", policy, "best"], how="left", maintain_order="left")
        .select(
            *("scenario", policy, "best"),
            pl.when(is_best).then(1.0).otherwise("ratio").alias("ratio"),
            *("low", "high", "p"),
            standing=pl.when(is_best).then(pl.lit(BEST)).otherwise(verdict),
        )
    )


def ranking(scores: pl.DataFrame, policy: str = "scheduler") -> pl.DataFrame:
    """Mean ranks, best first, over the scenarios and policies that `complete` keeps."""
    gap = pl.col("ratio_to_best")
    return (
        complete(scores, policy)
        .group_by(policy)
        .agg(
            mean_rank=pl.col("rank").mean(),
            ratio_to_best=gap.log().sort().mean().exp(),
            worst_ratio=gap.max(),
            firsts=(gap <= 1 + TIE).sum().cast(pl.Int64),
            scenarios=pl.len().cast(pl.Int64),
        )
        .sort("mean_rank", "ratio_to_best", policy)
    )


def complete(scores: pl.DataFrame, policy: str = "scheduler") -> pl.DataFrame:
    """The scenarios that every policy ran or, if there is none, the policies that ran them all."""
    block = scores.filter(pl.len().over("scenario") == pl.col(policy).n_unique())
    if block.is_empty():
        block = scores.filter(pl.len().over(policy) == pl.col("scenario").n_unique())
    return block.with_columns(pl.col("rank").rank().over("scenario"))


def friedman(scores: pl.DataFrame, policy: str = "scheduler") -> pl.DataFrame:
    """Friedman's test, corrected for ties, that all policies rank alike. One row."""
    block = complete(scores, policy)
    scenarios, policies = block["scenario"].n_unique(), block[policy].n_unique()
    statistic = p = None
    if scenarios > 1 and policies > 1:
        centred = block.with_columns(pl.col("rank") - (policies + 1) / 2)
        between = centred.group_by(policy).agg(pl.col("rank").sum() ** 2)["rank"].sum()
        total = (centred["rank"] ** 2).sum()
        statistic = (policies - 1) * float(between) / float(total) if total else 0.0
        p = special.chdtrc(policies - 1, statistic)
    schema = {"scenarios": pl.Int64, "policies": pl.Int64, "statistic": pl.Float64, "p": pl.Float64}
    return pl.DataFrame([(scenarios, policies, statistic, p)], schema=schema, orient="row")


def _rank(lower_is_better: bool) -> pl.Expr:
    """Ranks within a scenario, shared by values that differ only by rounding."""
    rounded = pl.col("value").round_sig_figs(11)
    return rounded.rank(descending=not lower_is_better).over("scenario")
