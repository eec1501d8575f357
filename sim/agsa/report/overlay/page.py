"""The report of an overlay study: the answer, the measures, then the statistics."""

import polars as pl

from agsa.analysis.comparisons import WORSE, both_ways
from agsa.analysis.database import Database
from agsa.analysis.overlay.frames import span
from agsa.report import comparison, words
from agsa.report.content import Block, Column, Link, Name, Section, Strong, Table, Text
from agsa.report.field import Field
from agsa.report.overlay import discovery, routing
from agsa.study.kind import Study

_MEASURES = {
    "completion_s": ("completion time", "s"),
    "total_s": ("total time", "s"),
    "mean_hops": ("mean hops", ""),
    "messages": ("messages", ""),
    "busiest_messages": ("messages at the busiest node", ""),
    "stretch": ("stretch", ""),
}
_USUAL = (
    *("gigi", "rendezvous", "central", "flooding"),
    *("expanding_ring", "random_walk", "advertisement"),
)


def field_of(db: Database, study: Study) -> Field:
    measure, unit = _MEASURES[db.value("SELECT objective FROM scenarios")]
    return Field(db, study, measure, unit, _USUAL)


def sections(db: Database, study: Study) -> list[Section]:
    field, own = field_of(db, study), routing if study.subject == "overlay" else discovery
    advice = _advice(field, own.IS_SOUND)
    blocks = [*_answer(field, advice), *own.warnings(field), *comparison.too_few(field)]
    return [
        Section("answer", "The answer", blocks),
        own.section(field),
        *_statistics(field),
    ]


def _statistics(field: Field) -> list[Section]:
    """Where blocks compare different things, a ranking means nothing and only the pairs remain."""
    if 2 * len(field.db.table("scores")) > len(field.scenarios) * len(field.policies):
        return comparison.compared(field)
    table = Table(
        name="comparisons",
        title=f"Every pair in every scenario, by {field.measure}",
        caption="The ratio is a ÷ b, and the verdict is about a. Each is a geometric mean of "
        "paired runs, tested by Wilcoxon's test with Holm's correction within the scenario.",
        data=field.table("comparisons"),
        columns={"scenario": "Scenario"} | comparison.PAIR_COLUMNS,
        folded=True,
    )
    return [Section("ratios", "Ratios and verdicts", [table] * field.db.has("comparisons"))]


def _advice(field: Field, is_sound: pl.Expr) -> pl.DataFrame:
    """For each scenario with a choice: the best of those that did their job, and the next best."""
    keys, policy = ["scenario", field.policy], pl.col(field.policy)
    scores = field.db.table("scores").filter(pl.len().over("scenario") > 1)
    sound = scores.join(field.db.table("summary").filter(is_sound), on=keys, how="semi")
    advice = (
        sound.sort("rank", field.policy)
        .group_by("scenario")
        .agg(b=policy.first(), value=pl.col("value").first(), a=policy.slice(1, 1).first())
    )
    tested = advice.join(both_ways(field.db.table("comparisons")), ["scenario", "a", "b"], "left")
    columns = ("value", pl.col("a").alias("next"), "ratio", "low", "high", "verdict")
    return field.ordered(tested.select("scenario", pl.col("b").alias("best"), *columns))


def _answer(field: Field, advice: pl.DataFrame) -> list[Block]:
    if advice.is_empty():
        return [Text("No scenario gives a choice, so there are only ", Link("measures", "summary"))]
    parts: list[str | Text | Link] = []
    wins = advice.filter(verdict=WORSE).group_by("best", maintain_order=True).agg(pl.all())
    wins = wins.sort(pl.col("scenario").list.len(), descending=True, maintain_order=True)
    for win in wins.head(3).iter_rows(named=True):
        gap = span([ratio - 1 for ratio in win["ratio"]], ".0%")
        place = words.count(len(win["scenario"]), "scenario")
        parts += [Strong("Use "), Name(win["best"]), f" in {place} of {len(advice):,}: "]
        parts += [f"the next best is {gap} worse in {field.measure}. "]
    if undecided := len(advice) - len(advice.filter(verdict=WORSE)):
        parts += [f"In {words.count(undecided, 'scenario')} no clear winner was shown. "]
    table = Table(
        name="advice",
        title=f"Which {field.noun} to use where",
        caption="The ratio is the next best ÷ the best, and the verdict is about the next best.",
        data=advice,
        columns={
            "scenario": "Scenario",
            "best": Column("Best", code=True),
            "value": field.label,
            "next": Column("Next best", code=True),
            **comparison.RATIO_COLUMNS,
            "verdict": "Verdict",
        },
        folded=len(advice) > 15,
    )
    return [Text(*parts, Link("All ratios", "ratios")), table]
