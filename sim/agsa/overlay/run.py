"""One discovery run: rounds of gridlets on a network that may change, and what each measured."""

from typing import Any

import numpy as np

from agsa.errors import AgsaError
from agsa.kernel.arrays import Floats, Ints
from agsa.kernel.indexes import OutOfRoom
from agsa.kernel.queue import NONE
from agsa.kernel.spec import Spec
from agsa.overlay import engine as e
from agsa.overlay import world as w
from agsa.overlay.assembly import assemble
from agsa.overlay.collector import ABANDONED, COLLECTED
from agsa.overlay.nodes import Draws
from agsa.overlay.scenario import Scenario
from agsa.overlay.strategy import Choice
from agsa.overlay.topology import UNSTRUCTURED

FINISHED = "finished"
PAUSE_S = 5.0  # before each round, for greetings, adverts and repairs to settle

# What each message column counts. Greetings and the overlay's upkeep are counted apart.
MESSAGE_KINDS = {
    "gridlet": (w.GRIDLET,),
    "update": (w.UPDATE,),
    "query": (w.QUERY,),
    "reply": (w.REPLY,),
    "insert": (w.INSERT, w.REPLICA),
    "lookup": (w.LOOKUP, w.FOUND, w.MISSING),
    "result": (w.RESULT,),
}
_STOPS = {
    e.TIME_UP: "stopped at limit_s",
    e.NO_EVENTS: "stalled: gridlets are held and no event is pending",
    e.EVENTS_SPENT: "stopped at max_events",
}


