import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agsa.community.favours.ledger import COLLABORATOR, FREE_RIDER, IDENTITY_CHANGER, Ledger
from agsa.community.favours.policy import load_policy
from agsa.community.favours.theory import expected_epsilon, ideal_epsilon
from agsa.community.favours.turns import Community, Turns, worked_example
from agsa.errors import AgsaError
from agsa.kernel.spec import Spec

POLICIES = ["no_incentive", "difference", "clamped", "log_bonus"]


def policy(name):
    return load_policy(Spec.parse(name))


def play(name, behaviour, demand, ask, turns=2000, donation=10.0, key=1):
    community = Community(np.array(behaviour), np.full(len(behaviour), donation), demand, ask)
    game = Turns(community, policy(name), turns, key)
    game.play()
    return game


def epsilon(game, last=500):
    received = game.received_by_turn[-last:].sum(axis=0)
    return 1 - received[COLLABORATOR] / received.sum()


@pytest.mark.parametrize(
    ("name", "of_1", "of_0"),
    [
        ("no_incentive", 0, 0),
        ("difference", -10, 10),
        ("clamped", 10, 40),
        ("log_bonus", 10 + math.log(41), 40 + math.log(51)),
    ],
)
def test_balances_by_hand(name, of_1, of_0):
    # Clamped, 0's balance goes 30, 0, 10; 1's goes 0, 50, 40.
    ledger = Ledger(policy(name), 3)
    for donor, receiver, amount in [(1, 0, 30), (0, 1, 50), (1, 0, 10)]:
        ledger.book(donor, receiver, amount)
    assert [ledger.priority(0, 1), ledger.priority(1, 0)] == pytest.approx([of_1, of_0])
    assert ledger.priority(0, 2) == 0


def test_the_ledger_agrees_with_a_dictionary_as_its_table_grows():
    ledger, owed = Ledger(policy("difference"), 300), Counter()
    for donor, receiver, amount in np.random.default_rng(1).integers(0, 300, (15_000, 3)).tolist():
        if donor != receiver:
            ledger.book(donor, receiver, float(amount))
            owed.update({(receiver, donor): amount, (donor, receiver): -amount})
    assert ledger.table_size > 1 << 14
    assert all(ledger.priority(*pair) == amount for pair, amount in owed.items())
    listed = {
        (keeper, peer): priority
        for keeper in range(300)
        for peer, _, priority in ledger.creditors_of(keeper).tolist()
    }
    assert listed == +owed


@pytest.mark.parametrize("name", POLICIES[1:])
@pytest.mark.parametrize("key", range(5))
def test_a_peer_serves_b_then_d_then_the_peer_that_it_owes_nothing(name, key):
    assert worked_example(policy(name), key) == {"B": 10, "D": 5, "E": 0}


def test_without_incentive_the_worked_example_fails():
    assert any(worked_example(policy("no_incentive"), key)["E"] for key in range(5))


@given(
    st.sampled_from(POLICIES),
    st.lists(st.tuples(st.integers(0, 11), st.booleans(), st.integers(1, 4)), max_size=40),
    st.sets(st.integers(1, 11)) | st.sets(st.integers(1, 11), min_size=8),
    st.integers(0, 1000),
)
def test_no_requester_is_served_before_one_of_higher_priority(name, history, asking, key):
    game = Turns(Community(np.zeros(12), np.full(12, 10.0), 3.0, 0.5), policy(name), 1, key)
    for peer, gives, amount in history:
        if peer:
            game.ledger.book(*((0, peer) if gives else (peer, 0)), float(amount))
    rank = {peer: game.ledger.priority(0, peer) for peer in asking}
    for peer in asking:
        game.ask(peer, 3.0)
    game.donate(0, 0)
    assert game.given[0] == min(10, 3 * len(asking))
    for served in np.flatnonzero(game.received):
        assert all(game.received[peer] == 3 for peer in asking if rank[peer] > rank[served])


@given(
    st.sampled_from(POLICIES),
    st.lists(st.integers(0, 2), min_size=1, max_size=30),
    st.floats(0.3, 50),
    st.floats(0.05, 0.95),
    st.integers(0, 1000),
)
def test_favours_given_equal_favours_received(name, behaviour, demand, ask, key):
    game = play(name, behaviour, demand, ask, turns=40, key=key)
    assert game.given.sum() == pytest.approx(game.received.sum())
    assert game.given.sum() == pytest.approx(game.received_by_turn.sum())
    assert not game.given[game.behaviour != COLLABORATOR].any()
    # The accounts, kept apart from those totals, tell the same story for each peer.
    accounts = game.ledger.accounts[: 2 * game.ledger.pairs]
    keeper = accounts["peer"][np.arange(len(accounts)) ^ 1]
    booked = np.bincount(keeper, accounts["received"], len(behaviour))
    assert booked == pytest.approx(game.received * (game.behaviour != IDENTITY_CHANGER))


