"""What the three models' parts of a report share."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from matplotlib.figure import Figure as Canvas

from agsa.analysis.comparisons import BETTER, WORSE
from agsa.report import charts, words
from agsa.report.content import Block, Column, Section
from agsa.report.theme import INK, Palette

MOST_ROWS = 12  # scenarios in one figure or list; tables hold them all

KEY_COLUMNS: dict[str, str | Column] = {
    "scenario": "Scenario",
    "policy": Column("Policy", code=True),
}


@dataclass(frozen=True)
class Part:
    """One model's paragraphs of the answer, and its own section."""

    answer: list[Block]
    section: Section


def first_scenarios(frame: pl.DataFrame) -> pl.DataFrame:
    shown = frame["scenario"].unique(maintain_order=True).head(MOST_ROWS)
    return frame.filter(pl.col("scenario").is_in(shown.to_list()))


def change(ratio: float) -> str:
    """A ratio of times in words, as in "40% shorter"."""
    return f"{words.percent(abs(ratio - 1))} {'shorter' if ratio < 1 else 'longer'}"


def estimate(row: dict) -> str:
    """A row's ratio of times in words, with its interval and any doubt about it."""
    interval = "one replication"
    if row["low"] is not None:
        interval = f"ratio {row['low']:.2f}–{row['high']:.2f}"
    doubt = "" if row["verdict"] in (BETTER, WORSE) else f", {row['verdict']}"
    return f"{change(row['ratio'])} ({interval}{doubt})"


def dots(value: str, xlabel: str, palette: Palette, reference: float | None = None) -> charts.Draw:
    """A row for each scenario, and in it each policy's value with the interval `low` to `high`."""

    def draw(canvas: Canvas, data: pl.DataFrame) -> None:
        scenarios = data["scenario"].unique(maintain_order=True).to_list()
        policies = data["policy"].unique(maintain_order=True).to_list()
        canvas.set_figheight(0.7 + len(scenarios) * max(0.4, 0.09 * len(policies)))
        axes = canvas.subplots()
        for place, policy in enumerate(policies):
            rows, look = data.filter(policy=policy), palette.line(policy)
            look["linestyle"] = ""
            at = np.array([scenarios.index(scenario) for scenario in rows["scenario"]])
            at = at - 0.35 + 0.7 * (place + 0.5) / len(policies)
            axes.hlines(at, rows["low"].to_numpy(), rows["high"].to_numpy(), color=look["color"])
            axes.plot(rows[value].to_numpy(), at, **look)
        if reference is not None:
            axes.axvline(reference, color=INK, linewidth=0.8)
        charts.label_rows(axes, scenarios)
        for row in range(1, len(scenarios), 2):
            axes.axhspan(row - 0.5, row + 0.5, color=INK, alpha=0.04, linewidth=0)
        axes.set_xlabel(xlabel)
        charts.line_legend(canvas, palette, policies)

    return draw
