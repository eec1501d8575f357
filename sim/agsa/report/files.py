"""Figures and tables as files for a paper: PDF, SVG, CSV and LaTeX."""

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
    from matplotlib.axis import Axis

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
_ROWS_ON_A_PAGE, _MOST_ROWS = 40, 5000
_WRAP_FROM = 40  # characters in a cell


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
            _plain_logarithms(axes.xaxis)
            _plain_logarithms(axes.yaxis)
        if engine := canvas.get_layout_engine():  # lay out once, and not again for each format
            engine.execute(canvas)
            canvas.set_layout_engine(None)
        for suffix in formats:
            undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(suffix)
            canvas.savefig(folder / f"{figure.name}.{suffix}", metadata=undated, dpi=200)
    save_csv(figure.data, folder / f"{figure.name}.csv")


def _plain_logarithms(axis: "Axis") -> None:
    """Label a logarithmic axis 1, 2, 5, 10: the default labels need the maths that is off."""
    from matplotlib import ticker

    if axis.get_scale() == "linear":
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


def cells(table: Table, most: int | None = None) -> list[tuple[str, ...]]:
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
    """A float for a short table; a `longtable` for one that needs several pages."""
    columns, rows = shown_columns(table), cells(table, _MOST_ROWS)
    long_text = [any(len(row[k]) > _WRAP_FROM for row in rows) for k in range(len(columns))]
    wrapped = rf"p{{{0.6 / max(2, sum(long_text)):.2f}\linewidth}}"
    alignment = "".join(
        "r" if table.data[name].dtype.is_numeric() else wrapped if long else "l"
        for name, long in zip(columns, long_text, strict=True)
    )
    headings = [column.heading for column in columns.values()]
    head, *body = (" & ".join(map(latex, row)) + r" \\" for row in [headings, *rows])
    text = f"{table.title}. {table.caption}"
    if len(rows) < len(table.data):
        text += f" These are the first {len(rows):,} of {len(table.data):,} rows."
    caption = rf"\caption{{{latex(text)}}}\label{{tab:{table.name}}}"
    if len(rows) > _ROWS_ON_A_PAGE:
        opening = [rf"{{\scriptsize\begin{{longtable}}{{{alignment}}}", caption + r" \\"]
        ruled_head = [r"\toprule", head, r"\midrule"]
        opening += [*ruled_head, r"\endfirsthead", *ruled_head, r"\endhead"]
        closing = [r"\end{longtable}}"]
    else:
        shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        opening = [
            r"\begin{table}\centering",
            caption,
            shrink,
            rf"\begin{{tabular}}{{{alignment}}}",
        ]
        opening += [r"\toprule", head, r"\midrule"]
        closing = [r"\end{tabular}}", r"\end{table}"]
    needs = r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx,longtable}."
    return "\n".join([needs, *opening, *body, r"\bottomrule", *closing, ""])
