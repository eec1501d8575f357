import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agsa.cli import main
from agsa.kernel.spec import Spec
from agsa.overlay.network import LEAST_DELAY_S
from agsa.overlay.nodes import KEY_BITS, Draws, Nodes
from agsa.overlay.past import Past
from agsa.overlay.routing import measure_routes, route
from agsa.overlay.topology import Overlay

RING = 1 << KEY_BITS
KEYED = [
    *("pastry", "pastry:digit_bits=2,leaf_set=8", "chord"),
    *("can:dimensions=1", "can", "can:dimensions=5"),
]


def build(name, count, spare=0, seed=1, shape="plane"):
    return Overlay(Spec.parse(name), Nodes(count, spare, shape, Draws(seed)))


def brute_force_owner(name, overlay, key):
    """Tries every living node, in Python's own integers."""
    ids = {int(node): int(overlay.nodes.ids[node]) for node in overlay.nodes.living()}
    if name.startswith("pastry"):
        return min(ids, key=lambda n: min((ids[n] - key) % RING, (key - ids[n]) % RING))
    if name.startswith("chord"):
        return min(ids, key=lambda n: (ids[n] - key) % RING)
    zones = vars(overlay)["topology"]
    (owner,) = (n for n in ids if 0 <= key - zones._start[n] < RING >> int(zones._depth[n]))
    return owner


def assert_delivers(name, overlay, seed):
    rng, living = np.random.default_rng(seed), overlay.nodes.living().astype(np.int64)
    exact = overlay.nodes.ids[rng.choice(living, 5)]
    keys = np.concatenate([rng.integers(RING, size=40), exact, exact + 1, [0, RING - 1]])
    ends, _, _ = route(overlay, rng.choice(living, len(keys)), keys)
    assert ends.tolist() == [brute_force_owner(name, overlay, int(key)) for key in keys]
    assert (overlay.owners(keys) == ends).all()


@pytest.mark.parametrize("name", KEYED)
@settings(max_examples=25)
@given(
    count=st.integers(1, 200),
    waves=st.lists(st.tuples(st.integers(0, 40), st.floats(0, 0.4)), max_size=3),
    seed=st.integers(0, 99),
)
def test_lookups_reach_the_owner_also_after_churn_and_repair(name, count, waves, seed):
    overlay, rng = build(name, count, 120, seed), np.random.default_rng(seed)
    assert_delivers(name, overlay, seed)
    for joins, share in waves:
        steps = [True] * joins + [False] * int(share * overlay.nodes.count)
        for is_join in rng.permutation(steps):
            if is_join:
                overlay.join()
            else:
                overlay.depart(int(rng.choice(overlay.nodes.living())), bool(rng.integers(2)))
        overlay.settle()
        assert_delivers(name, overlay, seed)


@pytest.mark.parametrize("name", ["pastry", "chord", "can"])
def test_half_of_the_nodes_can_fail_at_once(name):
    routes = measure_routes(Spec.parse(name), "sphere", Draws(1), 3000, 5000, failed_share=0.5)
    assert routes.misdelivered == 0


def test_a_lookup_that_goes_astray_is_counted():
    broken = {"failed_share": 0.3, "repaired": False}
    routes = measure_routes(Spec.parse("can"), "plane", Draws(1), 500, 2000, **broken)
    assert routes.misdelivered > 0.25 * 2000  # at least the keys of the failed zones


def hops(name, nodes, lookups=5000):
    return measure_routes(Spec.parse(name), "plane", Draws(1), nodes, lookups).mean_hops


@pytest.mark.parametrize(("nodes", "published"), [(1000, 2.49), (5000, 2.95), (20_000, 3.49)])
def test_hops_are_as_published(nodes, published):
    assert hops("pastry", nodes) == pytest.approx(published, rel=0.05)
    assert hops("chord", nodes) == pytest.approx(math.log2(nodes) / 2, rel=0.15)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_can_takes_the_hops_of_its_paper(dimensions):
    for nodes in (512, 8192):
        expected = dimensions / 4 * nodes ** (1 / dimensions)
        assert hops(f"can:dimensions={dimensions}", nodes, 2000) == pytest.approx(expected, rel=0.1)


def all_delays(nodes):
    total = range(len(nodes.ids))
    return np.array([[nodes.network.delay(a, b) for b in total] for a in total])


def line_of_sites(count):
    places = np.sort(np.random.default_rng(1).uniform(0, 500, count))
    return np.abs(places[:, None] - places)


@pytest.mark.parametrize("shape", ["plane", "sphere", line_of_sites(150)])
def test_pastry_holds_the_nearest_nodes(shape):
    overlay = build("pastry", 150, shape=shape)
    delays, first_digits = all_delays(overlay.nodes), overlay.nodes.ids >> (KEY_BITS - 4)
    for node in range(150):
        links = overlay.nodes.found[: overlay.links(node)]
        assert delays[node, links] == pytest.approx(np.sort(delays[node])[1:21])
        for digit in set(first_digits) - {first_digits[node]}:
            entry = vars(overlay)["topology"]._table[node, digit]
            assert delays[node, entry] == pytest.approx(delays[node, first_digits == digit].min())


