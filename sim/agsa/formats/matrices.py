"""Files that hold only numbers: latency matrices, load traces and ETC cost matrices."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from agsa.errors import AgsaError
from agsa.formats import limits
from agsa.formats.contents import Notes
from agsa.formats.files import File, Location, load
from agsa.formats.table import Table
from agsa.kernel.arrays import Floats, Ints

LEAST_FREE = 0.01  # of a machine under load, so that every task ends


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
    hosts = len(widths)
    require_width(table, widths, hosts, "the number of rows is")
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


def read_load_traces(paths: Iterable[Location]) -> LoadTraces:
    """Files of CPU use in percent, a line for each sample and a column for each machine."""
    traces: list[Floats] = []
    notes = Notes()
    for path in paths:
        table, widths = read_values(load(path))
        require_width(table, widths, widths[0], "the first has")
        percent = table.numbers("value")
        table.refuse(percent > 100, "value", "is above 100: samples are CPU use in percent.")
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


def read_values(file: File, decimal: str | None = None) -> tuple[Table, Ints]:
    """Every value in reading order, in the column `value`, and how many each row has."""
    notes, text = Notes(), pl.col("text").str.strip_chars(" ")
    is_data = text.str.contains(r"^[\s\"]*[-+.,;]*[0-9]") | text.str.contains(
        r"(?i)^(nan?|-)[\s,;]"
    )
    sample = pl.DataFrame({"text": file.head}).filter(is_data)["text"].str.join("\n").item()
    separator = next((mark for mark in ";\t" if mark in sample), None)
    lines = sample.split("\n")
    if separator is None and (
        ", " in sample or "." in sample or all("," in line for line in lines)
    ):
        separator = ","
    if separator and separator in sample:
        cells = text.str.strip_chars_end(separator).str.split(separator)
    else:
        cells = text.str.extract_all(r"\S+")
    blocks, widths, total, started = [], [], 0, False
    for block in file.blocks():
        block = block.filter(text.str.contains(r"[^\s,;]"))
        skipped = text.str.contains("^[#%]") | ((is_data.cum_sum() == 0) & (not started))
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
