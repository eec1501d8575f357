"""Keeps a user's strategy from spoiling a run's numbers unnoticed."""

import numpy as np

from agsa.errors import AgsaError
from agsa.kernel.arrays import Int32Table
from agsa.kernel.compile import compiled
from agsa.kernel.generators import seed_compiled_generators, seed_python_generators
from agsa.kernel.queue import NONE
from agsa.overlay.world import GRIDLET, World

_TABLES = ("capacity", "free", "neighbours", "delays", "cost", "attempts")


class Guard:
    """Python cannot write to a guarded world's tables. Compiled code can, and `audit` tells."""

    def __init__(self, world: World, offers: Int32Table, seed: int) -> None:
        self.world, self.offers = world, offers
        self.cost, self.processing_s = world.cost.copy(), world.processing_s
        for name in _TABLES:
            view = getattr(world, name).view()
            view.flags.writeable = False
            setattr(world, name, view)
        seed_python_generators(seed)
        seed_compiled_generators(seed)

    def audit(self) -> None:
        """Raise if the world is not as the engine alone would have left it."""
        world, attempts = self.world, self.world.attempts
        is_running = (attempts["server"] != NONE) & ~attempts["is_done"]
        held = np.zeros_like(world.free)
        np.add.at(held, attempts["server"][is_running], self.cost[is_running])
        is_intact = {
            "processing_s": world.processing_s == self.processing_s,
            "cost": (world.cost == self.cost).all(),
            "capacity": (world.capacity == self.offers * (world.capacity[:, :1] > 0)).all(),
            "free": (world.free + held == world.capacity).all(),
            "attempts": attempts["hops"].sum() == world.sent[GRIDLET],
            "neighbours or delays": _delays_match(world),
        }
        for name, holds in is_intact.items():
            if not holds:
                raise AgsaError(f"it changed world.{name}, which it may only read. Work on a copy.")


@compiled
def _delays_match(world: World) -> bool:
    total, width = world.neighbours.shape
    for node in range(total):
        for slot in range(width):
            other = world.neighbours[node, slot]
            if other != NONE and not (
                0 <= other < total
                and world.delays[node, slot] == world.nodes.network.delay(node, other)
            ):
                return False
    return True
