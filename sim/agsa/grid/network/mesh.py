"""Max-min rates where data also moves between sites, as in a workflow: progressive filling.

Transfers with the same two ends form a route and have one rate. Rates are worked out again at
each instant at which a route changed, in time proportional to the number of busy routes.
"""

from typing import Annotated

import numpy as np

from agsa.grid.results import BROKER
from agsa.kernel.arrays import Floats, Int32s, Int32Table, Records, record
from agsa.kernel.compile import compiled, inlined
from agsa.kernel.indexes import OutOfRoom, Stack
from agsa.kernel.queue import NEVER, NONE, TIE, Queue
from agsa.kernel.sharing import Servers
from agsa.kernel.struct import Struct

_HOPS = 4  # the source's link up, into the broker, out of it, the target's link down
_ROUTE = record(
    source=np.int32,
    target=np.int32,
    place=np.int32,
    fixed=np.bool_,
    stale=np.bool_,
    rate=np.float64,
)
_HOP = record(link=np.int32, next=np.int32)  # a route's use of a link, and the link's next user
_LINK = record(capacity=np.float64, spare=np.float64, open_flows=np.int32, first_hop=np.int32)


class Mesh(Struct):
    """Link 2k leads down to site k and 2k + 1 up from it. The broker's two links come last."""

    routes: Servers
    due: Queue  # a slot for each route
    changed: bool
    route_between: Int32Table  # [source, target] is the route + 1; BROKER indexes the last
    details: Annotated[Records, _ROUTE]
    by_place: Int32s  # all routes, the `busy` ones first
    busy: int
    hops: Annotated[Records, _HOP]
    links: Annotated[Records, _LINK]
    used_links: Stack
    bottlenecks: Queue  # links, by the share that they can still give

    def __init__(self, routes: Servers, due: Queue, capacity: Floats, broker: float, count: int):
        ends = len(capacity) + 1
        links = np.zeros(2 * ends, _LINK)
        links["capacity"] = np.repeat([*capacity, broker], 2)
        super().__init__(routes=routes, due=due, links=links, by_place=np.arange(count))
        self.route_between = np.zeros((ends, ends), np.int32)
        self.details, self.hops = np.zeros(count, _ROUTE), np.zeros(_HOPS * count, _HOP)
        self.used_links, self.bottlenecks = Stack(len(links)), Queue(len(links))

    @compiled
    def add(self, source: int, target: int, flow: int, size: float, now: float) -> None:
        """Start a transfer of this many bytes. It has no rate until `settle`."""
        route = self.route_between[source, target] - 1
        if route == NONE:
            route = self._open_route(source, target)
        self.routes.add(route, flow, size, now)
        self.details[route].stale = True
        self.changed = True

    @compiled
    def remove(self, flow: int, now: float) -> None:
        """End a transfer, finished or not."""
        route = self.routes.server_of(flow)
        self.routes.remove(flow)
        self.due.set(route, self.routes.set_rate(route, self.details[route].rate, now))
        self.changed = True
        if self.routes.count(route) == 0:
            closed = self.details[route]
            self.route_between[closed.source, closed.target] = 0
            self.busy -= 1
            moved = self.by_place[self.busy]
            self.by_place[closed.place], self.by_place[self.busy] = moved, route
            self.details[moved].place = closed.place

    @compiled
    def settle(self, now: float) -> None:
        """Give the tightest link's share to all its open routes, and repeat."""
        self.changed = False
        self._list_users_of_links()
        while self.bottlenecks.first_key() < NEVER:
            number = self.bottlenecks.first_slot()
            link = self.links[number]
            share = link.spare / link.open_flows if link.open_flows else NEVER
            if share <= self.bottlenecks.first_key() * (1 + TIE):  # else its key is out of date
                hop = link.first_hop
                while hop != NONE:
                    self._fix_rate(hop // _HOPS, share, now)
                    hop = self.hops[hop].next
                share = NEVER
            self.bottlenecks.set(number, share)

    @inlined
    def _open_route(self, source: int, target: int) -> int:
        if self.busy == len(self.by_place):
            raise OutOfRoom
        route = self.by_place[self.busy]
        new = self.details[route]
        new.source, new.target, new.place, new.rate = source, target, self.busy, 0.0
        self.busy += 1
        self.route_between[source, target] = route + 1
        broker_out = len(self.links) - 2
        limited = self.links[broker_out].capacity < NEVER
        hops = self.hops[_HOPS * route :]
        hops[0].link = NONE if source == BROKER else 2 * source + 1
        hops[1].link = broker_out + 1 if limited and source != BROKER else NONE
        hops[2].link = broker_out if limited and target != BROKER else NONE
        hops[3].link = NONE if target == BROKER else 2 * target
        return route

    @inlined
    def _list_users_of_links(self) -> None:
        self.used_links.count = 0
        for route in self.by_place[: self.busy]:
            self.details[route].fixed = False
            for hop in range(_HOPS * route, _HOPS * (route + 1)):
                if self.hops[hop].link != NONE:
                    link = self.links[self.hops[hop].link]
                    if link.open_flows == 0:
                        link.spare, link.first_hop = link.capacity, NONE
                        self.used_links.push(self.hops[hop].link)
                    link.open_flows += self.routes.count(route)
                    self.hops[hop].next, link.first_hop = link.first_hop, hop
        for number in self.used_links.items[: self.used_links.count]:
            self.bottlenecks.set(number, self.links[number].spare / self.links[number].open_flows)

    @inlined
    def _fix_rate(self, route: int, rate: float, now: float) -> None:
        details, flows = self.details[route], self.routes.count(route)
        if details.fixed:
            return
        details.fixed = True
        for hop in range(_HOPS * route, _HOPS * (route + 1)):
            if self.hops[hop].link != NONE:
                link = self.links[self.hops[hop].link]
                link.spare -= rate * flows
                link.open_flows -= flows
        if details.stale or rate != details.rate:
            details.rate, details.stale = rate, False
            self.due.set(route, self.routes.set_rate(route, rate, now))
