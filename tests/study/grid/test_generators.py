import numpy as np
import pytest
from scipy import stats

from agsa.kernel.keys import stream_keys
from agsa.study.grid.distributions import Distribution
from agsa.study.grid.inputs import Inputs
from grid_studies import first_case, runs_of, study

LOG_SIGMA = np.sqrt(np.log(5))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"low": 2, "high": 5}, stats.uniform(2, 3)),
        ({"mean": 10, "spread": 0.4}, stats.uniform(8, 4)),
        ({"distribution": "normal", "mean": 10, "cv": 0.2}, stats.norm(10, 2)),
        (
            {"distribution": "lognormal", "mean": 10, "cv": 2},
            stats.lognorm(LOG_SIGMA, scale=10 / np.sqrt(5)),
        ),
        ({"distribution": "pareto", "mean": 9, "shape": 1.5}, stats.pareto(1.5, scale=3)),
        ({"distribution": "exponential", "mean": 10}, stats.expon(scale=10)),
    ],
)
def test_draws_follow_their_distribution(keys, expected):
    quantity = Distribution(**keys)
    draws = quantity.draw(stream_keys(1, "test", np.arange(100)), "size", 200).ravel()
    assert quantity.average == pytest.approx(expected.mean())
    assert stats.kstest(draws, expected.cdf).pvalue > 0.01


def test_a_wide_normal_stays_positive():
    wide = Distribution(distribution="normal", mean=10, cv=3)
    assert wide.draw(stream_keys(1, "test", np.arange(1)), "size", 1000).min() == 0.1


def test_counts_include_both_ends():
    counts = Distribution(low=2, high=4).whole(stream_keys(1, "test", np.arange(1)), "n", 3000)
    assert np.bincount(counts)[2:] == pytest.approx([1000] * 3, rel=0.1)


def test_classes_bound_sizes_and_files():
    (run,) = runs_of(1, workloads={"tasks": 5000, "size": "large", "files": "small"})
    tasks = run.workload
    assert [tasks.size_mi.min(), tasks.size_mi.max()] == pytest.approx([2e6, 4.25e6], rel=0.01)
    assert [tasks.input_bytes.min(), tasks.input_bytes.max()] == pytest.approx([125e3, 125e4], 0.02)
    assert (tasks.input_bytes == tasks.output_bytes).all()
    assert abs(np.corrcoef(tasks.size_mi, tasks.input_bytes)[0, 1]) < 0.05


def test_totals_set_the_counts_of_tasks_and_machines():
    (run,) = runs_of(
        1,
        workloads={"total_mi": 3_600_000, "size_mi": {"mean": 25_000, "spread": 1}},
        platforms={"total_mips": 1000, "mips": {"mean": 10, "spread": 1.6}},
    )
    assert (len(run.workload), len(run.platform)) == (144, 100)
    assert 2 < run.platform.mips.min() < 3 and 17 < run.platform.mips.max() < 18


def test_arrivals_bring_the_offered_load():
    (run,) = runs_of(1, workloads={"tasks": 20_000, "runtime_s": 90, "offered_load": 0.5})
    assert run.workload.size_mi[0] == 90 * 1330
    assert np.diff(run.workload.release_s).mean() == pytest.approx(90 / 36 / 0.5, rel=0.03)


def test_groups_share_a_file_and_sites_a_speed():
    groups = {"generator": "groups", "groups": {"low": 2, "high": 4}, "size_mi": 1}
    groups |= {"tasks_per_group": {"low": 3, "high": 5}, "shared_file_bytes": 7}
    sites = {"sites": 3, "machines_per_site": {"low": 2, "high": 3}, "speeds_by": "site"}
    runs = runs_of(40, workloads=groups, platforms=sites | {"mips": {"low": 1, "high": 9}})
    assert {len(run.workload.shared_file_bytes) for run in runs} == {2, 3, 4}
    assert {n for run in runs for n in np.bincount(run.workload.shared_file)} == {3, 4, 5}
    assert {len(run.platform) for run in runs} == {6, 7, 8, 9}
    assert {len(set(zip(r.platform.site, r.platform.mips, strict=True))) for r in runs} == {3}


