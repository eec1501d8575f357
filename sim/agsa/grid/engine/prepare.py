"""Lay a checked batch out as the engine's state, ready for its first run."""

from typing import get_args

import numpy as np

from agsa.grid.batch import Batch
from agsa.grid.engine import state as layout
from agsa.grid.engine.state import Given, Output, State, Told
from agsa.grid.graph import earliest_finish, group, index_edges
from agsa.grid.model import Conditions, SitePolicy
from agsa.grid.network.network import Network
from agsa.grid.requirements import needs
from agsa.grid.results import COPY, MEASURES, SITE_MEASURES, TRANSFER
from agsa.kernel.indexes import IndexSet, Pool, Stack
from agsa.kernel.queue import NEVER, NONE, Queue
from agsa.kernel.sharing import Servers


def prepare(batch: Batch, knows: tuple[str, ...], record: bool, room: int) -> State:
    """`room` multiplies the sizes of the pools and logs, which suit most runs at 1."""
    workload, platform, conditions = batch.workload, batch.platform, batch.conditions
    tasks, machines, sites = len(workload), len(platform), len(platform.sites)
    given = _given(batch)
    edges, files = len(given.edge_child), len(given.shared_file_bytes)
    copies = room * (machines + tasks)
    errands = room * (edges + min(files * sites, copies))
    state = State(
        given=given,
        output=_output(batch, room * (2 * tasks + machines + edges) if record else 0),
        told=_told(batch, knows),
        tasks=_filled(tasks, layout.TASK, first_copy=NONE, winner=NONE, blockers=1),
        unfinished=tasks,
        waiting=IndexSet(tasks),
        changed=Stack(3 * tasks + copies),
        machines=_filled(machines, layout.MACHINE, availability=1.0, up=True),
        lines=_filled(machines + sites, layout.LINE, first=NONE, last=NONE),
        idle=IndexSet(machines),
        copies=np.zeros(copies, layout.LIVE_COPY),
        copy_pool=Pool(0, copies),
        to_start=Stack(copies),
        listed=np.zeros(copies, bool),
        arrived=Stack(copies),
        processors=Servers(machines, copies),
        computes_due=Queue(machines),
        network=Network(platform, copies + errands, conditions.contention, edges > 0),
        errands=np.zeros(copies + errands if errands else 0, layout.ERRAND),
        errand_pool=Pool(copies, copies + errands),
        site_files=np.zeros((sites, files), np.int32),
        next_load_s=0.0 if conditions.load else NEVER,
        next_refresh_s=0.0 if conditions.load and conditions.refresh_s else NEVER,
        wake_s=NEVER,
        decision_due=True,
        stopped=np.zeros(3, np.int64),
    )
    may_fail = machines if conditions.failures or conditions.outages else 0
    state.outages_due, state.outage_events = Queue(may_fail), np.zeros(may_fail, np.int64)
    if edges:
        state.tasks["blockers"] += np.diff(given.first_edge_in)
    if given.has_site_policies:
        state.by_site, state.place = np.zeros((2, machines), np.int32)
        state.first_place = group(platform.site, sites)[1]
        state.crowding = Queue(machines)
        state.sites_to_serve, state.site_listed = Stack(sites), np.zeros(sites, bool)
    return state


def _given(batch: Batch) -> Given:
    workload, platform = batch.workload, batch.platform
    given = Given(keys=np.column_stack(batch.seeds).view(np.int64))

    def for_each_run(table: np.ndarray) -> np.ndarray:
        rows = np.atleast_2d(table)
        return rows if len(rows) == len(batch) else np.repeat(rows, len(batch), axis=0)

    def in_each_runs_order(table: np.ndarray) -> np.ndarray:
        rows, order = for_each_run(table), batch.machine_order
        return rows if order is None else np.take_along_axis(rows, order, axis=1)

    for name in ("size_mi", "input_bytes", "output_bytes", "estimate_mi"):
        if (rows := batch.task_rows(name)) is not None:
            setattr(given, name, for_each_run(rows))
        else:
            unstated = given.size_mi if name == "estimate_mi" else np.zeros(given.size_mi.shape)
            setattr(given, name, unstated)
    given.mips = in_each_runs_order(platform.mips if batch.mips is None else batch.mips)
    told_mips = platform.estimate_mips
    given.estimate_mips = given.mips if told_mips is None else in_each_runs_order(told_mips)
    given.site = in_each_runs_order(platform.site)
    policies = get_args(SitePolicy)
    given.site_policy = np.array([policies.index(site.policy) for site in platform.sites])
    given.has_site_policies = bool(given.site_policy.any())
    if workload.cost_s is not None:
        given.cost_s = workload.cost_s
    if workload.shared_file is not None and workload.shared_file_bytes is not None:
        given.shared_file, given.shared_file_bytes = (
            workload.shared_file,
            workload.shared_file_bytes,
        )
    _add_order(given, batch)
    _add_conditions(given, batch.conditions, len(platform))
    return given


