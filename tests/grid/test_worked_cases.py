"""The engine and the reference model both give the times worked by hand."""

import numpy as np
import pytest

from agsa.grid.results import WON
from agsa.grid.run import simulate
from grid_checks import check_run, scheduler
from worked_cases import WORKED, reference_run

PLAN = """
from agsa.grid.scheduler import Reactive

class Plan(Reactive):
    def decide(self, grid):
        if grid.is_first_decision:
            for task, machine in {pairs}:
                grid.assign(task, machine)
"""


@pytest.mark.parametrize("name", WORKED)
def test_the_engine(name, tmp_path):
    batch, rule, finish_s, wasted_fraction = WORKED[name]
    if isinstance(rule, list):
        (tmp_path / "plan.py").write_text(PLAN.format(pairs=rule))
        rule = str(tmp_path / "plan.py")
    results = simulate(batch, scheduler(rule), record=True)
    assert results.finish_s[0] == pytest.approx(finish_s, rel=1e-12)
    assert results.measures["wasted_fraction"][0] == pytest.approx(wasted_fraction)
    check_run(batch, results)


@pytest.mark.parametrize("name", WORKED)
def test_the_reference_model(name):
    copies = reference_run(name)[1].copies
    winners = np.sort(copies[copies["outcome"] == WON], order="task")
    assert winners["end_s"] == pytest.approx(WORKED[name].finish_s, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "link_wait_s"),
    [
        ("a site's link is shared", 2),  # 6 MB took 8 s
        ("a machine is held until the output arrives", 0),
        ("latency uses no bandwidth, and an empty file has none", 0),
        ("a replica's output slows the winner's", 2),  # 3 MB took 5 s
    ],
)
def test_the_last_tasks_wait_for_links(name, link_wait_s):
    measures = simulate(WORKED[name].batch, scheduler(WORKED[name].scheduler)).measures
    assert measures["last_link_wait_s"][0] == pytest.approx(link_wait_s)
