"""Each machine's planned idle time, and the first gap that can hold a task, in logarithmic time."""

from typing import Annotated

import numpy as np

from agsa.grid.scheduler import TIE, Floats, Ints, Shape
from agsa.kernel.arrays import Records, record
from agsa.kernel.compile import compiled, inlined
from agsa.kernel.struct import Struct

TAIL = 0  # in place of a gap: the time after a machine's last task. It is also the empty tree

_GAP = record(
    start_s=np.float64,
    end_s=np.float64,
    longest_s=np.float64,  # of this gap and those below it
    earlier=np.int32,
    later=np.int32,
    above=np.int32,
    weight=np.int32,
)


class Timelines(Struct):
    """A machine's gaps form a treap: a search tree by time, kept shallow by random weights."""

    free_s: Floats  # when each machine's last task ends
    last_start_s: Floats  # and when it starts: no gap ends later
    longest_s: Floats  # each machine's longest gap
    root: Ints
    gaps: Annotated[Records, _GAP]
    count: int

    def __init__(self, shape: Shape) -> None:
        super().__init__(gaps=np.zeros(shape.tasks + 1, _GAP), root=np.zeros(shape.machines, int))
        self.free_s, self.last_start_s, self.longest_s = np.zeros((3, shape.machines))
        self.gaps["longest_s"][TAIL] = -1.0
        self.gaps["weight"] = np.random.default_rng(0).integers(2**31, size=len(self.gaps))

    @inlined
    def clear(self, machine: int, free_s: float) -> None:
        """Begin a plan. All machines are to be cleared together."""
        self.free_s[machine], self.longest_s[machine], self.root[machine] = free_s, -1.0, TAIL
        self.count = 0

    @inlined
    def first_gap(self, machine: int, ready_s: float, time_s: float) -> int:
        """The first gap that can hold a task of this length from `ready_s` on; or TAIL."""
        end_s = (ready_s + time_s) / (1 + TIE)
        if (self.longest_s[machine] < time_s) | (self.last_start_s[machine] < end_s):
            return TAIL
        gaps, node, found = self.gaps, self.root[machine], TAIL
        while gaps[node].longest_s >= time_s:
            if gaps[node].end_s < end_s:
                node = gaps[node].later
            else:
                if max(self._length_s(node), gaps[gaps[node].later].longest_s) >= time_s:
                    found = node
                node = gaps[node].earlier
        while found != TAIL and self._length_s(found) < time_s:  # it is among the later ones
            found = gaps[found].later
            while gaps[gaps[found].earlier].longest_s >= time_s:
                found = gaps[found].earlier
        return found

    @inlined
    def start_s(self, machine: int, gap: int, ready_s: float) -> float:
        """When a task would start in the gap."""
        return max(ready_s, self.free_s[machine] if gap == TAIL else self.gaps[gap].start_s)

    @compiled
    def occupy(self, machine: int, gap: int, start_s: float, end_s: float) -> None:
        """Put a task in a gap. The time before it becomes a gap of its own, even if empty."""
        gaps, new = self.gaps, self.count + 1
        self.count = new
        gaps[new].earlier = gaps[new].later = TAIL
        gaps[new].start_s, gaps[new].end_s = self.start_s(machine, gap, 0.0), start_s
        if gap == TAIL:
            self.free_s[machine], self.last_start_s[machine] = end_s, start_s
            above, below = TAIL, self.root[machine]
        else:
            gaps[gap].start_s = min(end_s, gaps[gap].end_s)
            above, below = gap, gaps[gap].earlier
        as_earlier = below == TAIL
        while below != TAIL:
            above, below = below, gaps[below].later
        self._hang(machine, new, above, as_earlier)
        while above != TAIL and gaps[new].weight > gaps[above].weight:
            top, was_earlier = gaps[above].above, gaps[above].earlier == new
            moved = gaps[new].later if was_earlier else gaps[new].earlier
            self._hang(machine, new, top, gaps[top].earlier == above)
            self._hang(machine, moved, above, was_earlier)
            self._hang(machine, above, new, not was_earlier)
            self._measure(above)
            above = top
        while new != TAIL:
            self._measure(new)
            new = gaps[new].above
        self.longest_s[machine] = gaps[self.root[machine]].longest_s

    @inlined
    def _length_s(self, gap: int) -> float:
        return self.gaps[gap].end_s * (1 + TIE) - self.gaps[gap].start_s

    @inlined
    def _measure(self, node: int) -> None:
        gap = self.gaps[node]
        below_s = max(self.gaps[gap.earlier].longest_s, self.gaps[gap.later].longest_s)
        gap.longest_s = max(self._length_s(node), below_s)

    @inlined
    def _hang(self, machine: int, node: int, above: int, as_earlier: bool) -> None:
        self.gaps[node].above = above
        if above == TAIL:
            self.root[machine] = node
        elif as_earlier:
            self.gaps[above].earlier = node
        else:
            self.gaps[above].later = node
