"""MinMin."""

from agsa.grid.scheduler import Grid, Ints, Static, compiled
from agsa.grid.schedulers._completion import plan_by_completion


@compiled
class MinMin(Static):
    """Places next the task that would finish first on its best machine."""

    paper = "Ibarra and Kim 1977; Braun et al. 2001"
    knows = ("sizes", "speeds")

    def plan(self, grid: Grid, tasks: Ints) -> None:
        plan_by_completion(grid, tasks, False)
