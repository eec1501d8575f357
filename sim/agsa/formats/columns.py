"""The column names that tables may use. A quantity's name ends in its unit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from agsa.formats import limits

SECONDS = {
    **{"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3},
    **{"min": 60.0, "minutes": 60.0, "h": 3600.0, "hours": 3600.0, "days": 86400.0},
}
BYTES = {
    **{"bytes": 1.0, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    **{"kib": 2.0**10, "mib": 2.0**20, "gib": 2.0**30, "tib": 2.0**40},
}
MEGABYTES = {unit: size / 1e6 for unit, size in BYTES.items()}
MI = {"mi": 1.0, "gi": 1e3, "mflop": 1.0, "gflop": 1e3, "tflop": 1e6}
MIPS = {"mips": 1.0, "gips": 1e3, "mflops": 1.0, "gflops": 1e3, "tflops": 1e6}
MBPS = {"mbps": 1.0, "kbps": 1e-3, "gbps": 1e3}
UNITS = {*SECONDS, *BYTES, *MI, *MIPS, *MBPS}


class Meaning(NamedTuple):
    """The field that a column fills, and the factor that converts its values."""

    field: str
    scale: float = 1.0


Columns = dict[int, Meaning]  # by position in a header


@dataclass(frozen=True)
class Layout:
    """A kind of table. Its header is the first row that names one of the `key_fields`."""

    names: Mapping[str, Meaning]
    key_fields: tuple[str, ...]
    most_rows: int = limits.TASKS
    quotes_among_bars: bool = True  # if not, quotes are text below a bare header with |

    def meaning(self, header: str, mapping: Mapping[str, str]) -> Meaning | None:
        """What a header stands for. The user's mapping (our name: theirs) comes first."""
        header = plain(header)
        for ours, theirs in mapping.items():
            if plain(theirs) == header:
                return self.names[ours]
        meaning = self.names.get(header)
        if meaning is None or not mapping:
            return meaning
        mapped = {self.names[ours].field for ours in mapping}
        if not mapped.isdisjoint(self.key_fields):
            mapped.update(self.key_fields)
        return None if meaning.field in mapped else meaning


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """A header without its case and punctuation: `Size (MI)` is `size_mi`."""
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def _named(field: str, *aliases: str) -> dict[str, Meaning]:
    return dict.fromkeys((field, *aliases), Meaning(field))


def _measured(field: str, units: Mapping[str, float], stem: str = "") -> dict[str, Meaning]:
    stem = stem or field.rpartition("_")[0]
    return {f"{stem}_{unit}": Meaning(field, scale) for unit, scale in units.items()}


TASKS = Layout(
    _measured("size_mi", MI)
    | _measured("runtime_s", SECONDS)
    | _measured("estimate_mi", MI)
    | _measured("estimate_s", SECONDS)
    | _measured("release_s", SECONDS)
    | _measured("input_bytes", BYTES)
    | _measured("output_bytes", BYTES)
    | _measured("shared_file_bytes", BYTES)
    | _measured("memory_mb", MEGABYTES)
    | _named("id")
    | _named("parents")
    | _named("shared_file")
    | _named("processors")
    | _named("tags"),
    key_fields=("size_mi", "runtime_s"),
)

PLATFORM = Layout(
    {unit: Meaning("mips", scale) for unit, scale in MIPS.items()}
    | _measured("mips", MIPS, stem="speed")
    | _measured("link_mbps", MBPS)
    | _measured("latency_s", SECONDS)
    | _measured("memory_mb", MEGABYTES)
    | _measured("estimate_mips", MIPS)
    | _named("relative_speed")
    | _named("site")
    | _named("count")
    | _named("cores")
    | _named("policy")
    | _named("tags"),
    key_fields=("mips", "relative_speed"),
)

EDGES = Layout(
    _named("parent", "src", "source", "from")
    | _named("child", "dst", "target", "to")
    | _named("cost_s", "comm", "cost")
    | _measured("cost_s", SECONDS)
    | _named("data_bytes", "bytes")
    | _measured("data_bytes", BYTES),
    key_fields=("parent",),
    most_rows=limits.EDGES,
)

# Every other column of a cost table is a machine.
COSTS = Layout(_named("id", "task", "task_id", "job"), key_fields=("id",))
