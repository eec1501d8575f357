"""The full model's part of a report: what joining gains, and what free riders cost."""

import polars as pl

from agsa.analysis.community.tables import (
    CHANGING_IDENTITY,
    FREE_RIDERS,
    JOINING,
    MY_FREE_RIDERS,
    MY_JOINING,
    RIDING_FREE,
)
from agsa.report import words
from agsa.report.community import parts
from agsa.report.community.parts import KEY_COLUMNS, Part
from agsa.report.comparison import TEST_COLUMNS
from agsa.report.content import Block, Column, Figure, Link, Name, Section, Table, Text
from agsa.report.field import Field

_FIGURES = {
    JOINING: (
        "joining",
        "How much sooner jobs finish in the community",
        "Response time ÷ that when alone",
    ),
    FREE_RIDERS: (
        "cost-of-free-riders",
        "What free riders cost collaborators",
        "Response time ÷ that without free riders",
    ),
    RIDING_FREE: (
        "riding-free",
        "How long free riders wait",
        "Free riders' response time ÷ collaborators'",
    ),
}


def part(field: Field) -> Part:
    effects = field.table("effects").filter(pl.col("effect") != CHANGING_IDENTITY)
    blocks: list[Block] = [
        "Each site's broker runs bags of tasks on its own machines and on donated ones, which the "
        "owner takes back when work arrives. A bag's response time runs from its arrival to its "
        "last result. Every run is repeated with the same bags for each site alone, and without "
        "the free riders. This model's benefit is the collaborators' response time alone ÷ that "
        "in the community."
    ]
    for effect, (name, title, label) in _FIGURES.items():
        if len(rows := parts.first_scenarios(effects.filter(effect=effect))):
            caption = (
                "Geometric means of paired ratios over all such sites, with 95% intervals, in up "
                f"to {parts.MOST_ROWS} scenarios."
            )
            draw = parts.dots("ratio", label, field.palette, reference=1)
            blocks.append(Figure(name=name, title=title, caption=caption, data=rows, draw=draw))
    blocks += [_effects(effects), _times(field)]
    return Part(_answer(effects), Section("sites", "Joining the community", blocks))


def _answer(effects: pl.DataFrame) -> list[Block]:
    """For one policy throughout: picking the best in each scenario would flatter them all."""
    overall = (
        effects.filter(effect=JOINING).group_by("policy").agg(pl.col("ratio").sort().log().mean())
    )
    policy = overall.sort("ratio", "policy")["policy"][0]
    own = effects.filter(policy=policy)
    joining, costs = own.filter(effect=MY_JOINING), own.filter(effect=MY_FREE_RIDERS)
    opening = Text(
        f"If your site joins, its bags' response time is {_changes(joining)} than alone, under ",
        Name(policy),
        ", which served collaborators best here. " if len(overall) > 1 else ". ",
        f"Free riders make it {_changes(costs)} than without them. " if len(costs) else "",
        Link("Joining", "sites"),
    )
    cost = {row["scenario"]: parts.estimate(row) for row in costs.to_dicts()}
    rows = [
        (row["scenario"], parts.estimate(row), cost.get(row["scenario"], "–"))
        for row in joining.to_dicts()
    ]
    columns = {"scenario": "Scenario", "joining": "By joining", "free_riders": "By free riders"}
    table = Table(
        name="my-site",
        title="How your site's response time changes",
        caption="Geometric means of paired ratios, with 95% intervals.",
        data=pl.DataFrame(rows, list(columns), orient="row"),
        columns=columns,
    )
    return [opening, table]


def _changes(effects: pl.DataFrame) -> str:
    """From the least change to the greatest, as in "47% to 87% shorter"."""
    ratios = effects["ratio"]
    if (ratios == 1).all():
        return "no longer"
    for word, is_so in (("shorter", ratios < 1), ("longer", ratios >= 1)):
        if is_so.all():
            return f"{words.span((ratios - 1).abs(), words.percent)} {word}"
    return words.span(ratios, parts.change)


def _effects(effects: pl.DataFrame) -> Table:
    return Table(
        name="effects",
        title="Every effect on response time",
        caption="Paired ratios with 95% intervals. Each is tested on its own, without correction.",
        data=effects,
        columns=KEY_COLUMNS | {"effect": "Effect"} | TEST_COLUMNS,
        folded=True,
    )


def _times(field: Field) -> Table:
    columns: dict[str, str | Column] = {
        "my_response_alone_s": "My site alone, s",
        "my_response_s": "My site joined, s",
        "epsilon": Column("ε", ".3f"),
        "evictions": "Guests evicted",
        "wasted_fraction": Column("Waste", ".1%"),
    }
    runs = field.db.table("runs").filter(model="sites").sort("scenario", "policy", "replication")
    means = runs.group_by("scenario", "policy", maintain_order=True).agg(pl.mean(*columns))
    return Table(
        name="site-times",
        title="Response times, evictions and waste",
        caption="Means over replications. Waste is work thrown away ÷ useful work, at all sites.",
        data=field.ordered(means),
        columns=KEY_COLUMNS | columns,
        folded=True,
    )
