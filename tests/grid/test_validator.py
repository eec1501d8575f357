"""The validator passes true schedules, and names the rule that a false one breaks."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings

from agsa.grid.model import Load, Outage
from agsa.grid.results import CANCELLED, LOST, WON, Schedule
from agsa.grid.validator import violations
from grid_cases import MB, SPELT_OUT, case_arguments, changed, random_case
from reference_model import Model
from reference_policies import POLICIES
from worked_cases import grid, reference_run, site


def rules_broken(batch, schedule):
    return {violation.rule for violation in violations(batch, schedule)}


@settings(max_examples=100)
@given(case_arguments(SPELT_OUT))
def test_the_reference_models_schedules_pass(arguments):
    batch = random_case(**arguments)
    assert violations(batch, Model(batch).run(POLICIES["wqr"])) == []


LINK = "a site's link is shared"
BROKER_LINK = "the broker's link is shared max-min fairly"
HELD = "a machine is held until the output arrives"
QUEUE = "an obeying site queues on the named machine"
SHARING = "a time-shared site divides a machine's speed"
REPLICA = "a replica wins and cancels the first copy"
RESUMED = "a lost task resumes from its last save"
SHARED_FILE = "a shared file is fetched once"
EDGES = "edges leave when the output has arrived, and contend"
FREE = "without contention each transfer has its slowest link"

# The rule, a worked case, and the wrong values for one row of its copies or transfers.
FALSE_RECORDS = [
    ("records", QUEUE, "copies", 0, {"machine": 2}),
    ("records", QUEUE, "copies", 0, {"task": -1}),
    ("records", QUEUE, "copies", 1, {"number": 0}),
    ("records", QUEUE, "copies", 0, {"end_s": np.nan}),
    ("records", QUEUE, "copies", 0, {"compute_start_s": 5}),
    ("records", QUEUE, "copies", 0, {"reached": 1.5}),
    ("records", QUEUE, "copies", 0, {"slowdown": 0.5}),
    ("records", LINK, "transfers", 0, {"target": 7}),
    ("completion", QUEUE, "copies", 0, {"outcome": CANCELLED}),
    ("completion", REPLICA, "copies", 0, {"outcome": WON}),
    ("completion", QUEUE, "copies", 0, {"reached": 0.9}),
    ("completion", QUEUE, "copies", 0, {"compute_end_s": np.nan}),
    ("completion", REPLICA, "copies", 0, {"end_s": 6, "reached": 0.5}),
    ("speed", QUEUE, "copies", 2, {"compute_end_s": 6.999}),
    ("speed", SHARING, "copies", 0, {"compute_end_s": 4}),
    ("speed", REPLICA, "copies", 0, {"reached": 0.5}),
    ("speed", "load multiplies speed", "copies", 0, {"compute_end_s": 33}),
    ("speed", "saves take time", "copies", 0, {"compute_end_s": 13}),
    ("instructions", REPLICA, "copies", 0, {"reached": 0.25}),
    ("instructions", QUEUE, "copies", 2, {"compute_end_s": 8, "end_s": 8}),
    ("occupancy", HELD, "copies", 1, {"start_s": 8}),
    ("outage", REPLICA, "copies", 0, {"outcome": LOST}),
    ("outage", RESUMED, "copies", 1, {"start_s": 19}),
    ("checkpoint", RESUMED, "copies", 1, {"resumed_from": 0.5, "compute_end_s": 27}),
    ("checkpoint", QUEUE, "copies", 0, {"resumed_from": 0.5, "compute_end_s": 2}),
    ("bytes", LINK, "transfers", 0, {"bytes": 1.9 * MB}),
    ("bytes", LINK, "transfers", 0, {"end_s": 4.5}),
    ("bytes", LINK, "transfers", 0, {"copy": 9}),
    ("bytes", BROKER_LINK, "transfers", 2, {"target": 1}),
    ("bytes", HELD, "transfers", 1, {"start_s": 4}),
    ("bytes", SHARED_FILE, "transfers", 1, {"end_s": 8.5}),
    ("bytes", SHARED_FILE, "transfers", 1, {"bytes": 5 * MB}),
    ("precedence", EDGES, "transfers", 1, {"start_s": 2}),
    ("precedence", EDGES, "transfers", 1, {"end_s": 7.5}),
    ("precedence", EDGES, "transfers", 1, {"bytes": MB}),
    ("link", LINK, "transfers", 1, {"end_s": 7}),  # each would fit alone, but not both
    ("link", BROKER_LINK, "transfers", 1, {"end_s": 4}),
    ("link", FREE, "transfers", 0, {"end_s": 0.5}),
]


@pytest.mark.parametrize(("rule", "case", "table", "row", "values"), FALSE_RECORDS)
def test_a_false_record_is_caught(rule, case, table, row, values):
    batch, schedule = reference_run(case)
    assert violations(batch, schedule) == []
    for name, value in values.items():
        getattr(schedule, table)[name][row] = value
    assert rules_broken(batch, schedule) == {rule}


# The rule, a worked case, and a change to its inputs that its schedule does not respect.
OTHER_INPUTS = [
    ("release", QUEUE, "workload", {"release_s": np.array([0, 4.5, 0])}),
    ("requirements", QUEUE, "workload", {"tags": [frozenset({"gpu"})] * 3}),
    (
        "requirements",
        "an idle machine takes the first task that it can run",
        "platform",
        {"memory_mb": np.ones(2)},
    ),
    ("precedence", QUEUE, "workload", {"edges": grid([1] * 3, edges=[(2, 1, 0)]).workload.edges}),
    ("bytes", QUEUE, "workload", {"output_bytes": np.ones(3)}),
    ("speed", QUEUE, "workload", {"cost_s": np.full((3, 2), 4.0)}),
    ("speed", QUEUE, "conditions", {"load": Load(high=0.9)}),
    ("outage", QUEUE, "conditions", {"outages": [Outage(1, 1, 2)]}),
    ("occupancy", SHARING, "platform", {"sites": [site()]}),
    ("link", LINK, "platform", {"sites": [site(latency_s=0.5)]}),
    ("link", LINK, "platform", {"broker_mbps": 7.0}),
    ("link", LINK, "conditions", {"contention": False}),
    ("link", FREE, "conditions", {"contention": True}),
]


@pytest.mark.parametrize(("rule", "case", "part", "fields"), OTHER_INPUTS)
def test_a_schedule_of_other_inputs_is_caught(rule, case, part, fields):
    batch, schedule = reference_run(case)
    assert rules_broken(changed(batch, part, **fields), schedule) == {rule}


@pytest.mark.parametrize("case", [LINK, SHARED_FILE, EDGES])
def test_a_missing_or_repeated_transfer_is_caught(case):
    batch, schedule = reference_run(case)
    for row, transfer in enumerate(schedule.transfers):
        for wrong in np.delete(schedule.transfers, row), np.append(schedule.transfers, transfer):
            assert violations(batch, replace(schedule, transfers=wrong))


def test_an_empty_schedule_is_caught():
    batch, schedule = reference_run(LINK)
    assert rules_broken(batch, Schedule(schedule.copies[:0], schedule.transfers[:0])) == {
        "completion"
    }


def test_a_message_names_the_copy():
    batch, schedule = reference_run(QUEUE)
    [violation] = violations(changed(batch, "workload", release_s=np.array([0, 5, 7.0])), schedule)
    assert violation.message == (
        "Copy 1 (task 1, machine 1) started before its release. So it is with 1 more."
    )
