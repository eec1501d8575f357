"""Small random grid runs, with any mix of the model's features."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from agsa.grid.batch import Batch
from agsa.grid.model import (
    Checkpoints,
    Conditions,
    Edges,
    Failures,
    Load,
    Outage,
    Platform,
    Site,
    Stragglers,
    Workload,
)

MB = 1e6
MB_PER_S = 8.0  # in Mbps

# The reference model can follow these. It cannot foresee what the others draw.
SPELT_OUT = (
    *("files", "broker", "latency", "no_contention", "shared_files", "edges"),
    *("space_shared", "time_shared", "releases", "requirements", "cost_matrix", "empty_tasks"),
    *("load_traces", "outages", "checkpoints", "stragglers", "wrong_estimates"),
)
DRAWN = ("random_load", "failures")
FEATURES = SPELT_OUT + DRAWN
IMPLIED = {
    "broker": "files",
    "latency": "files",
    "no_contention": "files",
    "checkpoints": "outages",
}


def random_case(seed, features=(), *, ties=False, tasks=8, machines=4, sites=None):
    """A batch of one. With `ties`, quantities are small whole numbers, so events often coincide."""
    features = {*features, *(IMPLIED[name] for name in features if name in IMPLIED)}
    assert features <= set(FEATURES)
    rng = np.random.default_rng(seed)

    def amounts(low, high, shape=None):
        return 1.0 * rng.integers(low, high + 1, shape) if ties else rng.uniform(low, high, shape)

    def sometimes(values):
        return values * (rng.random(np.shape(values)) < 0.75)

    policies = [name for name in ("space_shared", "time_shared") if name in features]
    policies += ["obey"] * 3
    sites = [
        Site(
            f"site {number}",
            link_mbps=amounts(1, 2) * MB_PER_S,
            latency_s=float(sometimes(amounts(1, 2))) if "latency" in features else 0.0,
            policy=policies[number % 3],
        )
        for number in range(sites or rng.integers(1, min(machines, 3) + 1))
    ]
    site = rng.permutation(np.arange(machines) % len(sites))
    platform = {"sites": sites, "site": site, "mips": amounts(1, 3, machines) * 100}
    workload, conditions = {"size_mi": amounts(1, 6, tasks) * 200}, {}
    if "empty_tasks" in features:
        workload["size_mi"][1:] = sometimes(workload["size_mi"][1:])
    if "files" in features:
        workload["input_bytes"], workload["output_bytes"] = (
            sometimes(amounts(1, 3, (2, tasks))) * MB
        )
    if "broker" in features:
        platform["broker_mbps"] = amounts(1, max(3, len(sites))) * MB_PER_S
    if "no_contention" in features:
        conditions["contention"] = False
    if "shared_files" in features:
        workload["shared_file"] = rng.integers(-1, 3, tasks)
        workload["shared_file_bytes"] = sometimes(amounts(1, 6, 3)) * MB
    if "edges" in features:
        links = np.argwhere(np.triu(rng.random((tasks, tasks)) < 2.5 / tasks, 1))
        parent, child = rng.permutation(tasks)[rng.permutation(links).T]
        workload["edges"] = Edges(parent, child, sometimes(amounts(1, 3, len(links))) * MB)
    if "releases" in features:
        workload["release_s"] = sometimes(amounts(1, 12, tasks))
    if "requirements" in features:
        memory = platform["memory_mb"] = rng.integers(1, 4, machines) * 1000.0
        tags = platform["tags"] = [frozenset(t for t in "ab" if rng.random() < 0.6) for _ in site]
        hosts = rng.integers(machines, size=tasks)  # a machine that is sure to fit each task
        workload["memory_mb"] = sometimes(memory[hosts])
        workload["tags"] = [tags[host] if rng.random() < 0.5 else frozenset() for host in hosts]
    if "cost_matrix" in features:
        workload["cost_s"] = amounts(1, 8, (tasks, machines))
        workload["size_mi"] = workload["cost_s"].mean(axis=1)
    if "load_traces" in features:
        traces = amounts(1, 4, (3, 4)) / 4
        traces[:, 1:] = sometimes(traces[:, 1:])
        conditions["load"] = Load(amounts(2, 5), traces=traces, random_start=False)
    if "random_load" in features:
        conditions["load"] = Load(amounts(2, 5))
    if "failures" in features:
        conditions["failures"] = Failures(mean_up_s=25.0, mean_down_s=4.0)
    elif "outages" in features:
        dates = (amounts(1, 7, (machines, 4)) - [1, 0, 0, 0]).cumsum(axis=1).reshape(-1, 2)
        outages = [Outage(row // 2, *spell) for row, spell in enumerate(dates.tolist())]
        conditions["outages"] = [outage for outage in outages if rng.random() < 0.6]
    if "checkpoints" in features:
        conditions["checkpoints"] = Checkpoints(amounts(1, 2), float(sometimes(amounts(1, 2) / 2)))
    if "stragglers" in features:
        conditions["stragglers"] = Stragglers(0.3, slowdown=3.0)
    if "wrong_estimates" in features:
        conditions |= {"size_error": 0.5, "speed_error": 0.5, "refresh_s": 4.0}
        workload["estimate_mi"] = amounts(1, 6, tasks) * 200
    return Batch.of_one(Workload(**workload), Platform(**platform), Conditions(**conditions), seed)


def case_arguments(features=FEATURES, always=()):
    """Arguments of `random_case`, which Hypothesis shrinks to few features, tasks and machines."""
    return st.fixed_dictionaries(
        {
            "features": st.sets(st.sampled_from(features)).map(
                lambda some: sorted({*some, *always})
            ),
            "tasks": st.integers(1, 12),
            "machines": st.integers(1, 6),
            "ties": st.booleans(),
            "seed": st.integers(0, 10_000),
        }
    )


def changed(batch, part, **fields):
    """The batch with some fields of its workload, platform or conditions replaced."""
    return replace(batch, **{part: replace(getattr(batch, part), **fields)})
