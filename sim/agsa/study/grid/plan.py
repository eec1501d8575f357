"""Divide a study into jobs.

Scenarios that read the same files are cut into parts of about equal work. One job prepares each
part, and then one job runs each scheduler on it. So a scheduler or a file that changes reruns
only its own jobs.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from agsa.errors import AgsaError
from agsa.kernel.plugins import source_file
from agsa.kernel.spec import Spec
from agsa.study.grid.axes import Keys
from agsa.study.grid.scenario import Scenario
from agsa.study.kind import Shard, listed

SCHEDULERS = "agsa.grid.schedulers"
PREPARE, SIMULATE = "agsa.study.grid.prepare", "agsa.study.grid.simulate"

# Work is counted in tasks of a steady run. Other runs, and each run itself, cost more.
WORK_PER_JOB = 30_000_000
WORK_PER_RUN = 50
UNSTEADY_FACTOR = 8

RECORDED_SCENARIOS = 32
RECORDED_TASKS = 2000


@dataclass(frozen=True)
class Case:
    """A scenario, and its place in the study."""

    label: str
    position: int
    axes: Keys
    scenario: Scenario
    replications: int
    record: bool | None  # whether the first replication's schedule is kept; None: if it is small


@dataclass(frozen=True)
class Entrant:
    """A scheduler under comparison. With several candidates, it is tuned first."""

    name: str
    candidates: list[str]

    @classmethod
    def tuned(cls, spec: Spec) -> Self:
        shown = [(key, "tuned" if value[0] == "[" else value) for key, value in spec.settings]
        return cls(str(replace(spec, settings=tuple(shown))), list(map(str, spec.sweep())))


@dataclass(frozen=True)
class Piece:
    """Consecutive replications of one scenario."""

    case: Case
    replications: range

    def as_json(self) -> dict[str, Any]:
        case = self.case
        return vars(case) | {
            "axes": list(case.axes.items()),
            "scenario": case.scenario.as_json(),
            "replications": [self.replications.start, self.replications.stop],
        }

    @classmethod
    def from_json(cls, keys: dict[str, Any]) -> Self:
        own = range(*keys["replications"])
        axes, scenario = dict(keys["axes"]), Scenario.from_json(keys["scenario"])
        case = Case(keys["label"], keys["position"], axes, scenario, own.stop, keys["record"])
        return cls(case, own)


def plan(
    cases: list[Case],
    entrants: list[Entrant],
    settings: dict[str, Any],
    folder: Path,
    tuning_replications: int,
    runs_per_job: int | None,
) -> Iterator[Shard]:
    parts = listed(_parts(cases, settings | {"types": _axis_types(cases)}, folder, runs_per_job))
    for entrant in entrants:
        code = source_file(Spec.parse(entrant.candidates[0], folder), SCHEDULERS)
        config: dict[str, Any] = {"scheduler": entrant.name, "candidates": entrant.candidates}
        shares: list[tuple[Shard, ...]] = [(part,) for part in parts]
        if len(entrant.candidates) > 1:  # one setting is picked for the whole study, so in one job
            config["tuning_replications"], shares = tuning_replications, [tuple(parts)]
        for share in shares:
            label = f"{entrant.name} on {share[0].label if len(share) == 1 else 'all scenarios'}"
            runs = sum(part.runs for part in share)
            yield Shard(label, SIMULATE, config, folder, (code,), needs=share, runs=runs)


def _parts(
    cases: list[Case], settings: dict[str, Any], folder: Path, runs_per_job: int | None
) -> Iterator[Shard]:
    by_files = defaultdict(list)
    for case in _choose_recorded(cases):
        by_files[tuple(case.scenario.input_files(folder))].append(case)
    for files, own in by_files.items():
        inputs = tuple(folder / file for file in files)
        for file in inputs:
            if not file.is_file():
                raise AgsaError(f"The file {file} does not exist.")
        weights = [1 if runs_per_job else _work(case.scenario, folder) for case in own]
        cuts = listed(_cut(own, weights, runs_per_job or WORK_PER_JOB))
        for number, pieces in enumerate(cuts, 1):
            label = ", ".join(Path(file).name for file in files[:2]) or "synthetic scenarios"
            label += f", part {number} of {len(cuts)}" if len(cuts) > 1 else ""
            config = settings | {"pieces": [piece.as_json() for piece in pieces]}
            runs = sum(len(piece.replications) for piece in pieces)
            yield Shard(label, PREPARE, config, folder, inputs=inputs, runs=runs)


def _work(scenario: Scenario, folder: Path) -> int:
    same_shape = scenario.platform is None or scenario.platform.stacks
    factor = 1 if same_shape and not scenario.conditions.varies else UNSTEADY_FACTOR
    return (WORK_PER_RUN + scenario.workload.expected_tasks(folder)) * factor


def _cut(cases: list[Case], weights: list[int], limit: int) -> Iterator[list[Piece]]:
    """The fewest parts of about equal work that keep to the limit, as far as whole runs allow."""
    total = sum(case.replications * weight for case, weight in zip(cases, weights, strict=True))
    target = total / math.ceil(total / limit)
    part: list[Piece] = []
    room = target
    for case, weight in zip(cases, weights, strict=True):
        start = 0
        while start < case.replications:
            if room <= 0:
                yield part
                part, room = [], target
            stop = min(case.replications, start + math.ceil(room / weight))
            part.append(Piece(case, range(start, stop)))
            room -= (stop - start) * weight
            start = stop
    yield part


def _choose_recorded(cases: list[Case]) -> list[Case]:
    """Leave the choice open for a few scenarios, evenly spaced by label, and refuse the others."""
    labels = sorted(case.label for case in cases if case.record is None)
    count = min(len(labels), RECORDED_SCENARIOS)
    chosen = {labels[number * len(labels) // count] for number in range(count)}
    return [c if c.label in chosen else replace(c, record=bool(c.record)) for c in cases]


def _axis_types(cases: list[Case]) -> dict[str, str]:
    """Each axis's type, which a job could not tell from its own scenarios if they all lack it."""
    found: dict[str, set[str]] = {axis: set() for axis in cases[0].axes}
    for case in cases:
        for axis, value in case.axes.items():
            found[axis] |= set() if value is None else {type(value).__name__}
    return {
        axis: kinds.pop() if len(kinds) == 1 else "float" if kinds == {"int", "float"} else "str"
        for axis, kinds in found.items()
    }
