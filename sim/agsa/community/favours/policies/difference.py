from agsa.community.favours.policy import Policy


class Difference(Policy):
    """Rank by favours received less favours given, so that a debtor ranks below a stranger."""
