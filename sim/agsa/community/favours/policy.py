"""A policy: how a peer keeps its balance with another, and ranks that peer by it."""

import functools
import math

from agsa.errors import AgsaError, suggestion
from agsa.kernel import plugins
from agsa.kernel.intrinsics import method_address
from agsa.kernel.policy import compile_policy
from agsa.kernel.spec import Spec
from agsa.kernel.struct import Struct

BUILT_IN = "agsa.community.favours.policies"
_RULES = {"after_receiving": 2, "after_giving": 2, "priority": 3}  # and their arguments
_compiled = functools.cache(compile_policy)


class Favour(Struct):
    """A favour being booked. The totals include it; the policy fills in the rest."""

    amount: float
    given: float  # by the donor to this receiver, ever
    returned: float  # by the receiver to this donor, ever
    donor_balance: float
    donor_priority: float  # the receiver's rank in the donor's eyes
    receiver_balance: float
    receiver_priority: float


class Policy(Struct):
    """The base of policies, which override any of the three rules. Numba compiles their methods.

    A balance is what a peer thinks it owes another. It starts at 0.
    """

    def after_receiving(self, balance: float, amount: float) -> float:
        """The balance with a peer that has just done this one a favour."""
        return balance + amount

    def after_giving(self, balance: float, amount: float) -> float:
        """The balance with a peer for which this one has just done a favour."""
        return balance - amount

    def priority(self, balance: float, received: float, given: float) -> float:
        """A peer's rank, from the balance and all favours received from it and given to it."""
        return balance

    def book(self, favour: Favour) -> None:
        """Apply the rules to both sides of a favour."""
        donor = self.after_giving(favour.donor_balance, favour.amount)
        receiver = self.after_receiving(favour.receiver_balance, favour.amount)
        favour.donor_balance, favour.receiver_balance = donor, receiver
        favour.donor_priority = self.priority(donor, favour.returned, favour.given)
        favour.receiver_priority = self.priority(receiver, favour.given, favour.returned)
        if math.isnan(favour.donor_priority) or math.isnan(favour.receiver_priority):
            raise ValueError("a priority is not a number")


def load_policy(spec: Spec) -> Policy:
    """A built-in policy or a plug-in, compiled and with its settings."""
    cls = plugins.load_class(spec, BUILT_IN, Policy)
    with plugins.blame(f"The policy {spec} cannot be used", spec.file):
        if all(getattr(cls, rule) is getattr(Policy, rule) for rule in _RULES) and spec.file:
            own = next((name for name in vars(cls) if not name.startswith("_")), "")
            raise AgsaError(f"it overrides no rule. {suggestion(own, _RULES)}")
        policy = _compiled(cls)(**plugins.settings(spec, cls))
        for rule, arguments in _RULES.items():
            if not isinstance(getattr(policy, rule)(*[0.0] * arguments), int | float):
                raise AgsaError(f"{rule} must return a number.")
        method_address(type(policy), "book", Favour)
        if not math.isfinite(policy.priority(0.0, 0.0, 0.0)):
            raise AgsaError("the priority of a stranger, priority(0, 0, 0), must be finite.")
    return policy
