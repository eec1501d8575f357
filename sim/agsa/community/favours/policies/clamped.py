from agsa.community.favours.policy import Policy


class Clamped(Policy):
    """OurGrid's rule (Cirne 2005): a balance never falls below a stranger's."""

    def after_giving(self, balance: float, amount: float) -> float:
        return max(balance - amount, 0.0)
