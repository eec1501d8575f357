"""On random runs, the engine does what the reference model does, and keeps every rule."""

from pathlib import Path

import pytest
from hypothesis import given, settings

from agsa.grid.run import simulate
from grid_cases import SPELT_OUT, case_arguments, random_case
from grid_checks import check_against_reference, check_run, scheduler
from reference_policies import POLICIES, script

ERRATIC = Path(__file__).resolve().parents[1] / "erratic_scheduler.py"

# The textbook rules plan a bag once, from exact figures, and expect to be obeyed.
PLANNED_ONCE = (
    *("files", "broker", "latency", "no_contention", "shared_files"),
    *("requirements", "cost_matrix", "empty_tasks", "stragglers"),
)


def recorded(name, arguments):
    batch = random_case(**arguments)
    return batch, simulate(batch, scheduler(name), record=True)


@pytest.mark.parametrize("name", ["wq", "wqr", "wqr:copies=3"])
@settings(max_examples=100)
@given(case_arguments(SPELT_OUT))
def test_a_workqueue_decides_as_defined(name, arguments):
    batch, results = recorded(name, arguments)
    check_against_reference(batch, results.schedule, POLICIES[name])


@pytest.mark.parametrize("name", ["minmin", "maxmin"])
@settings(max_examples=80)
@given(case_arguments(PLANNED_ONCE))
def test_a_batch_heuristic_decides_as_the_textbook(name, arguments):
    batch, results = recorded(name, arguments)
    check_against_reference(batch, results.schedule, POLICIES[name])


@pytest.mark.parametrize("name", ["wq", "wqr", "minmin", "maxmin:replan_on_completion=true"])
@settings(max_examples=60)
@given(case_arguments())
def test_a_run_keeps_the_rules_and_the_bound(name, arguments):
    check_run(*recorded(name, arguments))


@settings(max_examples=150)
@given(case_arguments([name for name in SPELT_OUT if name != "empty_tasks"]))
def test_any_sequence_of_actions_has_the_reference_models_outcome(arguments):
    batch, choice = random_case(**arguments), scheduler(str(ERRATIC))
    results = simulate(batch, choice, record=True)
    check_run(batch, results, script(choice.cls.actions))


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("more", [(), ("broker",), ("broker", "latency"), ("broker", "edges")])
def test_crowded_links_are_shared_as_by_progressive_filling(more, ties):
    """Many sites and flows, so that the bottleneck keeps moving between the links."""
    for seed in range(2):
        arguments = {"seed": seed, "ties": ties, "tasks": 40, "machines": 20, "sites": 8}
        batch, results = recorded("wqr", arguments | {"features": ("files", *more)})
        check_against_reference(batch, results.schedule, POLICIES["wqr"])
