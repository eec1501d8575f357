"""Workflows: where the critical path's time went, and how far each plan was from its run."""

import functools
from collections.abc import Iterator

import numpy as np
import polars as pl
from matplotlib.figure import Figure as Canvas

from agsa.analysis.axes import levels
from agsa.report import charts, words
from agsa.report.content import Block, Bullets, Column, Figure, Link, Name, Section, Table, Text
from agsa.report.field import Field
from agsa.report.grid.reasons import TIME_COLOURS
from agsa.report.theme import INK

_PARTS = ("compute", "transfer", "waiting")
_MOST_LEVELS = 8
_OVERRUN = pl.col("over_plan").log().mean().exp()


def sections(field: Field) -> list[Section]:
    if not field.db.has("critical_paths"):
        return []
    paths = field.table("critical_path_profiles")
    plans = paths.drop_nulls("over_plan")
    blocks = [*_paths(field, paths), *(_plans(field, plans) if len(plans) else [])]
    return [Section("workflows", "Workflows: critical paths and plans", blocks)]


def _paths(field: Field, paths: pl.DataFrame) -> Iterator[Block]:
    makespan_s = pl.sum_horizontal(f"{part}_s" for part in _PARTS)
    over_bound = (makespan_s / pl.col("lower_bound_s")).log().mean().exp()
    split = (
        paths.filter(pl.col("lower_bound_s") > 0)
        .group_by("scheduler")
        .agg(**{part: (pl.col(f"{part}_s") / makespan_s).mean() * over_bound for part in _PARTS})
    )
    yield (
        "A run's critical path leads back from the task that ended last, each time to the parent "
        "that held it up. Its time is the makespan, and splits into computing, transfers, and "
        "waiting for a machine."
    )
    yield Figure(
        name="critical-paths",
        title="Where the critical path's time went",
        caption="A bar's length is the geometric mean over scenarios, and its parts are mean "
        "shares. The bound takes edges as free, so with much data it is far out of reach.",
        data=field.ordered(split),
        draw=_draw_split,
    )
    seconds = {f"{part}_s": f"{part.capitalize()} (s)" for part in _PARTS}
    yield Table(
        name="critical-path-profiles",
        title="Critical paths in each scenario",
        caption="Means over the first replications, up to 10.",
        data=paths,
        columns={"scenario": "Scenario", "scheduler": field.heading, "tasks": "Tasks"}
        | seconds
        | {"over_plan": Column("Run ÷ plan", words.ratio)},
        folded=True,
    )
    scenario, scheduler = paths.row(0)[:2]
    query = "FROM critical_tasks WHERE scenario = ? AND scheduler = ? ORDER BY step"
    yield Table(
        name="critical-tasks",
        title="One critical path, task by task",
        caption=f"The first replication of “{scenario}”, under {scheduler}. The database's table "
        "critical_tasks has one for every scenario and scheduler.",
        data=field.db.frame(query, scenario, scheduler),
        columns={"id": "Task", "machine": "Machine"} | seconds | {"end_s": "Ends at (s)"},
        folded=True,
    )


def _plans(field: Field, plans: pl.DataFrame) -> Iterator[Block]:
    yield (
        "A planner expects its estimates to hold, and each transfer to have its links to itself. "
        "The run shows what becomes of the plan."
    )
    yield Bullets([_verdict(own) for own in plans.partition_by("scheduler")])
    if len(by_level := _by_level(field, plans)):
        yield Figure(
            name="plans",
            title="How far each run was from its plan",
            caption="Geometric means of the simulated ÷ the planned makespan, over the scenarios "
            "that have each value. At 1 the plan held.",
            data=by_level,
            draw=functools.partial(_draw_plans, field),
        )


def _verdict(plans: pl.DataFrame) -> Text:
    worst = plans.row(plans["over_plan"].arg_max() or 0, named=True)
    return Text(
        Name(worst["scheduler"]),
        f" takes {words.span(plans['over_plan'], '{:.2f}'.format)} times as long as it plans",
        f": typically {plans.select(_OVERRUN).item():.2f}, and most in “{worst['scenario']}”"
        * (len(plans) > 1),
        ". ",
        Link("Each scenario", "critical-path-profiles"),
    )


def _by_level(field: Field, plans: pl.DataFrame) -> pl.DataFrame:
    """Each planner's overrun at each value of each axis that has few."""
    rows = []
    for axis, name in field.axes.items():
        values = [value for value in levels(field.scenarios, axis) if value is not None]
        for value in values if 1 < len(values) <= _MOST_LEVELS else []:
            there = field.scenarios.filter(pl.col(axis) == value).select("scenario")
            own = plans.join(there, on="scenario", how="semi").group_by("scheduler").agg(_OVERRUN)
            rows += [(name, words.level(value), *row) for row in field.ordered(own).iter_rows()]
    return pl.DataFrame(rows, ["axis", "level", "scheduler", "over_plan"], orient="row")


def _draw_split(canvas: Canvas, split: pl.DataFrame) -> None:
    plot, left = canvas.subplots(), np.zeros(len(split))
    colours = {part: TIME_COLOURS[f"{part}_share"] for part in _PARTS}
    for part, colour in colours.items():
        right = left + split[part].to_numpy()
        charts.strips(plot, np.arange(len(split)), left, right, facecolors=colour)
        left = right
    plot.set(xlim=(0, 1.02 * left.max(initial=1)), xlabel="Time ÷ lower bound")
    charts.label_rows(plot, split["scheduler"].to_list())
    canvas.set_figheight(0.8 + 0.25 * len(split))
    charts.patch_legend(canvas, colours)


def _draw_plans(field: Field, canvas: Canvas, by_level: pl.DataFrame) -> None:
    rows = by_level.with_columns(label=pl.concat_str("axis", "level", separator=": "))
    plot = charts.dots(canvas, rows, "over_plan", field.palette, field.policies)
    plot.axvline(1, color=INK, linewidth=0.8)
    plot.set_xlabel("Simulated ÷ planned makespan")
