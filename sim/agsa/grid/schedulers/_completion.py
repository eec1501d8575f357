"""Minimum completion time, which the batch heuristics are built on."""

import numpy as np

from agsa.grid.scheduler import NEVER, NONE, TIE, Floats, Grid, Ints, compiled


@compiled
def earliest_machine(grid: Grid, task: int, free_s: Floats) -> tuple[int, float]:
    """The lowest of the machines that would finish the task first, and when."""
    best, best_s = NONE, NEVER
    for machine in range(len(free_s)):
        finish_s = free_s[machine] + grid.estimate_s(task, machine)
        if finish_s * (1 + TIE) < best_s:
            best, best_s = machine, finish_s
    return best, best_s


@compiled
def plan_by_completion(grid: Grid, tasks: Ints, latest_first: bool) -> None:
    """Again and again, place the task whose best completion time is the least, or the greatest."""
    free_s, sign = grid.free_times_s(), -1.0 if latest_first else 1.0
    if not (grid.has_costs or grid.has_requirements):  # then that is the order of size
        for task in tasks[np.argsort(sign * grid.size_mi[tasks], kind="mergesort")]:
            machine, free = earliest_machine(grid, task, free_s)
            grid.assign(task, machine)
            free_s[machine] = free
        return
    best, best_s, placed_on = np.full(len(tasks), NONE), np.zeros(len(tasks)), NONE
    unplaced = np.ones(len(tasks), np.bool_)
    for _ in range(len(tasks)):
        pick = NONE
        for index in range(len(tasks)):
            if unplaced[index]:
                if best[index] == placed_on:  # only that machine has become worse
                    best[index], best_s[index] = earliest_machine(grid, tasks[index], free_s)
                if pick == NONE or sign * (best_s[pick] - best_s[index]) > TIE * best_s[pick]:
                    pick = index
        placed_on, unplaced[pick] = best[pick], False
        grid.assign(tasks[pick], placed_on)
        free_s[placed_on] = best_s[pick]
