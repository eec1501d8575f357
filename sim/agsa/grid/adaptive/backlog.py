"""Which task an idle machine takes while there are too many to plan, or more may come."""

import numpy as np

from agsa.grid.adaptive.plan import Plan
from agsa.grid.planning.order import sort_by
from agsa.grid.scheduler import NEVER, NONE, Floats, Grid, Ints, Queue, Shape
from agsa.kernel.compile import compiled, inlined
from agsa.kernel.indexes import IndexSet
from agsa.kernel.struct import Struct

_GROUPS_COMPARED = 32


class Backlog(Struct):
    """The waiting tasks, in order of urgency.

    A bag goes largest first, so that small tasks are left to even out the end, and is grouped by
    shared file. A workflow goes by the longest path to its end. A stream of arrivals goes smallest
    first, which shortens the mean response.
    """

    is_bag: bool
    waiting_mi: float
    order: Ints
    rank: Ints
    ranks: IndexSet
    group_end: Ints  # by rank
    group_mi: Floats  # waiting work, by shared file; the last entry is for tasks without one
    sorter: Queue

    def __init__(self, shape: Shape) -> None:
        super().__init__(ranks=IndexSet(shape.tasks), sorter=Queue(shape.tasks))
        self.order, self.rank, self.group_end = np.tile(np.arange(shape.tasks), (3, 1))
        self.group_mi = np.zeros(shape.files + 1)

    @compiled
    def begin(self, grid: Grid) -> None:
        """Put the tasks in order."""
        count, keys = grid.task_count, np.empty(grid.task_count)
        self.is_bag = grid.waiting_count() == count
        if grid.has_edges:
            _path_to_end_mi(grid, keys)
        for task in range(count):
            urgency = keys[task] if grid.has_edges else grid.size_mi[task]
            keys[task] = 1.0 / (urgency + 1e-30) if self.is_bag or grid.has_edges else urgency
        sort_by(self.order, keys, self.sorter)
        grouped = self.is_bag and len(self.group_mi) > 1
        if grouped:
            for task in range(count):
                keys[task] = grid.shared_file(task) + 1
            sort_by(self.order, keys, self.sorter)
        end = count
        for rank in range(count - 1, -1, -1):
            task = self.order[rank]
            if grouped and rank < count - 1 and keys[task] != keys[self.order[rank + 1]]:
                end = rank + 1
            self.rank[task], self.group_end[rank] = rank, end

    @inlined
    def update(self, grid: Grid, task: int) -> None:
        """Take note of whether a task waits."""
        rank, waits = self.rank[task], grid.is_waiting(task)
        if waits != self.ranks.has(rank):
            if waits:
                self.ranks.add(rank)
            else:
                self.ranks.remove(rank)
            change_mi = grid.size_mi[task] if waits else -grid.size_mi[task]
            self.waiting_mi += change_mi
            self.group_mi[grid.shared_file(task)] += change_mi

    @inlined
    def first(self) -> int:
        """The most urgent task."""
        return self.order[self.ranks.lowest]

    @inlined
    def list_first(self, plan: Plan) -> None:
        """List for the plan as many of the most urgent tasks as it takes."""
        rank = self.ranks.lowest
        while rank != NONE and plan.count < plan.capacity:
            plan.add(self.order[rank])
            rank = self.ranks.first_from(rank + 1)

    @compiled
    def largest_up_to(self, grid: Grid, machine: int, most_mi: float) -> int:
        """A task of a bag, of the group whose file costs the site least for its work."""
        low = self._best_group(grid, machine)
        end = high = self.group_end[low]
        while low < high:
            middle = (low + high) // 2
            if grid.size_mi[self.order[middle]] > most_mi:
                low = middle + 1
            else:
                high = middle
        rank = self.ranks.first_from(low)
        return self.order[rank] if rank != NONE and rank < end else NONE

    @inlined
    def _best_group(self, grid: Grid, machine: int) -> int:
        rank = best = self.ranks.lowest
        least = NEVER
        for _ in range(_GROUPS_COMPARED):
            task = self.order[rank]
            work_mi = max(self.group_mi[grid.shared_file(task)], 1e-30)
            price = (grid.missing_bytes(task, machine) + 1e-3) / work_mi
            if price < least:
                best, least = rank, price
            rank = self.ranks.first_from(self.group_end[rank])
            if rank == NONE:
                break
        return best


@compiled
def _path_to_end_mi(grid: Grid, path_mi: Floats) -> None:
    unmet, ready = np.empty(grid.task_count, np.int64), np.empty(grid.task_count, np.int64)
    count = 0
    for task in range(grid.task_count):
        path_mi[task], unmet[task] = 0.0, len(grid.edges_out(task))
        if unmet[task] == 0:
            ready[count], count = task, count + 1
    while count:
        task, count = ready[count - 1], count - 1
        path_mi[task] += grid.size_mi[task]
        for edge in grid.edges_in(task):
            parent = grid.parent(edge)
            path_mi[parent] = max(path_mi[parent], path_mi[task])
            unmet[parent] -= 1
            if unmet[parent] == 0:
                ready[count], count = parent, count + 1
