import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agsa.community.favours.ledger import COLLABORATOR, FREE_RIDER, IDENTITY_CHANGER
from agsa.community.favours.policy import load_policy
from agsa.community.favours.sites import Peer, run_sites
from agsa.grid.batch import Batch
from agsa.grid.catalogue import load_scheduler
from agsa.grid.results import WON
from agsa.grid.run import simulate
from agsa.grid.validator import violations
from agsa.kernel.spec import Spec

POLICIES = ["no_incentive", "difference", "clamped", "log_bonus"]


def peer(mips, *bags, behaviour=COLLABORATOR):
    """Each bag is its release time and its tasks' sizes."""
    release_s, sizes = zip(*bags, strict=True)
    return Peer(*(np.array(values, float) for values in (mips, release_s, sizes)), behaviour)


def run(peers, policy="clamped", **options):
    return run_sites(peers, load_policy(Spec.parse(policy)), record=True, **options)


def responses(outcome):
    return [own.tolist() for own in outcome.response_s]


def test_idle_machines_are_donated_and_the_time_is_booked():
    peers = [peer([1], (0, [10, 10, 10])), peer([1, 2], (100, [4]))]
    assert responses(run(peers, alone=True)) == [[30], [4]]
    joined = run(peers)
    assert responses(joined) == [[10], [4]]
    assert (joined.given_s.tolist(), joined.received_s.tolist()) == ([0, 15], [15, 0])


def test_an_owner_takes_its_machine_back_and_the_lost_work_is_no_favour():
    # The guest is evicted at 4 s, starts again there at 7 s, and ends at 17 s.
    outcome = run([peer([1], (0, [12, 10])), peer([1], (4, [3]))])
    assert responses(outcome) == [[17], [3]]
    assert (outcome.evictions, outcome.given_s.tolist()) == (1, [0, 10])
    assert outcome.results.measures["wasted_fraction"][0] == pytest.approx(4 / 25)


def test_a_copy_on_a_donated_machine_wins():
    peers = [peer([1], (0, [40])), peer([4], (100, [4]))]
    assert responses(run(peers, copies=1))[0] == [40]
    assert responses(run(peers, copies=2))[0] == [10]


def test_a_free_rider_takes_but_never_gives():
    outcome = run([peer([1], (0, [5, 5])), peer([1], (20, [5, 5]), behaviour=FREE_RIDER)])
    assert responses(outcome) == [[10], [5]]


@pytest.mark.parametrize("seed", range(8))
def test_the_worked_example_with_real_tasks(seed):
    # B and D lend A their machines for 60 s and 45 s; then all but A get work, and A has two idle
    # machines. E's machine is kept busy, so that A borrows only from B and D.
    a = peer([1, 1], (0, [1000, 1000, 900, 900]))
    b = peer([15], (2000, [15_000, 10]))
    d = peer([20], (2000, [20_000, 10]))
    e = peer([1], (0, [5000]), (2000, [10]))
    outcome = run([e, a, d, b], seed=seed)
    assert outcome.given_s[[3, 2]].tolist() == [60, 45]
    copies = outcome.results.schedule.copies
    guests = copies[np.isin(copies["machine"], [1, 2]) & (copies["start_s"] >= 2000)]
    assert list(zip(guests["task"], guests["start_s"], strict=True)) == [
        (9, 2000),  # B's
        (7, 2000),  # D's
        (1, 2010),  # E's
    ]


@st.composite
def communities(draw):
    """Whole numbers make many events coincide; fractions make none."""
    random, whole = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.booleans())
    kinds = st.sampled_from([COLLABORATOR, COLLABORATOR, FREE_RIDER, IDENTITY_CHANGER])

    def values(low, high, shape):
        drawn = random.uniform(low, high, shape)
        return drawn.round() if whole else drawn

    peers = []
    for behaviour in sorted(draw(st.lists(kinds, min_size=1, max_size=5))):
        machines, bags, tasks = random.integers(1, [4, 4, 7])
        release_s = np.sort(values(0, 25, bags))
        peers.append(
            Peer(values(1, 2, machines), release_s, values(1, 9, (bags, tasks)), behaviour)
        )
    return peers


def owners(peers):
    numbers = np.arange(len(peers))
    return numbers.repeat([p.size_mi.size for p in peers]), numbers.repeat(
        [len(p.mips) for p in peers]
    )


@settings(max_examples=200)
@given(communities(), st.sampled_from(POLICIES), st.integers(1, 3))
def test_local_work_never_waits_behind_a_guest(peers, policy, most_copies):
    outcome = run(peers, policy, copies=most_copies)
    schedule, finish_s = outcome.results.schedule, outcome.results.finish_s[0]
    assert violations(outcome.batch, schedule) == []
    copies, release_s = schedule.copies, outcome.batch.workload.release_s
    task_owner, machine_owner = owners(peers)
    donates = np.array([one.behaviour == COLLABORATOR for one in peers])[machine_owner]
    is_guest = task_owner[copies["task"]] != machine_owner[copies["machine"]]
    assert donates[copies["machine"][is_guest]].all()
    for now in np.unique([*release_s, *copies["end_s"]]) + 1e-7:
        live = (copies["start_s"] <= now) & (now < copies["end_s"])
        counts = np.bincount(copies["task"][live], minlength=len(release_s))
        assert counts.max() <= most_copies
        waiting = task_owner[(release_s <= now) & (now < finish_s) & (counts == 0)]
        at_home = np.isin(np.arange(len(machine_owner)), copies["machine"][live & ~is_guest])
        assert at_home[np.isin(machine_owner, waiting)].all()
        if len(waiting):  # and no machine that could be donated is idle
            assert np.isin(np.flatnonzero(donates), copies["machine"][live]).all()


@settings(max_examples=200)
@given(communities(), st.sampled_from(POLICIES), st.integers(1, 3))
def test_favours_given_equal_favours_received_and_the_schedule(peers, policy, most_copies):
    outcome = run(peers, policy, copies=most_copies)
    copies, (task_owner, machine_owner) = outcome.results.schedule.copies, owners(peers)
    guest, host = task_owner[copies["task"]], machine_owner[copies["machine"]]
    evicted = copies["end_s"] < outcome.results.finish_s[0][copies["task"]]
    held_s = (copies["end_s"] - copies["start_s"]) * (guest != host) * ~evicted
    assert outcome.given_s == pytest.approx(np.bincount(host, held_s, len(peers)))
    assert outcome.received_s == pytest.approx(np.bincount(guest, held_s, len(peers)))
    assert outcome.given_s.sum() == pytest.approx(outcome.received_s.sum())
    assert outcome.evictions == evicted.sum() == (evicted & (guest != host)).sum()
    assert (copies["outcome"] == WON).sum() == len(task_owner)


@given(communities(), st.integers(1, 3))
def test_a_site_alone_is_the_grid_under_wq_or_wqr(peers, copies):
    scheduler = load_scheduler(Spec.parse("wq" if copies == 1 else f"wqr:copies={copies}"))
    together = run(peers, copies=copies, alone=True)
    for one, response_s in zip(peers, together.response_s, strict=True):
        own = run([one]).batch
        finish_s = simulate(Batch.of_one(own.workload, own.platform), scheduler).finish_s[0]
        expected_s = finish_s.reshape(one.size_mi.shape).max(axis=1) - one.release_s
        assert response_s == pytest.approx(expected_s)
