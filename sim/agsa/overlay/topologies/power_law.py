"""An unstructured overlay with hubs (Barabási and Albert 1999), as Gnutella had."""

from typing import Annotated

from pydantic import Field

from agsa.overlay.topologies._graph import Graph
from agsa.overlay.topology import compiled_topology


@compiled_topology
class PowerLaw(Graph):
    """A node is picked in proportion to the links that it has, until it has `max_degree`."""

    max_degree: Annotated[int, Field(ge=8, le=256)] = 100

    def build(self) -> None:
        self._preferential = True
        self._allocate(self.max_degree)
        self._join_all()
