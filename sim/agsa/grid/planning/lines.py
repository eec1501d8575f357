"""First-in, first-out lines of tasks."""

import numpy as np

from agsa.grid.scheduler import NONE, Bools, Ints
from agsa.kernel.compile import inlined
from agsa.kernel.struct import Struct


class Lines(Struct):
    """A task is in one line at most."""

    head: Ints  # of each line; NONE if it is empty
    _tail: Ints
    _follower: Ints
    _listed: Bools

    def __init__(self, lines: int, tasks: int) -> None:
        head, tail = np.full((2, lines), NONE)
        follower, listed = np.zeros(tasks, int), np.zeros(tasks, bool)
        super().__init__(head=head, _tail=tail, _follower=follower, _listed=listed)

    @inlined
    def has(self, task: int) -> bool:
        return self._listed[task]

    @inlined
    def append(self, line: int, task: int) -> None:
        if self.head[line] == NONE:
            self.head[line] = task
        else:
            self._follower[self._tail[line]] = task
        self._tail[line], self._follower[task], self._listed[task] = task, NONE, True

    @inlined
    def take(self, line: int) -> int:
        task = self.head[line]
        self.head[line], self._listed[task] = self._follower[task], False
        return task
