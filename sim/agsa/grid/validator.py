"""Checks a recorded schedule against the rules of the grid model.

It shares no logic with the engine. It does not simulate: it asks whether what was recorded could
have happened. Random load is held to its range, and random failures are taken on trust.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agsa.grid.batch import Batch
from agsa.grid.model import BYTES_PER_S_PER_MBPS
from agsa.grid.results import BROKER, EDGE, INPUT, LOST, OUTPUT, SHARED_FILE, WON, Schedule
from agsa.kernel.arrays import Bools, Floats, Ints, Records

TOLERANCE = 1e-9  # relative; for times, to the length of the schedule


class Violation(NamedTuple):
    rule: str
    message: str


Violations = Iterator[Violation]


def violations(batch: Batch, schedule: Schedule) -> list[Violation]:
    """Each way in which the schedule of a batch of one breaks a rule, with its first instance."""
    if len(batch) != 1:
        raise ValueError(f"A schedule belongs to a batch of one run, not of {len(batch)}.")
    audit = _Audit(batch.only(0), schedule)
    # The later checks index by the records' fields, and look up each task's winner.
    return list(audit.records()) or list(audit.completion()) or list(audit.rules())


def _report(rule: str, broken: Bools, rows: Records, fault: str) -> Violations:
    """A violation that names the first of the broken copies or transfers, if there are any."""
    if broken.any():
        row = rows[broken][0]
        if "task" in rows.dtype.names:
            name = f"Copy {row['number']} (task {row['task']}, machine {row['machine']})"
        else:
            name = f"The transfer of {row['bytes']:g} bytes from {row['start_s']:g} s"
        others = f" So it is with {broken.sum() - 1} more." if broken.sum() > 1 else ""
        yield Violation(rule, f"{name} {fault}.{others}")


def _outside(values: Ints, low: int, high: int) -> Bools:
    return (values < low) | (values >= high)


class _Audit:
    def __init__(self, batch: Batch, schedule: Schedule) -> None:
        self.workload, self.platform = batch.workload, batch.platform
        self.conditions = batch.conditions
        self.copies, self.transfers = schedule.copies, schedule.transfers
        self.task, self.machine = self.copies["task"], self.copies["machine"]
        self.start, self.end = self.copies["start_s"], self.copies["end_s"]
        self.won = self.copies["outcome"] == WON
        self.slack = TOLERANCE * self.end[np.isfinite(self.end)].max(initial=0.0)

    def broken(self, rule: str, copies: Bools, fault: str) -> Violations:
        return _report(rule, copies, self.copies, fault)

    def records(self) -> Violations:
        copies, transfers, sites = self.copies, self.transfers, len(self.platform.sites)
        unknown = _outside(self.task, 0, len(self.workload))
        unknown |= _outside(self.machine, 0, len(self.platform)) | _outside(copies["outcome"], 0, 3)
        yield from self.broken("records", unknown, "has an unknown task, machine or outcome")
        repeated = np.diff(copies["number"], prepend=-1) <= 0
        yield from self.broken("records", repeated, "is not numbered in order")
        began, computed = copies["compute_start_s"], copies["compute_end_s"]
        stages = np.column_stack([np.zeros(len(copies)), self.start, began, computed, self.end])
        disordered = (np.fmax.accumulate(stages, axis=1) > stages + self.slack).any(axis=1)
        disordered |= ~np.isfinite(self.start + self.end) | (np.isnan(began) > np.isnan(computed))
        yield from self.broken("records", disordered, "has its stages out of order")
        resumed, reached = copies["resumed_from"], copies["reached"]
        sound = (resumed >= 0) & (reached >= resumed - TOLERANCE) & (reached <= 1 + TOLERANCE)
        yield from self.broken("records", ~sound, "has done an impossible part of its task")
        stragglers = self.conditions.stragglers
        sound = np.isin(copies["slowdown"], [1.0, stragglers.slowdown if stragglers else 1.0])
        yield from self.broken("records", ~sound, "has a slowdown that the conditions do not give")
        sound = (transfers["start_s"] >= 0) & (transfers["end_s"] >= transfers["start_s"])
        sound &= (transfers["bytes"] >= 0) & ~_outside(transfers["kind"], 0, 4)
        for side in ("source", "target"):
            sound &= ~_outside(transfers[side], BROKER, sites)
        yield from _report("records", ~sound, transfers, "has an impossible field")

    def completion(self) -> Violations:
        wins = np.bincount(self.task[self.won], minlength=len(self.workload))
        for task in np.flatnonzero(wins != 1)[:1]:
            yield Violation("completion", f"Task {task} was completed {wins[task]} times.")
        computed = ~np.isnan(self.copies["compute_end_s"])
        yield from self.broken("completion", self.won & ~computed, "won without computing it all")
        partial = computed & (self.copies["reached"] < 1 - TOLERANCE)
        yield from self.broken("completion", partial, "stopped computing before the task's end")

    def rules(self) -> Violations:
        winner = self.copies[self.won][np.argsort(self.task[self.won])]
        late = self.end > winner["end_s"][self.task] + self.slack
        yield from self.broken("completion", late, "ran on after its task had ended")
        yield from self.eligibility()
        yield from self.occupancy()
        yield from self.outages()
        yield from self.speed()
        yield from self.checkpoints()
        yield from self.own_files(INPUT, self.workload.input_bytes)
        yield from self.own_files(OUTPUT, self.workload.output_bytes)
        yield from self.shared_files()
        yield from self.precedence(winner)
        yield from self.links()

    def eligibility(self) -> Violations:
        workload, platform = self.workload, self.platform
        if workload.release_s is not None:
            early = self.start < workload.release_s[self.task] - self.slack
            yield from self.broken("release", early, "started before its release")
        if workload.memory_mb is not None and platform.memory_mb is not None:
            short = workload.memory_mb[self.task] > platform.memory_mb[self.machine]
            yield from self.broken("requirements", short, "lacked memory")
        if workload.tags is not None:
            offered = platform.tags or [frozenset()] * len(platform)
            pairs = zip(self.task, self.machine, strict=True)
            short = np.array([not workload.tags[t] <= offered[m] for t, m in pairs])
            yield from self.broken("requirements", short, "lacked a tag")

    def on_each_machine(self) -> Iterator[tuple[int, Ints]]:
        """Each machine that was used, with the rows of its copies."""
        order = np.argsort(self.machine, kind="stable")
        machines, firsts = np.unique(self.machine[order], return_index=True)
        return zip(machines, np.split(order, firsts)[1:], strict=True)

    def occupancy(self) -> Violations:
        overlaps = np.zeros(len(self.copies), bool)
        for machine, rows in self.on_each_machine():
            if self.platform.sites[self.platform.site[machine]].policy != "time_shared":
                rows = rows[np.lexsort((self.end[rows], self.start[rows]))]
                overlaps[rows[1:]] = self.start[rows[1:]] < self.end[rows[:-1]] - self.slack
        yield from self.broken("occupancy", overlaps, "started while its machine was held")

    def outages(self) -> Violations:
        absent = np.zeros(len(self.copies), bool)
        explained = np.full(len(self.copies), self.conditions.failures is not None)
        on_machine = dict(self.on_each_machine())
        for outage in self.conditions.outages:
            rows = on_machine.get(outage.machine, np.arange(0))
            past_down = self.end[rows] - outage.down_s
            absent[rows] |= (past_down > self.slack) & (self.start[rows] < outage.up_s - self.slack)
            explained[rows] |= abs(past_down) <= self.slack
        yield from self.broken("outage", absent, "ran while its machine was down")
        lost = self.copies["outcome"] == LOST
        yield from self.broken("outage", lost & ~explained, "was lost, but nothing failed")

    def whole_task_s(self) -> Floats:
        """What each copy would take over its whole task, at its machine's full speed."""
        if self.workload.cost_s is not None:
            return self.workload.cost_s[self.task, self.machine] * self.copies["slowdown"]
        seconds = self.workload.size_mi[self.task] / self.platform.mips[self.machine]
        return seconds * self.copies["slowdown"]

    def supply(self, machine: int, times: Floats) -> Floats:
        """The least and most full-speed seconds that a machine has offered by each time."""
        load = self.conditions.load
        if load is None:
            return np.outer([1, 1], times)
        if load.traces is None:
            return np.outer([load.low, load.high], times)
        trace = load.traces[machine % len(load.traces)]
        if load.random_start:
            return np.outer([trace.min(), trace.max()], times)
        laps, periods = np.divmod(times / load.period_s, len(trace))
        sums = np.append(0, trace.cumsum())
        offered = laps * sums[-1] + np.interp(periods, np.arange(len(sums)), sums)
        return np.outer([1, 1], offered * load.period_s)

    def speed(self) -> Violations:
        """The work that each copy did is what its machine gave it, no more and no less."""
        until = np.fmin(self.copies["compute_end_s"], self.end)
        since = np.fmin(self.copies["compute_start_s"], until)
        given = np.zeros((2, len(self.copies)))
        for machine, rows in self.on_each_machine():
            times = np.unique([since[rows], until[rows]])
            first, last = np.searchsorted(times, [since[rows], until[rows]])
            change = np.bincount(first, minlength=len(times)) - np.bincount(last)
            shares = np.diff(self.supply(machine, times)) / np.maximum(change.cumsum()[:-1], 1)
            each = np.pad(shares.cumsum(axis=1), ((0, 0), (1, 0)))
            given[:, rows] = each[:, last] - each[:, first]
        least = most = (self.copies["reached"] - self.copies["resumed_from"]) * self.whole_task_s()
        if saving := self.conditions.checkpoints:
            # A copy that ends on a multiple of the interval may be anywhere in that save.
            passed = np.maximum(np.ceil((least - self.slack) / saving.interval_s) - 1, 0)
            begun = np.floor((most + self.slack) / saving.interval_s)
            least, most = least + passed * saving.cost_s, most + begun * saving.cost_s
        yield from self.broken("speed", least > given[1] + self.slack, "outran its machine")
        yield from self.broken("instructions", most < given[0] - self.slack, "mislaid work")

    def checkpoints(self) -> Violations:
        """A copy resumes from no more than a lost copy of its task had saved by then."""
        resumed, saving = self.copies["resumed_from"], self.conditions.checkpoints
        unfounded = resumed > 0
        if saving:
            whole_s, saves = self.whole_task_s(), defaultdict(list)
            for row in np.flatnonzero((self.copies["outcome"] == LOST) & (whole_s > 0)):
                done_s = (self.copies["reached"][row] - resumed[row]) * whole_s[row]
                kept_s = (done_s + self.slack) // saving.interval_s * saving.interval_s
                saves[self.task[row]].append((self.end[row], resumed[row] + kept_s / whole_s[row]))
            for row in np.flatnonzero(unfounded):
                unfounded[row] = not any(
                    lost_s <= self.start[row] + self.slack and resumed[row] <= saved + TOLERANCE
                    for lost_s, saved in saves[self.task[row]]
                )
        yield from self.broken("checkpoint", unfounded, "resumed from work that was never saved")

    def own_files(self, kind: int, sizes: Floats | None) -> Violations:
        """Each copy's input or output moves once, in its stage, and whole if the copy went on."""
        copies, moves = self.copies, self.transfers[self.transfers["kind"] == kind]
        size = np.zeros(len(copies)) if sizes is None else sizes[self.task]
        site, broker = self.platform.site[self.machine], np.full(len(copies), BROKER)
        if kind == INPUT:
            name, source, target, since = "input", broker, site, self.start
            until = np.fmin(copies["compute_start_s"], self.end)
            needed = ~np.isnan(copies["compute_start_s"])
        else:
            name, source, target, since = "output", site, broker, copies["compute_end_s"]
            until, needed = self.end, self.won
        stray = ~np.isin(moves["copy"], copies["number"])
        yield from _report("bytes", stray, moves, "serves no copy")
        moves = moves[~stray]
        row = np.searchsorted(copies["number"], moves["copy"])
        sound = (moves["source"] == source[row]) & (moves["target"] == target[row])
        sound &= (moves["subject"] == self.task[row]) & (np.bincount(row)[row] == 1)
        sound &= moves["start_s"] >= since[row] - self.slack
        sound &= moves["end_s"] <= until[row] + self.slack
        yield from _report("bytes", ~sound, moves, f"does not fit its copy's {name} stage")
        excess = np.bincount(row, moves["bytes"], len(copies)) - size
        wrong = np.where(needed, abs(excess), excess) > TOLERANCE * size
        yield from self.broken("bytes", wrong, f"did not move exactly its {name}")

    def arrivals(self, kind: int, sizes: Floats | None) -> Records:
        """The transfers of shared files or of edges that moved all their bytes, and no more."""
        moves = self.transfers[self.transfers["kind"] == kind]
        sizes = np.zeros(0) if sizes is None else sizes
        moves = moves[~_outside(moves["subject"], 0, len(sizes))]
        return moves[np.isclose(moves["bytes"], sizes[moves["subject"]], rtol=TOLERANCE, atol=0)]

    def shared_files(self) -> Violations:
        files, sizes = self.workload.shared_file, self.workload.shared_file_bytes
        if files is None or sizes is None:
            return
        fetches = self.transfers[self.transfers["kind"] == SHARED_FILE]
        again = np.ones(len(fetches), bool)
        again[np.unique(fetches[["subject", "target"]], return_index=True)[1]] = False
        yield from _report("bytes", again, fetches, "fetched a shared file to its site again")
        arrived = {
            (move["subject"], move["source"], move["target"]): move["end_s"]
            for move in self.arrivals(SHARED_FILE, sizes)
        }
        there_s = [
            arrived.get((file, BROKER, site), np.inf) if file >= 0 and sizes[file] else 0.0
            for file, site in zip(files[self.task], self.platform.site[self.machine], strict=True)
        ]
        early = self.copies["compute_start_s"] + self.slack < there_s
        yield from self.broken("bytes", early, "computed without its shared file")

    def precedence(self, winner: Records) -> Violations:
        edges, site = self.workload.edges, self.platform.site
        if edges is None:
            return
        into, sent = defaultdict(list), defaultdict(list)
        for edge, child in enumerate(edges.child):
            into[child].append(edge)
        for move in self.arrivals(EDGE, edges.bytes):
            sent[move["subject"], move["copy"], move["source"], move["target"]].append(move)

        def has_data(copy: Records, edge: int) -> bool:
            parent = winner[edges.parent[edge]]
            if edges.bytes[edge] == 0 or parent["machine"] == copy["machine"]:
                return parent["end_s"] <= copy["start_s"] + self.slack
            return any(
                parent["end_s"] - self.slack <= move["start_s"]
                and move["end_s"] <= copy["start_s"] + self.slack
                for move in sent[
                    edge, copy["number"], site[parent["machine"]], site[copy["machine"]]
                ]
            )

        ready = [all(has_data(copy, edge) for edge in into[copy["task"]]) for copy in self.copies]
        yield from self.broken("precedence", ~np.array(ready), "started without a parent's data")

    def links(self) -> Violations:
        moves, sites = self.transfers, self.platform.sites
        source, target = moves["source"], moves["target"]
        # BROKER is -1, so it indexes the entry appended to each table.
        latency = np.array([site.latency_s for site in sites] + [0.0])
        broker = (self.platform.broker_mbps or np.inf) * BYTES_PER_S_PER_MBPS
        capacity = np.array([site.link_mbps * BYTES_PER_S_PER_MBPS for site in sites] + [broker])
        since = np.minimum(moves["start_s"] + latency[source] + latency[target], moves["end_s"])
        alone_s = moves["bytes"] / np.minimum(
            broker, np.minimum(capacity[source], capacity[target])
        )
        spare_s = moves["end_s"] - since - alone_s
        yield from _report("link", spare_s < -self.slack, moves, "outran its slowest link")
        if not self.conditions.contention:
            yield from _report("link", spare_s > self.slack, moves, "was slowed without contention")
            return
        crossing: dict[tuple[str, float], list[int]] = defaultdict(list)
        for row, (origin, goal) in enumerate(zip(source, target, strict=True)):
            for site, near, far in ((origin, "up", "in"), (goal, "down", "out")):
                if site != BROKER:
                    crossing[f"site {site}'s {near} link", capacity[site]].append(row)
                    crossing[f"the broker's {far} link", broker].append(row)
        for (name, rate), rows in crossing.items():
            if not _fits(
                since[rows], moves["end_s"][rows] + self.slack, moves["bytes"][rows] / rate
            ):
                yield Violation("link", f"More bytes crossed {name} than it can carry.")


def _fits(since: Floats, until: Floats, needs: Floats) -> bool:
    """Whether any sharing of one link could give each transfer its seconds within its window.

    If any can, then serving the earliest deadline first can.
    """
    jobs = sorted(zip(since.tolist(), until.tolist(), needs.tolist(), strict=True))
    now, pending = 0.0, list[tuple[float, float]]()
    for arrival, deadline, need in [*jobs, (np.inf, np.inf, 0.0)]:
        while pending and now < arrival:
            due, left = heapq.heappop(pending)
            if now + left > due:
                return False
            if now + left > arrival:
                heapq.heappush(pending, (due, now + left - arrival))
            now += left
        now = arrival
        heapq.heappush(pending, (deadline, need))
    return True
