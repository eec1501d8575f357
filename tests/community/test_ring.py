import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agsa.community.ring.membership import Ring
from agsa.community.ring.model import FAIL, JOIN, LEAVE, Applications, Change, Nodes, Protocol
from agsa.community.ring.processors import Processors
from agsa.community.ring.simulation import Simulation
from agsa.errors import AgsaError

PROTOCOLS = [
    Protocol(*choices)
    for choices in itertools.product(
        ("declared", "learnt"), ("all", "affected"), ("polling", "queue"), ("here", "most_memory")
    )
]


def lan(mips, **changed):
    """Nodes with one CPU each, honest declarations and no network delay."""
    count, mips = len(mips), np.array(mips, float)
    nodes = Nodes(mips, mips, np.ones(count), np.full(count, 1e3), np.zeros((count, count)), count)
    return replace(nodes, **changed)


def work(*sizes, release_s=None, home=None, **shared):
    zeros = np.zeros(len(sizes))
    return Applications(release_s or zeros, home or zeros, np.array(sizes, float), **shared)


def run(nodes, applications, **protocol):
    simulation = Simulation(nodes, applications, Protocol(**protocol))
    simulation.advance(math.inf)
    return simulation


def finishes(simulation):
    return pytest.approx(simulation.applications["finish_s"].tolist())


def walk(ring):
    node = start = int(np.argmax(ring.answers))
    order = []
    while node not in order:
        order.append(node)
        assert ring.predecessor[ring.successor[node]] == node
        node = int(ring.successor[node])
    assert node == start
    return order


def test_the_load_is_processes_over_declared_speed_times_cpus():
    nodes = lan([1, 1, 1], declared_mips=[100, 200, 50], cpus=[2, 1, 4])
    cpus = Processors(nodes, 1, Protocol(), 0)
    cpus.allocated[:] = [3, 2, 5]
    assert [cpus.load(node) for node in range(3)] == [3 / 200, 2 / 200, 5 / 200]
    assert cpus.least_loaded(np.array([True, True, True])) == 1
    assert cpus.least_loaded(np.array([True, False, True])) == 0


def test_processes_follow_the_load_and_share_the_cpus():
    # Loads before each choice: (0, 0), (1/100, 0), (1/100, 1/400), ... (1/100, 4/400): a tie.
    simulation = run(lan([100, 200], cpus=[1, 2]), work([1000] * 6))
    assert simulation.processes.all["node"].tolist() == [0, 1, 1, 1, 1, 0]
    assert simulation.processes.all["end_s"] == pytest.approx([20, 10, 10, 10, 10, 20])


def test_a_process_uses_one_cpu_and_speeds_up_when_another_ends():
    assert finishes(run(lan([100], cpus=[4]), work([1000]))) == [10]
    assert run(lan([100]), work([100, 300])).processes.all["end_s"] == pytest.approx([2, 4])


def test_each_allocation_waits_for_the_slowest_answer():
    nodes = lan([100, 100], delay_s=np.array([[0, 0.5], [0.5, 0]]))
    assert run(nodes, work([100, 100])).processes.all["end_s"] == pytest.approx([2, 3])


def test_learnt_speeds_correct_the_second_application():
    nodes = lan([100, 300], declared_mips=[300, 100])
    twice = work([300] * 4, [300] * 4, release_s=[0, 100])
    assert finishes(run(nodes, twice)) == [9, 109]  # three processes on the slow node
    assert finishes(run(nodes, twice, speeds="learnt", measurement_error=0)) == [9, 103]


def test_a_node_enters_beside_the_quickest_responders():
    place = np.array([0, 10, 20, 30, 19, 4])
    ring = Ring(abs(place[:, None] - place))
    for node in range(6):
        ring.join(node)
    # 3 hears first from 2, whose quicker neighbour is 1; 4 from 2, then 3; 5 from 0, then 1.
    assert walk(ring) == [0, 5, 1, 3, 4, 2]
    ring.leave(1)
    assert walk(ring) == [0, 5, 3, 4, 2]


@pytest.mark.parametrize(
    ("locks", "finish_s", "requests", "wait_s"), [("polling", 14, 4, 6), ("queue", 13, 2, 5)]
)
def test_a_contended_lock(locks, finish_s, requests, wait_s):
    # Both ask at 2 s; the first holds the lock until 7 s. The other gets it then, or at its poll
    # at 8 s. It fetches 12.5 MB in 1 s and holds the lock for 5 s.
    shared = work([700, 700], objects=1, object_mb=12.5, locked_share=5 / 7)
    simulation = run(lan([100, 100]), shared, locks=locks, poll_s=3)
    processes = simulation.processes
    assert finishes(simulation) == [finish_s]
    assert (processes.lock_requests, processes.data.moves) == (requests, 1)
    assert processes.lock_wait_s == pytest.approx(wait_s)


@pytest.mark.parametrize(("placement", "nodes"), [("here", [0, 0]), ("most_memory", [1, 2])])
def test_objects_are_placed_here_or_where_most_memory_is_free(placement, nodes):
    simulation = Simulation(
        lan([1, 1, 1], memory_mb=[100, 300, 280]),
        work([100], objects=2, object_mb=50),
        Protocol(placement=placement),
    )
    simulation.advance(1)
    assert simulation.processes.data.objects["node"].tolist() == nodes


