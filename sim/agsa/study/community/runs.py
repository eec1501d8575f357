"""What the three models' jobs share: the loop over runs, their random streams, and their rows."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from agsa.kernel import plugins
from agsa.kernel.arrays import Floats, Words
from agsa.kernel.keys import stream_keys, uniforms
from agsa.kernel.spec import Spec
from agsa.study.community.experiments import Settings
from agsa.study.kind import Shard, Tables

# Columns by table. `runs` has one value in each; the others have arrays of one length.
Outcome = dict[str, dict[str, Any]]

_RUNS_AT_ONCE = 200  # in one frame


@dataclass(frozen=True)
class Draws:
    """A replication's streams. They depend on no setting, so scenarios are paired as well."""

    seed: int
    replication: int

    def key(self, *name: object) -> int:
        return int(self._keys(name).view(np.int64)[0])

    def uniform(self, count: int, *name: object) -> Floats:
        return uniforms(self._keys(name), count)[0]

    def around_one(self, spread: float, count: int, *name: object) -> Floats:
        """Draws from U(1 − spread, 1 + spread)."""
        return 1 + spread * (2 * self.uniform(count, *name) - 1)

    def _keys(self, name: object) -> Words:
        return stream_keys(self.seed, name, np.array([self.replication]))


def policy_of(shard: Shard) -> Spec:
    return Spec.parse(shard.config["policy"], shard.folder)


def each_run(shard: Shard, run: Callable[[Settings, Draws], Outcome]) -> Tables:
    """The tables of a job, with the keys put before the columns that `run` gives."""
    spec = policy_of(shard)
    for scenario in shard.config["scenarios"]:
        label, settings = scenario["label"], Settings(**scenario["settings"])
        axes = {key: scenario[key] for key in ("experiment", "model")} | scenario["settings"]
        axes = {key: value for key, value in axes.items() if value is not None}
        about = {key: scenario[key] for key in ("position", "objective", "higher_is_better")}
        yield "scenarios", pl.DataFrame({"scenario": label} | about | axes)
        replications = range(*scenario["replications"])
        for start in range(0, len(replications), _RUNS_AT_ONCE):
            parts: dict[str, list[dict[str, Any]]] = defaultdict(list)
            for replication in replications[start : start + _RUNS_AT_ONCE]:
                place = f"{spec} failed in '{label}', replication {replication}"
                with plugins.blame(place, spec.file):
                    outcome = run(settings, Draws(shard.config["seed"], replication))
                for table, columns in outcome.items():
                    count = np.size(next(iter(columns.values())))
                    parts[table].append({"replication": np.full(count, replication)} | columns)
            for table, own in parts.items():
                keys = {"scenario": label, "policy": str(spec), "replication": None}
                columns = {name: np.hstack([part[name] for part in own]) for name in own[0]}
                shared = axes if table == "runs" else {}
                yield table, pl.DataFrame(keys | shared | columns, nan_to_null=True)


def ratio(amount: float, whole: float) -> float:
    """NaN, which is stored as null, where there is nothing to divide by."""
    return float(amount / whole) if whole else np.nan
