"""What the tables of both sorts of overlay study share."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from agsa.formats.matrices import read_latencies
from agsa.kernel.arrays import Floats
from agsa.overlay import SHAPES
from agsa.study.kind import Shard, Tables
from agsa.study.overlay.sweeps import Settings, as_text

# The types of the settings that may be null.
_OPTIONAL: dict[str, Any] = dict.fromkeys(("demand", "load", "session_s"), pl.Float64)
_OPTIONAL |= dict.fromkeys(("experiment", "results"), pl.String)


class Part(NamedTuple):
    """Some replications of one scenario."""

    label: str
    settings: Settings
    replications: range
    shape: str | Floats


def parts(shard: Shard) -> Iterator[Part]:
    """A shard has at most one matrix."""
    matrix = read_latencies(shard.inputs[0]).rtt_ms if shard.inputs else None
    for part in shard.config["parts"]:
        network = part["settings"]["network"]
        shape: Any = network if network in SHAPES else matrix
        yield Part(part["label"], part["settings"], range(*part["replications"]), shape)


def reader_notes(shard: Shard) -> Tables:
    for file in shard.inputs:
        name = shard.config["parts"][0]["settings"]["network"]
        for note in read_latencies(file).notes:
            yield "notes", pl.DataFrame({"topic": "reader", "subject": name, "text": note})


def frame(rows: list[dict[str, Any]]) -> pl.DataFrame:
    if "resize" in rows[0]:
        rows = [row | {"resize": as_text(row["resize"])} for row in rows]
    types = {key: kind for key, kind in _OPTIONAL.items() if key in rows[0]}
    return pl.DataFrame(rows, schema_overrides=types, infer_schema_length=None)
