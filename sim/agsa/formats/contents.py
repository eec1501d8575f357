"""What the readers return. Light to import."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from agsa.errors import AgsaError
from agsa.formats import limits
from agsa.grid.model import Platform, Workload
from agsa.kernel.arrays import Ints

PER_TASK_ARRAYS = (
    *("size_mi", "input_bytes", "output_bytes", "release_s", "estimate_mi"),
    *("shared_file", "memory_mb", "cost_s"),
)


class Notes(list[str]):
    """What a reader skipped or simplified, a line for each reason."""

    def add(self, what: str, count: float | np.integer) -> None:
        """Note how often something happened, if it did."""
        if count:
            self.append(f"{what}: {int(count):,}")


@dataclass(frozen=True)
class Machines:
    """A platform as read, its machines in the model's numbering."""

    name: str
    format: str
    platform: Platform
    notes: Notes = field(default_factory=Notes)


@dataclass(frozen=True)
class Tasks:
    """Tasks as read, before they meet a platform. `workload` gives what a run needs."""

    name: str
    format: str
    recorded: Workload  # an entry a job; the two flags say where it holds seconds in place of MI
    notes: Notes = field(default_factory=Notes)
    size_in_seconds: bool = False
    estimate_in_seconds: bool = False
    reference_mips: float | None = None
    processors: Ints | None = None  # a job becomes this many tasks
    question: str | None = None  # what the user must decide before a run
    platform: Platform | None = None  # a cost matrix's own, for when the user gives none
    contention: bool = True  # off where edges were given as times

    def __len__(self) -> int:
        return len(self.recorded)

    @property
    def edge_count(self) -> int:
        return 0 if self.recorded.edges is None else len(self.recorded.edges.parent)

    @property
    def total(self) -> float:
        """Size × processors over all jobs, in seconds if `size_in_seconds`, else in MI."""
        width = 1 if self.processors is None else self.processors
        return float((self.recorded.size_mi * width).sum())

    def workload(self, platform: Platform) -> Workload:
        """The tasks to run on a platform, whose mean speed is the default reference speed."""
        if self.question:
            raise AgsaError(f"{self.name}: {self.question}")
        workload = self.recorded
        if workload.cost_s is not None and workload.cost_s.shape[1] != len(platform):
            raise AgsaError(
                f"{self.name}: it gives costs on {workload.cost_s.shape[1]} machines, but the "
                f"platform has {len(platform)}. A cost matrix needs no platform."
            )
        mips = self.reference_mips or float(platform.mips.mean())
        if self.size_in_seconds:
            workload = replace(workload, size_mi=workload.size_mi * mips)
        if self.estimate_in_seconds and workload.estimate_mi is not None:
            workload = replace(workload, estimate_mi=workload.estimate_mi * mips)
        return workload if self.processors is None else self._split(workload, self.processors)

    def _split(self, jobs: Workload, processors: Ints) -> Workload:
        """A task for each processor of each job. The job's data and memory are shared out."""
        limits.check(self.name, processors.sum(), limits.TASKS, "tasks, once jobs are split,")
        shares = {
            name: total / processors
            for name in ("input_bytes", "output_bytes", "memory_mb")
            if (total := getattr(jobs, name)) is not None
        }
        ids = jobs.ids and [
            job if width == 1 else f"{job}#{part + 1}"
            for job, width in zip(jobs.ids, processors.tolist(), strict=True)
            for part in range(width)
        ]
        job_of_task = np.repeat(np.arange(len(jobs)), processors)
        return replace(take(replace(jobs, ids=None, **shares), job_of_task), ids=ids)


def take(bag: Workload, rows: Ints) -> Workload:
    """Some rows of a workload that has no edges."""

    def picked(values: Sequence | None) -> list | None:
        return None if values is None else [values[row] for row in rows.tolist()]

    arrays = {name: a[rows] for name in PER_TASK_ARRAYS if (a := getattr(bag, name)) is not None}
    return replace(bag, ids=picked(bag.ids), tags=picked(bag.tags), **arrays)
