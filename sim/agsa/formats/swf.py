"""The Standard Workload Format, and the Grid Workloads Format, whose first 11 fields match it."""

import polars as pl

from agsa.errors import AgsaError
from agsa.formats import limits
from agsa.formats.contents import Tasks
from agsa.formats.files import File
from agsa.formats.options import TaskOptions
from agsa.formats.table import Table
from agsa.formats.traces import tasks_of

# What we call each field that we use: its number, and its name in the specification.
FIELDS = {
    "id": (1, "job number"),
    "release_s": (2, "submit time"),
    "runtime_s": (4, "run time"),
    "processors": (5, "allocated processors"),
    "requested": (8, "requested processors"),
    "estimate_s": (9, "requested time"),
    "status": (11, "status"),
}
DEPENDENCY_FIELD = {"swf": 17, "gwf": 20}  # the preceding job; the job structure's parameters
UNKNOWN = -1
FAILED, PARTIAL = [0.0, 4.0, 5.0], [2.0, 3.0, 4.0]


def read(file: File, options: TaskOptions) -> Tasks:
    format = "gwf" if options.format == "gwf" else "swf"
    limits.check(file.name, file.text.count("\n") - limits.TITLE_LINES, limits.TASKS, "jobs")
    headers = {field: f"{number} ({name})" for field, (number, name) in FIELDS.items()}
    table = Table(file.name, _cells(file, DEPENDENCY_FIELD[format]), headers=headers, decimal=".")
    table.require_rows("jobs")
    if (short := table.cells["status"].is_null()).any():
        raise AgsaError(
            f"{table.place(short.arg_true()[0])}: too few fields. A job in {format.upper()} has "
            f"{18 if format == 'swf' else 29}, separated by spaces."
        )
    numbers = {name: pl.Series(table.signed(name), nan_to_null=True) for name in list(FIELDS)[1:]}
    table = table.with_columns(
        **{name: values.replace(UNKNOWN, None) for name, values in numbers.items()}
    )
    table = _whole_jobs(table)
    unallocated = pl.col("processors").is_null() & (pl.col("requested") > 0)
    table.notes.add(
        "Jobs with no allocated processors, given those requested",
        table.cells.select((unallocated & (pl.col("runtime_s") > 0)).sum()).item(),
    )
    table.notes.add("Dependencies on earlier jobs, ignored", int(table.cells["dependent"].sum()))
    table = table.with_columns(
        processors=pl.coalesce("processors", "requested"), failed=pl.col("status").is_in(FAILED)
    )
    return tasks_of(table, format)


def _cells(file: File, dependency: int) -> pl.DataFrame:
    """The fields that we use, from each line that is neither a comment nor the column names."""
    is_job = pl.col("text").str.contains(r"^\s*[^\s;#]") & ~pl.col("text").str.contains(
        r"(?i)^\s*job_?id\s"
    )
    words = pl.col("text").str.replace_all("\t", " ", literal=True).str.split(" ")
    fields = pl.col("fields")
    used = {
        name: fields.list.get(number - 1, null_on_oob=True) for name, (number, _) in FIELDS.items()
    }
    dependent = fields.list.get(dependency - 1, null_on_oob=True).str.contains("[1-9]") & (
        fields.list.get(dependency - 1, null_on_oob=True) != str(UNKNOWN)
    )
    return pl.concat(
        block.filter(is_job)
        .select("line", fields=words.list.filter(pl.element() != ""))
        .select("line", **used, dependent=dependent)
        for block in file.blocks()
    )


def _whole_jobs(table: Table) -> Table:
    """A checkpointed job has a line for each of its parts, and usually one for the whole."""
    partial = pl.col("status").is_in(PARTIAL).fill_null(False)
    if not table.cells.select(partial.any()).item():
        return table
    only_parts = partial.all().over("id")
    table = table.with_columns(
        runtime_s=pl.when(only_parts)
        .then(pl.col("runtime_s").sum().over("id"))
        .otherwise("runtime_s"),
        part=partial & ~(only_parts & pl.col("id").is_first_distinct()),
    )
    return table.without(table.cells["part"], "Partial executions, merged into their jobs")
