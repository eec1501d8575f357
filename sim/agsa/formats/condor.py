"""HTCondor's job history, as `condor_history -json` or `-jsonl` prints it."""

import re

import polars as pl

from agsa.errors import AgsaError
from agsa.formats.contents import Tasks
from agsa.formats.documents import parse_json
from agsa.formats.files import File
from agsa.formats.options import TaskOptions
from agsa.formats.table import Table
from agsa.formats.traces import first_known, tasks_of

ATTRIBUTES = (
    *("ClusterId", "ProcId", "JobStatus", "JobUniverse", "ExitCode", "QDate"),
    *("RemoteWallClockTime", "CommittedTime", "JobCurrentStartDate", "CompletionDate"),
    *("CpusProvisioned", "RequestCpus", "MaxHosts", "AllowedExecuteDuration", "MaxRuntime"),
    *("BytesSent", "BytesRecvd"),
)
REMOVED, COMPLETED = 3, 4
ON_THE_SUBMIT_HOST = [7.0, 12.0]  # the scheduler and local universes, where DAGMan itself runs


def read(file: File, options: TaskOptions) -> Tasks:
    table = _table(file)
    if "RemoteWallClockTime" not in table and "CompletionDate" not in table:
        raise AgsaError(f"{file.name}: no job has the attribute RemoteWallClockTime.")
    status, universe = table.cells["JobStatus"], "JobUniverse"
    table = table.without((status != REMOVED) & (status != COMPLETED), "Unfinished jobs, skipped")
    local = table.cells[universe].is_in(ON_THE_SUBMIT_HOST)
    table = table.without(local, "Jobs that ran on the submit host, skipped")
    # Wall-clock time includes evicted attempts; committed time does not.
    committed, wall = pl.col("CommittedTime"), pl.col("RemoteWallClockTime")
    evicted = table.cells.select(((committed > 0) & (committed < wall)).sum()).item()
    table.notes.add("Jobs whose evicted attempts are left out of their runtime", evicted)
    end, start = pl.col("CompletionDate"), pl.col("JobCurrentStartDate")
    table = table.with_columns(
        pl.when(committed > 0).then(committed), last_attempt=pl.when(end > 0).then(end - start)
    )
    cpus = first_known(table, "CpusProvisioned", "RequestCpus")
    table.notes.add("Jobs with no number in RequestCpus, given one", cpus.null_count())
    cluster, process = (table.text(name) for name in ("ClusterId", "ProcId"))
    table = table.with_columns(
        id=(cluster + "." + process.fill_null("0")).fill_null(table.text("line")),
        runtime_s=first_known(table, "CommittedTime", "RemoteWallClockTime", "last_attempt"),
        processors=cpus.fill_null(1) * first_known(table, "MaxHosts").fill_null(1),
        release_s="QDate",
        estimate_s=first_known(table, "MaxRuntime", "AllowedExecuteDuration"),
        input_bytes="BytesSent",  # counted at the submit host
        output_bytes="BytesRecvd",
        failed=(pl.col("JobStatus") == REMOVED) | (pl.col("ExitCode") != 0),
    )
    return tasks_of(table, "condor")


def _table(file: File) -> Table:
    """A column for each attribute, whatever its letter case. Unevaluated expressions are null."""
    text = file.text
    if re.match(r"\s*\{", text):
        text = "[" + re.sub(r"\}([ \t]*\n\s*)\{", r"},\1{", text) + "]"
    ads = parse_json(file.name, text)
    if not isinstance(ads, list) or not all(isinstance(ad, dict) for ad in ads):
        raise AgsaError(f"{file.name}: expected a list of jobs, as `condor_history -json` gives.")
    spellings: set[str] = set().union(*ads)
    columns = {}
    for attribute in ATTRIBUTES:
        found = [
            _numbers(ads, key) for key in sorted(spellings) if key.lower() == attribute.lower()
        ]
        columns[attribute] = pl.coalesce(*found, pl.repeat(None, len(ads), dtype=pl.Float64))
    headers = {
        "runtime_s": "RemoteWallClockTime",
        "processors": "RequestCpus",
        "release_s": "QDate",
    }
    cells = pl.select(value.alias(name) for name, value in columns.items()).with_row_index(
        "line", 1
    )
    table = Table(file.name, cells, headers=headers, format="condor")
    table.require_rows("jobs")
    return table


def _numbers(ads: list[dict[str, object]], key: str) -> pl.Series:
    values = [value if type(value := ad.get(key)) in (int, float) else None for ad in ads]
    return pl.Series(values, dtype=pl.Float64, strict=False)
