from agsa.community.favours.policy import Policy


class NoIncentive(Policy):
    """Donate to any requester, whatever it has done."""

    def priority(self, balance: float, received: float, given: float) -> float:
        return 0.0
