import numpy as np

from agsa.grid.scheduler import Static


class MyRule(Static):
    """The largest task goes to the machine that would finish it first."""

    knows = ("sizes", "speeds")
    largest_first: bool = True  # a parameter: list "my_rule.py:largest_first=false" to compare

    def plan(self, grid, tasks):
        sizes = grid.size_mi[tasks]
        free_s = grid.free_times_s()
        for task in tasks[np.argsort(-sizes if self.largest_first else sizes, kind="stable")]:
            finish_s = free_s + grid.estimates_s(task)
            machine = finish_s.argmin()
            free_s[machine] = finish_s[machine]
            grid.assign(task, machine)
