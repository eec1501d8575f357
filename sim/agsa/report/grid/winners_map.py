"""The map of winners: the sweep laid out as rows and columns of scenarios."""

import math
import textwrap

import polars as pl
from matplotlib.figure import Figure as Canvas

from agsa.analysis.grid.recommendation import UNDECIDED
from agsa.report import charts, words
from agsa.report.field import Field

_MOST_COLUMNS, _MOST_ROWS = 26, 60
_MOST_MARKS = _MOST_COLUMNS * _MOST_ROWS


def draw(field: Field, canvas: Canvas, picks: pl.DataFrame) -> None:
    cells, rows, columns, label = _laid_out(field, picks)
    axes, winners = canvas.subplots(), [n for n in field.policies if n in picks["scheduler"]]
    named = max(map(len, winners)) * len(columns) <= 48 and len(cells) <= 100
    for name in winners:
        own, colour = cells.filter(scheduler=name), field.palette.colour(name)
        x, y = own["column"].to_numpy(), own["row"].to_numpy()
        firm = (own["status"] != UNDECIDED).to_list()
        tints = [(colour, 0.22 if decided else 0.07) for decided in firm]
        if len(cells) > _MOST_MARKS:  # colour alone, as pixels
            shades = [(colour, 1.0 if decided else 0.3) for decided in firm]
            charts.strips(axes, y, x - 0.5, x + 0.5, 1, facecolors=shades, rasterized=True)
            continue
        charts.strips(axes, y, x - 0.48, x + 0.48, 0.9, facecolors=tints)
        faces = [colour if decided else "white" for decided in firm]
        marker = field.palette.marker(name)
        axes.scatter(x - 0.36 * named, y, 26, marker=marker, facecolors=faces, edgecolors=colour)
        for a, b in zip(x, y, strict=True) if named else ():
            axes.text(a - 0.27, b, name, va="center_baseline", fontsize=8, in_layout=False)
    charts.label_rows(axes, rows, math.ceil(len(rows) / _MOST_ROWS))
    step = math.ceil(len(columns) / _MOST_COLUMNS)
    slanted = max(map(len, columns)) * len(columns) > 80
    slant: dict = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    heads = [charts.short(label, 28) for label in columns[::step]]
    axes.set_xticks(range(0, len(columns), step), heads, **slant)
    axes.set(
        xlim=(-0.5, len(columns) - 0.5),
        xlabel="\n".join(textwrap.fill(line, 70) for line in label.splitlines()),
    )
    axes.grid(False)
    axes.spines[:].set_visible(False)
    canvas.set_figheight(
        0.9 + 0.6 * slanted + min(len(rows), _MOST_ROWS) * (0.3 if len(rows) <= 20 else 0.2)
    )
    if not named:
        charts.line_legend(canvas, field.palette, winners)


def _laid_out(field: Field, picks: pl.DataFrame) -> tuple[pl.DataFrame, list[str], list[str], str]:
    """The cells with their `row` and `column`, the labels of both, and what those stand for."""
    down, across = _split(field.scenarios, list(field.axes))
    cells = picks.with_columns(row=_place(down), column=_place(across))
    rows, columns = _labels(cells, "row", down), _labels(cells, "column", across)
    filled = len(cells) / (len(rows) * len(columns))
    whole = sum(picks[axis].has_nulls() for axis in down) <= 1
    if (
        whole
        and len(rows) <= _MOST_ROWS
        and filled > 0.5
        and cells["row", "column"].is_unique().all()
    ):
        label = "\n".join(
            f"{side}: {' · '.join(field.axes[axis] for axis in own)}"
            for side, own in (("Columns", across), ("Rows", down))
            if own
        )
        return cells, rows, columns, label
    # The sweep is no tidy product: list its scenarios, or wrap them if they are many.
    place = pl.int_range(pl.len())
    if len(cells) <= _MOST_ROWS:
        return cells.with_columns(row=place, column=0), cells["scenario"].to_list(), [""], ""
    width = max(_MOST_COLUMNS - 1, math.isqrt(len(cells)))
    cells = cells.with_columns(row=place // width, column=place % width)
    rows = [f"{start:,}" for start in range(0, len(cells), width)]
    return cells, rows, [f"+{k}" for k in range(width)], "Scenarios, by position in the study"


def _split(scenarios: pl.DataFrame, down: list[str]) -> tuple[list[str], list[str]]:
    """Axes for the rows and for the columns. Columns get numbers, whose labels are short."""
    across: list[str] = []

    def size(names: list[str]) -> int:
        return scenarios.select(names).n_unique() if names else 1

    def preference(axis: str) -> tuple[bool, bool, int]:
        return scenarios[axis].has_nulls(), not scenarios[axis].dtype.is_numeric(), -size([axis])

    for axis in sorted(down, key=preference):
        if size([*across, axis]) <= _MOST_COLUMNS and (not across or size(down) > 24):
            across.append(axis)
            down.remove(axis)
    return down, across


def _place(axes: list[str]) -> pl.Expr:
    """Number the combinations of these axes, each axis in the order of the study."""
    firsts = [pl.col("position").min().over(axis).alias(axis) for axis in axes]
    return pl.struct(firsts).rank("dense").cast(pl.Int64) - 1 if axes else pl.lit(0)


def _labels(cells: pl.DataFrame, place: str, axes: list[str]) -> list[str]:
    rows = cells.unique(place).sort(place).iter_rows(named=True)
    return [words.point(row[axis] for axis in axes) for row in rows]
