"""For schedulers that act on a period."""

import numpy as np

from agsa.grid.scheduler import TIE, compiled


@compiled
def next_multiple_s(now: float, period_s: float) -> float:
    """The first multiple of the period after this instant."""
    return (np.floor(now * (1 + 2 * TIE) / period_s) + 1) * period_s
