"""Why a scheduler wins or loses: its profile, and the diagrams of one run (AQual)."""

import shlex
from collections.abc import Iterator

import numpy as np
import polars as pl
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Patch

from agsa.analysis.grid.diagnosis import AVOIDABLE, CAUSES, NEAR_BOUND, cause_column
from agsa.report import charts
from agsa.report.content import (
    Block,
    Bullets,
    Code,
    Column,
    Figure,
    Heading,
    Link,
    Name,
    Section,
    Strong,
    Table,
    Text,
)
from agsa.report.field import Field
from agsa.report.grid import diagrams

_CAUSE_COLOURS = ("#c6d6e3", "#7f9bb3", "#3d5a73", "#f0c869", "#c8551b", "#7a2e55")
TIME_COLOURS = {"waiting_share": "#d9dde1", "transfer_share": "#e69f00", "compute_share": "#7f9bb3"}
_IN_WORDS = {
    "large task": "one large task, which no scheduler could finish much sooner",
    "total work": "the sheer amount of work",
    "late release": "the late release of the last tasks",
    "late start": "a task that starts late",
    "slow machine": "a task on a slow machine",
    "link wait": "a task that waits for a link",
}
_OF_WORKFLOWS = Text(
    "A workflow's last task waits for all before it, so its cause is nearly always a late start. ",
    Link("The critical path says why", "critical-paths"),
)
_MOST_DESCRIBED = 4
_NOTABLE = 0.1  # a difference between shares of runs
_COPIES_THAT_READ_WELL = 45


def section(field: Field) -> Section:
    profiles = field.table("profiles")
    shares = {cause_column(cause): cause.capitalize() for cause in CAUSES}
    shares |= {"idle_tail": "Idle tail", "replica_share": "Won by a replica"}
    shares = {name: heading for name, heading in shares.items() if profiles[name].sum()}
    columns = {"scheduler": field.heading} | {n: Column(h, ".0%") for n, h in shares.items()}
    aside = f"This study compares {field.measure}. The split of tasks' time says most about that."
    described = profiles.filter(pl.col("scheduler").is_in(field.leaders_and_foil(_MOST_DESCRIBED)))
    findings = Bullets([*_contrast(profiles, field.foil), *_described(described)])
    blocks: list[Block] = [
        "Each run is diagnosed from the task that set its makespan. A run within "
        f"{NEAR_BOUND - 1:.0%} of its lower bound leaves little to gain. In any other, the largest "
        "of three delays is the cause: a late start, a slow machine or a wait for a link.",
        *([] if field.measure == "makespan" else [aside]),
        _OF_WORKFLOWS if field.db.has("critical_paths") else findings,
        Figure(
            name="diagnosis",
            title="What set the makespan, and where tasks spent their time",
            caption="Every scenario weighs the same. A machine counts as slow if it is slower than "
            "the best, loaded or straggling. Waiting runs from a task's release to its start.",
            data=profiles,
            draw=_draw_profiles,
        ),
        Table(
            name="profiles",
            title="Each scheduler's profile",
            caption="Causes are shares of runs. The idle tail is the share of the makespan for "
            "which the average machine has no more useful work. Replicas are shares of tasks.",
            data=profiles,
            columns=columns,
        ),
        Table(
            name="scenario-profiles",
            title="Profiles in each scenario",
            caption="The columns are as in the table above.",
            data=field.table("scenario_profiles"),
            columns={"scenario": "Scenario"} | columns,
            folded=True,
        ),
        *_one_run(field),
    ]
    return Section("reasons", "Why: what set the makespan", blocks)


def _contrast(profiles: pl.DataFrame, foil: str) -> Iterator[Text]:
    """The avoidable cause that most sets the foil apart from the best scheduler."""
    best, worst = profiles.row(0, named=True), profiles.filter(scheduler=foil).row(0, named=True)
    shares = {cause: (worst[cause_column(cause)], best[cause_column(cause)]) for cause in AVOIDABLE}
    cause, (often, seldom) = max(shares.items(), key=lambda item: item[1][0] - item[1][1])
    if often - seldom >= _NOTABLE:
        yield Text(
            Strong(f"The clearest difference is {_IN_WORDS[cause]}."),
            *(f" It sets the makespan in {often:.0%} of the runs of ", Name(worst["scheduler"])),
            *(f", and in {seldom:.0%} of those of ", Name(best["scheduler"]), ". "),
            Link("Profiles", "profiles"),
        )


