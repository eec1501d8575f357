import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from agsa.errors import AgsaError
from grid_studies import results, runs_of


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tasks.csv").write_text("size_mi,colour\n100,red\n200,red\n600,red\n")
    (tmp_path / "machines.csv").write_text("site,mips\nslow,10\nfast,20\n")
    return tmp_path


def test_a_study_worked_by_hand(folder):
    """Slow: task 0 from 0 to 10 s, then task 2 until 70 s. Fast: task 1 from 0 to 10 s."""
    keys = {"workloads": "tasks.csv", "platforms": "machines.csv", "order": "as_listed"}
    db = results(folder, schedulers=["wq", "wqr"], replications=1, **keys)
    runs = db.frame("SELECT scheduler, makespan_s, lower_bound_s, wasted_fraction FROM runs")
    assert runs.rows() == [("wq", 70, 30, 0), ("wqr", 40, 30, pytest.approx(300 / 900))]
    sites = "SELECT site, capacity_mips, busy_s, work_mi FROM site_runs WHERE scheduler = 'wq'"
    assert db.frame(sites).rows() == [("slow", 10, 70, 700), ("fast", 20, 10, 200)]
    copies = "SELECT site, outcome FROM copies WHERE scheduler = 'wqr' AND task = 2"
    assert db.frame(copies).rows() == [("slow", "cancelled"), ("fast", "won")]
    assert db.frame("SELECT objective, random FROM scenarios").rows() == [("makespan_s", False)]
    assert "colour" in db.table("notes").filter(topic="reader")["text"].item()
    assert db.table("timings")["decision_seconds"].is_not_nan().all()


def test_tables_depend_on_neither_jobs_nor_list_order():
    keys = {
        "replications": 5,
        "platforms": {"sites": 2, "machines_per_site": 2, "mips": {"low": 500, "high": 5000}},
        "workloads": {"tasks": [4, 9], "size": "small", "files": ["none", "small"]},
        "conditions": {"stragglers": {"probability": 0.3}},
    }
    whole = results(schedulers=["wq", "wqr"], **keys)
    cut = results(schedulers=["wqr", "wq"], runs_per_job=7, **keys)
    for table in ("runs", "site_runs", "scenarios", "schedulers", "copies", "machines", "notes"):
        assert_frame_equal(whole.table(table), cut.table(table), check_exact=True)
    runs = whole.table("runs")
    assert runs.select("tasks", "files").n_unique() == 4
    assert runs["total_work_mi"].n_unique() == 4 * 5  # each draw is shared by the schedulers
    assert (runs["makespan_s"] >= runs["lower_bound_s"]).all()


def test_release_times_change_the_default_objective():
    arriving = {"tasks": 5, "size": "small", "gap_s": 10}
    assert results(workloads=arriving).value("SELECT objective FROM scenarios") == "mean_response_s"
    chosen = results(workloads=arriving, objective="slowdown")
    assert chosen.value("SELECT objective FROM scenarios") == "mean_slowdown"


def test_tuning_picks_on_other_seeds():
    db = results(
        platforms="heterogeneous",
        schedulers="wqr:copies=[1,3]",
        tune="wqr:copies=[1,3]",
        replications=200,
        tuning_replications=200,
    )
    tuning = db.table("tuning")
    assert tuning.filter("chosen")["candidate"].to_list() == ["wqr:copies=3"]
    runs = db.table("runs").pivot("scheduler", index="replication", values="makespan_s")
    assert runs["wqr:copies=tuned"].equals(runs["wqr:copies=3"])
    reported = np.exp(runs.select(pl.col("wqr:copies=3").log().mean()).item())
    assert tuning["score"].min() != pytest.approx(reported, rel=1e-6)
    assert tuning["score"].min() == pytest.approx(reported, rel=0.15)


def test_a_failed_run_is_named(tmp_path):
    (tmp_path / "rule.py").write_text(
        "from agsa.grid.scheduler import Static\n"
        "class Rule(Static):\n"
        "    def plan(self, grid, tasks):\n"
        "        for task in tasks:\n"
        "            grid.assign(task, 99 if grid.size_mi[0] > 140_000 else 0)\n"
    )
    first = [run.workload.size_mi[0] > 140_000 for run in runs_of(60)].index(True)
    assert first > 1
    named = rf"Scenario 'homogeneous, bag', replication {first}: .*rule\.py.*99"
    with pytest.raises(AgsaError, match=named):
        results(tmp_path, schedulers="rule.py", replications=60)


def test_an_unfit_scheduler_is_skipped_with_its_reason():
    failures = {"failures": ["none", {"mean_up_s": 1e4, "mean_down_s": 10}]}
    db = results(schedulers="wqr:retire_cancelled=true", conditions=failures)
    ((scenario, _, reason),) = db.table("skipped").rows()
    assert scenario == "failures_mean_up_s=10000" and "failures" in reason
    assert db.table("runs")["scenario"].to_list() == ["failures_mean_up_s=none"] * 3


def test_an_outage_follows_its_machine_through_the_shuffle(folder):
    """The fast machine is away throughout, so the slow one computes all 900 MI."""
    keys = {"workloads": "tasks.csv", "platforms": "machines.csv", "replications": 8}
    outage = {"machine": 1, "down_s": 0, "up_s": 1000}
    db = results(folder, conditions={"outages": [outage]}, **keys)
    assert set(db.table("runs")["makespan_s"]) == {90}
    with pytest.raises(AgsaError, match="past the last, 1"):
        results(folder, conditions={"outages": [outage | {"machine": 2}]}, **keys)
