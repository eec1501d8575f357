"""Route lookups through an overlay, and check where they arrive."""

import time
from dataclasses import dataclass

import numpy as np

from agsa.errors import AgsaError
from agsa.kernel.arrays import Floats, Ints
from agsa.kernel.compile import compiled
from agsa.kernel.spec import Spec
from agsa.overlay.nodes import Draws, Nodes
from agsa.overlay.topology import UNSTRUCTURED, Overlay

_CHUNK = 1 << 20


@dataclass
class Routes:
    """Totals over lookups. A hop is a message, so the last one, to the key's owner, counts."""

    by_hops: Ints  # how many lookups took each number of hops
    misdelivered: int = 0
    route_s: float = 0.0
    direct_s: float = 0.0
    upkeep_messages: int = 0  # that the joins and repairs before them cost
    build_seconds: float = 0.0  # on the wall clock
    route_seconds: float = 0.0

    @property
    def mean_hops(self) -> float:
        return float(np.average(np.arange(len(self.by_hops)), weights=self.by_hops))

    @property
    def stretch(self) -> float:
        """The delay of the routes ÷ that of sending straight to where they ended."""
        return self.route_s / self.direct_s if self.direct_s else 1.0


def measure_routes(
    spec: Spec,
    shape: str | Floats,
    draws: Draws,
    nodes: int,
    lookups: int,
    joined_share: float = 0.0,
    failed_share: float = 0.0,
    repaired: bool = True,
) -> Routes:
    """Build an overlay; let more nodes join, then some fail, then the rest repair; and route."""
    start, joiners = time.perf_counter(), round(nodes * joined_share)
    overlay = Overlay(spec, Nodes(nodes, joiners, shape, draws))
    for _ in range(joiners):
        overlay.join()
    failures = round((nodes + joiners) * failed_share)
    for node in draws.order("failures", nodes + joiners)[:failures] if failures else ():
        overlay.nodes.remove(node)
    if repaired and joiners + failures:
        overlay.settle()
    built = time.perf_counter()
    routes = route_lookups(overlay, lookups, draws)
    routes.upkeep_messages = overlay.nodes.messages
    routes.build_seconds, routes.route_seconds = built - start, time.perf_counter() - built
    return routes


def route_lookups(overlay: Overlay, count: int, draws: Draws) -> Routes:
    """Look up random keys from random living nodes."""
    living = overlay.nodes.living()
    if not overlay.routes_keys:
        raise AgsaError(UNSTRUCTURED)
    routes = Routes(np.zeros(overlay.hop_limit() + 1, np.int64))
    for first in range(0, count, _CHUNK):
        size = min(_CHUNK, count - first)
        keys = draws.ring_keys(f"keys {first}", size)
        sources = living[(draws.uniforms(f"sources {first}", size) * len(living)).astype(int)]
        ends, hops, delays = route(overlay, sources.astype(np.int64), keys)
        routes.by_hops += np.bincount(hops, minlength=len(routes.by_hops))
        routes.misdelivered += int((ends != overlay.owners(keys)).sum())
        routes.route_s += delays[0]
        routes.direct_s += delays[1]
    routes.by_hops = np.trim_zeros(routes.by_hops, "b")
    return routes


def route(overlay: Overlay, sources: Ints, keys: Ints) -> tuple[Ints, Ints, tuple[float, float]]:
    """Where each lookup ends and its hops; then the total delay, as routed and if sent straight."""
    ends, hops = np.empty_like(keys), np.zeros_like(keys)
    return ends, hops, _route(overlay, sources, keys, ends, hops)


@compiled
def _route(
    overlay: Overlay, sources: Ints, keys: Ints, ends: Ints, hops: Ints
) -> tuple[float, float]:
    network, routed, direct = overlay.nodes.network, 0.0, 0.0
    for lookup in range(len(keys)):
        at = previous = sources[lookup]
        while hops[lookup] < overlay.hop_limit():
            following = overlay.next_hop(at, keys[lookup], previous)
            if following == at:
                break
            routed += network.delay(at, following)
            at, previous = following, at
            hops[lookup] += 1
        ends[lookup] = at
        direct += network.delay(sources[lookup], at)
    return routed, direct
