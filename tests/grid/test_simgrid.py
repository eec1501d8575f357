"""WQ's makespan is SimGrid's, wherever rounding does not decide it."""

import runpy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from agsa.grid.model import Site
from agsa.grid.run import simulate
from grid_cases import changed
from grid_checks import scheduler

PEER = Path(__file__).resolve().parents[2] / "benchmarks" / "simgrid_peer.py"
peer = SimpleNamespace(**runpy.run_path(str(PEER)))
RUNS = 20


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    if reason := peer.missing():
        pytest.skip(reason)
    return peer.build(tmp_path_factory.mktemp("simgrid"))


def contended_bags(seed, broker):
    """Unequal sites whose links are slow enough to matter, and some empty files."""
    rng = np.random.default_rng(seed)
    count, each, tasks = rng.integers([1, 2, 30], [9, 7, 150])
    links = rng.uniform(0.5, 5, count)
    broker_mbps = links.sum() * rng.uniform(0.3, 0.8) if broker else None
    batch = peer.medium_bags(RUNS, tasks, count, each, broker_mbps)
    sites = [Site(str(number), mbps) for number, mbps in enumerate(links)]
    batch = changed(batch, "platform", sites=sites, site=rng.integers(count, size=count * each))
    inputs, outputs = (rng.random((2, RUNS, tasks)) < 0.9) * [batch.input_bytes, batch.output_bytes]
    return replace(batch, input_bytes=inputs, output_bytes=outputs)


@pytest.mark.parametrize("broker", [False, True], ids=["no broker link", "broker link"])
@pytest.mark.parametrize("seed", range(10))
def test_wq_has_simgrids_makespan(driver, seed, broker):
    batch, style = contended_bags(seed, broker), ["actors", "callbacks"][seed % 2]
    expected = peer.run_wq(driver, batch, style).makespan_s
    # SimGrid alone says which runs are stable: those that a slight change of sizes leaves be.
    nudge = np.random.default_rng(seed).uniform(-1e-12, 1e-12, batch.size_mi.shape)
    nudged = peer.run_wq(driver, replace(batch, size_mi=batch.size_mi * (1 + nudge)), style)
    stable = abs(nudged.makespan_s / expected - 1) < 1e-9
    assert stable.sum() >= RUNS / 2
    makespans = simulate(batch, scheduler("wq")).measures["makespan_s"]
    np.testing.assert_allclose(makespans[stable], expected[stable], rtol=1e-6)
