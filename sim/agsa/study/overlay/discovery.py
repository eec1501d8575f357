"""The jobs of a study that compares discovery strategies."""

import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from agsa.errors import AgsaError
from agsa.kernel.spec import Spec
from agsa.overlay.nodes import Draws
from agsa.overlay.run import Run
from agsa.overlay.scenario import Scenario
from agsa.overlay.strategy import Choice, load_strategy
from agsa.overlay.topology import UNSTRUCTURED, load_topology
from agsa.study.kind import Shard, Tables
from agsa.study.overlay import tables
from agsa.study.overlay.sweeps import scenario_of

# Small, but it reaches all compiled code.
_TRIAL = Scenario(nodes=8, gridlets=2, requesters=1, resize=(9, 8), session_s=9, max_events=20_000)
_CHUNK_SECONDS = 5.0


def warm(shards: list[Shard]) -> None:
    pairs = {
        (shard.config["policy"], part["settings"]["overlay"]): shard.folder
        for shard in shards
        for part in shard.config["parts"]
    }
    for (strategy, overlay), folder in pairs.items():
        choice = load_strategy(Spec.parse(strategy, folder))
        spec = Spec.parse(overlay, folder)
        if choice.is_plug_in:  # a user's code might not suit so small a network
            load_topology(spec)
            choice.addresses()
        else:
            Run(_TRIAL, spec, "plane", choice, Draws(0)).simulate()


def simulate(shard: Shard, generated: list[Path]) -> Tables:
    choice = load_strategy(Spec.parse(shard.config["policy"], shard.folder))
    about = {"compiled": choice.is_compiled, "description": choice.description}
    settings = json.dumps(choice.settings, default=str)
    yield "strategies", pl.DataFrame({"strategy": choice.name, "settings": settings} | about)
    yield from tables.reader_notes(shard)
    for part in tables.parts(shard):
        overlay = Spec.parse(part.settings["overlay"], shard.folder)
        if part.settings["results"] == "past" and not load_topology(overlay).routes_keys:
            reason = f"It has no PAST. {UNSTRUCTURED}"
            skipped = {"scenario": part.label, "strategy": choice.name, "reason": reason}
            yield "skipped", pl.DataFrame(skipped)
            continue
        rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        due = time.monotonic() + _CHUNK_SECONDS
        for replication in part.replications:
            _add_run(rows, part, overlay, choice, Draws(shard.config["seed"], replication))
            if replication == part.replications[-1] or time.monotonic() > due:
                yield from ((name, tables.frame(rows.pop(name))) for name in list(rows))
                due = time.monotonic() + _CHUNK_SECONDS


def _add_run(
    rows: dict[str, list[dict[str, Any]]],
    part: tables.Part,
    overlay: Spec,
    choice: Choice,
    draws: Draws,
) -> None:
    keys = {"scenario": part.label, "strategy": choice.name, "replication": draws.replication}
    start = time.perf_counter()
    try:
        run = Run(scenario_of(part.settings), overlay, part.shape, choice, draws).simulate()
    except AgsaError as error:
        raise AgsaError(f"{error} (in '{part.label}', replication {draws.replication})") from None
    rows["timings"].append(keys | {"sim_seconds": time.perf_counter() - start})
    rows["runs"].append(keys | part.settings | run.summary())
    rows["rounds"] += [keys | {"round": k + 1} | one for k, one in enumerate(run.rounds)]
    served, nodes = np.unique(run.served(), return_counts=True)
    rows["served"] += [
        keys | {"served": int(count), "nodes": int(how_many)}
        for count, how_many in zip(served, nodes, strict=True)
    ]
