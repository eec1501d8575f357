"""A run: applications are launched, the membership changes, and failures are recovered from."""

import math
from typing import Annotated

import numpy as np

from agsa.community.ring.model import FAIL, JOIN, LEAVE, Applications, Nodes, Protocol
from agsa.community.ring.processes import ALLOCATING, Processes
from agsa.errors import AgsaError
from agsa.kernel.arrays import Records, record
from agsa.kernel.compile import compiled, inlined
from agsa.kernel.queue import NEVER, NONE
from agsa.kernel.struct import Struct

APPLICATION = record(
    release_s=np.float64,
    finish_s=np.float64,  # NaN until it completes
    home=np.int64,  # keeps its record
    backup=np.int64,  # keeps the copy
    running=np.bool_,
    damaged=np.bool_,  # the failed node had its record, one of its processes or one of its objects
    unfinished=np.int64,  # processes
    restarts=np.int64,
)
_CHANGE = record(time_s=np.float64, kind=np.int64, node=np.int64)


class Simulation(Struct):
    """Of the things due at one instant, processes come first, then the ring, then launches."""

    processes: Processes
    applications: Annotated[Records, APPLICATION]
    released: int
    changes: Annotated[Records, _CHANGE]
    changed: int
    failed: int  # the node, from its failure until the ring is rebuilt
    detection_s: float
    rebuilt_s: float
    restarts_all: bool
    heartbeat_s: float
    timeout_s: float
    rejoin_s: float

    def __init__(self, nodes: Nodes, work: Applications, protocol: Protocol, key: int = 0) -> None:
        _check_changes(nodes)
        applications = np.zeros(len(work.home), APPLICATION)
        applications["release_s"], applications["home"] = work.release_s, work.home
        applications["finish_s"] = np.nan
        founding = [(0.0, JOIN, node) for node in range(nodes.founders)]
        super().__init__(
            processes=Processes(nodes, work, protocol, key),
            applications=applications,
            changes=np.array([*founding, *map(tuple, nodes.changes)], _CHANGE),
            failed=NONE,
            detection_s=NEVER,
            rebuilt_s=NEVER,
            restarts_all=protocol.restart == "all",
            heartbeat_s=protocol.heartbeat_s,
            timeout_s=protocol.timeout_s,
            rejoin_s=protocol.rejoin_s,
        )

    @compiled
    def advance(self, until_s: float) -> None:
        """Simulate up to and including this time, or until nothing is left to happen."""
        processes = self.processes
        while True:
            process_s, change_s, release_s = processes.events.first_key(), NEVER, NEVER
            if self.changed < len(self.changes) and self.failed == NONE:
                change_s = self.changes[self.changed].time_s
            if self.released < len(self.applications) and self.rebuilt_s == NEVER:
                release_s = self.applications[self.released].release_s
            due_s = min(process_s, self.detection_s, self.rebuilt_s, change_s, release_s)
            if due_s > until_s or due_s == NEVER:
                return
            now = processes.now = max(processes.now, due_s)
            if process_s <= now:
                ended = processes.step()
                if ended != NONE:
                    self.count_end(ended // processes.each)
            elif self.detection_s <= now:
                self.detect()
            elif self.rebuilt_s <= now:
                self.recover()
            elif change_s <= now:
                self.change()
            else:
                self.release()

    @inlined
    def release(self) -> None:
        ring, application = self.processes.ring, self.applications[self.released]
        while not ring.answers[application.home]:
            application.home = (application.home + 1) % len(ring.answers)
        application.backup = ring.successor[application.home]
        self.launch(self.released)
        self.released += 1

    @compiled
    def launch(self, number: int) -> None:
        application = self.applications[number]
        application.running, application.damaged = True, False
        application.unfinished = self.processes.each
        self.processes.launch(number, application.home)

    @inlined
    def count_end(self, number: int) -> None:
        application = self.applications[number]
        application.unfinished -= 1
        if application.unfinished == 0 and not application.damaged:
            application.running, application.finish_s = False, self.processes.now
            self.processes.data.destroy(number)

    @inlined
    def change(self) -> None:
        ring, change = self.processes.ring, self.changes[self.changed]
        self.changed += 1
        if change.kind == FAIL:
            self.fail(change.node)
            return
        heir = ring.successor[change.node]
        if change.kind == JOIN:
            ring.join(change.node)
        else:  # it takes no more work, but finishes its processes and serves its objects
            ring.leave(change.node)
        for number in range(self.released):
            application = self.applications[number]
            if application.running:
                if application.home == change.node:
                    application.home = heir
                application.backup = ring.successor[application.home]

    @inlined
    def fail(self, node: int) -> None:
        """The node falls silent. Its neighbours notice when their next heartbeat times out."""
        processes = self.processes
        self.failed = node
        processes.ring.answers[node] = False
        beat_s = math.ceil(processes.now / self.heartbeat_s) * self.heartbeat_s
        notice_s = processes.ring.broadcast_s(processes.ring.successor[node])
        self.detection_s = beat_s + self.timeout_s + notice_s
        for number in range(self.released):
            application = self.applications[number]
            if application.running:
                application.damaged = application.home == node
                application.damaged |= processes.data.any_at(number, node)
        for number in range(self.released * processes.each):
            if processes.all[number].stage > ALLOCATING and processes.all[number].node == node:
                processes.kill(number)
                self.applications[number // processes.each].damaged = True

    @inlined
    def detect(self) -> None:
        """Stop what must restart, and begin to rebuild the ring."""
        processes = self.processes
        self.detection_s, self.rebuilt_s = NEVER, processes.now
        for node in range(len(processes.ring.answers)):
            self.rebuilt_s += self.rejoin_s * processes.ring.answers[node]
        for number in range(self.released):
            application = self.applications[number]
            if application.running and (application.damaged or self.restarts_all):
                application.running = False
                for process in range(number * processes.each, (number + 1) * processes.each):
                    processes.kill(process)
                processes.data.destroy(number)

    @inlined
    def recover(self) -> None:
        """The ring is whole again: restart each stopped application of which a record survives."""
        ring = self.processes.ring
        ring.rebuild()
        self.failed, self.rebuilt_s = NONE, NEVER
        for number in range(self.released):
            application = self.applications[number]
            if not math.isnan(application.finish_s):
                continue
            if not ring.answers[application.home]:
                application.home = application.backup
            if ring.answers[application.home]:
                application.backup = ring.successor[application.home]
                if not application.running:
                    application.restarts += 1
                    self.launch(number)


def _check_changes(nodes: Nodes) -> None:
    members = set(range(nodes.founders))
    if not 0 < nodes.founders <= len(nodes.mips):
        raise AgsaError(f"A ring of {len(nodes.mips)} nodes cannot have {nodes.founders} founders.")
    for time_s, kind, node in nodes.changes:
        verb = {JOIN: "join", LEAVE: "leave", FAIL: "fail"}[kind]
        if not 0 <= node < len(nodes.mips) or (node in members) == (kind == JOIN):
            where = "in" if node in members else "not in"
            raise AgsaError(f"Node {node} cannot {verb} at {time_s:g} s: it is {where} the ring.")
        members ^= {node}
        if not members:
            raise AgsaError(f"Node {node} cannot {verb} at {time_s:g} s: no node would be left.")
