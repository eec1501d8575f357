"""Every peer's private accounts with the peers that it has dealt with."""

from typing import Annotated

import numpy as np

from agsa.community.favours.policy import Favour, Policy
from agsa.kernel.arrays import Int32s, Ints, Records, record
from agsa.kernel.compile import compiled, inlined
from agsa.kernel.intrinsics import call_method, method_address
from agsa.kernel.queue import NONE
from agsa.kernel.streams import substream
from agsa.kernel.struct import Struct

COLLABORATOR, FREE_RIDER, IDENTITY_CHANGER = range(3)
BEHAVIOURS = ("collaborator", "free rider", "identity changer")

MAX_PAIRS = 1 << 24  # 1.2 GB of accounts
_UNLISTED = -2

ACCOUNT = record(
    peer=np.int32,  # whom it is about
    next_creditor=np.int32,  # the keeper's next listed account, NONE, or _UNLISTED
    balance=np.float64,
    received=np.float64,
    priority=np.float64,
)


def behaviours(collaborators: int, free_riders: int, identity_changers: float) -> Ints:
    """Each peer's behaviour, collaborators first. `identity_changers` is a share of the others."""
    changers = round(identity_changers * free_riders)
    return np.repeat(np.arange(3), [collaborators, free_riders - changers, changers])


class Ledger(Struct):
    """Accounts 2k and 2k + 1 are those that a pair of peers keep of each other.

    Only pairs that have traded take memory, and a hash table finds them. Each peer also lists
    its creditors, those that it ranks above a stranger, which are few even in a huge community.
    """

    policy: Policy
    book_address: int
    policy_address: int
    favour: Favour
    stranger: float  # the priority of a peer with no account
    accounts: Annotated[Records, ACCOUNT]
    pairs: int
    table: Int32s  # 1 + a pair's number, or 0; only the first `table_size` entries are in use
    table_size: int
    first_creditor: Int32s

    def __init__(self, policy: Policy, peers: int) -> None:
        pairs = min(peers * (peers - 1) // 2 + 1, MAX_PAIRS)
        table = np.zeros(2 << (pairs - 1).bit_length(), np.int32)
        super().__init__(
            policy=policy,
            book_address=method_address(type(policy), "book", Favour),
            policy_address=policy.address,
            stranger=policy.priority(0.0, 0.0, 0.0),
            accounts=np.zeros(2 * pairs, ACCOUNT),
            table=table,
            table_size=min(len(table), 1 << 14),
            first_creditor=np.full(peers, NONE),
        )

    @inlined
    def priority(self, keeper: int, peer: int) -> float:
        """How highly `keeper` ranks `peer`."""
        pair = self.table[self.place(keeper, peer)] - 1
        return self.stranger if pair < 0 else self.accounts[2 * pair + (keeper > peer)].priority

    @compiled
    def book(self, donor: int, receiver: int, amount: float) -> None:
        """Enter a favour in the accounts of both peers."""
        place = self.place(donor, receiver)
        pair = self.table[place] - 1
        if pair < 0:
            pair = self.open_pair(place, min(donor, receiver), max(donor, receiver))
        account = 2 * pair + (donor > receiver)
        donors, receivers, favour = self.accounts[account], self.accounts[account ^ 1], self.favour
        receivers.received += amount
        favour.amount, favour.given, favour.returned = amount, receivers.received, donors.received
        favour.donor_balance, favour.receiver_balance = donors.balance, receivers.balance
        call_method(self.book_address, self.policy_address, favour)
        donors.balance, donors.priority = favour.donor_balance, favour.donor_priority
        receivers.balance, receivers.priority = favour.receiver_balance, favour.receiver_priority
        for keeper, own in ((donor, account), (receiver, account ^ 1)):
            entry = self.accounts[own]
            if entry.priority > self.stranger and entry.next_creditor == _UNLISTED:
                entry.next_creditor = self.first_creditor[keeper]
                self.first_creditor[keeper] = own

    @inlined
    def creditor_after(self, keeper: int, account: int) -> int:
        """The account of `keeper`'s next creditor: its first after NONE, and NONE at the end."""
        accounts = self.accounts
        found = self.first_creditor[keeper] if account == NONE else accounts[account].next_creditor
        while found != NONE and accounts[found].priority <= self.stranger:  # repaid: drop it
            following = accounts[found].next_creditor
            accounts[found].next_creditor = _UNLISTED
            found = following
            if account == NONE:
                self.first_creditor[keeper] = found
            else:
                accounts[account].next_creditor = found
        return found

    @inlined
    def place(self, one: int, other: int) -> int:
        """Where the table holds this pair, or would."""
        low, high = min(one, other), max(one, other)
        mask = self.table_size - 1
        place = substream(low << 32, high) & mask
        while self.table[place]:
            account = 2 * (self.table[place] - 1)
            if self.accounts[account].peer == high and self.accounts[account + 1].peer == low:
                break
            place = (place + 1) & mask
        return place

    @compiled
    def open_pair(self, place: int, low: int, high: int) -> int:
        if 2 * self.pairs == len(self.accounts):
            raise OverflowError("over 16 million pairs of peers have traded; simulate fewer turns")
        for account, peer in ((2 * self.pairs, high), (2 * self.pairs + 1, low)):
            self.accounts[account].peer = peer
            self.accounts[account].next_creditor = _UNLISTED
        self.pairs += 1
        self.table[place] = self.pairs
        if 2 * self.pairs > self.table_size:
            self.table_size *= 2
            for place in range(self.table_size):
                self.table[place] = 0
            for pair in range(self.pairs):
                one, other = self.accounts[2 * pair].peer, self.accounts[2 * pair + 1].peer
                self.table[self.place(one, other)] = pair + 1
        return self.pairs - 1
