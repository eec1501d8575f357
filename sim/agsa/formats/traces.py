"""What the readers of cluster traces share: from a table of finished jobs to tasks."""

import numpy as np
import polars as pl

from agsa.formats import limits
from agsa.formats.contents import Tasks
from agsa.formats.table import IN_MILLISECONDS, LAST_INSTANT_S, Table
from agsa.formats.task_table import filled_estimates
from agsa.grid.model import Workload

UNSUCCESSFUL = "Failed or cancelled jobs, kept for the time that they ran"


def tasks_of(table: Table, format: str) -> Tasks:
    """The table has `id`, `runtime_s`, `processors`, `release_s`, `estimate_s` and `failed`,
    and may have `input_bytes` and `output_bytes`. A null is a value that was not recorded.
    """
    table = table.without(table.cells["runtime_s"].is_null(), "Jobs with no runtime, skipped")
    table = table.without(table.numbers("runtime_s") == 0, "Jobs with a runtime of 0, skipped")
    if "processors" in table:
        unknown = ~(table.numbers("processors", np.nan) > 0)
        table = table.without(unknown, "Jobs with no processors, skipped")
    else:
        table.notes.add("Jobs taken to use one processor, as the file does not say", len(table))
    if "release_s" in table:
        unknown = table.cells["release_s"].is_null().to_numpy()
        table = table.without(unknown, "Jobs with no submit time, skipped")
    else:
        table.notes.add("Jobs released at once, as the file has no submit times", len(table))
    table.require_rows("jobs that ran")
    limits.check(table.name, len(table), limits.TASKS, "jobs")
    table.notes.add(UNSUCCESSFUL, int(table.cells["failed"].sum()))
    releases = table.numbers("release_s") if "release_s" in table else None
    if releases is not None:
        table.refuse(releases > LAST_INSTANT_S, "release_s", IN_MILLISECONDS)
    requested = table.numbers("estimate_s", np.nan)
    workload = Workload(
        size_mi=table.numbers("runtime_s"),
        input_bytes=table.numbers("input_bytes", 0.0) if "input_bytes" in table else None,
        output_bytes=table.numbers("output_bytes", 0.0) if "output_bytes" in table else None,
        release_s=None if releases is None else releases - releases.min(),
        estimate_mi=filled_estimates(np.where(requested > 0, requested, np.nan), table.notes),
        ids=table.ids().to_list(),
    )
    return Tasks(
        table.name,
        format,
        workload,
        table.notes,
        size_in_seconds=True,
        estimate_in_seconds=True,
        processors=table.counts("processors"),
    )


def first_known(table: Table, *fields: str) -> pl.Series:
    """In each row, the number in the first of these columns that has one."""
    columns = [pl.Series(table.signed(name), nan_to_null=True) for name in fields if name in table]
    unknown = pl.repeat(None, len(table), dtype=pl.Float64)
    return pl.select(pl.coalesce(*columns, unknown)).to_series()
