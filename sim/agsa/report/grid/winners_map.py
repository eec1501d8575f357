"""The map of winners: the sweep laid out as rows and columns of scenarios."""

import math

import polars as pl
from matplotlib.figure import Figure as Canvas

from agsa.analysis.axes import axes as varying
from agsa.analysis.grid.recommendation import UNDECIDED
from agsa.report import charts, words
from agsa.report.field import Field

_MOST_COLUMNS, _MOST_ROWS = 26, 60


def draw(field: Field, canvas: Canvas, picks: pl.DataFrame) -> None:
    down, across = _split(field.scenarios)
    cells = picks.with_columns(row=_place(down), column=_place(across))
    if cells["row"].n_unique() > _MOST_ROWS or cells["row", "column"].is_duplicated().any():
        down, across = [], []  # no tidy table: wrap the scenarios as listed
        width = max(_MOST_COLUMNS, math.isqrt(len(cells)))
        cells = cells.with_columns(row=pl.int_range(pl.len()) // width)
        cells = cells.with_columns(column=pl.int_range(pl.len()) % width)
    rows, columns = _labels(cells, "row", down), _labels(cells, "column", across)
    axes, winners = canvas.subplots(), [n for n in field.policies if n in picks["scheduler"]]
    named = max(map(len, winners)) * len(columns) <= 48 and len(cells) <= 100
    for name in winners:
        own, colour = cells.filter(scheduler=name), field.palette.colour(name)
        x, y = own["column"].to_numpy(), own["row"].to_numpy()
        firm = (own["status"] != UNDECIDED).to_list()
        tints = [(colour, 0.22 if decided else 0.07) for decided in firm]
        charts.strips(axes, y, x - 0.48, x + 0.48, 0.9, facecolors=tints)
        faces = [colour if decided else "white" for decided in firm]
        marker = field.palette.marker(name)
        axes.scatter(x - 0.36 * named, y, 26, marker=marker, facecolors=faces, edgecolors=colour)
        for a, b in zip(x, y, strict=True) if named else ():
            axes.text(a - 0.27, b, name, va="center_baseline", fontsize=8, in_layout=False)
    charts.label_rows(axes, rows)
    slanted = max(map(len, columns)) * len(columns) > 70
    slant: dict = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(range(len(columns)), [charts.short(c, 28) for c in columns], **slant)
    axes.set(xlim=(-0.5, len(columns) - 0.5), xlabel=", ".join(across) or "Scenarios, as listed")
    axes.set_title(", ".join(down), x=-0.01, ha="right", fontsize=8, in_layout=False)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    canvas.get_layout_engine().set(h_pad=0.16)  # type: ignore[union-attr, call-arg]
    canvas.set_figheight(0.9 + 0.6 * slanted + len(rows) * (0.3 if len(rows) <= 20 else 0.2))
    if not named:
        charts.line_legend(canvas, field.palette, winners)


def _split(scenarios: pl.DataFrame) -> tuple[list[str], list[str]]:
    """Axes for the rows and for the columns. Columns get numbers, whose labels are short."""
    down = varying(scenarios)
    across: list[str] = []

    def size(names: list[str]) -> int:
        return scenarios.select(names).n_unique() if names else 1

    def preference(axis: str) -> tuple[bool, bool, int]:
        return scenarios[axis].has_nulls(), not scenarios[axis].dtype.is_numeric(), -size([axis])

    for axis in sorted(down, key=preference):
        if size([*across, axis]) <= _MOST_COLUMNS and (not across or size(down) > 16):
            across.append(axis)
            down.remove(axis)
    return down, across


def _place(axes: list[str]) -> pl.Expr:
    """Number the combinations of these axes, each axis in the order of the study."""
    firsts = [pl.col("position").min().over(axis).alias(axis) for axis in axes]
    return pl.struct(firsts).rank("dense").cast(pl.Int64) - 1 if axes else pl.lit(0)


def _labels(cells: pl.DataFrame, place: str, axes: list[str]) -> list[str]:
    rows = cells.unique(place).sort(place).iter_rows(named=True)
    return [
        ", ".join(words.level(row[axis]) for axis in axes if row[axis] is not None)
        or ("none" if axes else "")
        for row in rows
    ]
