"""The ring's part of a report: what each protocol gains, experiment by experiment."""

import polars as pl

from agsa.analysis.community.tables import means
from agsa.analysis.comparisons import BETTER, WORSE, both_ways
from agsa.analysis.database import Database
from agsa.report import charts, words
from agsa.report.community import parts
from agsa.report.community.parts import KEY_COLUMNS, Part
from agsa.report.content import Block, Bullets, Column, Figure, Link, Name, Section, Table, Text
from agsa.report.field import Field

_MOST_FIGURES = 8


def part(field: Field) -> Part:
    runs = field.db.frame(
        "SELECT runs.* FROM runs JOIN scenarios USING (scenario) "
        "ORDER BY position, policy, replication"
    )
    experiments = runs.partition_by("experiment")[:_MOST_FIGURES]
    blocks: list[Block] = [
        "Each process goes to the node with the least processes ÷ (speed × CPUs). An application's "
        "response time runs from its launch to the end of its last process, restarts included.",
        *(_figure(field, own, number) for number, own in enumerate(experiments, 1)),
        _table(runs),
    ]
    return Part(
        _answer(field.db, sorted(field.policies)), Section("rings", "The experiments", blocks)
    )


def _answer(db: Database, policies: list[str]) -> list[Block]:
    """Each protocol against the one that all are compared with, or else the first."""
    pairs = both_ways(db.table("comparisons"))
    if pairs.is_empty():
        span = words.span(db.table("scores")["value"])
        return [Text(f"The mean response time is {span} s under ", Name(policies[0]), ".")]
    base = max(policies, key=lambda policy: len(pairs.filter(b=policy)))
    pairs = pairs.filter(b=base).sort("a", "ratio", "scenario")
    items, gains = [], pairs.filter(verdict=BETTER).sort("ratio", "a", "scenario")
    for (policy,), own in pairs.group_by("a", maintain_order=True):
        text = Text(Name(policy), f", in {words.count(len(own), 'scenario')}: ")
        for verdict, end in ((BETTER, 0), (WORSE, -1)):
            rows = own.filter(verdict=verdict).to_dicts()
            text = Text(text, f"{verdict} in {len(rows) or 'none'}")
            if rows:
                most = Text(parts.estimate(rows[end]), f" in '{rows[end]['scenario']}'")
                text = Text(text, ", at most ", most)
            text = Text(text, "; " if verdict == BETTER else ".")
        items.append(text)
    opening = Text("No protocol is shown to shorten the response time of ", Name(base), ". ")
    if len(gains):
        best = gains.row(0, named=True)
        opening = Text(
            *("Against ", Name(base), f", response time is up to {parts.change(best['ratio'])}"),
            *(", under ", Name(best["a"]), f" in '{best['scenario']}'. "),
        )
    return [Text(opening, Link("The experiments", "rings")), Bullets(items)]


def _figure(field: Field, runs: pl.DataFrame, number: int) -> Figure:
    """Speed-up against the number of nodes where that varies, and otherwise response times."""
    name, experiment = f"experiment-{number}", runs["experiment"][0]
    caption = "Means over replications, with 95% intervals."
    if runs["nodes"].n_unique() > 1:
        rest = pl.col("scenario").str.replace(r"nodes=\d+(, )?", "").str.strip_chars(":, ")
        nodes = runs.select("scenario", "nodes", rest.alias("case")).unique()
        data = field.ordered(means(runs, "speed_up").join(nodes, "scenario"))
        data = data.filter(
            pl.col("case").is_in(data["case"].unique(maintain_order=True)[:6].to_list())
        )
        draw = charts.lines(
            *("nodes", "speed_up", "policy"),
            xlabel="Nodes",
            ylabel="Speed-up over one CPU",
            panel="case",
            palette=field.palette,
            band=("low", "high"),
        )
        caption += " Protocols that act alike hide one another."
    else:
        data = parts.first_scenarios(field.ordered(means(runs, "mean_response_s")))
        draw = parts.dots("mean_response_s", field.label, field.palette, reference=0)
        caption += " The paired ratios below are much more precise."
    return Figure(
        name=name, title=f"Experiment: {experiment}", caption=caption, data=data, draw=draw
    )


def _table(runs: pl.DataFrame) -> Table:
    columns: dict[str, str | Column] = {
        "mean_response_s": "Response, s",
        "speed_up": "Speed-up",
        "restarts": "Restarts",
        "wasted_fraction": Column("Waste", ".1%"),
        "lock_requests": "Lock requests",
        "lock_wait_s": "Lock waits, s",
        "object_moves": "Objects moved",
    }
    return Table(
        name="ring-measures",
        title="Restarts, waste and locks in every scenario",
        caption="Means over replications. Waste is work lost to restarts ÷ useful work.",
        data=runs.group_by("scenario", "policy", maintain_order=True).agg(pl.mean(*columns)),
        columns=KEY_COLUMNS | columns,
        folded=True,
    )
