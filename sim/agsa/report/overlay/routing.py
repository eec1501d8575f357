"""The measures of a study that compares overlays on lookups."""

import polars as pl

from agsa.analysis.overlay.frames import means
from agsa.report import charts, words
from agsa.report.content import Block, Column, Figure, Link, Name, Note, Section, Table, Text
from agsa.report.field import Field

IS_SOUND = pl.col("misdelivered_share") == 0


def remarks(field: Field) -> list[Block]:
    return [_at_the_largest(field), *_astray(field)]


def _at_the_largest(field: Field) -> Text:
    summary = field.table("summary")
    sizes = field.scenarios.join(summary, "scenario", "semi", maintain_order="left")
    scenario = sizes["scenario"].gather(sizes["nodes"].arg_max() or 0).item()
    rows = summary.filter(scenario=scenario).sort("mean_hops", maintain_order=True)
    each = (
        Text(f"{hops:.1f} hops and {stretch:.1f} times the direct delay in ", Name(overlay))
        for overlay, hops, stretch in rows["overlay", "mean_hops", "stretch"].rows()
    )
    return Text(f"In the largest network ('{scenario}'), a lookup takes ", words.listed(each), ".")


def _astray(field: Field) -> list[Block]:
    astray = field.table("summary").filter(~IS_SOUND)
    if astray.is_empty():
        return []
    text = Text(
        words.names(astray["overlay"].unique(maintain_order=True)),
        f" misdelivered up to {words.percent(max(astray['misdelivered_share']))} of lookups, in ",
        words.listed(f"'{name}'" for name in astray["scenario"].unique(maintain_order=True)),
        ". An overlay is not recommended where it does that. ",
        Link("Measures", "summary"),
    )
    return [Note("Lookups went astray", text)]


def section(field: Field) -> Section:
    blocks: list[Block] = [
        "A hop is one message, and the last one, to the key's owner, counts. Stretch is the delay "
        "of all routes ÷ that of sending straight to where they ended."
    ]
    intact = field.db.table("runs").filter(joined_share=0, failed_share=0)
    intact = intact.filter(pl.col("nodes").n_unique().over("network") > 1)
    for value, label in (("mean_hops", "Mean hops"), ("stretch", "Stretch")) * bool(len(intact)):
        draw = charts.lines(
            *("nodes", value, "overlay"),
            xlabel="Nodes",
            ylabel=label,
            panel="network",
            palette=field.palette,
            band=("low", "high"),
            log="xy",
        )
        blocks.append(
            Figure(
                name=f"{value.replace('_', '-')}-by-size",
                title=f"{label} by the size of the network",
                caption="Means with 95% intervals, where no node joined or failed.",
                data=means(intact, value, ["network", "overlay", "nodes"]),
                draw=draw,
            )
        )
    columns: dict[str, str | Column] = {
        "scenario": "Scenario",
        "overlay": field.heading,
        "mean_hops": "Hops",
        "stretch": "Stretch",
        "misdelivered_share": Column("Misdelivered", ".2%"),
        "upkeep_messages": "Messages for joins and repair",
    }
    caption = "Means over the replications."
    summary = field.table("summary")
    blocks.append(
        Table(name="summary", title="Every measure", caption=caption, data=summary, columns=columns)
    )
    return Section("measures", "Hops and stretch", blocks)
