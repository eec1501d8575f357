"""The grid model written slowly and plainly, from its rules alone, to hold the engine to.

At every event it works out every rate afresh, then moves everything forward by the same time.
A policy is a function that is given the model after each instant, and calls `assign`.
"""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from agsa.grid.model import BYTES_PER_S_PER_MBPS
from agsa.grid.results import (
    BROKER,
    CANCELLED,
    COPY,
    EDGE,
    INPUT,
    LOST,
    OUTPUT,
    SHARED_FILE,
    TRANSFER,
    WON,
    Schedule,
)

TIE = 1 + 1e-12


@dataclass(eq=False)
class Copy:
    task: int
    number: int
    replica: bool
    site: int
    slowdown: float
    assigned_s: float
    machine: int | None = None  # None while it is in its site's queue
    stage: str = "queued"  # then "input", "compute" and "output"
    edges_sent: set = field(default_factory=set)
    # What is left of its computing: [full-speed seconds, fraction of the task]. A save does none.
    steps: list = field(default_factory=list)
    outcome: int | None = None
    start_s: float = math.nan
    compute_start_s: float = math.nan
    compute_end_s: float = math.nan
    end_s: float = math.nan
    resumed_from: float = 0.0
    reached: float = 0.0
    saved: float = 0.0


@dataclass(eq=False)
class Transfer:
    kind: int
    subject: int
    copy: int
    source: int
    target: int
    size: float
    start_s: float
    flows_from_s: float
    bytes: float = 0.0
    end_s: float = math.nan


def entry(array, index, default=0.0):
    return default if array is None else array[index]


def can_run(case, task, machine):
    workload, platform = case.workload, case.platform
    fits = entry(workload.memory_mb, task) <= entry(platform.memory_mb, machine, math.inf)
    return fits and entry(workload.tags, task, set()) <= entry(platform.tags, machine, set())


def fair_rates(paths, capacity):
    """Progressive filling: all flows speed up together, each until one of its links is full."""
    rates, spare, rising = dict.fromkeys(paths, 0.0), dict(capacity), set(paths)
    while rising:
        users = Counter(link for flow in rising for link in paths[flow])
        full = min(sorted(users), key=lambda link: spare[link] / users[link])
        step = spare[full] / users[full]
        for link, count in users.items():
            spare[link] -= step * count
        for flow in rising:
            rates[flow] += step
        rising = {flow for flow in rising if full not in paths[flow]}
    return rates


