"""Slurm's accounting records, as `sacct -P` prints them."""

from dataclasses import replace

import polars as pl

from agsa.errors import AgsaError
from agsa.formats import limits, spelling
from agsa.formats.columns import Layout, Meaning
from agsa.formats.contents import Tasks
from agsa.formats.files import File
from agsa.formats.options import TaskOptions
from agsa.formats.table import Table
from agsa.formats.tabular import header_of, read_table
from agsa.formats.task_table import EPOCH_TIMES_FROM_S
from agsa.formats.traces import first_known, tasks_of

COMMAND = "sacct -P -o JobID,Submit,Elapsed,Timelimit,AllocCPUS,State"
IDS = ("jobid", "jobidraw")
TIMES = ("submit", "start", "end")
DURATIONS = ("elapsed", "timelimit")
PROCESSORS = ("alloccpus", "ncpus", "alloctres", "reqcpus")
LAYOUT = Layout(
    {name: Meaning(name) for name in (*IDS, *TIMES, *DURATIONS, *PROCESSORS, "elapsedraw", "state")}
    | {"timelimitraw": Meaning("timelimitraw", 60.0)},
    key_fields=IDS,
    most_rows=limits.LINES,  # a job has several steps
    quotes_among_bars=False,
)
NOT_RECORDED = ["unknown", "none", "invalid", "unlimited", "partition_limit"]
UNFINISHED = r"(?i)^(PENDING|RUNNING|SUSPENDED|REQUEUE|RESIZING|COMPLETING|CONFIGURING|STOPPED)"


def read(file: File, options: TaskOptions) -> Tasks:
    if header_of(file, LAYOUT, {}) is None:
        raise AgsaError(f"{file.name}: found no header with JobID. Export with `{COMMAND}`.")
    table = read_table(file, LAYOUT, {}, ".")
    given = set(table.cells.columns)
    if given.isdisjoint(("elapsed", "elapsedraw")) and not given >= {"start", "end"}:
        raise AgsaError(
            f"{file.name}: no column gives the runtime. Export with `{COMMAND}` or, "
            "if this is not from Slurm, map its `columns` in the study file."
        )
    table = table.with_columns(id=table.text(next(n for n in IDS if n in given), required=True))
    table = table.without(table.cells["id"].str.contains(".", literal=True), "Job steps, skipped")
    unfinished = "Unfinished jobs, skipped"
    if "state" in table:
        table = table.without(table.cells["state"].str.contains(UNFINISHED), unfinished)
    elif "end" in table:
        table = table.without(table.cells["end"].str.to_lowercase() == "unknown", unfinished)
    table = _last_records(_as_numbers(table))
    table = table.with_columns(
        spent=first_known(table, "end") - first_known(table, "start"),
        failed=~pl.col("state").str.contains("(?i)^COMPLETED") if "state" in table else False,
    )
    table = table.with_columns(
        runtime_s=first_known(table, "elapsedraw", "elapsed", "spent"),
        estimate_s=first_known(table, "timelimit", "timelimitraw"),
        processors=first_known(table, *PROCESSORS),
        release_s=first_known(table, "submit"),
    )
    names = {"runtime_s": "Elapsed", "estimate_s": "Timelimit", "processors": "AllocCPUS"}
    return tasks_of(replace(table, headers=table.headers | names), "sacct")


def _as_numbers(table: Table) -> Table:
    """Dates and durations in seconds, and null for Slurm's words for no value."""
    for name in (*TIMES, *DURATIONS, "timelimitraw"):
        if name in table:
            cells = table.cells[name]
            unrecorded = cells.str.to_lowercase().is_in(NOT_RECORDED).fill_null(False)
            table = table.with_columns(cells.set(unrecorded, None))
        if name in table and name in TIMES:
            seconds = table.instants(name)
            table.refuse(seconds < EPOCH_TIMES_FROM_S, name, "is neither a date nor a Unix time.")
            table = table.with_columns(seconds.alias(name))
        elif name in table and name in DURATIONS:
            seconds = spelling.duration(table.cells[name], short=True)
            unread = seconds.is_null() & table.cells[name].is_not_null()
            table.refuse(unread, name, "is not a time like 1-02:30:00 or 02:30:00.")
            table = table.with_columns(seconds.alias(name))
    if "alloctres" in table:
        table = table.with_columns(pl.col("alloctres").str.extract(r"(?:^|,)cpu=(\d+)"))
    return table


def _last_records(table: Table) -> Table:
    """A job that was requeued, or that two exports both hold, appears more than once."""
    return table.without(~table.cells["id"].is_last_distinct(), "Earlier records of a job, skipped")