@pytest.mark.parametrize(
    ("consistency", "all_sorted", "even_sorted"),
    [("consistent", True, True), ("semi_consistent", False, True), ("inconsistent", False, False)],
)
def test_cost_matrices(consistency, all_sorted, even_sorted):
    costs = {"generator": "costs", "consistency": consistency, "task_heterogeneity": 100}
    (run,) = runs_of(1, workloads=costs, platforms=None, order="as_listed")
    cost_s = run.workload.cost_s
    assert cost_s.shape == (512, 16) and len(run.platform) == 16
    assert cost_s.mean() == pytest.approx(50.5 * 500.5, rel=0.08)
    assert (np.diff(cost_s) >= 0).all() == all_sorted
    assert (np.diff(cost_s[:, ::2]) >= 0).all() == even_sorted


def test_the_original_bags_come_from_javas_generator():
    (run,) = runs_of(1, workloads={"generator": "cegse", "tasks": 4, "size": "medium"})
    assert run.workload.size_mi.tolist() == [454201, 1146225, 1173689, 208416]  # its Tabela 4
    assert run.platform.site[:7].tolist() == [0, 1, 2, 3, 4, 5, 0]  # never shuffled


def test_a_run_is_the_same_alone_and_in_a_stack(tmp_path):
    (tmp_path / "bag.csv").write_text("size_mi,input_bytes\n1,10\n2,20\n3,30\n4,40\n5,50\n")
    platform = {"sites": 2, "machines_per_site": 3, "mips": {"low": 1, "high": 9}}
    for workload in ("bag.csv", {"tasks": 5, "size": "small", "files": "small"}):
        keys = {"workloads": workload, "platforms": platform}
        scenario, inputs = first_case(study(tmp_path, **keys)).scenario, Inputs(tmp_path)
        *_, (numbers, stack) = scenario.batches(1, range(6), inputs)
        alone, stacked = scenario.run(1, int(numbers[-1]), inputs), stack.only(len(stack) - 1)
        assert len(stack) > 1
        assert alone.workload.size_mi.tolist() == stacked.workload.size_mi.tolist()
        assert alone.workload.input_bytes.tolist() == stacked.workload.input_bytes.tolist()
        assert alone.platform.mips.tolist() == stacked.platform.mips.tolist()


def test_only_a_bag_is_shuffled(tmp_path):
    (tmp_path / "bag.csv").write_text("size_mi,memory_mb\n1,1\n2,2\n3,3\n")
    (tmp_path / "trace.csv").write_text("size_mi,release_s\n1,0\n2,1\n3,2\n")

    def orders(**keys):
        return {tuple(run.workload.size_mi) for run in runs_of(40, tmp_path, **keys)}

    assert len(orders(workloads="bag.csv")) == 6
    assert orders(workloads="bag.csv", order="as_listed") == {(1, 2, 3)}
    assert orders(workloads="trace.csv") == {(1, 2, 3)}
    for run in runs_of(5, tmp_path, workloads="bag.csv"):
        assert (run.workload.size_mi == run.workload.memory_mb).all()


def test_draws_do_not_depend_on_other_axes():
    machines = {"sites": 2, "machines_per_site": 3, "mips": {"low": 1, "high": 9}}
    bag = {"tasks": 5, "size": "small"}
    (plain,) = runs_of(1, platforms=machines, workloads=bag)
    (linked,) = runs_of(
        1,
        platforms=machines | {"name": "other", "policy": "time_shared", "broker_mbps": 5},
        workloads=bag | {"name": "other"},
        conditions={"size_error": 1},
    )
    (reseeded,) = runs_of(1, platforms=machines, workloads=bag, seed=2)
    assert plain.platform.mips.tolist() == linked.platform.mips.tolist()
    assert plain.workload.size_mi.tolist() == linked.workload.size_mi.tolist()
    assert not set(plain.workload.size_mi) & set(reseeded.workload.size_mi)


def test_load_traces_are_found_by_pattern(tmp_path):
    (tmp_path / "a.txt").write_text("0\n50\n")
    (tmp_path / "b.txt").write_text("25\n75\n")
    (run,) = runs_of(1, tmp_path, conditions={"load": {"traces": "*.txt"}})
    assert run.conditions.load.traces.tolist() == [[1, 0.5], [0.75, 0.25]]
