"""Grid runs worked by hand. Links carry 1 MB/s and machines do 1 MIPS, unless stated."""

from typing import NamedTuple

import numpy as np

from agsa.grid.batch import Batch
from agsa.grid.model import Checkpoints, Conditions, Edges, Load, Outage, Platform, Site, Workload
from grid_cases import MB, MB_PER_S
from reference_model import Model
from reference_policies import POLICIES, plan


class Worked(NamedTuple):
    batch: Batch
    scheduler: str | list  # a name, or (task, machine) pairs to assign at the start
    finish_s: list
    wasted_fraction: float = 0.0


def site(mb_per_s=1, **more):
    return Site("", mb_per_s * MB_PER_S, **more)


def grid(sizes, sites=None, at=(0,), mips=None, broker=None, conditions=None, memory=None, **tasks):
    """`at` has each machine's site. Other keywords are the workload's, with bytes given in MB."""
    for name, values in tasks.items():
        if name == "edges":
            parent, child, size = np.transpose(values)
            tasks[name] = Edges(parent, child, size * MB)
        else:
            scale = MB if name.endswith("bytes") else 1 if name == "shared_file" else 1.0
            tasks[name] = np.array(values) * scale
    platform = Platform(
        [Site(str(n), s.link_mbps, s.latency_s, s.policy) for n, s in enumerate(sites or [site()])],
        np.array(at),
        np.array(mips or [1] * len(at), float),
        memory_mb=memory and np.array(memory, float),
        broker_mbps=broker and broker * MB_PER_S,
    )
    return Batch.of_one(Workload(np.array(sizes, float), **tasks), platform, conditions)


def load(*shares, period_s=10.0):
    return Load(period_s, traces=np.array([shares], float), random_start=False)


def interrupted(down_s, up_s, **more):
    return Conditions(outages=[Outage(0, down_s, up_s)], **more)


PAIR = {"at": [0, 0]}
TWO_SITES = {"sites": [site(), site()], "at": [0, 1]}
SAVES = Checkpoints(interval_s=4.0, cost_s=1.0)
EXAMPLE = grid(
    [400, 300, 200], **PAIR, mips=[100, 50], input_bytes=[1, 3, 1], output_bytes=[1, 0, 2]
)