@pytest.mark.parametrize(
    ("restart", "finish_s", "wasted_mi"), [("all", [42, 42], 2800), ("affected", [42, 30], 1200)]
)
def test_a_failure_is_noticed_at_the_next_heartbeat(restart, finish_s, wasted_mi):
    # Node 0 fails at 12 s, misses the beat at 15 s, and is given up at 16 s; two joins take 1 s.
    # Under "all" both restart at 17 s. The first one's record is then only at its neighbour.
    sizes = ([2500], [2500 if restart == "all" else 3000])
    nodes = lan([100] * 3, changes=[Change(12, FAIL, 0)])
    simulation = run(nodes, work(*sizes, home=[0, 1]), restart=restart)
    assert finishes(simulation) == finish_s
    assert simulation.processes.computed_mi - np.sum(sizes) == pytest.approx(wasted_mi)


def test_without_the_redundant_record_the_application_is_lost():
    simulation = Simulation(lan([1, 1], changes=[Change(5, FAIL, 0)]), work([100]), Protocol())
    simulation.advance(1)
    simulation.applications["backup"] = 0
    simulation.advance(math.inf)
    assert np.isnan(simulation.applications["finish_s"][0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([Change(1, JOIN, 0)], "is in the ring"),
        ([Change(1, LEAVE, 0), Change(2, FAIL, 0)], "not in the ring"),
        ([Change(1, LEAVE, 0), Change(2, FAIL, 1)], "no node would be left"),
    ],
)
def test_impossible_changes_are_refused(changes, message):
    with pytest.raises(AgsaError, match=message):
        run(lan([1, 1], changes=changes), work([1]))


def random_case(seed, count):
    random = np.random.default_rng(seed)
    place = random.uniform(0, 0.2, count)
    nodes = lan(
        random.uniform(50, 200, count),
        declared_mips=random.uniform(50, 200, count),
        cpus=random.integers(1, 3, count),
        memory_mb=random.integers(10, 40, count),
        delay_s=abs(place[:, None] - place),
    )
    applications = Applications(
        np.sort(random.uniform(0, 40, 4)),
        random.integers(0, count, 4),
        random.uniform(100, 1500, (4, random.integers(1, 6))),
        rounds=int(random.integers(1, 4)),
        objects=int(random.integers(0, 3)),
        object_mb=8.0,
        locked_share=0.4,
    )
    return nodes, applications


def assert_all_completed(simulation, nodes, applications):
    processes = simulation.processes
    assert (simulation.applications["finish_s"] > applications.release_s).all()
    assert (processes.all["round"] == applications.rounds).all()
    assert processes.computed_mi >= applications.size_mi.sum() * (1 - 1e-9)
    assert not processes.cpus.allocated.any()
    assert processes.data.free_mb.tolist() == nodes.memory_mb.tolist()


@settings(max_examples=300)
@given(
    st.integers(0, 10**6),
    st.sampled_from(PROTOCOLS),
    st.lists(st.tuples(st.floats(0, 15), st.integers(0, 6), st.booleans()), max_size=25),
)
def test_the_ring_is_whole_after_any_sequence_of_changes(seed, protocol, steps):
    nodes, applications = random_case(seed, 7)
    memberships, changes, time_s = [{0, 1, 2}], [], 0.0
    for gap_s, node, fails in steps:
        if memberships[-1] != {node}:
            time_s += gap_s
            kind = JOIN if node not in memberships[-1] else FAIL if fails else LEAVE
            changes.append(Change(time_s, kind, node))
            memberships.append(memberships[-1] ^ {node})
    simulation = Simulation(replace(nodes, founders=3, changes=changes), applications, protocol)
    for until_s in [*(change.time_s for change in changes), math.inf]:
        simulation.advance(until_s)
        if simulation.failed < 0:
            assert set(walk(simulation.processes.ring)) == memberships[simulation.changed - 3]
    assert (simulation.failed, simulation.changed) == (-1, 3 + len(changes))
    assert_all_completed(simulation, nodes, applications)


@pytest.mark.parametrize("case", range(len(PROTOCOLS)))
def test_every_application_completes_after_a_failure_at_any_moment(case):
    """Each node fails at every instant at which something happens, and between each two."""
    nodes, applications = random_case(case, 2 + case % 2)
    applications = replace(applications, rounds=2, size_mi=applications.size_mi[:, :2])
    calm = Simulation(nodes, applications, PROTOCOLS[case])
    moments = [0.0]
    while moments[-1] < math.inf:
        calm.advance(moments[-1])
        releases = applications.release_s[calm.released :]
        moments.append(min([calm.processes.events.first_key(), *releases]))
    assert calm.processes.computed_mi == pytest.approx(applications.size_mi.sum())
    moments = np.array(moments[:-1])
    restarts = 0
    for time_s in [*moments, *(moments[1:] + moments[:-1]) / 2]:
        for node in range(nodes.founders):
            failing = replace(nodes, changes=[Change(time_s, FAIL, node)])
            simulation = Simulation(failing, applications, PROTOCOLS[case])
            simulation.advance(math.inf)
            assert_all_completed(simulation, nodes, applications)
            restarts += simulation.applications["restarts"].sum()
    assert restarts
