"""Round robin."""

from agsa.grid.planning.immediate import next_placeable
from agsa.grid.scheduler import NONE, Grid, Reactive, compiled


@compiled
class RoundRobin(Reactive):
    """Deals tasks to the machines in turn, passing over those that are down or unfit."""

    paper = "Wang and Morris 1985"
    knows = ()

    _turn: int

    def decide(self, grid: Grid) -> None:
        grid.ask_only_if_waiting()
        task = next_placeable(grid)
        while task != NONE:
            machine, self._turn = self._turn, (self._turn + 1) % grid.machine_count
            if grid.is_up(machine) and grid.fits(task, machine):
                grid.assign(task, machine)
                task = next_placeable(grid)