def test_the_closed_form_by_hand():
    assert ideal_epsilon(0.5, 0.9, 1, 10) == pytest.approx(0.1)  # 1 − 0.9 ÷ 1
    assert ideal_epsilon(0.25, 0.1, 1, 10) == 0.25
    assert ideal_epsilon(0.5, 0.5, 90, 10) == 0
    # One of each: only a turn in which the collaborator donates and the other asks moves anything.
    assert expected_epsilon(1, 1, 0.5, 1, 10) == 1
    assert expected_epsilon(5000, 5000, 0.5, 8, 10) == pytest.approx(0.2, abs=1e-3)


@pytest.mark.parametrize(("demand", "ask"), [(1, 0.5), (8, 0.5), (1, 0.9), (10, 0.5), (90, 0.5)])
def test_epsilon_approaches_the_closed_form(demand, ask):
    behaviour = [COLLABORATOR, FREE_RIDER] * 50
    ideal = expected_epsilon(50, 50, ask, demand, 10)
    assert epsilon(play("log_bonus", behaviour, demand, ask, 4000)) == pytest.approx(
        ideal, abs=0.03
    )
    assert epsilon(play("no_incentive", behaviour, demand, ask)) == pytest.approx(0.5, abs=0.03)


def test_ten_thousand_peers():
    game = play("log_bonus", [COLLABORATOR, FREE_RIDER] * 5000, 90, 0.5, turns=200)
    assert epsilon(game, last=20) < 0.05


def test_changing_identity_pays_only_under_the_plain_difference():
    behaviour = [COLLABORATOR, COLLABORATOR, FREE_RIDER, IDENTITY_CHANGER] * 25
    gain = {}
    for name in ("difference", "clamped"):
        received = play(name, behaviour, 10, 0.5).received_by_turn.sum(axis=0)
        gain[name] = received[IDENTITY_CHANGER] / received[FREE_RIDER]
    assert gain["difference"] > 2
    assert gain["clamped"] == pytest.approx(1, abs=0.1)


def plug_in(folder, body, settings=""):
    header = "from agsa.community.favours.policy import Policy\nclass Mine(Policy):\n"
    (folder / "mine.py").write_text(header + body)
    return load_policy(Spec.parse("mine.py" + settings, folder))


def test_a_plug_in_with_a_parameter(tmp_path):
    body = (
        "  keep: float = 1\n  def after_receiving(self, b, amount): return self.keep * b + amount"
    )
    ledger = Ledger(plug_in(tmp_path, body, ":keep=0.5"), 2)
    ledger.book(1, 0, 8.0)
    ledger.book(1, 0, 1.0)
    assert ledger.priority(0, 1) == 5


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("  def priorty(self, b, r, g): return b", "Did you mean 'priority'"),
        ("  def after_giving(self, b, amount): b -= amount", "after_giving must return a number"),
        (
            "  def priority(self, b, r, g): return b\n  def after_givng(self, b, x): return 0.0",
            "Did you mean 'after_giving'",
        ),
        ("  pass", "overrides none"),
        (
            "  def priority(self, b, r, g):\n    if b >= 0: return b",
            "priority must return a number",
        ),
        (
            "  keep = 0.9\n  def priority(self, b, r, g): return self.keep * b",
            "`keep: float = 0.9`",
        ),
        (
            "  def priority(self, b, r, g): return random.random()\nimport random",
            "priority may neither draw random numbers",
        ),
        (
            "  _n: int\n  def after_giving(self, b, x):\n    self._n += 1\n    return b",
            "after_giving may neither .* nor change `self`",
        ),
        ("  def priority(self, b, r, g): return r / g", "must be finite"),
        ("  def priority(self, b, r, g): return open('x')", "mine.py cannot be used"),
    ],
)
def test_a_faulty_plug_in_is_named(tmp_path, body, message):
    with pytest.raises(AgsaError, match=message):
        plug_in(tmp_path, body)


def test_a_balance_that_is_not_a_number_cannot_hide_behind_the_priority(tmp_path):
    body = (
        "  def after_giving(self, b, x): return b / b\n"
        "  def priority(self, b, r, g): return self.floor(b)\n"
        "  def floor(self, b): return b if b > 0 else 0.0"
    )
    ledger = Ledger(plug_in(tmp_path, body), 2)
    with pytest.raises(ValueError, match="a balance is not a number"):
        ledger.book(1, 0, 8.0)