def _add_order(given: Given, batch: Batch) -> None:
    """Edges, releases and needs: what decides when, and in what order, tasks wait."""
    workload = batch.workload
    numbers = np.arange(len(workload), dtype=np.int32)
    given.by_release = given.by_priority = given.priority = numbers
    if workload.edges is not None:
        graph = index_edges(workload.edges, len(workload))
        for name, array in graph._asdict().items():
            setattr(given, name, array)
        given.edge_bytes = workload.edges.bytes
    if workload.release_s is not None:
        given.release_s = known_s = workload.release_s
        if workload.edges is not None:
            known_s = earliest_finish(graph, given.release_s, np.zeros(len(workload)))
        given.by_release = np.argsort(known_s, kind="stable").astype(np.int32)
        given.release_times = known_s[given.by_release]
        given.by_priority = np.argsort(given.release_s, kind="stable").astype(np.int32)
    if (matched := needs(workload, batch.platform)) is not None:
        given.need, given.fits = matched[0].astype(np.int32), matched[1]
        given.arrival = np.argsort(given.by_priority).astype(np.int32)
        by_need, given.first_priority = group(matched[0][given.by_priority], len(given.fits))
        given.by_priority = given.by_priority[by_need]
    if given.by_priority is not numbers:
        given.priority = np.empty_like(numbers)
        given.priority[given.by_priority] = numbers


def _add_conditions(given: Given, conditions: Conditions, machines: int) -> None:
    given.size_error, given.speed_error = conditions.size_error, conditions.speed_error
    given.refresh_s = conditions.refresh_s
    if load := conditions.load:
        given.load_period_s, given.load_random_start = load.period_s, load.random_start
        given.load_low, given.load_high = load.low, load.high
        if load.traces is not None:
            given.load_traces = load.traces
    if failures := conditions.failures:
        given.mean_up_s, given.mean_down_s = failures.mean_up_s, failures.mean_down_s
    if conditions.outages:
        outages = np.array(sorted((o.machine, o.down_s, o.up_s) for o in conditions.outages))
        given.outage_times = outages[:, 1:].ravel()
        given.first_outage_time = 2 * group(outages[:, 0].astype(np.int64), machines)[1]
    if checkpoints := conditions.checkpoints:
        given.checkpoint_interval_s = checkpoints.interval_s
        given.checkpoint_cost_s = checkpoints.cost_s
    if stragglers := conditions.stragglers:
        given.straggler_probability = stragglers.probability
        given.straggler_slowdown = stragglers.slowdown


def _output(batch: Batch, log_rows: int) -> Output:
    return Output(
        measures=np.zeros(len(batch), MEASURES),
        sites=np.zeros((len(batch), len(batch.platform.sites)), SITE_MEASURES),
        finish_s=np.zeros((len(batch), len(batch.workload))),
        recording=log_rows > 0,
        copies=np.zeros(log_rows, COPY),
        transfers=np.zeros(2 * log_rows, TRANSFER),
    )


def _told(batch: Batch, knows: tuple[str, ...]) -> Told:
    tasks = len(batch.workload) if "sizes" in knows else 0
    machines = len(batch.platform) if "speeds" in knows else 0
    told = Told(size_mi=np.zeros(tasks), has_estimates=tasks > 0 and machines > 0)
    told.mips, told.full_mips, told.availability = np.ones((3, machines))
    if told.has_estimates and batch.workload.cost_s is not None:
        told.cost_s = np.zeros((tasks, machines))
    return told


def _filled(count: int, dtype: np.dtype[np.void], **values: float) -> np.ndarray:
    one = np.zeros(1, dtype)
    for name, value in values.items():
        one[name] = value
    return np.tile(one.view(np.uint8), count).view(dtype)
