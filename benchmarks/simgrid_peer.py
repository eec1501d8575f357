"""Builds and runs the SimGrid driver of WQ, for the benchmark and the test of agreement."""

import io
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agsa.grid.batch import Batch, Seeds
from agsa.grid.model import BYTES_PER_S_PER_MBPS, Conditions, Platform, Site, Workload
from agsa.kernel.arrays import Floats

SOURCE = Path(__file__).with_name("simgrid_wq.cpp")


class Outcome(NamedTuple):
    cpu_seconds: float
    makespan_s: Floats


def missing() -> str | None:
    """Why the driver cannot be built here, if it cannot."""
    if shutil.which("g++") is None:
        return "g++ is not installed"
    probe = ["g++", "-E", "-x", "c++", "-include", "simgrid/version.h", "-"]
    if subprocess.run(probe, input=b"", capture_output=True).returncode:
        return "SimGrid is not installed (Debian: libsimgrid-dev)"
    return None


def build(folder: Path) -> Path:
    driver = folder / SOURCE.stem
    subprocess.run(["g++", "-O3", "-std=c++17", SOURCE, "-o", driver, "-lsimgrid"], check=True)
    return driver


def run_wq(driver: Path, batch: Batch, *arguments: str) -> Outcome:
    """Runs a batch that has one platform, and a row of sizes and of whole bytes for each run."""
    platform = batch.platform
    tasks = np.stack([batch.size_mi, batch.input_bytes, batch.output_bytes], axis=-1)
    broker = (platform.broker_mbps or 0) * BYTES_PER_S_PER_MBPS
    text = io.StringIO()
    print(len(platform.sites), len(platform), len(batch), len(batch.workload), broker, file=text)
    np.savetxt(text, [site.link_mbps * BYTES_PER_S_PER_MBPS for site in platform.sites])
    np.savetxt(text, np.column_stack([platform.site, platform.mips]), "%d %.17g")
    np.savetxt(text, tasks.reshape(-1, 3), "%.17g %d %d")
    printed = subprocess.check_output([driver, *arguments], input=text.getvalue(), text=True)
    seconds, *makespans = map(float, printed.split())
    return Outcome(seconds, np.array(makespans))


def medium_bags(
    runs: int, tasks: int, sites: int, machines_per_site: int, broker_mbps: float | None
) -> Batch:
    """The benchmark: medium tasks and files, on machines of 500 to 20,000 MIPS."""
    speeds, sizes, inputs, outputs = np.random.default_rng(1).spawn(4)
    machines = sites * machines_per_site
    platform = Platform(
        [Site(str(site)) for site in range(sites)],
        site=np.arange(machines) % sites,
        mips=speeds.uniform(500, 20_000, machines),
        broker_mbps=broker_mbps,
    )
    size_mi = sizes.uniform(150_001, 2_000_000, (runs, tasks))
    files = (rng.uniform(1.25e6, 12.5e6, (runs, tasks)).round() for rng in (inputs, outputs))
    seeds = Seeds.derive(0, np.arange(runs))
    return Batch(Workload(size_mi[0]), platform, Conditions(), seeds, size_mi, *files)
