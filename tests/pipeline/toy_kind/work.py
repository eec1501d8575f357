import json
import random
import runpy
import sys

import polars as pl

from agsa.kernel.plugins import blame

OVERHEAD = 0.0


def generate(shard, folder):
    size = float((shard.folder / shard.config["data"]).read_text())
    draws = random.Random(shard.config["seed"])
    sizes = [size * draws.uniform(1, 2) for _ in range(shard.config["replications"])]
    (folder / "sizes.json").write_text(json.dumps(sizes))


def warm(shards):
    for shard in shards:
        with blame(shard.config["rule"], shard.sources[0]):
            compile(shard.sources[0].read_text(), shard.sources[0], "exec")


def simulate(shard, generated):
    sys.path.append(str(shard.folder))
    sys.dont_write_bytecode = True
    keys = {"scenario": shard.needs[0].label}
    sizes = json.loads((generated[0] / "sizes.json").read_text())
    with blame(shard.config["rule"], shard.sources[0]):
        cost = runpy.run_path(shard.sources[0])["cost"]
        costs = [cost(size) + OVERHEAD for size in sizes]
    runs = {"rule": shard.config["rule"], "replication": range(len(costs)), "cost": costs}
    yield "runs", pl.DataFrame(keys | runs)
    goal = {"position": 0, "objective": "cost", "higher_is_better": False}
    yield "scenarios", pl.DataFrame(keys | goal)
