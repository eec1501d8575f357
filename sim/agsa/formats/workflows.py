"""What the readers of workflows share: from jobs and the files they use to tasks and edges."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from agsa.errors import AgsaError
from agsa.formats import graph, limits
from agsa.formats.contents import Notes, Tasks
from agsa.formats.files import shown
from agsa.grid.model import Edges, Workload
from agsa.kernel.arrays import Floats

Files = dict[str, float | None]  # sizes in bytes by name; None if not recorded


@dataclass(slots=True)
class Job:
    place: str
    id: str
    runtime_s: float | None = None
    cores: float = 1
    inputs: Files = field(default_factory=dict)
    outputs: Files = field(default_factory=dict)


Dependencies = dict[tuple[str, str], str]  # the place of each (parent, child)


def tasks_of(
    name: str, format: str, jobs: list[Job], dependencies: Dependencies, notes: Notes
) -> Tasks:
    if not jobs:
        raise AgsaError(f"{name}: the workflow has no tasks.")
    limits.check(name, len(jobs), limits.TASKS, "tasks")
    limits.check(name, len(dependencies), limits.EDGES, "edges")
    ids = pl.Series([job.id for job in jobs], dtype=pl.String)
    for repeat in (~ids.is_first_distinct()).arg_true():
        raise AgsaError(
            f"{jobs[repeat].place}: the id {shown(ids[repeat])} is an earlier task's too."
        )
    runtimes = _amounts(jobs, lambda job: job.runtime_s, "runtime")
    cores = _amounts(jobs, lambda job: job.cores, "number of cores")
    parents, children = (
        pl.Series([pair[end] for pair in dependencies], dtype=pl.String) for end in (0, 1)
    )
    places = list(dependencies.values())
    edges = graph.link(ids, parents, children, np.zeros(len(places)), places.__getitem__)
    input_bytes, output_bytes = _route_files(jobs, edges, notes)
    notes.add("Tasks with a runtime of 0, kept", (runtimes == 0).sum())
    notes.add("Edges that carry no data", (edges.bytes == 0).sum())
    workload = Workload(
        runtimes, input_bytes, output_bytes, ids=ids.to_list(), edges=edges if places else None
    )
    processors = np.ceil(cores.clip(1, limits.TASKS)).astype(np.int64)
    return Tasks(name, format, workload, notes, size_in_seconds=True, processors=processors)


def _amounts(jobs: list[Job], of: Callable[[Job], float | None], what: str) -> Floats:
    values = np.array([of(job) for job in jobs], dtype=float)
    wrong = np.flatnonzero(~((values >= 0) & (values <= limits.NUMBER)))
    if len(wrong):
        job = jobs[wrong[0]]
        others = f" {len(wrong):,} jobs have such a fault." if len(wrong) > 1 else ""
        raise AgsaError(f"{job.place}: job {shown(job.id)} has {_fault(of(job), what)}.{others}")
    return values


def _fault(value: float | None, what: str) -> str:
    if value is None:
        return f"no {what}"
    return f"a negative {what}, {value:g}" if value < 0 else f"a {what} out of range, {value:g}"


def _sizes(job: Job, files: Files) -> dict[str, float]:
    for file, size in files.items():
        if size is not None and not 0 <= size <= limits.NUMBER:
            fault = _fault(size, "size")
            raise AgsaError(f"{job.place}: file {shown(file)} of job {shown(job.id)} has {fault}.")
    return {file: size or 0.0 for file, size in files.items()}


def _route_files(jobs: list[Job], edges: Edges, notes: Notes) -> tuple[Floats, Floats]:
    """Put on each edge the files that its parent writes and its child reads, at the parent's size.

    Returns the bytes left over, which each task fetches from and returns to the broker.
    """
    outputs = [_sizes(job, job.outputs) for job in jobs]
    writers: dict[str, set[int]] = defaultdict(set)
    for task, files in enumerate(outputs):
        for file in files:
            writers[file].add(task)
    edge_from: list[dict[int, int]] = [{} for _ in jobs]
    for edge, (parent, child) in enumerate(
        zip(edges.parent.tolist(), edges.child.tolist(), strict=True)
    ):
        edge_from[child][parent] = edge
    fetched, passed_on, from_afar = np.zeros(len(jobs)), set(), 0
    for task, job in enumerate(jobs):
        parents = set(edge_from[task])
        for file, size in _sizes(job, job.inputs).items():
            sources = parents & writers.get(file, set())
            for parent in sources:
                edges.bytes[edge_from[task][parent]] += outputs[parent][file] or size
                passed_on.add((parent, file))
            if not sources:
                fetched[task] += size
                from_afar += file in writers and task not in writers[file]
    returned = [
        sum(size for file, size in files.items() if (task, file) not in passed_on)
        for task, files in enumerate(outputs)
    ]
    unsized = {f for job in jobs for fs in (job.inputs, job.outputs) for f in fs if fs[f] is None}
    notes.add("Files with no size, taken as empty", len(unsized))
    notes.add("Inputs written by a task that is no parent, fetched from the broker", from_afar)
    return fetched, np.array(returned, dtype=float)
