"""An unstructured overlay whose links join nodes picked at random."""

from agsa.overlay.topologies._graph import Graph
from agsa.overlay.topology import compiled_topology


@compiled_topology
class RandomGraph(Graph):
    """Every node is as likely to be picked as any other."""

    def build(self) -> None:
        self._allocate(2 * self.degree + 16)
        self._join_all()
