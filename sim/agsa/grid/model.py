"""What a grid run is made of: tasks, machines, and the ways in which they misbehave.

Sizes are in millions of instructions (MI), speeds in MIPS, and 1 MB is 10⁶ bytes.
An optional array left as None means that the feature is unused.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from agsa.kernel.arrays import Floats, Ints

BYTES_PER_S_PER_MBPS = 125_000.0
DEFAULT_LINK_MBPS = 100.0

SitePolicy = Literal["obey", "space_shared", "time_shared"]


@dataclass(frozen=True)
class Edges:
    """Precedence: `child[k]` needs `bytes[k]` of data from `parent[k]`. Acyclic, no repeats."""

    parent: Ints
    child: Ints
    bytes: Floats


@dataclass(frozen=True)
class Workload:
    """Tasks, numbered by position. Each array has one entry a task, unless it says otherwise."""

    size_mi: Floats
    input_bytes: Floats | None = None
    output_bytes: Floats | None = None
    release_s: Floats | None = None
    estimate_mi: Floats | None = None  # what schedulers are told, if not the true size
    ids: Sequence[str] | None = None
    edges: Edges | None = None
    shared_file: Ints | None = None  # index into `shared_file_bytes`, or -1
    shared_file_bytes: Floats | None = None  # one entry a file
    memory_mb: Floats | None = None
    tags: Sequence[frozenset[str]] | None = None  # a machine needs all of a task's tags
    # Seconds on each machine (tasks × machines), in place of size ÷ speed. `size_mi` is then
    # each row's mean, and only weighs the task in the measures of load and waste.
    cost_s: Floats | None = None

    def __len__(self) -> int:
        return len(self.size_mi)


@dataclass(frozen=True)
class Site:
    """A group of machines behind one full-duplex link."""

    name: str
    link_mbps: float = DEFAULT_LINK_MBPS
    latency_s: float = 0.0
    policy: SitePolicy = "obey"


@dataclass(frozen=True)
class Platform:
    """Machines, numbered by position. Each array has one entry a machine."""

    sites: Sequence[Site]
    site: Ints  # index into `sites`
    mips: Floats
    memory_mb: Floats | None = None
    tags: Sequence[frozenset[str]] | None = None
    broker_mbps: float | None = None
    estimate_mips: Floats | None = None  # what schedulers are told, if not the true speed

    def __len__(self) -> int:
        return len(self.mips)

    def reordered(self, order: Ints) -> Self:
        """The platform whose machine k is this one's machine `order[k]`."""
        return replace(
            self,
            site=self.site[order],
            mips=self.mips[order],
            estimate_mips=None if self.estimate_mips is None else self.estimate_mips[order],
            memory_mb=None if self.memory_mb is None else self.memory_mb[order],
            tags=None if self.tags is None else [self.tags[machine] for machine in order],
        )

    def interleaved(self) -> Self:
        """The model's numbering: each site's first machine, then each site's second, and so on."""
        by_site = np.argsort(self.site, kind="stable")
        sites = self.site[by_site]
        place_in_site = np.arange(len(self)) - np.searchsorted(sites, sites)
        return self.reordered(by_site[np.argsort(place_in_site, kind="stable")])


@dataclass(frozen=True)
class Load:
    """Background load: the share of each machine's speed left for tasks changes every period.

    The share is drawn from U(low, high) for each machine and period, unless `traces` gives it
    (traces × periods, in 0..1, repeating). Machines take the traces in turn, each from a random
    period if `random_start`.
    """

    period_s: float = 300.0
    low: float = 0.35
    high: float = 1.0
    traces: Floats | None = None
    random_start: bool = True


@dataclass(frozen=True)
class Failures:
    """Machines fail, or are taken back by their owners, and return. Both spells are exponential."""

    mean_up_s: float
    mean_down_s: float


@dataclass(frozen=True)
class Outage:
    """One known absence of one machine. A machine's outages do not overlap."""

    machine: int
    down_s: float
    up_s: float


@dataclass(frozen=True)
class Checkpoints:
    """A copy saves its state after each `interval_s` of computing, which takes it `cost_s`.

    Both count seconds at the machine's full speed. A lost task resumes from its last save.
    """

    interval_s: float
    cost_s: float = 0.0


@dataclass(frozen=True)
class Stragglers:
    """Each copy, with this probability, computes `slowdown` times more slowly."""

    probability: float
    slowdown: float = 5.0


@dataclass(frozen=True)
class Conditions:
    """How the grid misbehaves. The default is a steady grid that is described exactly."""

    load: Load | None = None
    failures: Failures | None = None
    outages: Sequence[Outage] = field(default=())  # in place of `failures`
    checkpoints: Checkpoints | None = None
    stragglers: Stragglers | None = None
    size_error: float = 0.0  # an estimate is the truth × exp(N(0, error²))
    speed_error: float = 0.0
    refresh_s: float = 0.0  # schedulers learn machines' load only this often; 0 is at once
    contention: bool = True  # if off, each transfer has its slowest link to itself
