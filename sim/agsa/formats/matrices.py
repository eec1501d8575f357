"""Files that hold only numbers: latency matrices, load traces and ETC cost matrices."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from agsa.errors import AgsaError
from agsa.formats import limits, spelling
from agsa.formats.contents import Notes
from agsa.formats.files import File, Location, load
from agsa.formats.table import Table
from agsa.kernel.arrays import Floats, Ints

LEAST_FREE = 0.01  # of a machine under load, so that every task ends

LINE = pl.col("text").str.strip_chars(" ")
IS_COMMENT = LINE.str.contains("^(#|%|```)") & ~LINE.str.contains(spelling.SPREADSHEET_ERROR)
# Numbers to the end of the line: from its start, or two or more after a label.
_NUMBER = r"""["]?(?:[-+]?[.,]?[0-9][-+0-9.,eE]*|(?i:nan?))["]?"""
_REST = rf"{_NUMBER}(?:[\s,;]+{_NUMBER})*[\s,;]*$"
_LABEL = r"(?:[^,;\t]+[,;\t]|\S+\s)"
IS_DATA = ~IS_COMMENT & LINE.str.contains(
    rf"^(?:{_LABEL}[\s,;]*{_NUMBER}[\s,;])?[\s,;]*{_REST}|^{_NUMBER}[,;\t]"
)


@dataclass(frozen=True)
class Latencies:
    """Round trips between all hosts: symmetric, complete, and 0 on the diagonal only."""

    rtt_ms: Floats
    notes: Notes


@dataclass(frozen=True)
class LoadTraces:
    """The share of each machine left free (traces × periods), as `Load.traces` takes it."""

    free: Floats
    notes: Notes


def read_latencies(path: Location) -> Latencies:
    """A square matrix of round trips in ms, where 0, a negative or no value is a missing pair."""
    table, widths = read_values(load(path))
    table, widths = _without_labels(table, widths)
    hosts = len(widths)
    require_width(table, widths, hosts, "the number of rows is")
    table = table.with_columns(pl.col("value").replace(["nan", "NaN"], None))
    rtt = table.signed("value").reshape(hosts, hosts)
    known = (rtt > 0) & ~np.eye(hosts, dtype=bool)
    if not known.any():
        raise AgsaError(f"{table.name}: it holds no round trip between two hosts.")
    rtt = np.where(known, rtt, 0.0)
    directions = known.astype(np.int8) + known.T
    notes = table.notes
    notes.add(
        "Pairs whose two directions differ, averaged", ((directions == 2) & (rtt < rtt.T)).sum()
    )
    notes.add("Pairs measured in one direction only", (directions == 1).sum() // 2)
    notes.add("Pairs with no measurement, given the median", ((directions == 0).sum() - hosts) // 2)
    rtt = (rtt + rtt.T) / np.maximum(directions, 1)
    rtt[directions == 0] = np.median(rtt[directions > 0])
    np.fill_diagonal(rtt, 0.0)
    return Latencies(rtt, notes)


def _without_labels(table: Table, widths: Ints) -> tuple[Table, Ints]:
    """Drop a header that starts with an empty corner, and a first column of host names."""
    values = table.cells["value"]
    keep = np.ones(len(table), bool)
    starts = np.cumsum(widths) - widths
    header = values[: widths[0]].to_list()
    if len(widths) > 2 and not header[0] and header[1:] == values.gather(starts[1:]).to_list():
        # A symmetric matrix with an empty diagonal starts alike, so look at the diagonal.
        diagonal = values.gather((starts + np.arange(len(widths)))[1:].clip(max=len(table) - 1))
        if diagonal.null_count() < len(diagonal) or header[1] in ("0", "1"):
            keep[: widths[0]] = False
            starts, widths = starts[1:], widths[1:]
    if (widths == len(widths) + 1).all():
        keep[starts] = False
        widths = widths - 1
    return table.without(~keep, "Host names, ignored"), widths


def read_load_traces(paths: Iterable[Location]) -> LoadTraces:
    """Files of CPU use in percent, a line for each sample and a column for each machine."""
    traces: list[Floats] = []
    notes = Notes()
    for path in paths:
        file = load(path)
        table, widths = read_values(file)
        require_width(table, widths, widths[0], "the first has")
        percent = table.numbers("value")
        table.refuse(percent > 100, "value", "is above 100: samples are CPU use in percent.")
        if percent.max() <= 1 and (percent % 1).any():
            raise AgsaError(f"{table.name}: no sample is above 1. Give percent, not fractions.")
        if widths[0] == 2 and re.fullmatch(r"(\d+,\d+\n+)*", "\n".join([*file.head[1:], ""])):
            raise AgsaError(
                f"{table.place(0)}: its commas may separate two traces or mark decimals. Use "
                "semicolons between traces, or points in numbers."
            )
        traces.extend(percent.reshape(len(widths), -1).T)
        notes.extend(f"{table.name}: {note}" for note in table.notes)
    if not traces:
        raise AgsaError("No load trace was given.")
    periods = max(map(len, traces))
    limits.check("The load traces", len(traces) * periods, limits.CELLS, "samples")
    notes.add(
        "Load traces shorter than the longest, repeated", sum(len(t) < periods for t in traces)
    )
    free = 1 - np.array([np.resize(trace, periods) for trace in traces]) / 100
    notes.add(f"Samples that leave no speed, read as {LEAST_FREE:.0%} free", (free == 0).sum())
    return LoadTraces(np.where(free == 0, LEAST_FREE, free), notes)


def require_width(table: Table, widths: Ints, width: int, reason: str) -> None:
    if (widths != width).any():
        row = int(np.argmax(widths != width))
        raise AgsaError(
            f"{table.place(widths[:row].sum())}: this row has {widths[row]:,} values, but "
            f"{reason} {width:,}."
        )


def _cells(file: File) -> tuple[str | None, pl.Expr]:
    """The separator, judged by the first lines of numbers, and what splits a line by it."""
    sample = pl.DataFrame({"text": file.head}).select(LINE).filter(IS_DATA)["text"]
    separator = next((mark for mark in ";\t" if sample.str.contains(mark).any()), None)
    commas = sample.str.contains(",")
    if separator is None and commas.any():
        # Commas are decimal marks in a file of one value a line, or of values between spaces.
        in_numbers = not commas.all() or sample.str.contains(r"\d +\d").any()
        separator = "," if sample.str.contains(r", |\.").any() or not in_numbers else None
    if separator is None:
        return None, LINE.str.extract_all(r"\S+")
    padded = sample.str.ends_with(separator).all()
    return separator, (LINE.str.strip_chars_end(separator) if padded else LINE).str.split(separator)


def read_values(file: File, decimal: str | None = None) -> tuple[Table, Ints]:
    """Every value in reading order, in the column `value`, and how many each row has."""
    notes = Notes()
    separator, cells = _cells(file)
    blocks, widths, total, started = [], [], 0, False
    for block in file.blocks():
        block = block.filter(LINE.str.contains(r"[^\s,;]"))
        skipped = IS_COMMENT | ((IS_DATA.cum_sum() == 0) & (not started))
        rows = block.filter(~skipped).select("line", value=cells)
        notes.add("Title and comment lines, ignored", len(block) - len(rows))
        started |= len(rows) > 0
        widths.append(rows["value"].list.len().cast(pl.Int64).to_numpy())
        total += widths[-1].sum()
        limits.check(file.name, total, limits.CELLS, "values")
        value = pl.col("value").str.strip_chars(' \t"').replace("", None)
        blocks.append(rows.explode("value").with_columns(value))
    table = Table(file.name, pl.concat(blocks), notes, separator=separator, decimal=decimal)
    table.require_rows("numbers")
    return table, np.concatenate(widths)
