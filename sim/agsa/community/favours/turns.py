"""The turn model. In each turn a peer either asks for resources or, if it collaborates, donates."""

from dataclasses import dataclass

import numpy as np

from agsa.community.favours.ledger import COLLABORATOR, IDENTITY_CHANGER, Ledger
from agsa.community.favours.policy import Policy
from agsa.kernel.arrays import Floats, FloatTable, Ints
from agsa.kernel.compile import compiled, inlined
from agsa.kernel.queue import NONE
from agsa.kernel.streams import Random, substream, uniform_at
from agsa.kernel.struct import Struct

_DRAWS = 6  # blind draws for a stranger, before every requester is looked up
_CRUMB = 1e-9  # a remainder below this share of a request or a donation is rounding


@dataclass(frozen=True)
class Community:
    """Peers, numbered by position."""

    behaviour: Ints  # COLLABORATOR, FREE_RIDER or IDENTITY_CHANGER
    donation: Floats  # D: what each collaborator offers in a turn in which it does not ask
    demand: float  # C
    ask_probability: float  # ρ


class Turns(Struct):
    """A community under one policy. `key` decides who asks when, alike for every policy."""

    ledger: Ledger
    random: Random
    key: int
    behaviour: Ints
    donation: Floats
    demand: float
    ask_probability: float
    given: Floats  # by each peer
    received: Floats
    received_by_turn: FloatTable  # turns × behaviours
    unmet: Floats  # of each peer's request in this turn
    waiting: Ints  # the first `waiting_count` are the peers with something unmet
    waiting_count: int
    place_in_waiting: Ints
    donors: Ints
    ranked: Ints  # the first `ranked_count` are requesters that the present donor has looked up
    ranks: Floats
    ranked_count: int

    def __init__(self, community: Community, policy: Policy, turns: int, key: int) -> None:
        peers = len(community.behaviour)
        numbers = ("given", "received", "unmet", "ranks")
        lists = ("waiting", "place_in_waiting", "donors", "ranked")
        super().__init__(
            ledger=Ledger(policy, peers),
            random=Random(key=~key),
            key=key,
            received_by_turn=np.zeros((turns, 3)),
            **vars(community),
            **{name: np.zeros(peers) for name in numbers + lists},
        )

    @compiled
    def play(self) -> None:
        """Play every turn."""
        for turn in range(len(self.received_by_turn)):
            key, donors = substream(self.key, turn), 0
            self.waiting_count = 0
            for peer in range(len(self.behaviour)):
                self.unmet[peer] = 0.0
                if uniform_at(key, peer) < self.ask_probability:
                    self.ask(peer)
                elif self.behaviour[peer] == COLLABORATOR:  # donors act in a random order
                    place = self.random.integers(donors + 1)
                    self.donors[donors] = self.donors[place]
                    self.donors[place] = peer
                    donors += 1
            for place in range(donors):
                self.donate(self.donors[place], turn)

    @inlined
    def ask(self, peer: int) -> None:
        self.unmet[peer] = self.demand
        self.waiting[self.waiting_count] = peer
        self.place_in_waiting[peer] = self.waiting_count
        self.waiting_count += 1

    @compiled
    def donate(self, donor: int, turn: int) -> None:
        """Serve requesters in order of priority, and equals in a random order."""
        ledger, left = self.ledger, self.donation[donor]
        self.ranked_count = 0
        account = ledger.creditor_after(donor, NONE) if self.waiting_count else NONE
        while account != NONE:
            entry = ledger.accounts[account]
            self.ranked[self.ranked_count] = entry.peer
            self.ranks[self.ranked_count] = entry.priority
            self.ranked_count += self.unmet[entry.peer] > 0
            account = ledger.creditor_after(donor, account)
        while self.waiting_count and left > _CRUMB * self.donation[donor]:
            peer = NONE if self.ranked_count else self.draw_stranger(donor)
            if peer == NONE:
                peer = self.take_best()
            amount = min(left, self.unmet[peer])
            left -= amount
            self.given[donor] += amount
            self.received[peer] += amount
            self.received_by_turn[turn, self.behaviour[peer]] += amount
            if self.behaviour[peer] != IDENTITY_CHANGER:  # who never uses this name again
                ledger.book(donor, peer, amount)
            self.unmet[peer] -= amount
            if self.unmet[peer] <= _CRUMB * self.demand:
                self.unmet[peer] = 0.0
                self.waiting_count -= 1
                place, last = self.place_in_waiting[peer], self.waiting[self.waiting_count]
                self.waiting[place], self.place_in_waiting[last] = last, place

    @inlined
    def draw_stranger(self, donor: int) -> int:
        """A requester that ranks as a stranger. If they are rare: NONE, with all looked up."""
        for _ in range(min(_DRAWS, self.waiting_count)):
            peer = self.waiting[self.random.integers(self.waiting_count)]
            if self.ledger.priority(donor, peer) == self.ledger.stranger:
                return peer
        for place in range(self.waiting_count):
            self.ranked[place] = self.waiting[place]
            self.ranks[place] = self.ledger.priority(donor, self.waiting[place])
        self.ranked_count = self.waiting_count
        return NONE

    @inlined
    def take_best(self) -> int:
        """Remove the highest of the ranked requesters, and return it."""
        top, equals = self.ranks[0], 0
        for place in range(1, self.ranked_count):
            top = max(top, self.ranks[place])
        for place in range(self.ranked_count):
            equals += self.ranks[place] == top
        best, skip = -1, self.random.integers(equals)
        while skip >= 0:
            best += 1
            skip -= self.ranks[best] == top
        peer = self.ranked[best]
        self.ranked_count -= 1
        self.ranked[best] = self.ranked[self.ranked_count]
        self.ranks[best] = self.ranks[self.ranked_count]
        return peer


def worked_example(policy: Policy, key: int) -> dict[str, float]:
    """The source's example: A owes B 60, D 45 and E nothing. Each asks for 10, and A has 15."""
    a, peers = 0, {"E": 1, "D": 2, "B": 3}
    game = Turns(Community(np.zeros(4, np.int64), np.full(4, 15.0), 10.0, 0.0), policy, 1, key)
    game.ledger.book(peers["B"], a, 60.0)
    game.ledger.book(peers["D"], a, 45.0)
    for peer in peers.values():
        game.ask(peer)
    game.donate(a, 0)
    return {name: float(game.received[peer]) for name, peer in peers.items()}
