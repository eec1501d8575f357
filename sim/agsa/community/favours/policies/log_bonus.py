import math

from agsa.community.favours.policies.clamped import Clamped


class LogBonus(Clamped):
    """The clamped balance and a bonus, so that a repaid donor still ranks above a stranger."""

    def priority(self, balance: float, received: float, given: float) -> float:
        return balance + math.log1p(received)  # log(received) would punish a favour below 1