def _described(profiles: pl.DataFrame) -> Iterator[Text]:
    for row in profiles.iter_rows(named=True):
        cause = max(CAUSES, key=lambda cause: row[cause_column(cause)])
        bound = row["ratio_to_bound"]
        yield Text(
            Name(row["scheduler"]),
            f" typically takes {bound:.2f} times the lower bound. " if bound else ": ",
            f"The commonest cause, in {row[cause_column(cause)]:.0%} of its runs, is ",
            f"{_IN_WORDS[cause]}. ",
            Link("Profile", "profiles"),
        )


def _draw_profiles(canvas: Canvas, profiles: pl.DataFrame) -> None:
    causes = dict(zip(map(cause_column, CAUSES), _CAUSE_COLOURS, strict=True))
    plots = canvas.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    labels = ("Cause (% of runs)", "Tasks' time (%)")
    for axes, colours, label in zip(plots, (causes, TIME_COLOURS), labels, strict=True):
        left, keys = np.zeros(len(profiles)), []
        for column, colour in colours.items():
            if (share := 100 * profiles[column].fill_null(0).to_numpy()).any():
                charts.strips(axes, np.arange(len(left)), left, left + share, facecolors=colour)
                left = left + share
                name = column.removesuffix("_share").replace("_", " ")
                keys.append(Patch(facecolor=colour, label=name))
        axes.set(xlim=(0, 100), xlabel=label)
        axes.grid(False)
        axes.legend(
            handles=keys,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=2 + (colours is causes),
            borderpad=0,
            handlelength=1,
            columnspacing=1,
            fontsize=8,
        )
    charts.label_rows(plots[0], profiles["scheduler"].to_list())
    canvas.set_figheight(1.1 + 0.25 * len(profiles))


def _one_run(field: Field) -> list[Block]:
    """The best scheduler, the foil or else the worst, and one that copies, on a small run."""
    db = field.db
    if not db.has("copies"):
        return []
    scenario, replication, best, worst = db.frame(f"""
        SELECT scenario, replication, first(scheduler ORDER BY rank, scheduler),
            last(scheduler ORDER BY rank, scheduler)
        FROM (SELECT DISTINCT scenario, scheduler, replication FROM copies)
        JOIN runs USING (scenario, scheduler, replication) JOIN scores USING (scenario, scheduler)
        GROUP BY scenario, replication
        ORDER BY greatest(max(n_tasks), {_COPIES_THAT_READ_WELL}),
            max(n_tasks) < 2 * max(n_machines), max(ratio_to_best) DESC, scenario
        LIMIT 1""").row(0)

    def rows(table: str, **keys: str) -> pl.DataFrame:
        terms = "".join(f" AND {key} = ?" for key in keys)
        query = f"FROM {table} WHERE scenario = ? AND replication = ?{terms}"
        return db.frame(query, scenario, replication, *keys.values())

    if field.foil != best and field.foil in rows("copies")["scheduler"]:
        worst = field.foil
    cancelling = rows("copies", outcome="cancelled")["scheduler"]
    copier = [name for name in field.policies if name in cancelling][:1]
    if best in cancelling or worst in cancelling:
        copier = []
    runs = {
        name: {"machines": rows("machines")}
        | {table: rows(table, scheduler=name) for table in ("copies", "transfers")}
        for name in (best, *copier, worst)
    }
    who = Text(Name(best), ", the best there, and ", Name(worst))
    if copier:
        who = Text(who, ", with ", Name(copier[0]), " to show its copies")
    replay = ["agsa", "replay", f"results/{field.study.slug}.duckdb", "--scenario", scenario]
    replay += ["--scheduler", best, "--replication", str(replication), "--draw", "diagrams"]
    return [
        Heading("One run, drawn"),
        Text(
            f"The first replication of “{scenario}”, under ",
            who if best != worst else Name(best),
            ". Any other run can be drawn the same way:",
        ),
        Code(shlex.join(replay)),
        *reversed(diagrams.side_by_side(runs, "run")),
    ]