@pytest.mark.parametrize(("shape", "longest"), [("plane", 0.4), ("sphere", 0.2941)])
def test_delays_are_those_of_freepastry(shape, longest):
    delays = all_delays(Nodes(200, 0, shape, Draws(1)))[~np.eye(200, dtype=bool)]
    assert delays.mean() == pytest.approx(0.147, rel=0.06)
    assert LEAST_DELAY_S <= delays.min() < delays.max() <= longest


def test_one_way_takes_half_of_a_matrix_round_trip():
    nodes = Nodes(2, 0, np.array([[0.0, 80.0], [80.0, 0.0]]), Draws(1))
    assert nodes.network.delay(0, 1) == pytest.approx(0.04)


def test_graphs_are_symmetric_and_only_the_power_law_has_hubs():
    highest = {}
    for name in ("random", "power_law"):
        overlay = build(name, 1500)
        for node in range(0, 1500, 5):
            overlay.depart(node, False)
        overlay.settle()
        links = {
            int(node): set(overlay.nodes.found[: overlay.links(node)].tolist())
            for node in overlay.nodes.living()
        }
        assert all(node in links[other] for node in links for other in links[node])
        assert min(map(len, links.values())) >= 3
        highest[name] = max(map(len, links.values()))
    assert highest["random"] < 20 < 50 < highest["power_law"]


def stored(name, items=60, replicas=3, seed=1):
    overlay = build(name, 80, 300, seed)
    past = Past(overlay, Draws(seed).ring_keys("items", items), replicas, 64)
    for item in range(items):
        owner = past.owner_from(int(overlay.nodes.living()[0]), item)
        for holder in past.holders[: past.list_holders(owner, item)]:
            past.put(int(holder), item)
    return overlay, past


def holders_of(past, item):
    return [int(n) for n in past.overlay.nodes.living() if past.place_of(int(n), item) >= 0]


def is_found(past, item):
    return past.get(past.owner_from(int(past.overlay.nodes.living()[-1]), item), item)


@pytest.mark.parametrize("name", ["pastry", "chord", "can"])
def test_results_survive_joins_and_the_loss_of_fewer_than_k_holders(name):
    overlay, past = stored(name)
    for wave in range(20):
        for _ in range(15):
            past.welcome(overlay.join())
        assert all(is_found(past, item) for item in range(60))  # before any upkeep
        overlay.settle()
        past.restore(True)
        assert {len(holders_of(past, item)) for item in range(60)} == {3}
        for holder in np.roll(holders_of(past, wave), wave)[:2]:
            overlay.depart(int(holder), False)
        overlay.settle()
        past.restore(True)
        assert all(is_found(past, item) for item in range(60))


def test_a_result_is_lost_with_all_its_holders():
    overlay, past = stored("pastry")
    for holder in holders_of(past, 7):
        overlay.depart(holder, False)
    overlay.settle()
    past.restore(True)
    assert not is_found(past, 7)


def test_the_least_recently_used_result_is_evicted():
    past = Past(build("pastry", 2), np.arange(3), 1, 2)
    past.put(0, 0)
    past.put(0, 1)
    assert past.get(0, 0)
    past.put(0, 2)
    assert [past.get(0, item) for item in range(3)] == [True, False, True]


def run_route(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["route", *map(str, arguments)])
    return stop.value.code, capsys.readouterr()


def test_the_command_gives_json(capsys):
    code, output = run_route(capsys, "--overlay", "pastry", "--nodes", 1000, "--json")
    facts = json.loads(output.out)
    assert (code, facts["misdelivered"]) == (0, 0)
    assert facts["mean_hops"] == pytest.approx(2.49, rel=0.05)
    assert min(facts["build_seconds"], facts["route_seconds"]) > 0


def test_the_command_routes_on_measured_latencies(capsys, public_data):
    matrix = public_data / "latency" / "planetlab-rtt-ms.tsv"
    facts = json.loads(run_route(capsys, "--network", matrix, "--json")[1].out)
    assert facts["misdelivered"] == 0
    assert facts["stretch"] < facts["mean_hops"] - 0.5  # as it would be, without proximity


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--overlay", "pastri"], "Did you mean 'pastry'"),
        (["--overlay", "random"], "routes no keys"),
        (["--overlay", "can:dimensions=9"], "less than or equal to 6"),
        (["--network", "cube"], "not plane or sphere"),
    ],
)
def test_the_command_names_a_mistake(capsys, arguments, cause):
    code, output = run_route(capsys, *arguments)
    assert code == 1
    assert cause in output.err
