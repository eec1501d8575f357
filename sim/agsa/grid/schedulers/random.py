"""Random placement."""

from agsa.grid.planning.immediate import next_placeable
from agsa.grid.scheduler import NONE, Grid, Reactive, compiled


@compiled
class Random(Reactive):
    """Queues each task on any working machine that can run it, all being equally likely."""

    paper = "Eager, Lazowska and Zahorjan 1986"
    knows = ()

    def decide(self, grid: Grid) -> None:
        grid.ask_only_if_waiting()
        task = next_placeable(grid)
        while task != NONE:
            machine = grid.random.integers(grid.machine_count)
            if grid.is_up(machine) and grid.fits(task, machine):
                grid.assign(task, machine)
                task = next_placeable(grid)
