"""Tasks as a table: one row a task."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from agsa.errors import AgsaError
from agsa.formats import columns, graph, limits
from agsa.formats.contents import Notes, Tasks
from agsa.formats.files import File
from agsa.formats.options import TaskOptions
from agsa.formats.table import Table
from agsa.formats.tabular import read_table
from agsa.grid.model import Edges, Workload
from agsa.kernel.arrays import Floats, Ints

EPOCH_TIMES_FROM_S = 3e8  # no workload starts ten years in, so later times are Unix times
DATE_SERIALS = (36_526, 54_789)  # the years 2000 to 2049, as spreadsheets number days


def read(source: File | pl.DataFrame, options: TaskOptions) -> Tasks:
    table = read_table(source, columns.TASKS, options.columns, options.decimal)
    size = table.either("size_mi", "runtime_s") or next(
        name for name in columns.TASKS.key_fields if name in table.cells
    )
    estimate = table.either("estimate_mi", "estimate_s")
    optional = ("input_bytes", "output_bytes", "memory_mb")
    ids = table.ids() if "id" in table else None
    shared_file, shared_file_bytes = _shared_files(table)
    workload = Workload(
        size_mi=table.numbers(size),
        estimate_mi=filled_estimates(table.numbers(estimate, np.nan), table.notes)
        if estimate
        else None,
        release_s=_releases(table) if "release_s" in table else None,
        ids=None if ids is None else ids.to_list(),
        edges=_edges(table, ids) if "parents" in table else None,
        shared_file=shared_file,
        shared_file_bytes=shared_file_bytes,
        tags=tags(table),
    )
    amounts = {name: table.numbers(name, 0.0) for name in optional if name in table}
    return Tasks(
        table.name,
        table.format,
        replace(workload, **amounts),  # type: ignore[arg-type]
        table.notes,
        size_in_seconds=size == "runtime_s",
        estimate_in_seconds=estimate == "estimate_s",
        processors=table.counts("processors", positive=True) if "processors" in table else None,
    )


def filled_estimates(estimates: Floats, notes: Notes) -> Floats | None:
    """Where an estimate is missing (NaN), the others' median: the true size would be a leak."""
    missing = np.isnan(estimates)
    if missing.all():
        return None
    notes.add("Jobs without an estimate, given the median estimate", missing.sum())
    return np.where(missing, np.median(estimates[~missing]), estimates)


def tags(table: Table) -> list[frozenset[str]] | None:
    """Each row's tags, in lower case."""
    if "tags" not in table:
        return None
    cells = table.text("tags").fill_null("").to_list()
    sets = {cell: frozenset(re.findall(r"[^\s,;|]+", cell.casefold())) for cell in set(cells)}
    return [sets[cell] for cell in cells]


def _releases(table: Table) -> Floats:
    if table.has_dates("release_s"):
        table.text("release_s", required=True)
        releases = table.instants("release_s").to_numpy()
    else:
        releases = table.numbers("release_s", 0.0)
        _refuse_date_serials(table)
        if releases.min() < EPOCH_TIMES_FROM_S:
            late = f"Tasks that wait {releases.min():,.0f} s or more, as none is released at 0"
            table.notes.add(late, len(table) * (releases.min() > np.ptp(releases)))
            return releases
        releases = table.instants("release_s").to_numpy()
    table.notes.add("Release times given as dates, counted from the first", len(table))
    return releases - releases.min()


def _refuse_date_serials(table: Table) -> None:
    """A date that has lost its format is a number of days, which would pass for seconds."""
    if table.scales["release_s"] != 1 or table.cells["release_s"].dtype == pl.Duration:
        return
    values = pl.Series(table.signed("release_s"), nan_to_null=True)
    if (is_serial := values.is_between(*DATE_SERIALS)).all():
        table.refuse(
            is_serial,
            "release_s",
            "may be a spreadsheet's date, in days since 1900. If so, name or map the column as "
            "`release_days`. If these are seconds, count them from the first release.",
        )


def _edges(table: Table, ids: pl.Series | None) -> Edges | None:
    if ids is None:
        raise AgsaError(f"{table.name}: a column of parents needs a column 'id' to refer to.")
    cells = table.text("parents")
    # Spaces separate parents too, unless they are part of the ids.
    word = r"[^,;|\s](?:[^,;|]*[^,;|\s])?" if ids.str.contains(r"\s").any() else r"[^,;|\s]+"
    listed = pl.DataFrame({"cell": cells, "child": ids}).with_row_index("row")
    is_id = pl.col("cell").is_in(ids.implode())
    unbracketed = pl.col("cell").str.replace_all(r"""^\[|\]$|['"]""", "")
    parents = (
        pl.when(is_id).then(pl.concat_list("cell")).otherwise(unbracketed.str.extract_all(word))
    )
    pairs = listed.select("row", "child", parent=parents).explode("parent").drop_nulls()
    pairs = pairs.unique(maintain_order=True)
    limits.check(table.name, len(pairs), limits.EDGES, "edges")
    if pairs.is_empty():
        return None
    data = np.zeros(len(pairs))
    return graph.link(
        ids, pairs["parent"], pairs["child"], data, lambda k: table.place(pairs["row"][k])
    )


def _shared_files(table: Table) -> tuple[Ints | None, Floats | None]:
    """Each task's shared file, or -1, and each file's size."""
    if "shared_file" not in table:
        if "shared_file_bytes" in table:
            raise AgsaError(f"{table.name}: sizes of shared files need a column 'shared_file'.")
        return None, None
    if "shared_file_bytes" not in table:
        raise AgsaError(f"{table.name}: shared files need a column 'shared_file_bytes'.")
    file, _ = table.groups("shared_file")
    sizes = table.for_each_group(
        file, "shared_file_bytes", table.numbers("shared_file_bytes", np.nan)
    )
    table.refuse((file >= 0) & np.isnan(sizes[file]), "shared_file", "has no size on any row.")
    return file, sizes
