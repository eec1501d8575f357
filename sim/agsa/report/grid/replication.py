"""What replication buys, what it costs in core-hours, and where it breaks even."""

import textwrap
from collections.abc import Iterator
from functools import partial

import polars as pl
from matplotlib.figure import Figure as Canvas

from agsa.analysis.comparisons import BETTER, VERDICTS
from agsa.analysis.grid.replication import ANY, BLIND, TROUBLES, sweeps, trouble_axes
from agsa.report import charts, words
from agsa.report.comparison import RATIO_COLUMNS
from agsa.report.content import (
    Block,
    Bullets,
    Column,
    Figure,
    Link,
    Name,
    Section,
    Strong,
    Table,
    Text,
)
from agsa.report.field import Field
from agsa.report.theme import INK

_IN_WORDS = {
    "stragglers_probability": "chance of a straggler",
    "stragglers_slowdown": "stragglers' slowdown",
    "failures_mean_up_s": "time between failures (s)",
    "failures_mean_down_s": "time to recover (s)",
    "size_error": "error in task sizes",
    "speed_error": "error in machine speeds",
    "refresh_s": "age of load figures (s)",
}
_COLUMNS = {"baseline": Column("Against", code=True)} | RATIO_COLUMNS
_MOST_PANELS = 4


def headlines(field: Field) -> list[Text]:
    """Where replication breaks even, for the answer: a sentence for each trouble swept."""
    points = _break_even(field)
    return [
        Text(_sentence(field, own), Link("Evidence", "replication"))
        for own in points.filter(among=ANY).partition_by("axis")
    ]


def section(field: Field) -> Section:
    gains = field.table("replication_gains")
    if gains.is_empty():
        return Section("replication", "", [])
    blocks: list[Block] = [
        "A scheduler that makes copies is set against the best one that makes none in the same "
        "scenario. Extra core-hours are the machine time, in a run, held by copies that did not "
        "win, less the same for that baseline.",
        Bullets(list(_tallies(field, gains))),
    ]
    if len(points := _break_even(field)):
        blocks += [
            Figure(
                name="replication-sweep",
                title="What replication buys, and what it costs",
                caption="Below the line, replication beats the best scheduler without it. Bars are "
                "95% intervals; where other settings vary too, a point is their average.",
                data=_curves(field, gains.filter(among=ANY)),
                draw=partial(_draw, field),
            ),
            Table(
                name="break-even",
                title="Where replication breaks even",
                caption="The mildest level from which it is better at every level tried. Where it "
                "never pays, the row shows the harshest level.",
                data=points,
                columns={"axis": "Swept", "scheduler": field.heading, "among": "Baseline"}
                | {"pays": "Pays", "level": Column("Level", words.level)}
                | _COLUMNS
                | {"extra_core_h": "Extra core-hours", "scenario": "Scenario"},
                folded=len(points) > 12,
            ),
        ]
    blocks.append(
        Table(
            name="replication-gains",
            title="Replication in each scenario",
            caption=f"The ratio is of {field.measure}. A second row is against the best blind "
            "scheduler without copies.",
            data=gains.unique(
                ["scenario", "scheduler", "baseline"], keep="first", maintain_order=True
            ),
            columns={"scenario": "Scenario", "scheduler": field.heading}
            | _COLUMNS
            | {"verdict": "Verdict", "extra_core_h": "Extra core-hours"},
            folded=True,
        )
    )
    return Section("replication", "Does replication pay?", blocks)


def _break_even(field: Field) -> pl.DataFrame:
    return field.table("break_even").sort("axis", maintain_order=True)


def _tallies(field: Field, gains: pl.DataFrame) -> Iterator[Text]:
    """A sentence on each scheduler that makes copies."""

    def tally(rows: pl.DataFrame) -> str:
        won, verdicts = rows.filter(verdict=BETTER), rows["verdict"].to_list()
        by = {BETTER: f" (by {words.span(1 - won['ratio'], words.percent)})"} if len(won) else {}
        found = words.listed(
            verdict + f" in {verdicts.count(verdict):,}" * (len(rows) > 1) + by.get(verdict, "")
            for verdict in VERDICTS
            if verdict in verdicts
        )
        return f"is {found}" + f" of {len(rows):,} scenarios" * (len(rows) > 1) + ". "

    for own in field.ordered(gains.drop("scenario")).partition_by("scheduler"):
        best, blind = own.filter(among=ANY), own.filter(among=BLIND)
        differs = len(blind) and not blind["baseline"].equals(best["baseline"])
        yield Text(
            *(Name(own["scheduler"][0]), " ", tally(best)),
            f"Against the best blind scheduler it {tally(blind)}" if differs else "",
            f"It costs {words.span(best['extra_core_h'], words.rough)} extra core-hours a run. ",
            Link("Evidence", "replication-gains"),
        )