class Model:
    def __init__(self, batch, slowdowns=None):
        """`slowdowns` maps the numbers of straggling copies to their slowdown."""
        self.workload, self.platform = batch.workload, batch.platform
        self.conditions, self.slowdowns = batch.conditions, slowdowns or {}
        assert knows_the_future(self.conditions)
        self.tasks, self.machines = range(len(self.workload)), range(len(self.platform))
        edges = self.workload.edges
        self.edges = list(zip(edges.parent, edges.child, edges.bytes, strict=True)) if edges else []
        self.capacity = {
            (way, number): site.link_mbps * BYTES_PER_S_PER_MBPS
            for number, site in enumerate(self.platform.sites)
            for way in ("up", "down")
        }
        if self.platform.broker_mbps:
            broker = self.platform.broker_mbps * BYTES_PER_S_PER_MBPS
            self.capacity |= {("in", BROKER): broker, ("out", BROKER): broker}
        self.now, self.period, self.alarm_s = 0.0, 0, math.inf
        self.copies, self.live, self.moving, self.moved = [], [], [], []
        self.down, self.begun, self.fetched, self.winners = set(), set(), set(), {}
        self.saved = [0.0 for _ in self.tasks]

    # What a policy sees and does

    def due(self, time_s):
        return time_s <= self.now * TIE

    def release_s(self, task):
        return entry(self.workload.release_s, task)

    def copies_of(self, task):
        return [copy for copy in self.live if copy.task == task]

    def copies_on(self, machine):
        return [copy for copy in self.live if copy.machine == machine]

    def idle(self):
        return [m for m in self.machines if m not in self.down and not self.copies_on(m)]

    def waiting(self):
        tasks = [
            task
            for task in self.tasks
            if task not in self.winners and not self.copies_of(task)
            if self.due(self.release_s(task))
            if all(parent in self.winners for parent, child, _ in self.edges if child == task)
        ]
        return sorted(tasks, key=self.release_s)

    def can_run(self, task, machine):
        return can_run(self, task, machine)

    def seconds(self, task, machine):
        if self.workload.cost_s is not None:
            return self.workload.cost_s[task, machine]
        return self.workload.size_mi[task] / self.platform.mips[machine]

    def assign(self, task, machine, number=None):
        assert task not in self.winners and self.due(self.release_s(task))
        assert self.can_run(task, machine)
        number = len(self.copies) if number is None else number
        site, replica = self.platform.site[machine], bool(self.copies_of(task))
        copy = Copy(task, number, replica, site, self.slowdowns.get(number, 1.0), self.now)
        policy = self.platform.sites[site].policy
        if policy != "obey":
            self.place(copy)
        if copy.machine is None and policy != "space_shared":
            copy.machine = machine
        self.copies.append(copy)
        self.live.append(copy)

    def cancel(self, task, machine):
        [copy] = [copy for copy in self.copies_on(machine) if copy.task == task]
        self.end(copy, CANCELLED)

    def withdraw_queued(self):
        for copy in self.queued():
            self.end(copy, CANCELLED)

    def end(self, copy, outcome):
        copy.outcome, copy.end_s = outcome, self.now
        self.live.remove(copy)
        for transfer in self.transfers_of(copy):
            self.stop(transfer)

    # The rules

    def run(self, policy):
        while True:
            self.complete()
            if len(self.winners) == len(self.tasks):
                return self.schedule()
            self.fail_and_recover()
            self.start_copies()
            policy(self)
            self.start_copies()
            self.advance()

    def transfers_of(self, copy):
        return [transfer for transfer in self.moving if transfer.copy == copy.number]

    def send(self, kind, subject, copy, source, target, size):
        if size > 0:
            sites = [self.platform.sites[end] for end in (source, target) if end != BROKER]
            flows_s = self.now + sum(site.latency_s for site in sites)
            self.moving.append(
                Transfer(kind, subject, copy, source, target, size, self.now, flows_s)
            )

    def stop(self, transfer):
        transfer.end_s = self.now
        self.moving.remove(transfer)
        self.moved.append(transfer)

    def queued(self):
        return [copy for copy in self.live if copy.stage == "queued"]

    def start_copies(self):
        for copy in self.queued():
            self.place(copy)
            if self.send_edges(copy) and copy.machine is not None and copy.machine not in self.down:
                shares = self.platform.sites[copy.site].policy == "time_shared"
                if shares or self.copies_on(copy.machine)[0] is copy:
                    self.start(copy)

    def place(self, copy):
        shares = self.platform.sites[copy.site].policy == "time_shared"
        able = [
            machine
            for machine in self.machines
            if self.platform.site[machine] == copy.site and machine not in self.down
            if self.can_run(copy.task, machine) and (shares or not self.copies_on(machine))
        ]
        if copy.machine is None and able:
            copy.machine = min(able, key=lambda machine: len(self.copies_on(machine)))

    def send_edges(self, copy):
        """Sends what can now leave for a copy, and says whether all its data has arrived."""
        incoming = [edge for edge, (_, child, _) in enumerate(self.edges) if child == copy.task]
        for edge in incoming:
            parent, _, size = self.edges[edge]
            if parent in self.winners and edge not in copy.edges_sent:
                copy.edges_sent.add(edge)
                holder = self.winners[parent]
                if holder.machine != copy.machine:
                    self.send(EDGE, edge, copy.number, holder.site, copy.site, size)
        return len(copy.edges_sent) == len(incoming) and not self.transfers_of(copy)

    def start(self, copy):
        workload, task = self.workload, copy.task
        copy.stage, copy.start_s = "input", self.now
        copy.resumed_from = copy.reached = copy.saved = self.saved[task]
        self.send(INPUT, task, copy.number, BROKER, copy.site, entry(workload.input_bytes, task))
        file = entry(workload.shared_file, task, -1)
        if file >= 0 and (file, copy.site) not in self.fetched:
            self.fetched.add((file, copy.site))
            self.send(SHARED_FILE, file, -1, BROKER, copy.site, workload.shared_file_bytes[file])
        if self.can_compute(copy):
            self.begin_computing(copy)

    def begin_computing(self, copy):
        copy.stage, copy.compute_start_s, copy.steps = "compute", self.now, self.steps(copy)

    def can_compute(self, copy):
        wanted = (SHARED_FILE, entry(self.workload.shared_file, copy.task, -1), copy.site)
        fetching = any((move.kind, move.subject, move.target) == wanted for move in self.moving)
        return copy.stage == "input" and not fetching and not self.transfers_of(copy)

    def steps(self, copy):
        whole_s = self.seconds(copy.task, copy.machine) * copy.slowdown
        left_s, steps = whole_s * (1 - copy.resumed_from), []
        if saving := self.conditions.checkpoints:
            for _ in range(math.ceil(left_s / saving.interval_s / TIE) - 1):
                steps += [[saving.interval_s, saving.interval_s / whole_s], [saving.cost_s, None]]
                left_s -= saving.interval_s
        return [*steps, [left_s, left_s / whole_s if whole_s else 1.0]]

    def next_stage(self, copy):
        """Takes a copy through each stage that has nothing left to do."""
        if self.can_compute(copy):
            self.begin_computing(copy)
        if copy.stage == "compute":
            while copy.steps and copy.steps[0][0] == 0:
                if copy.steps.pop(0)[1] is None:
                    copy.saved = copy.reached
            if not copy.steps:
                copy.stage, copy.compute_end_s, copy.reached = "output", self.now, 1.0
                size = entry(self.workload.output_bytes, copy.task)
                self.send(OUTPUT, copy.task, copy.number, copy.site, BROKER, size)

    def complete(self):
        for transfer in [move for move in self.moving if move.bytes == move.size]:
            self.stop(transfer)
        for copy in self.live:
            self.next_stage(copy)
        for copy in [c for c in self.live if c.stage == "output" and not self.transfers_of(c)]:
            if self.winners.setdefault(copy.task, copy) is copy:
                for rival in self.copies_of(copy.task):
                    self.end(rival, WON if rival is copy else CANCELLED)
        for copy in self.queued():
            self.send_edges(copy)

    def fail_and_recover(self):
        outages = self.conditions.outages
        self.down = {o.machine for o in outages if self.due(o.down_s) and not self.due(o.up_s)}
        for outage in outages:
            if self.due(outage.down_s) and outage not in self.begun:
                self.begun.add(outage)
                for copy in self.copies_on(outage.machine):
                    self.saved[copy.task] = max(self.saved[copy.task], copy.saved)
                    self.end(copy, LOST)

    def path(self, transfer):
        links = []
        if transfer.source != BROKER:
            links += [("up", transfer.source), ("in", BROKER)]
        if transfer.target != BROKER:
            links += [("out", BROKER), ("down", transfer.target)]
        return [link for link in links if link in self.capacity]

    def transfer_rates(self):
        paths = {move: self.path(move) for move in self.moving if self.due(move.flows_from_s)}
        if self.conditions.contention:
            return fair_rates(paths, self.capacity)
        return {move: min(self.capacity[link] for link in path) for move, path in paths.items()}

    def compute_rates(self):
        computing = [copy for copy in self.live if copy.stage == "compute"]
        sharers = Counter(copy.machine for copy in computing)
        return {copy: self.share_left(copy.machine) / sharers[copy.machine] for copy in computing}

    def share_left(self, machine):
        if self.conditions.load is None:
            return 1.0
        traces = self.conditions.load.traces
        return traces[machine % len(traces), self.period % traces.shape[1]]

    def advance(self):
        """Moves to the next instant, which is the present one if a task is empty."""
        flows, speeds = self.transfer_rates(), self.compute_rates()
        ends = {move: self.now + (move.size - move.bytes) / rate for move, rate in flows.items()}
        ends |= {copy: self.now + copy.steps[0][0] / rate for copy, rate in speeds.items() if rate}
        ends |= {copy: self.now for copy in speeds if copy.steps[0][0] == 0}
        dates = [self.alarm_s, *map(self.release_s, self.tasks)]
        dates += [move.flows_from_s for move in self.moving]
        dates += [date for o in self.conditions.outages for date in (o.down_s, o.up_s)]
        load = self.conditions.load
        next_period_s = (self.period + 1) * load.period_s if load and speeds else math.inf
        then = min([next_period_s, *ends.values(), *(d for d in dates if not self.due(d))])
        assert then < math.inf, f"nothing more can happen after {self.now} s"
        elapsed, self.now = then - self.now, then
        while load and self.due((self.period + 1) * load.period_s):
            self.period += 1
        for move, rate in flows.items():
            move.bytes = move.size if self.due(ends[move]) else move.bytes + rate * elapsed
        for copy, rate in speeds.items():
            left_s, fraction = step = copy.steps[0]
            done_s = left_s if self.due(ends.get(copy, math.inf)) else rate * elapsed
            step[0] -= done_s
            if fraction is not None and left_s:
                copy.reached += fraction * done_s / left_s
                step[1] -= fraction * done_s / left_s

    def schedule(self):
        """A shared file that is still on its way at the end is not recorded."""
        started = [copy for copy in self.copies if copy.stage != "queued"]
        return Schedule(as_records(started, COPY), as_records(self.moved, TRANSFER))


def as_records(objects, dtype):
    return np.array([tuple(getattr(one, name) for name in dtype.names) for one in objects], dtype)


def knows_the_future(conditions):
    """Whether load and failures are spelt out, as this model needs, and not drawn."""
    load = conditions.load
    fixed_load = load is None or (load.traces is not None and not load.random_start)
    return fixed_load and conditions.failures is None
