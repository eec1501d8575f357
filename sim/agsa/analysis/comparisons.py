"""Paired comparisons of policies within each scenario: the table `comparisons`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from agsa.analysis.paired import ALPHA, Paired, paired, replications_needed
from agsa.kernel.arrays import Floats, Ints

BETTER, WORSE, EQUIVALENT, INCONCLUSIVE = "better", "worse", "equivalent", "inconclusive"
VERDICTS = (BETTER, EQUIVALENT, INCONCLUSIVE, WORSE)
EXACT, SINGLE, TOO_FEW = "exact", "single run", "too few replications"
MARGIN = 0.01
_VALUES_AT_ONCE = 1 << 18  # bounds memory, and keeps the working arrays in cache


@dataclass(frozen=True)
class Cube:
    """One measure of every run, as scenarios × policies × replications; NaN where none ran."""

    scenarios: pl.Series  # sorted, as are the policies, so that list order changes nothing
    policies: pl.Series
    values: Floats

    @classmethod
    def each_of(cls, runs: pl.DataFrame, value: str, policy: str) -> Iterator[Self]:
        """A cube for each number of replications, so that one long scenario pads no others."""
        place = pl.col("replication").rank("dense").over("scenario").cast(pl.Int64) - 1
        placed = runs.select("scenario", policy, value, replication=place)
        groups = placed.group_by(pl.col("replication").max().over("scenario").alias("last"))
        for (last,), group in groups:
            keys = [group["scenario"], group[policy]]
            scenarios, policies = (key.unique().sort() for key in keys)
            places = [(key.rank("dense") - 1).to_numpy() for key in keys]
            values = np.full((len(scenarios), len(policies), last + 1), np.nan)
            values[*places, group["replication"].to_numpy()] = group[value].cast(float).to_numpy()
            yield cls(scenarios, policies, values)

    def ran(self) -> np.ndarray:
        """Scenarios × policies: whether there is any value."""
        return np.asarray(~np.isnan(self.values).all(axis=2))


def compare(
    runs: pl.DataFrame,
    value: str,
    policy: str = "scheduler",
    *,
    margin: float = MARGIN,
    lower_is_better: bool = True,
    exact: Iterable[object] = (),
    focus: str | None = None,
) -> pl.DataFrame:
    """A row for each scenario and pair of policies, with a verdict on `a`.

    `runs` has one row for each `scenario`, policy and `replication`; `value` is never negative.
    `exact` lists the scenarios in which nothing is random. With a `focus`, that policy is `a`
    and only its pairs are tested, so the correction costs less power.
    """
    if runs.is_empty():
        raise ValueError("There are no runs to compare.")
    exact = list(exact)
    pairs = pl.concat(_tested(cube, exact, focus) for cube in Cube.each_of(runs, value, policy))
    pairs = pairs.filter(pl.col("pairs") > 0).sort("scenario", "a", "b")
    return _judged(pairs, margin, lower_is_better)


def both_ways(comparisons: pl.DataFrame) -> pl.DataFrame:
    """Each pair twice, so that any policy can be looked up as `a`."""
    flipped = comparisons.with_columns(
        a="b",
        b="a",
        ratio=1 / pl.col("ratio"),
        low=1 / pl.col("high"),
        high=1 / pl.col("low"),
        verdict=pl.col("verdict").replace({BETTER: WORSE, WORSE: BETTER}),
    )
    return pl.concat([comparisons, flipped])


def holm(tests: pl.DataFrame, family: str) -> pl.DataFrame:
    """Correct the column `p` within each family, by Holm's step-down rule. Nulls are not tests."""
    p = pl.col("p")
    ordered = tests.with_row_index().sort(p)
    scaled = ordered.with_columns(p * p.cum_count(reverse=True).over(family))
    return scaled.with_columns(p.cum_max().over(family).clip(0, 1)).sort("index").drop("index")


def _tested(cube: Cube, exact: list[object], focus: str | None) -> pl.DataFrame:
    scenario, a, b = _pairs(cube, focus)
    step = max(1, _VALUES_AT_ONCE // max(1, cube.values.shape[2]))
    chunks = [slice(start, start + step) for start in range(0, max(1, len(a)), step)]
    parts = [paired(cube.values[scenario[k], a[k]], cube.values[scenario[k], b[k]]) for k in chunks]
    columns = dict(zip(Paired._fields, map(np.concatenate, zip(*parts, strict=True)), strict=True))
    fixed = _fixed(cube, exact)
    return pl.DataFrame(
        {
            "scenario": cube.scenarios.gather(scenario),
            "a": cube.policies.gather(a),
            "b": cube.policies.gather(b),
            "exact": fixed[scenario, a] & fixed[scenario, b],
            **columns,
        },
        nan_to_null=True,
    )


def _pairs(cube: Cube, focus: str | None) -> tuple[Ints, Ints, Ints]:
    a, b = np.triu_indices(len(cube.policies), 1)
    if focus is not None:
        chosen = (cube.policies == focus).to_numpy()
        a, b = np.nonzero(np.outer(chosen, ~chosen))
    ran = cube.ran()
    scenario, pair = np.nonzero(ran[:, a] & ran[:, b])
    return scenario, a[pair], b[pair]


def _fixed(cube: Cube, exact: list[object]) -> np.ndarray:
    """Scenarios × policies: neither the scenario nor, to judge by its results, the policy draws."""
    named = np.isin(cube.scenarios.to_numpy(), np.array(exact))
    highest = np.fmax.reduce(cube.values, axis=2, initial=-np.inf)
    return named[:, np.newaxis] & (highest == np.fmin.reduce(cube.values, axis=2, initial=np.inf))


def _judged(pairs: pl.DataFrame, margin: float, lower_is_better: bool) -> pl.DataFrame:
    exact, ratio, low, high, p, count = map(pl.col, ("exact", "ratio", "low", "high", "p", "pairs"))
    pairs = pairs.with_columns(
        low=pl.when(exact).then(ratio).otherwise(low),
        high=pl.when(exact).then(ratio).otherwise(high),
        p=pl.when(~exact).then(p),
    ).with_columns(p_uncorrected=p, tests=p.count().over("scenario"))
    within_margin = (low >= 1 / (1 + margin)) & (high <= 1 + margin)
    lower, higher = (BETTER, WORSE) if lower_is_better else (WORSE, BETTER)
    decided = exact | (p < ALPHA)
    verdict = (
        pl.when(within_margin & (exact | (count >= replications_needed(1))))
        .then(pl.lit(EQUIVALENT))
        .when(decided & (high < 1) & (pl.col("lean") < 0))
        .then(pl.lit(lower))
        .when(decided & (low > 1) & (pl.col("lean") > 0))
        .then(pl.lit(higher))
        .otherwise(pl.lit(INCONCLUSIVE))
    )
    smallest_p = pl.col("tests") * pl.lit(2.0).pow(1 - count)
    note = (
        pl.when(exact & (count == 1))  # one run cannot show whether a policy draws
        .then(pl.lit(SINGLE))
        .when(exact)
        .then(pl.lit(EXACT))
        .when(smallest_p >= ALPHA)
        .then(pl.lit(TOO_FEW))
    )
    method = pl.when("geometric").then(pl.lit("geometric mean")).otherwise(pl.lit("ratio of means"))
    return holm(pairs, "scenario").select(
        *("scenario", "a", "b", "ratio", "low", "high", "p", verdict.alias("verdict")),
        *("pairs", "p_uncorrected", method.alias("method"), note.alias("note")),
    )
