"""The very bags that Rodamilans (2009) simulated with CEGSE, from its recovered seed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from agsa.grid.model import Workload
from agsa.kernel.arrays import Floats, Words
from agsa.study.grid.workloads.bag import FILE_BYTES, TASK_MI, SizeClass
from agsa.study.grid.workloads.source import Drawn, Setting, WorkloadSource

# The dissertation does not state it. It gives all 25 sizes of its Table 5.
JAVA_SEED = 1062348


class Cegse(WorkloadSource):
    """The same bag in every replication, on machines in their listed order."""

    generator: Literal["cegse"] = "cegse"
    tasks: int = Field(ge=1, le=100_000)
    size: SizeClass
    files: SizeClass = "medium"
    """Assumed: the dissertation does not say which class it used."""

    @property
    def replays(self) -> bool:
        return True

    def expected_tasks(self, folder: Path) -> int:
        return self.tasks

    def stacks(self, setting: Setting) -> bool:
        return True

    def varies(self, setting: Setting) -> bool:
        return False

    def draw(self, keys: Words, setting: Setting) -> Drawn:
        file_bytes = self._draw(*FILE_BYTES[self.files])
        return Drawn(Workload(self._draw(*TASK_MI[self.size]), file_bytes, file_bytes))

    def _draw(self, low: int, high: int) -> Floats:
        return low + np.fromiter(java_integers(JAVA_SEED, high - low), np.float64, self.tasks)


def java_integers(seed: int, bound: int) -> Iterator[int]:
    """What `nextInt(bound)` gives from `new java.util.Random(seed)`; `bound` is no power of 2."""
    multiplier, mask = 0x5DEECE66D, 2**48 - 1
    state = (seed ^ multiplier) & mask
    while True:
        state = (state * multiplier + 0xB) & mask
        bits = state >> 17
        if bits - bits % bound + bound <= 2**31:  # Java rejects the last, partial stretch
            yield bits % bound
