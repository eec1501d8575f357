"""The nodes' CPUs: how loaded they are said to be, and how processes really share them."""

import math

import numpy as np

from agsa.community.ring.model import Nodes, Protocol
from agsa.kernel.arrays import Bools, Floats, Ints
from agsa.kernel.compile import compiled, inlined
from agsa.kernel.queue import NONE
from agsa.kernel.sharing import Servers
from agsa.kernel.streams import normal_at, substream
from agsa.kernel.struct import Struct


class Processors(Struct):
    """A node's computing processes share its CPUs equally, and none can use more than one."""

    servers: Servers
    mips: Floats
    cpus: Ints
    believed_mips: Floats
    allocated: Ints  # processes, computing or not
    learns: bool
    measurement_error: float
    measurements: Ints
    key: int

    def __init__(self, nodes: Nodes, processes: int, protocol: Protocol, key: int) -> None:
        count = len(nodes.mips)
        super().__init__(
            servers=Servers(count, processes),
            mips=nodes.mips,
            cpus=nodes.cpus,
            believed_mips=np.array(nodes.declared_mips),
            allocated=np.zeros(count),
            learns=protocol.speeds == "learnt",
            measurement_error=protocol.measurement_error,
            measurements=np.zeros(count),
            key=key,
        )

    @inlined
    def load(self, node: int) -> float:
        """The source's formula: processes ÷ (speed × CPUs)."""
        return self.allocated[node] / (self.believed_mips[node] * self.cpus[node])

    @compiled
    def least_loaded(self, answers: Bools) -> int:
        """Among the nodes that answer; the lowest number of equals."""
        best = NONE
        for node in range(len(answers)):
            if answers[node] and (best == NONE or self.load(node) < self.load(best)):
                best = node
        return best

    @inlined
    def share(self, node: int, now: float) -> float:
        """Divide a node's CPUs anew. Returns when its first process will finish computing."""
        crowding = max(1.0, self.servers.count(node) / self.cpus[node])
        return self.servers.set_rate(node, self.mips[node] / crowding, now)

    @inlined
    def measure(self, node: int) -> None:
        """Learn from a finished piece of work. The belief is the measurements' geometric mean."""
        if self.learns:
            self.measurements[node] += 1
            error = normal_at(substream(self.key, node), self.measurements[node])
            measured = self.mips[node] * math.exp(self.measurement_error * error)
            surprise = measured / self.believed_mips[node]
            self.believed_mips[node] *= surprise ** (1.0 / self.measurements[node])
