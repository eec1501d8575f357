"""WQ in agsa and in SimGrid's C++ engine, side by side on one core.

    python benchmarks/wq_vs_simgrid.py [--sizes small medium large]

Both get the same tasks and platform, and are timed in CPU seconds. agsa's time is a whole call
of `simulate`, with its checks and measures; SimGrid's is the simulation alone. Its usual style has
an actor for each machine. Completion callbacks are faster on the small platform, so both run there.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simgrid_peer

from agsa.grid.batch import Batch
from agsa.grid.catalogue import load_scheduler
from agsa.grid.run import simulate
from agsa.kernel.spec import Spec

BROKER_MBPS_PER_SITE = 20.0
REPEATS = 3
AGREEMENT = 1e-6  # links are too lightly loaded here for rounding to make a run chaotic


class Size(NamedTuple):
    runs: int
    tasks: int
    sites: int
    machines_per_site: int
    styles: tuple[str, ...]  # of SimGrid's driver
    tasks_with_broker: int  # a prefix, where SimGrid would take minutes


SIZES = {
    "small": Size(2_000, 200, 6, 6, ("actors", "callbacks"), 200),
    "medium": Size(1, 100_000, 100, 10, ("actors",), 100_000),
    "large": Size(1, 1_000_000, 1_000, 10, ("actors",), 300_000),
}


def time_agsa(batch: Batch) -> simgrid_peer.Outcome:
    """The median of a few calls: each is too short to stand alone, unlike SimGrid's."""
    wq = load_scheduler(Spec("wq"))
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        results = simulate(batch, wq)
        seconds.append(time.process_time() - start)
    return simgrid_peer.Outcome(float(np.median(seconds)), results.measures["makespan_s"])


def compare(driver: Path, size: Size, style: str, broker: bool) -> bool:
    """Prints one row of the table, and says whether the makespans agree."""
    tasks = size.tasks_with_broker if broker else size.tasks
    broker_mbps = BROKER_MBPS_PER_SITE * size.sites if broker else None
    batch = simgrid_peer.medium_bags(
        size.runs, tasks, size.sites, size.machines_per_site, broker_mbps
    )
    # A broker link couples all transfers, so SimGrid's lazy updates only cost time.
    settings = ["--cfg=network/optim:Full"] if broker else []
    ours, theirs = time_agsa(batch), simgrid_peer.run_wq(driver, batch, style, *settings)
    ratio = theirs.cpu_seconds / ours.cpu_seconds
    gap = abs(ours.makespan_s / theirs.makespan_s - 1).max()
    cells = [
        f"{size.runs:,} × {tasks:,}" + (f" (first of {size.tasks:,})" * (tasks < size.tasks)),
        f"{len(batch.platform):,}",
        f"{broker_mbps:,.0f} Mbps" if broker else "none",
        style,
        *(f"{size.runs * tasks / side.cpu_seconds:,.0f}" for side in (theirs, ours)),
        f"{ratio:.1f}×",
        f"{gap:.1e}",
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return gap < AGREEMENT


def main() -> None:
    parser = argparse.ArgumentParser(description="WQ in agsa and in SimGrid, side by side.")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    names = parser.parse_args().sizes
    if reason := simgrid_peer.missing():
        sys.exit(reason)
    time_agsa(simgrid_peer.medium_bags(1, 10, 2, 2, None))  # compiles or loads the engine
    with tempfile.TemporaryDirectory() as folder:
        driver = simgrid_peer.build(Path(folder))
        print(
            "| Runs × tasks | Machines | Broker link | SimGrid's driver | SimGrid, tasks/s "
            "| agsa, tasks/s | Ratio | Largest gap in makespan |\n" + "|---" * 8 + "|"
        )
        agree = [
            compare(driver, SIZES[name], style, broker)
            for name in names
            for style in SIZES[name].styles
            for broker in (False, True)
        ]
    if not all(agree):
        sys.exit(f"The makespans differ by more than {AGREEMENT:g}.")


if __name__ == "__main__":
    main()
