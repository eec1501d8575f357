"""Applies the options that choose among the jobs that were read."""

from dataclasses import replace

import numpy as np

from agsa.errors import AgsaError
from agsa.formats.contents import Tasks, take
from agsa.formats.options import TaskOptions
from agsa.grid.model import Workload
from agsa.kernel.arrays import Bools, Ints

PARALLEL_SHARE = 0.1  # of the work, above which the user must say what to do with parallel jobs


def select(tasks: Tasks, options: TaskOptions) -> Tasks:
    """The window, then the choice on parallel jobs, then the number of jobs."""
    if tasks.processors is not None and options.parallel_jobs == "drop":
        narrow = tasks.processors == 1
    else:
        narrow = np.ones(len(tasks), bool)
    keep = _window(tasks, options)
    tasks.notes.add("Jobs on several processors, dropped", (keep & ~narrow).sum())
    keep &= narrow
    if options.jobs:
        releases = tasks.recorded.release_s
        order = np.arange(len(tasks)) if releases is None else np.argsort(releases, kind="stable")
        later = order[keep[order]][options.jobs :]
        tasks.notes.add(f"Jobs after the first {options.jobs:,}, left out", len(later))
        keep[later] = False
    if not keep.all():
        tasks = _only(tasks, keep)
    return _parallel_jobs(replace(tasks, reference_mips=options.reference_mips), options)


def _window(tasks: Tasks, options: TaskOptions) -> Bools:
    if not options.window_s:
        return np.ones(len(tasks), bool)
    releases = tasks.recorded.release_s
    if releases is None:
        raise AgsaError(f"{tasks.name}: `window_s` needs release times, and the file has none.")
    since_first = releases - releases.min()
    inside = (options.window_s[0] <= since_first) & (since_first < options.window_s[1])
    if not inside.any():
        raise AgsaError(
            f"{tasks.name}: no job was submitted in the window. Submissions span "
            f"{since_first.max():,.0f} s."
        )
    tasks.notes.add("Jobs outside the window, left out", (~inside).sum())
    return inside


def _only(tasks: Tasks, keep: Bools) -> Tasks:
    if tasks.recorded.edges is not None:
        raise AgsaError(f"{tasks.name}: its tasks depend on each other, so none can be left out.")
    if not keep.any():
        raise AgsaError(f"{tasks.name}: every job has several processors, so `drop` leaves none.")
    kept = take(tasks.recorded, np.flatnonzero(keep))
    if kept.release_s is not None:
        kept = replace(kept, release_s=kept.release_s - kept.release_s.min())
    processors = None if tasks.processors is None else tasks.processors[keep]
    return replace(tasks, recorded=kept, processors=processors)


def _on_one_processor(jobs: Workload, processors: Ints) -> Workload:
    estimates = None if jobs.estimate_mi is None else jobs.estimate_mi * processors
    return replace(jobs, size_mi=jobs.size_mi * processors, estimate_mi=estimates)


def _parallel_jobs(tasks: Tasks, options: TaskOptions) -> Tasks:
    if tasks.processors is None or (tasks.processors == 1).all():
        return replace(tasks, processors=None)
    wide = tasks.processors > 1
    if tasks.recorded.edges is not None:
        tasks.notes.add("Tasks on several processors, given all that work on one", wide.sum())
        return replace(
            tasks, recorded=_on_one_processor(tasks.recorded, tasks.processors), processors=None
        )
    work = float((tasks.recorded.size_mi * tasks.processors)[wide].sum())
    if options.parallel_jobs is None and work > PARALLEL_SHARE * tasks.total:
        question = (
            f"jobs on several processors ({wide.sum():,} of {len(tasks):,}) hold "
            f"{work / tasks.total:.0%} of the work. Gang scheduling is not modelled, and the way "
            "around it will shape the result. Choose `parallel_jobs: split` (an independent task "
            "for each processor) or `parallel_jobs: drop` (leave those jobs out)."
        )
        return replace(tasks, question=question)
    parts = tasks.processors[wide].sum()
    tasks.notes.add(f"Jobs on several processors, split into {parts:,} tasks", wide.sum())
    return tasks