WORKED = {
    "the example of docs/model.md": Worked(EXAMPLE, "wq", [7, 10, 12]),
    "the example of docs/model.md, replicated": Worked(EXAMPLE, "wqr", [7, 10, 12], 50 / 900),
    # Each input moves at 1/2 until the first ends at 4; the other has 4 MB left, alone.
    "a site's link is shared": Worked(grid([1, 1], **PAIR, input_bytes=[2, 6]), "wq", [5, 9]),
    # Task 0 sends from 1 to 5 while task 1 still receives, until 6.
    "a link is full duplex": Worked(
        grid([1, 1], **PAIR, input_bytes=[0, 6], output_bytes=[4, 0]), "wq", [5, 7]
    ),
    # The slow site takes 1 of the broker's 5 MB/s, and the other two flows get 2 each. At 4 one
    # of them ends, and the other moves its last 8 MB at 4 MB/s.
    "the broker's link is shared max-min fairly": Worked(
        grid([1, 1, 1], [site(1), site(10)], [0, 1, 1], broker=5, input_bytes=[10, 8, 16]),
        "wq",
        [11, 5, 7],
    ),
    "without contention each transfer has its slowest link": Worked(
        grid(
            [1, 1],
            [site(4)],
            **PAIR,
            broker=2,
            input_bytes=[2, 6],
            conditions=Conditions(contention=False),
        ),
        "wq",
        [2, 4],
    ),
    # Task 1 starts only at 2 + 3 + 4.
    "a machine is held until the output arrives": Worked(
        grid([3, 1], input_bytes=[2, 1], output_bytes=[4, 0]), "wq", [9, 11]
    ),
    # Task 0 flows from 2 to 4, alone, as task 1 waits from 2 to 4; it flows until 7.
    "latency uses no bandwidth, and an empty file has none": Worked(
        grid([1, 1], [site(latency_s=2.0)], **PAIR, input_bytes=[2, 3], release_s=[0, 2]),
        "wq",
        [5, 8],
    ),
    "an obeying site queues on the named machine": Worked(
        grid([4, 2, 1], **PAIR), [(0, 1), (1, 1), (2, 1)], [4, 6, 7]
    ),
    # Task 0 takes machine 0, task 1 the twice as fast machine 1, and task 2 follows it at 1.
    "a space-shared site takes its first free machine": Worked(
        grid([4, 2, 1], [site(policy="space_shared")], **PAIR, mips=[1, 2]),
        [(0, 1), (1, 1), (2, 1)],
        [4, 1, 1.5],
    ),
    # Tasks 0 and 2 share machine 0 until task 2 ends at 2; task 0 then has 3 MI left.
    "a time-shared site divides a machine's speed": Worked(
        grid([4, 2, 1], [site(policy="time_shared")], **PAIR), [(0, 1), (1, 1), (2, 1)], [5, 2, 2]
    ),
    # Task 0 computes alone until task 1 has its input at 3, then does its last 2 MI at half speed.
    "only computing copies share a machine": Worked(
        grid([5, 4], [site(policy="time_shared")], input_bytes=[0, 3]), [(0, 0), (1, 0)], [7, 9]
    ),
    # Machine 1 ends task 1 at 1, and its copy of task 0 at 4, when the first has done 4 MI.
    "a replica wins and cancels the first copy": Worked(
        grid([12, 4], **PAIR, mips=[1, 4]), "wqr", [4, 1], 4 / 16
    ),
    # The first copy sends from 1 and the replica from 2, when the first has 2 MB left, which it
    # moves at 1/2. Both have computed the whole task.
    "a replica's output slows the winner's": Worked(
        grid([2], **PAIR, mips=[2, 1], output_bytes=[3]), "wqr", [6], 1.0
    ),
    # Task 0's replica, on the slow site, is cut off at 4 with 2 MB still to fetch. Task 1 comes
    # then, to the fast machine, and has all the broker's 4 MB/s but the 1 that its replica takes.
    "a cancelled transfer frees its links": Worked(
        grid([2, 1], [site(4), site(1)], [0, 1], broker=4, input_bytes=[6, 6], release_s=[0, 4]),
        "wqr",
        [4, 7],
    ),
    # 5 MI by 10 s, none by 20, 10 more by 30, and the trace repeats: the last 2 MI take 4 s.
    "load multiplies speed": Worked(
        grid([17], conditions=Conditions(load=load(0.5, 0, 1))), "wq", [34]
    ),
    # Lost at 5 with 3 MI done. At 8 it comes before task 1, and fetches its input again.
    "a lost task starts again": Worked(
        grid([10, 2], input_bytes=[2, 0], conditions=interrupted(5, 8)), "wq", [20, 22], 3 / 12
    ),
    "a completion comes before a failure of the same instant": Worked(
        grid([5, 1], conditions=interrupted(5, 8)), "wq", [5, 9]
    ),
    # 12 s need saves after 4 and 8 s, but none at the end.
    "saves take time": Worked(grid([12], conditions=Conditions(checkpoints=SAVES)), "wq", [14]),
    "load slows saves too": Worked(
        grid([12], conditions=Conditions(load(0.5), checkpoints=SAVES)), "wq", [28]
    ),
    # At 7 it has done 6 MI and saved 4. From 20, the other 8 need one save.
    "a lost task resumes from its last save": Worked(
        grid([12], conditions=interrupted(7, 20, checkpoints=SAVES)), "wq", [29], 2 / 12
    ),
    # The second save would have ended at 10.
    "an unfinished save keeps nothing": Worked(
        grid([12], conditions=interrupted(9.5, 20, checkpoints=SAVES)), "wq", [29], 4 / 12
    ),
    # Half is saved at 5; the other 4 MI take 2 s on machine 1, which task 1 frees at 6.
    "a task resumes on another machine": Worked(
        grid(
            [8, 12],
            **PAIR,
            mips=[1, 2],
            conditions=interrupted(5.5, 99, checkpoints=Checkpoints(4.0)),
        ),
        "wq",
        [8, 6],
        1.5 / 20,
    ),
    # One fetch and task 0's input share the link until 4. The fetch ends at 8, for task 2 too.
    "a shared file is fetched once": Worked(
        grid(
            [1, 2, 3], **PAIR, input_bytes=[2, 0, 0], shared_file=[0, 0, 0], shared_file_bytes=[6]
        ),
        "wq",
        [9, 10, 12],
    ),
    "each site fetches a shared file for itself": Worked(
        grid([1, 2], **TWO_SITES, broker=1, shared_file=[0, 0], shared_file_bytes=[6]),
        "wq",
        [13, 14],
    ),
    # The copy is lost at 2, but its fetch goes on until 6.
    "a shared file outlives a failure": Worked(
        grid([1], shared_file=[0], shared_file_bytes=[6], conditions=interrupted(2, 3)), "wq", [7]
    ),
    "tasks are taken in order of release": Worked(
        grid([5, 1, 1], release_s=[1, 3, 2]), "wq", [6, 8, 7]
    ),
    # Machine 0 passes over tasks 0 and 1, which need machine 1.
    "an idle machine takes the first task that it can run": Worked(
        grid([2, 3, 4], **PAIR, memory=[1, 2], memory_mb=[2, 2, 1]), "wq", [2, 5, 4]
    ),
    "an edge is free on one machine": Worked(grid([2, 3], edges=[(0, 1, 5)]), "wq", [2, 5]),
    # Task 0 ends at 3; its two edges share the link: 2 MB by 7, and 4 MB by 9.
    "edges leave when the output has arrived, and contend": Worked(
        grid([2, 1, 1], at=[0, 0, 0], output_bytes=[1, 0, 0], edges=[(0, 1, 2), (0, 2, 4)]),
        [(0, 0), (1, 1), (2, 2)],
        [3, 8, 10],
    ),
    # From 2: latency 1 + 2, then 4 MB at the broker's 2 MB/s.
    "an edge crosses the broker and waits for both sites": Worked(
        grid(
            [2, 1],
            [site(4, latency_s=1.0), site(4, latency_s=2.0)],
            [0, 1],
            broker=2,
            edges=[(0, 1, 4)],
        ),
        [(0, 0), (1, 1)],
        [2, 8],
    ),
    # The data moves from 2 to 5, while machine 1 is busy until 6 and machine 0 is down.
    "an edge holds no machine and needs none": Worked(
        grid([2, 6, 1], **TWO_SITES, edges=[(0, 2, 3)], conditions=interrupted(2, 50)),
        [(0, 0), (1, 1), (2, 1)],
        [2, 6, 7],
    ),
    # Ends on machines of 1 and 2 MIPS. Task 0 → 1 at 1; task 1 → 1 at 3 (4 on the other);
    # task 2 → 0 at 6, which ties with 6 on machine 1.
    "minmin": Worked(grid([2, 4, 6], **PAIR, mips=[1, 2]), "minmin", [1, 3, 6]),
    # Task 2 → 1 at 3; task 1 → 0 at 4 (5 on the other); task 0 → 1 at 4.
    "maxmin": Worked(grid([2, 4, 6], **PAIR, mips=[1, 2]), "maxmin", [4, 4, 3]),
}


def reference_run(name):
    batch, scheduler, *_ = WORKED[name]
    is_plan = isinstance(scheduler, list)
    policy = plan(scheduler) if is_plan else POLICIES[scheduler]
    return batch, Model(batch).run(policy)
