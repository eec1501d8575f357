"""A platform as a table: one row a machine, or several equal ones."""

from typing import get_args

import numpy as np
import polars as pl

from agsa.formats import columns, limits
from agsa.formats.contents import Machines
from agsa.formats.files import File
from agsa.formats.options import PlatformOptions
from agsa.formats.table import Table
from agsa.formats.tabular import read_table
from agsa.formats.task_table import tags
from agsa.grid.model import DEFAULT_LINK_MBPS, Platform, Site, SitePolicy
from agsa.kernel.arrays import Floats, Ints

POLICIES = get_args(SitePolicy)


def read(source: File | pl.DataFrame, options: PlatformOptions) -> Machines:
    table = read_table(source, columns.PLATFORM, options.columns, options.decimal)
    table = table.without(table.counts("count") == 0, "Rows with a count of 0, skipped")
    table.require_rows("machines")
    copies = table.counts("count") * table.counts("cores", positive=True)
    limits.check(table.name, copies.sum(dtype=float), limits.MACHINES, "machines")
    if table.either("mips", "relative_speed") == "relative_speed" or "mips" not in table.cells:
        mips = table.numbers("relative_speed", positive=True) * options.reference_mips
    else:
        mips = table.numbers("mips", positive=True)
    if "site" in table:
        table.text("site", required=True)
        site, names = table.spelt_alike("site").groups("site")
    else:
        table.notes.add("Machines put in one site, as no column is named 'site'", copies.sum())
        site, names = np.zeros(len(table), np.int64), ["site"]
    row = np.repeat(np.arange(len(table)), copies)
    row_tags = tags(table)
    platform = Platform(
        sites=_sites(table, site, names),
        site=site[row],
        mips=mips[row],
        estimate_mips=_estimates(table, mips)[row] if "estimate_mips" in table else None,
        memory_mb=table.numbers("memory_mb")[row] if "memory_mb" in table else None,
        tags=row_tags and [row_tags[k] for k in row.tolist()],
    )
    return Machines(table.name, table.format, platform.interleaved(), table.notes)


def _estimates(table: Table, mips: Floats) -> Floats:
    told = table.numbers("estimate_mips", np.nan, positive=True)
    table.notes.add(
        "Rows without estimate_mips, described by their true speed", np.isnan(told).sum()
    )
    return np.where(np.isnan(told), mips, told)


def _sites(table: Table, site: Ints, names: list[str]) -> list[Site]:
    """A site's properties may stand on any of its rows."""

    def per_site(name: str, values: Floats, default: float) -> list[float]:
        given = table.for_each_group(site, name, values)
        if name in table:
            table.notes.add(f"Sites without {name}, given the default", np.isnan(given).sum())
        return np.where(np.isnan(given), default, given).tolist()

    links = per_site(
        "link_mbps", table.numbers("link_mbps", np.nan, positive=True), DEFAULT_LINK_MBPS
    )
    latencies = per_site("latency_s", table.numbers("latency_s", np.nan), 0.0)
    policies = [POLICIES[int(number)] for number in per_site("policy", _policies(table), 0)]
    return list(map(Site, names, links, latencies, policies))


def _policies(table: Table) -> Floats:
    """Each row's policy as its place in `POLICIES`, or NaN."""
    if "policy" not in table:
        return np.full(len(table), np.nan)
    words = table.text("policy").str.to_lowercase().str.replace_all(r"[\s-]+", "_")
    table.refuse(~words.is_in(POLICIES), "policy", f"is none of {', '.join(POLICIES)}.")
    return words.cast(pl.Enum(POLICIES)).to_physical().cast(pl.Float64).to_numpy()
