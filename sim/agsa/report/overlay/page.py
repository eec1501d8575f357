"""The report of an overlay study: the answer, the measures, then the statistics."""

from collections.abc import Iterator

import polars as pl

from agsa.analysis.comparisons import WORSE, both_ways
from agsa.analysis.database import Database
from agsa.report import comparison, words
from agsa.report.content import Block, Column, Link, Name, Section, Strong, Table, Text
from agsa.report.field import Field
from agsa.report.overlay import discovery, routing
from agsa.study.kind import Study

_MOST_NAMED = 3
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


def sections(db: Database, study: Study) -> list[Section]:
    measure, unit = _MEASURES[db.value("SELECT objective FROM scenarios")]
    field = Field(db, study, measure, unit, _USUAL)
    own = routing if study.subject == "overlay" else discovery
    advice = _advice(field, own.IS_SOUND)
    blocks = [*_answer(field, advice), *own.remarks(field), *comparison.too_few(field)]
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
        has_rivals = field.db.table("summary")["scenario"].is_duplicated().any()
        why = f"no {field.noun} did its job" if has_rivals else "no scenario gives a choice"
        return [Text(f"There is no advice, since {why}. ", Link("Measures", "summary"))]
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
    return [Text(*_recommendations(field, advice), Link("All ratios", "ratios")), table]


def _recommendations(field: Field, advice: pl.DataFrame) -> Iterator[str | Text]:
    """Only the most usual set of rivals yields advice: a block's own winner met too few of them."""
    rivals = field.db.table("scores").group_by("scenario").agg(rivals=pl.col(field.policy).sort())
    advice = advice.join(rivals, "scenario", maintain_order="left")
    usual, *others = sorted(advice.partition_by("rivals"), key=len, reverse=True)
    wins = sorted(usual.filter(verdict=WORSE).partition_by("best"), key=len, reverse=True)
    for win in wins[:_MOST_NAMED]:
        place = f"{words.count(len(win), 'scenario')} of {len(usual):,}"
        gap = words.span(win["ratio"] - 1, words.percent)
        yield Text(Strong("Use "), Name(win["best"][0]), f" in {place}: ")
        yield f"the next best is {gap} worse in {field.measure}. "
    if undecided := len(usual) - sum(map(len, wins)):
        yield f"In {words.count(undecided, 'scenario')} no clear winner was shown. "
    for other in others[:_MOST_NAMED]:
        place = words.count(len(other), "more scenario")
        yield Text(f"In {place}, only ", words.names(other["rivals"][0]), " were compared. ")
