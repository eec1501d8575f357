"""The measures of a study that compares discovery strategies."""

import polars as pl

from agsa.analysis.overlay.frames import means
from agsa.report import charts, words
from agsa.report.content import Block, Bullets, Column, Figure, Name, Note, Section, Table, Text
from agsa.report.field import Field

IS_SOUND = pl.col("unfinished_runs") == 0
_MOST_PANELS = 6
_BY_LOAD = {
    "completion_s": ("Completion time", " (s)", ""),
    "messages_per_gridlet": ("Messages per gridlet", "", "y"),
    "busiest_messages": ("Messages at the busiest node", "", "y"),
}
_KINDS = {
    "gridlet": "Gridlets",
    "update": "Updates",
    "query": "Queries",
    "reply": "Replies",
    "insert": "Inserts",
    "lookup": "Lookups",
    "result": "Results",
    "upkeep": "Upkeep",
    "setup": "Set-up",
}


def remarks(field: Field) -> list[Block]:
    """What the objective alone would hide: runs that did not finish, and who is cheapest."""
    stopped = field.db.frame(
        "SELECT strategy, outcome, count(*) AS runs FROM runs WHERE outcome <> 'finished'"
        " GROUP BY ALL ORDER BY ALL"
    )
    items = [
        Text(Name(strategy), f", {words.count(runs, 'run')}: {outcome}.")
        for strategy, outcome, runs in stopped.iter_rows()
    ]
    rule = (
        "A gridlet without a result is charged limit_s, and a strategy is not recommended for a "
        "scenario in which it left any."
    )
    notes: list[Block] = [Note("Runs that did not finish", Bullets([*items, rule]))] * bool(items)
    shared = field.table("summary").filter(IS_SOUND)
    shared = shared.filter(pl.len().over("scenario") == len(field.policies))
    if len(field.policies) > 1 and len(shared):
        notes.append(
            Text(
                _lowest(shared, "messages_per_gridlet", "sends the fewest messages", " a gridlet"),
                _lowest(shared, "busiest_messages", "spares its busiest node most", " messages"),
            )
        )
    return notes


def _lowest(summary: pl.DataFrame, value: str, verb: str, unit: str) -> Text:
    firsts = summary.sort(value, "strategy").unique("scenario", keep="first")
    own = max(firsts.sort("strategy").partition_by("strategy"), key=len)
    most = own["strategy"][0]
    place = f"in {len(own):,} of {words.count(len(firsts), 'scenario')}"
    return Text(Name(most), f" {verb} {place} ({words.span(own[value])}{unit}, on average). ")


def section(field: Field) -> Section:
    summary = field.table("summary")
    named: dict[str, str | Column] = {"scenario": "Scenario", "strategy": field.heading}
    measures: dict[str, str | Column] = {
        "completion_s": "Completion (s)",
        "total_s": "Total (s)",
        "mean_hops": "Hops",
        "mean_retries": "Retries",
        "failures": "Failures",
        "messages_per_gridlet": "Messages",
        "busiest_messages": "Busiest node",
    }
    kinds = {f"{kind}_messages_per_gridlet": heading for kind, heading in _KINDS.items()}
    used = {column: heading for column, heading in kinds.items() if summary[column].sum()}
    blocks: list[Block] = [
        "Completion time runs from a gridlet's submission until its requester has the result. "
        "Hops are the gridlet's own journeys; queries are counted as messages.",
        *_by_load(field),
        Table(
            name="summary",
            title="Every measure",
            caption="Means over the replications. Hops, retries and messages are per gridlet; "
            "failures, which are gridlets sent again or abandoned, are per run.",
            data=summary,
            columns=named | measures,
            folded=len(summary) > 60,
        ),
        Table(
            name="messages",
            title="Messages per gridlet, by type",
            caption="Upkeep is the overlay's repair during a round, and set-up is all that is sent "
            "before one. Neither is part of the totals above.",
            data=summary.select(*named, *used),
            columns=named | used,
            folded=True,
        ),
        Table(
            name="strategies",
            title="The strategies",
            caption="With all their settings.",
            data=field.table("strategies").select("strategy", "description", "settings"),
            columns={"strategy": field.heading, "description": "Rule", "settings": "Settings"},
            folded=True,
        ),
    ]
    return Section("measures", "Time and messages", blocks)


def _by_load(field: Field) -> list[Block]:
    """A plot for each set of scenarios that differ only in load."""
    runs = field.db.table("runs").with_columns(
        messages_per_gridlet=pl.col("messages") / pl.col("submitted"),
        group=pl.col("scenario").str.replace(r"(^|: |, )load=[^,]*", "").str.strip_chars(", "),
    )
    runs = runs.drop_nulls("load").filter(pl.col("load").n_unique().over("group") > 1)
    shown = runs["group"].unique().sort().head(_MOST_PANELS).to_list()
    runs = runs.filter(pl.col("group").is_in(shown)) if shown else runs
    return [
        Figure(
            name=f"{value.replace('_', '-')}-by-load",
            title=f"{title} by load",
            caption="Means with 95% intervals. At a load of 1, gridlets arrive as fast as all "
            "idle nodes together could serve them.",
            data=field.ordered(means(runs, value, ["group", "strategy", "load"])),
            draw=charts.lines(
                *("load", value, "strategy"),
                xlabel="Load",
                ylabel=title + unit,
                panel="group" if len(shown) > 1 else None,
                palette=field.palette,
                band=("low", "high"),
                log=log,
            ),
        )
        for value, (title, unit, log) in _BY_LOAD.items()
        if shown
    ]
