"""Which machines can run which tasks."""

from collections.abc import Sequence

import numpy as np

from agsa.grid.model import Platform, Workload
from agsa.kernel.arrays import Bools, Ints


def needs(workload: Workload, platform: Platform) -> tuple[Ints, Bools] | None:
    """Each task's need, and the machines that meet each need; None if any machine will do.

    A platform that states no memory has enough for every task.
    """
    has_memory = workload.memory_mb is not None and platform.memory_mb is not None
    if not has_memory and workload.tags is None:
        return None
    machine_mb = np.zeros(len(platform)) if platform.memory_mb is None else platform.memory_mb
    task_mb = np.asarray(workload.memory_mb) if has_memory else np.zeros(len(workload))
    levels, machine_level = np.unique(machine_mb, return_inverse=True)
    task_tags, tags_of_task = _distinct(workload.tags, len(workload))
    machine_tags, tags_of_machine = _distinct(platform.tags, len(platform))
    has_tags = np.array([[wanted <= offered for offered in machine_tags] for wanted in task_tags])
    kind = np.searchsorted(levels, task_mb) * len(task_tags) + tags_of_task
    kinds, need = np.unique(kind, return_inverse=True)
    level, tags = np.divmod(kinds, len(task_tags))
    fits = (machine_level >= level[:, np.newaxis]) & has_tags[tags][:, tags_of_machine]
    return None if fits.all() else (need, fits)


def _distinct(
    tags: Sequence[frozenset[str]] | None, count: int
) -> tuple[list[frozenset[str]], Ints]:
    numbers: dict[frozenset[str], int] = {}
    each = [frozenset[str]()] * count if tags is None else tags
    numbered = np.array([numbers.setdefault(frozenset(one), len(numbers)) for one in each])
    return list(numbers), numbered