class Run:
    """After `simulate`, `rounds` has the measures of each round that began."""

    def __init__(
        self, scenario: Scenario, overlay: Spec, shape: str | Floats, choice: Choice, draws: Draws
    ) -> None:
        self.scenario, self.choice, self.draws = scenario, choice, draws
        self.engine, self.membership, self.requesters = assemble(scenario, overlay, shape, draws)
        if scenario.results == "past" and not self.engine.collector.uses_past:
            raise AgsaError(f"{overlay} cannot hold PAST. {UNSTRUCTURED}")
        self.world, self.nodes = self.engine.world, self.engine.world.nodes
        self.tasks = self.engine.collector.tasks
        self.rounds: list[dict[str, Any]] = []
        self.strategy: Any = None

    def simulate(self) -> "Run":
        """Play every round, or up to one that is cut short."""
        self.engine.hooks = np.array(self.choice.addresses())
        with self.choice.blamed():
            self.strategy = self.choice.create()
            self.strategy.prepare(self.world)
            self.engine.strategy = self.strategy.address if self.choice.is_compiled else 0
            self._post(w.REFRESH, np.zeros(self.nodes.count), self.nodes.living())
            first = 0
            for size in self.scenario.sizes:
                tasks = np.arange(first, first + self.scenario.gridlets_at(size))
                self.rounds.append(self._play(size, tasks))
                if self.engine.collector.open:
                    break
                first += len(tasks)
        return self

    def summary(self) -> dict[str, Any]:
        """The measures of the whole run: sums over its rounds, and means over its gridlets."""
        columns = {name: [one[name] for one in self.rounds] for name in self.rounds[0]}
        del columns["size"]
        outcome = next((why for why in columns.pop("outcome")[::-1] if why != FINISHED), FINISHED)
        summary: dict[str, Any] = {name: sum(values) for name, values in columns.items()}
        for name in ("mean_hops", "mean_retries", "completion_s"):
            summary[name] = float(np.average(columns[name], weights=columns["submitted"]))
        return (
            {"outcome": outcome} | summary | {"busiest_messages": max(columns["busiest_messages"])}
        )

    def served(self) -> Ints:
        """How many gridlets each node that was ever idle ran to the end."""
        attempts, is_idle = self.world.attempts, self.world.capacity[:, 0] > 0
        return np.bincount(attempts["server"][attempts["is_done"]], minlength=len(is_idle))[is_idle]

    def _play(self, size: int, tasks: Ints) -> dict[str, Any]:
        world, collector = self.world, self.engine.collector
        collector.open = len(tasks)
        opening = self._totals()
        self._resize(size)
        pause_ends_s = world.agenda.now + PAUSE_S
        self.tasks["submitted_s"][tasks] = pause_ends_s
        stop = self._advance(pause_ends_s, in_round=False)
        settled, self.engine.received[:] = self._totals(), 0
        if stop in (_STOPS[e.TIME_UP], _STOPS[e.NO_EVENTS]):
            world.agenda.now = pause_ends_s
            last_s = self._submit(size, tasks)
            stop = self._misfit(tasks) or self._advance(last_s + self.scenario.limit_s, True)
        spent = {name: total - settled[name] for name, total in self._totals().items()}
        setup = sum(settled[name] - opening[name] for name in settled if name != "failures")
        total = sum(spent[f"{name}_messages"] for name in MESSAGE_KINDS)
        measures = self._measure(size, tasks, pause_ends_s, stop)
        return measures | {"messages": total} | spent | {"setup_messages": setup}

    def _submit(self, size: int, tasks: Ints) -> float:
        """Schedule a round's gridlets, and churn with the first round. Returns the last time."""
        scenario, turns = self.scenario, np.arange(len(tasks))
        after_s: Any = turns // len(self.requesters) * scenario.interval_s
        if scenario.load:
            window_s = len(tasks) * scenario.processing_s / scenario.places_at(size) / scenario.load
            after_s = window_s * self.draws.uniforms(f"times {len(self.rounds)}", len(tasks))
        requesters = self.requesters[turns % len(self.requesters)]
        self.world.attempts["requester"].reshape(-1, len(self.tasks))[:, tasks] = requesters
        self.tasks["submitted_s"][tasks] = self.world.agenda.now + after_s
        self._post(w.SUBMIT, after_s, requesters, tasks)
        if not self.rounds:
            times = scenario.churn_s * self.draws.uniforms("churn", scenario.replacements)
            self._post(w.CHURN, times, np.full(len(times), NONE))
        return self.world.agenda.now + after_s.max()

    def _misfit(self, tasks: Ints) -> str | None:
        """Why not to start at all. Under churn a large enough node may yet come."""
        capacity = self.world.capacity[self.nodes.alive]
        for cost in np.unique(self.world.cost[tasks], axis=0):
            if not (self.scenario.session_s or (capacity >= cost).all(axis=1).any()):
                return "no node is large enough for some gridlets"
        return None

    def _resize(self, size: int) -> None:
        """Add or remove nodes at random, keeping the share of idle ones as far as possible."""
        nodes, membership = self.nodes, self.membership
        is_idle = self.world.capacity[:, 0] > 0
        excess = nodes.count - size
        idle_excess = int(is_idle[nodes.alive].sum()) - round(size * self.scenario.idle_share)
        for turn in self.draws.order(f"joins {len(self.rounds)}", max(0, -excess)):
            membership.join(bool(turn < -idle_excess))
        if excess > 0:
            movable = np.flatnonzero(nodes.alive & ~membership.stays)
            movable = movable[self.draws.order(f"exits {len(self.rounds)}", len(movable))]
            idle, busy = movable[is_idle[movable]], movable[~is_idle[movable]]
            idle_excess = max(0, idle_excess)
            for node in np.concatenate([idle[:idle_excess], busy, idle[idle_excess:]])[:excess]:
                membership.depart(node)

    def _advance(self, until_s: float, in_round: bool) -> str:
        """Run the engine, doing for it what it hands back. Returns why it stopped."""
        try:
            while (call := self.engine.advance(until_s, in_round)) >= 0:
                if call == w.REPAIR:
                    self.engine.events_left -= self.nodes.count
                    self.membership.repair()
                elif call == w.CHURN:
                    self.membership.replace_one()
                else:
                    getattr(self.strategy, w.HOOKS[call])(self.world)
        except OutOfRoom:
            return "stopped: too many messages in flight"
        return _STOPS.get(call, FINISHED)

    def _post(self, kind: int, after_s: Floats, nodes: Any, gridlets: Ints | None = None) -> None:
        gridlets = np.full(len(nodes), NONE) if gridlets is None else gridlets
        e.post_all(self.world, kind, after_s, nodes.astype(np.int64), gridlets)

    def _totals(self) -> dict[str, int]:
        sent = self.world.sent
        totals = {
            f"{name}_messages": int(sent[list(kinds)].sum())
            for name, kinds in MESSAGE_KINDS.items()
        }
        upkeep = self.nodes.messages + int(sent[w.HELLO] + sent[w.GOODBYE])
        return totals | {"upkeep_messages": upkeep, "failures": self.engine.collector.failures}

    def _measure(self, size: int, tasks: Ints, start_s: float, stop: str) -> dict[str, Any]:
        rows = self.tasks[tasks]
        attempts = self.world.attempts.reshape(-1, len(self.tasks))[:, tasks]
        is_collected, abandoned = (
            rows["state"] == COLLECTED,
            int((rows["state"] == ABANDONED).sum()),
        )
        if stop == FINISHED and abandoned:
            stop = "gridlets were abandoned after their last attempt"
        # A gridlet without a result is charged the whole limit, so that giving up never pays.
        waits = np.where(is_collected, rows["ended_s"] - rows["submitted_s"], self.scenario.limit_s)
        runs = attempts["is_done"].sum(axis=0)
        return {
            "size": size,
            "outcome": stop,
            "submitted": len(tasks),
            "collected": int(is_collected.sum()),
            "abandoned": abandoned,
            "duplicates": int(np.maximum(runs - 1, 0).sum()),
            "mean_hops": float(attempts["hops"].sum() / len(tasks)),
            "mean_retries": float(attempts["retries"].sum() / len(tasks)),
            "completion_s": float(waits.mean()),
            "total_s": float((rows["submitted_s"] + waits).max() - start_s),
            "busiest_messages": int(self.engine.received.max()),
        }
