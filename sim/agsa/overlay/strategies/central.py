"""A central index, as in Napster, Condor or BOINC."""

from agsa.overlay.strategies._index import Index
from agsa.overlay.strategy import compiled


@compiled
class Central(Index):
    """One node lists every idle node, and serves `rate_per_s` messages a second."""
