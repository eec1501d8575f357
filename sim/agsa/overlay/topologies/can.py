"""CAN (Ratnasamy et al. 2001): each node owns a box of a torus, and knows the boxes next to it."""

from typing import Annotated

import numpy as np
from pydantic import Field

from agsa.errors import AgsaError
from agsa.kernel.arrays import Int32s, Int32Table, Ints, IntTable
from agsa.kernel.queue import NONE
from agsa.overlay.nodes import KEY_BITS
from agsa.overlay.topology import Topology, compiled_topology


@compiled_topology
class Can(Topology):
    """A key's bits are dealt to the dimensions in turn, so a zone is all keys with some prefix.

    A join halves the largest zone at or next to its point. A departed node's zone is handed on
    as in the paper's appendix, so that every node keeps exactly one.
    """

    dimensions: Annotated[int, Field(ge=1, le=6)] = 2

    _start: Ints  # a zone's first key
    _depth: Ints  # the length of its prefix; NONE for a node without a zone
    _corner: IntTable
    _adjacent: Int32Table
    _degree: Int32s
    _key: int  # the last one routed
    _point: Ints  # and its coordinates
    _around: Int32s  # the nodes that a change of zones may concern
    _around_count: int

    def build(self) -> None:
        total, living = len(self._nodes.ids), self._nodes.living()
        self._most_links = 12 * self.dimensions + 8
        self._start = np.zeros(total, np.int64)
        self._depth = np.full(total, NONE)
        self._corner = np.zeros((total, self.dimensions), np.int64)
        self._adjacent = np.zeros((total, self._most_links), np.int32)
        self._degree = np.zeros(total, np.int32)
        self._point = np.zeros(self.dimensions, np.int64)
        self._around = np.zeros(3 * self._most_links + 3, np.int32)
        self._depth[living[0]] = 0
        self._join_all(living)
        self._nodes.messages = 0

    def owners(self, keys: Ints) -> Ints:
        owning = np.flatnonzero(self._depth != NONE)
        owning = owning[np.argsort(self._start[owning])]
        return owning[np.searchsorted(self._start[owning], keys, "right") - 1]

    def _join_all(self, living: Int32s) -> None:
        """Every node joins through one with a similar id, so that its route is short."""
        for level in range(30, -1, -1):
            for place in range(1 << level, len(living), 2 << level):
                self.join(living[place], living[place - (1 << level)])

    def _locate(self, key: int, point: Ints) -> None:
        for dimension in range(self.dimensions):
            point[dimension] = 0
            for bit in range(KEY_BITS - 1 - dimension, -1, -self.dimensions):
                point[dimension] = point[dimension] << 1 | (key >> bit) & 1

    def _side(self, node: int, dimension: int) -> int:
        halvings = np.uint32(self._depth[node] + self.dimensions - 1 - dimension)
        halvings //= np.uint32(self.dimensions)  # unsigned, which divides faster
        return 1 << KEY_BITS // self.dimensions - int(np.int64(halvings))

    def _distance(self, node: int) -> int:
        """From the node's zone to the point being routed, along the axes."""
        whole, distance = 1 << KEY_BITS // self.dimensions, 0
        for dimension in range(self.dimensions):
            past = (self._point[dimension] - self._corner[node, dimension]) & (whole - 1)
            distance += max(0, min(past - self._side(node, dimension) + 1, whole - past))
        return distance

    def next_hop(self, node: int, key: int, previous: int) -> int:
        if key != self._key:
            self._key = key
            self._locate(key, self._point)
        best, least = node, self._distance(node)
        for other in self._adjacent[node, : self._degree[node]]:
            distance = self._distance(other)
            if distance < least and self._nodes.alive[other]:
                best, least = other, distance
        return best

    def join(self, node: int, contact: int) -> int:
        at, following = NONE, contact
        while following != at:
            at, following = following, self.next_hop(following, self._nodes.ids[node], at)
            self._nodes.messages += 1
        for other in self._adjacent[following, : self._degree[following]]:
            if self._depth[other] < self._depth[at] and self._nodes.alive[other]:
                at = other
        start, depth = self._start[at], self._depth[at] + 1
        self._around_count = 0
        self._unlink(at)
        self._assign(at, start, depth)
        self._assign(node, start | 1 << KEY_BITS - depth, depth)
        return 0

    def repair(self, node: int) -> int:
        changes, place = 0, 0
        while place < self._degree[node]:
            other = self._adjacent[node, place]
            place += 1
            if not self._nodes.alive[other]:
                self._take_over(other)
                changes, place = changes + 1, 0
        return changes

    def _take_over(self, gone: int) -> None:
        """Find two sibling zones at or below its own. They merge, which frees a node to move."""
        mover, sibling = gone, self._within_sibling(gone)
        while self._depth[sibling] != self._depth[mover]:
            mover, sibling = sibling, self._within_sibling(sibling)
            self._nodes.messages += 1
        start, depth = self._start[gone], self._depth[gone]
        merged = min(self._start[mover], self._start[sibling])
        self._around_count = 0
        for node in (gone, mover, sibling):
            self._unlink(node)
        self._assign(sibling, merged, self._depth[sibling] - 1)
        if mover != gone:
            self._assign(mover, start, depth)
        self._depth[gone] = NONE

    def _within_sibling(self, node: int) -> int:
        """A neighbour inside the other half of the zone that this node's zone was cut from."""
        shift = KEY_BITS - self._depth[node]
        for other in self._adjacent[node, : self._degree[node]]:
            if (self._start[other] ^ self._start[node]) >> shift == 1:
                return np.int64(other)  # type: ignore[return-value]
        return node

    def _unlink(self, node: int) -> None:
        """Cut a node's links, remembering its neighbours for `_assign`."""
        for other in self._adjacent[node, : self._degree[node]]:
            self._degree[other] -= 1
            for place in range(self._degree[other]):
                if self._adjacent[other, place] == node:
                    self._adjacent[other, place] = self._adjacent[other, self._degree[other]]
            self._around[self._around_count] = other
            self._around_count += 1
        self._degree[node] = 0
        for place in range(self._around_count):  # it has no zone until it is assigned one
            if self._around[place] == node:
                self._around[place] = NONE

    def _assign(self, node: int, start: int, depth: int) -> None:
        """Give a node a zone, and link it with those remembered nodes that it now touches."""
        self._start[node], self._depth[node] = start, depth
        self._locate(start, self._corner[node])
        for other in self._around[: self._around_count]:
            is_new = other != NONE and self._touches(node, other)
            for place in range(self._degree[node]):
                is_new &= self._adjacent[node, place] != other
            if is_new:
                if max(self._degree[node], self._degree[other]) == self._most_links:
                    raise AgsaError("A zone of CAN has more neighbours than it can hold.")
                self._adjacent[node, self._degree[node]] = other
                self._adjacent[other, self._degree[other]] = node
                self._degree[node] += 1
                self._degree[other] += 1
                self._nodes.messages += 1
        self._around[self._around_count] = node
        self._around_count += 1

    def _touches(self, one: int, other: int) -> bool:
        """Whether two zones abut in one dimension and overlap in all the rest."""
        whole, abutting = 1 << KEY_BITS // self.dimensions, 0
        for dimension in range(self.dimensions):
            offset = (self._corner[other, dimension] - self._corner[one, dimension]) & (whole - 1)
            gap_after = offset - self._side(one, dimension)
            gap_before = whole - offset - self._side(other, dimension)
            if min(gap_after, gap_before) > 0:
                return False
            abutting += min(gap_after, gap_before) == 0
        return abutting == 1

    def links(self, node: int) -> int:
        count = 0
        for other in self._adjacent[node, : self._degree[node]]:
            if self._nodes.alive[other]:
                self._nodes.found[count] = other
                count += 1
        return count

    def peers(self, node: int, key: int) -> int:
        return self.links(node)
