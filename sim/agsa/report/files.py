"""Figures and tables as files for a paper: PDF, SVG, CSV and LaTeX."""

import itertools
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from agsa.report import words
from agsa.report.content import Column, Figure, Table
from agsa.report.theme import WIDTH, themed

if TYPE_CHECKING:
    from matplotlib.axis import Axis, XAxis

Row = tuple[str, ...]

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}", "–": "--", "−": "$-$"}
    | {"×": r"$\times$", "÷": r"$\div$", "±": r"$\pm$", "∞": r"$\infty$", "≈": r"$\approx$"}
    | {"≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\to$", "₂": "$_2$", "⁶": "$^6$", "χ": r"$\chi$"}
    | {"ε": r"$\varepsilon$", "ρ": r"$\rho$", "σ": r"$\sigma$", "µ": r"$\mu$", "α": r"$\alpha$"}
)
_BEYOND_LATIN = re.compile("[^ -ſ‘’“”…—]")  # what pdfLaTeX would stop at
_BETWEEN_HYPHENS = re.compile("(?<=-)(?=-)")  # which LaTeX would join into a dash
_LINES_ON_A_PAGE, _MOST_ROWS = 40, 5000
_WRAP_FROM, _WRAPPED = 50, "p{25em}"  # characters in a cell, and a column that holds so many
_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def save_figure(figure: Figure, folder: Path, formats: Sequence[str] = ("svg", "pdf")) -> None:
    """Write NAME.svg, NAME.pdf and NAME.csv."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure as Canvas

    folder.mkdir(parents=True, exist_ok=True)
    with themed(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG keeps such text as text
        canvas = Canvas((WIDTH, figure.height), layout="constrained")
        FigureCanvasAgg(canvas)
        figure.draw(canvas, figure.data)
        for axes in canvas.axes:
            _plain_numbers(axes.xaxis)
            _plain_numbers(axes.yaxis)
        if engine := canvas.get_layout_engine():  # lay out once, and not again for each format
            engine.execute(canvas)
            if _slant_if_crowded([axes.xaxis for axes in canvas.axes]):
                engine.execute(canvas)
            canvas.set_layout_engine(None)
        for suffix in formats:
            undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(suffix)
            canvas.savefig(folder / f"{figure.name}.{suffix}", metadata=undated, dpi=200)
    save_csv(figure.data, folder / f"{figure.name}.csv")


def _slant_if_crowded(bottoms: Sequence["XAxis"]) -> bool:
    """Slant the level labels under the plots, if any two run into each other."""
    rows = []
    for axis in (axis for axis in bottoms if axis.get_ticks_position() != "top"):
        low, high = sorted(axis.get_view_interval())
        level = (own for own in axis.get_ticklabels() if own.get_text() and not own.get_rotation())
        rows.append([label for label in level if low <= label.get_position()[0] <= high])
    boxes = ([label.get_window_extent().padded(1) for label in row] for row in rows)
    crowded = any(a.overlaps(b) for row in boxes for a, b in itertools.pairwise(row))
    for label in itertools.chain(*rows) if crowded else ():
        label.set(rotation=45, ha="right", rotation_mode="anchor")
    return crowded


def _plain_numbers(axis: "Axis") -> None:
    """Write large numbers in full, and label a logarithmic axis 1, 2, 5, 10.

    By default the former get a factor that runs into the title, and the latter needs maths.
    """
    from matplotlib import ticker

    if axis.get_scale() == "linear":
        large = max(map(abs, axis.get_view_interval())) >= 1000
        if large and isinstance(axis.get_major_formatter(), ticker.ScalarFormatter):
            axis.set_major_formatter(lambda value, _: words.level(round(float(value), 6) + 0.0))
        return
    axis.set_minor_locator(ticker.NullLocator())
    if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
        axis.set_major_formatter(lambda value, _: words.level(float(value)))
    if isinstance(axis.get_major_locator(), ticker.LogLocator):
        low, high = sorted(axis.get_view_interval())
        if high < 5 * low:
            axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        elif high < 200 * low:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))


def save_table(table: Table, folder: Path) -> None:
    """Write NAME.tex and NAME.csv."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{table.name}.tex").write_text(latex_table(table), encoding="utf-8")
    save_csv(table.data, folder / f"{table.name}.csv")


def save_csv(data: pl.DataFrame, file: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    formula = r"^([=+\-@\t\r])"
    guarded = data.with_columns(pl.col(pl.String).str.replace(formula, "'${1}"))
    guarded.rename(lambda name: re.sub(formula, r"'\1", name)).write_csv(file)


def shown_columns(table: Table) -> dict[str, Column]:
    given = table.columns or {name: name.replace("_", " ") for name in table.data.columns}
    return {name: Column(each) if isinstance(each, str) else each for name, each in given.items()}


def cells(table: Table, most: int | None = None) -> list[Row]:
    """The table's rows as text."""
    columns = [
        [_cell(value, column) for value in table.data[name][:most]]
        for name, column in shown_columns(table).items()
    ]
    return list(zip(*columns, strict=True))


def _cell(value: Any, column: Column) -> str:
    if value is None or value != value or not column.format:
        return words.number(value)
    return column.format(value) if callable(column.format) else format(value, column.format)


def latex(text: str) -> str:
    escaped = "{}".join(part.translate(_LATEX) for part in _BETWEEN_HYPHENS.split(text))
    return _BEYOND_LATIN.sub(lambda found: f"{{[}}U+{ord(found[0]):04X}{{]}}", escaped)


def latex_table(table: Table) -> str:
    """A float for a short table; a `longtable` of pages for a long one. Both fit the line."""
    columns, rows = shown_columns(table), cells(table, _MOST_ROWS)
    long_text = [any(len(row[k]) > _WRAP_FROM for row in rows) for k in range(len(columns))]
    alignment = "".join(
        "r" if table.data[name].dtype.is_numeric() else _WRAPPED if long else "l"
        for name, long in zip(columns, long_text, strict=True)
    )
    head = tuple(column.heading for column in columns.values())
    text = f"{table.title}. {table.caption}"
    if len(rows) < len(table.data):
        text += f" These are the first {len(rows):,} of {len(table.data):,} rows."
    caption = rf"\caption{{{latex(text)}}}\label{{tab:{table.name}}}"
    pages = [_tabular(alignment, head, page) for page in _pages(rows)]
    if len(pages) == 1:
        lines = [r"\begin{table}\centering", caption, *pages, r"\end{table}"]
    else:
        body = (part + r" \\" for part in (caption, *pages))
        lines = [r"\begin{longtable}{@{}c@{}}", *body, r"\end{longtable}"]
    needs = r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx,longtable}."
    return "\n".join([needs, *lines, ""])


def _pages(rows: list[Row]) -> list[list[Row]]:
    pages: list[list[Row]] = [[]]
    used = 0
    for row in rows:
        lines = 1 + max(map(len, row)) // _WRAP_FROM
        if used and used + lines > _LINES_ON_A_PAGE:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += lines
    return pages


def _tabular(alignment: str, head: Row, rows: list[Row]) -> str:
    first, *body = (" & ".join(map(latex, row)) + r" \\" for row in [head, *rows])
    opening = rf"{_SHRINK}{{\small\begin{{tabular}}{{{alignment}}}"
    closing = [r"\bottomrule", r"\end{tabular}}"]
    return "\n".join([opening, r"\toprule", first, r"\midrule", *body, *closing])
