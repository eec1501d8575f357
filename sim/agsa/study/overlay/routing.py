"""The jobs of a study that compares overlays on lookups."""

from pathlib import Path

import polars as pl

from agsa.kernel.spec import Spec
from agsa.overlay.nodes import Draws
from agsa.overlay.routing import measure_routes
from agsa.overlay.topology import UNSTRUCTURED, load_topology
from agsa.study.kind import Shard, Tables
from agsa.study.overlay import tables


def warm(shards: list[Shard]) -> None:
    for spec in dict.fromkeys(map(_overlay, shards)):
        if load_topology(spec).routes_keys:
            measure_routes(spec, "plane", Draws(0), 4, 1, joined_share=0.5, failed_share=0.2)


def simulate(shard: Shard, generated: list[Path]) -> Tables:
    spec = _overlay(shard)
    yield from tables.reader_notes(shard)
    for part in tables.parts(shard):
        named = {"scenario": part.label, "overlay": str(spec)}
        if not load_topology(spec).routes_keys:
            yield "skipped", pl.DataFrame(named | {"reason": UNSTRUCTURED})
            continue
        settings = {k: v for k, v in part.settings.items() if k not in ("experiment", "network")}
        runs, counts, timings = [], [], []
        for replication in part.replications:
            draws, keys = Draws(shard.config["seed"], replication), {"replication": replication}
            routes = measure_routes(spec, part.shape, draws, **settings)
            measures = ("mean_hops", "stretch", "misdelivered", "upkeep_messages")
            runs.append(named | keys | part.settings | {m: getattr(routes, m) for m in measures})
            counts += [
                named | keys | {"hops": hops, "lookups": int(lookups)}
                for hops, lookups in enumerate(routes.by_hops)
                if lookups
            ]
            clock = {"build_seconds": routes.build_seconds, "route_seconds": routes.route_seconds}
            timings.append(named | keys | clock)
        for name, rows in (("runs", runs), ("hop_counts", counts), ("timings", timings)):
            yield name, tables.frame(rows)


def _overlay(shard: Shard) -> Spec:
    return Spec.parse(shard.config["policy"], shard.folder)