def _sentence(field: Field, points: pl.DataFrame) -> Text:
    """On one trouble, for the scheduler that pays soonest and most often."""
    axis = points["axis"][0]
    trouble, paying = _trouble(field, axis).replace(" (s)", ""), points.filter("pays")

    def levels(rows: pl.DataFrame) -> str:
        return words.span(rows["level"].fill_null(0), words.level) + " s" * axis.endswith("_s")

    if paying.is_empty():
        loses = (points["low"].fill_nan(0).fill_null(0) > 1).all()
        return Text(
            Strong("Replication does not pay" if loses else "Replication is not shown to pay"),
            f" at the harshest {trouble} tried, {levels(points)}. Its {field.measure} "
            f"there is {words.span(points['ratio'], words.ratio)} times that of the best scheduler "
            "without it, for "
            f"{words.span(points['extra_core_h'], words.rough)} extra core-hours a run. ",
        )
    harshness = (pl.col("level") * TROUBLES[axis]).fill_null(-float("inf")).mean().over("scheduler")
    often = -pl.len().over("scheduler").cast(pl.Int64)
    scheduler = paying.sort(often, harshness, maintain_order=True)["scheduler"][0]
    own, lines = paying.filter(scheduler=scheduler), points["line"].n_unique()
    mildest = pl.col("scenario") == pl.col("line")
    always, later = own.filter(mildest), own.filter(~mildest)
    verb = "reaches" if TROUBLES[axis] > 0 else "falls to"
    when, at = f" once the {trouble} {verb} ", "There"
    if len(always) >= len(later):  # a threshold would credit this trouble with another's effect
        shown, rest = always, len(later)
        when, at = f" whatever the {trouble}", "At the mildest"
        aside = f", and only at harsher levels in {rest:,} more"
    else:
        shown, rest = later, len(always)
        when += levels(later)
        aside = f", and at every level in {rest:,} more"
    scope = f" (in {len(shown):,} of {lines:,} settings of the other axes{aside * bool(rest)})"
    return Text(
        *(Strong("Replication pays"), when, scope * (lines > 1), f". {at} ", Name(scheduler)),
        f" lowers {field.measure} by {words.span(1 - shown['ratio'], words.percent)}, for "
        f"{words.span(shown['extra_core_h'], words.rough)} extra core-hours a run. ",
    )


def _trouble(field: Field, axis: str) -> str:
    companions = trouble_axes(field.scenarios)[axis]
    return words.together(_IN_WORDS[axis], (_IN_WORDS.get(name, name) for name in companions))


def _curves(field: Field, gains: pl.DataFrame) -> pl.DataFrame:
    steps = sweeps(field.scenarios).join(gains, on="scenario", maintain_order="left")
    return steps.group_by("axis", "level", "scheduler", maintain_order=True).agg(
        pl.col("ratio").log().mean().exp(),
        pl.when(pl.len() == 1).then(pl.col("low", "high").first()),
        pl.col("extra_core_h").mean(),
    )


def _draw(field: Field, canvas: Canvas, curves: pl.DataFrame) -> None:
    troubles = curves.partition_by("axis")[:_MOST_PANELS]
    plots = canvas.subplots(2, len(troubles), sharex="col", sharey="row", squeeze=False)
    for (gain, cost), curve in zip(plots.T, troubles, strict=True):
        levels = curve["level"].unique(maintain_order=True).to_list()
        for (scheduler,), own in curve.group_by("scheduler", maintain_order=True):
            at, look = (
                [levels.index(level) for level in own["level"]],
                field.palette.line(scheduler),
            )
            gain.plot(at, own["ratio"], **look)
            gain.vlines(at, own["low"].to_numpy(), own["high"].to_numpy(), color=look["color"])
            cost.plot(at, own["extra_core_h"], **look)
        gain.axhline(1, color=INK, linewidth=0.8)
        cost.axhline(0, color=INK, linewidth=0.8)
        labels = ["none" if level is None else words.level(level) for level in levels]
        crowded = sum(map(len, labels)) * len(troubles) > 55
        cost.set_xticks(range(len(levels)), labels, rotation=45 * crowded)
        trouble = _trouble(field, curve["axis"][0]).capitalize()
        cost.set_xlabel(textwrap.fill(trouble, 105 // len(troubles)))
    plots[0, 0].set_ylabel("Ratio to the best\nwithout copies")
    plots[1, 0].set_ylabel("Extra core-hours\na run")
    canvas.set_figheight(4.2)
    charts.line_legend(
        canvas, field.palette, [n for n in field.policies if n in curves["scheduler"]]
    )
