"""Random walks (Lv et al. 2002; Zhou and Lo 2004)."""

from typing import Annotated

from pydantic import Field

from agsa.overlay.strategies._search import Search
from agsa.overlay.strategy import NONE, QUERY, World, compiled


@compiled
class RandomWalk(Search):
    """A few queries each walk from neighbour to neighbour until a node makes an offer."""

    walkers: Annotated[int, Field(ge=1, le=256)] = 4
    ttl: Annotated[int, Field(ge=1, le=100_000)] = 16

    def ask(self, world: World, search: int, tries: int) -> None:
        for _ in range(self.walkers):
            self._step(world, self.ttl - 1, search, NONE)

    def pass_on(self, world: World) -> None:
        self._step(world, world.tag - 1, world.number, world.sender)

    def is_repeat(self, world: World) -> bool:
        return False

    def _step(self, world: World, left: int, search: int, avoid: int) -> None:
        other = world.random_neighbour(avoid)
        if other != NONE:
            world.send(QUERY, other, world.gridlet, left, search, 0.0)
